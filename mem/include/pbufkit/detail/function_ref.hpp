#pragma once

#include <type_traits>
#include <utility>

namespace pbufkit::detail {

template <class Signature>
class FunctionRef;

/// A borrowed callable, for parameters. Unlike `std::function` it never allocates.
template <class R, class... Args>
class FunctionRef<R(Args...)> {
public:
    template <class F, class = std::enable_if_t<std::is_invocable_r_v<R, const F&, Args...>>>
    FunctionRef(const F& callable)
        : callable_(&callable), call_([](const void* self, Args... args) -> R {
              return (*static_cast<const F*>(self))(std::forward<Args>(args)...);
          }) {}

    R operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

private:
    const void* callable_;
    R (*call_)(const void*, Args...);
};

}  // namespace pbufkit::detail
