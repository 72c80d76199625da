// newlib's heap.
#pragma once

#include "inspect/firmware/object.hpp"

namespace pbufkit::app::inspect {

/// What the C library's `malloc` has taken so far. Where only its start is known, `end` is 0.
Range c_heap(const Device& device);

}  // namespace pbufkit::app::inspect
