// Makes a program a board for `pbufkit --app`. Link it with pbufkit-board.
//
//     int main() { return pbufkit::run_as_board<Thermostat>(); }
#pragma once

#include "pbufkit/detail/application.hpp"

namespace pbufkit {

/// The flags that describe the built-in echo services. An application may ask for them, and follow them too.
struct EchoFlags {
    LocalPort port;  ///< `--port`
    Time delay{};    ///< `--app-delay`
};

namespace detail {

int run_as_board(const std::function<std::unique_ptr<Application>(Stack&, const EchoFlags&)>& make);

template <class App>
class Adapted final : public Application {
public:
    template <class... Arguments>
    explicit Adapted(Stack& stack, Arguments&... arguments) : app_(stack, arguments...) {}

    [[nodiscard]] Time next_deadline() const override {
        if constexpr (has_timer) return app_.next_deadline();
        return never;
    }
    void advance() override {
        if constexpr (has_timer) app_.advance();
    }
    void shut_down() override {
        if constexpr (requires { app_.shut_down(); }) app_.shut_down();
    }
    [[nodiscard]] bool follows_echo_flags() const override { return takes_flags; }

    bool takes_flags = false;

private:
    static constexpr bool has_timer = requires(App & app) { app.advance(); };

    App app_;
};

}  // namespace detail

/// Makes an `App` on the stack that the command has configured, and serves the command until the run ends.
/// Gives the status for `main` to return.
///
/// `App` is made from `(Stack&, arguments...)`, or else from `(Stack&, const EchoFlags&, arguments...)`. It
/// binds and listens in its constructor. These members are optional:
///
///     Time next_deadline() const;  // When `advance` next has work, or `never`.
///     void advance();              // `Stack::now` has reached that time.
///     void shut_down();            // The run is over: let go of packets that are kept on purpose.
template <class App, class... Arguments>
int run_as_board(Arguments&&... arguments) {
    return detail::run_as_board([&](Stack& stack, [[maybe_unused]] const EchoFlags& flags) {
        if constexpr (std::is_constructible_v<App, Stack&, Arguments&...>) {
            return std::make_unique<detail::Adapted<App>>(stack, arguments...);
        } else {
            auto application = std::make_unique<detail::Adapted<App>>(stack, flags, arguments...);
            application->takes_flags = true;
            return application;
        }
    });
}

}  // namespace pbufkit
