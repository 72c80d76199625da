#pragma once

#include <functional>

namespace pbufkit::app {

/// Told now and then how much of the work is done, from 0 to 1.
using Progress = std::function<void(double)>;

}  // namespace pbufkit::app
