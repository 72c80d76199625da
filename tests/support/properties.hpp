#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>
#include <cstdlib>

namespace pbufkit::test {

/// One random step: what to do, and three numbers to do it with.
using RandomStep = std::array<std::uint16_t, 4>;

/// Checks `property` on random lists of steps, and shrinks one that fails. RC_PARAMS can give another seed.
inline void for_random_steps(const std::function<void(const std::vector<RandomStep>&)>& property) {
    setenv("RC_PARAMS", "seed=1 max_success=60 max_size=250", 0);
    const auto number = rc::gen::resize(100, rc::gen::arbitrary<std::uint16_t>());
    const auto steps = rc::gen::container<std::vector<RandomStep>>(rc::gen::container<RandomStep>(number));
    EXPECT_TRUE(rc::check([&] { property(*steps); }));
}

}  // namespace pbufkit::test
