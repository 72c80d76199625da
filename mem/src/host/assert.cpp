#include <cstdio>
#include <cstdlib>

#include "pbufkit/mem/assert.hpp"

[[gnu::weak]] void pbufkit_assertion_failed(const char* file, unsigned line, const char* message) {
    std::fprintf(stderr, "%s:%u: pbufkit assertion failed: %s\n", file, line, message);
    std::abort();
}
