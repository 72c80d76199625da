#include "pbufkit/mem/assert.hpp"

[[gnu::weak]] void pbufkit_assertion_failed(const char* /*file*/, unsigned /*line*/,
                                            const char* /*message*/) {
    __builtin_trap();
}
