#include "boards/remote_rig.hpp"
#include "boards/stack_board.hpp"
#include "pbufkit/board.hpp"

namespace pbufkit::detail {

int run_as_board(const std::function<std::unique_ptr<Application>(Stack&, const EchoFlags&)>& make) {
    return app::RemoteRig::serve([&](const app::BoardConfig& config, app::RemoteRig& rig) {
        const EchoFlags flags{config.echo_port, config.echo_delay};
        return std::make_unique<app::StackBoard>(config, rig, &rig,
                                                 [&make, flags](Stack& stack) { return make(stack, flags); });
    });
}

}  // namespace pbufkit::detail
