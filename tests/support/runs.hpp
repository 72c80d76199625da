#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace pbufkit::test {

/// PBUFKIT_RUNS asks for fewer runs, in a slow build.
inline std::uint64_t runs_or(std::uint64_t usual) {
    const char* wanted = std::getenv("PBUFKIT_RUNS");
    return wanted != nullptr ? std::stoull(wanted) : usual;
}

}  // namespace pbufkit::test
