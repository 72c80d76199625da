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
};

using MakeApplication = std::function<std::unique_ptr<Application>(Stack&)>;

}  // namespace pbufkit::detail
