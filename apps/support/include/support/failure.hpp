#pragma once

#include <string>

#include "pbufkit/detail/function_ref.hpp"
#include "pbufkit/detail/system_failure.hpp"

namespace pbufkit::app {

using netif::Failure;

/// Runs `action`. A `Failure` goes into `error`, unless that has one, so that what was measured is not lost.
inline void keep_first_failure(std::string& error, detail::FunctionRef<void()> action) {
    try {
        action();
    } catch (const Failure& failure) {
        if (error.empty()) error = failure.what();
    }
}

}  // namespace pbufkit::app
