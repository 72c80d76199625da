#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "pbufkit/mem/misuse.hpp"

namespace pbufkit::fuzz {

inline void require(bool holds, Origin where = Origin::here()) {
    if (holds) return;
    (void)std::fprintf(stderr, "%s:%u: this must hold\n", where.file, where.line);
    std::abort();
}

}  // namespace pbufkit::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
