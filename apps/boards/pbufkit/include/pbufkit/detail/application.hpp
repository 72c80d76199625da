#pragma once

#include <functional>
#include <memory>

#include "pbufkit/stack/stack.hpp"

namespace pbufkit::detail {

/// The handlers on a board's stack, with the timer that they may have.
class Application {
public:
    virtual ~Application() = default;

    [[nodiscard]] virtual Time next_deadline() const { return never; }
    /// Called when the stack's time has reached that deadline.
    virtual void advance() {}
    /// Lets go of what it keeps on purpose.
    virtual void shut_down() {}
    [[nodiscard]] virtual bool follows_echo_flags() const { return true; }
};

using MakeApplication = std::function<std::unique_ptr<Application>(Stack&)>;

}  // namespace pbufkit::detail
