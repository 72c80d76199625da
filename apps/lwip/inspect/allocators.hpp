// With MEMP_MEM_MALLOC or MEM_LIBC_MALLOC, what fails is not what ran out.
#pragma once

#include "inspect/inspection.hpp"

namespace pbufkit::app::inspect {

struct Allocators {
    bool pools_use_heap = false;
    bool heap_is_malloc = false;
};

/// lwIP gives such a heap or pool a capacity of 0.
Allocators allocators_shown(const Inspection& inspection);

/// Replaces each limit in `ran_out` that limits nothing with MEM_SIZE or "malloc".
void blame_allocators(Allocators allocators, Inspection& inspection);

}  // namespace pbufkit::app::inspect
