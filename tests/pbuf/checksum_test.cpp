#include "pbufkit/pbuf/checksum.hpp"

#include "pbufkit/pbuf/detail/vector_sum.hpp"
#include "support/memory.hpp"

namespace pbufkit::test {
namespace {

using detail::SumKernel;

void expect_same_as_bytewise(detail::FunctionRef<std::uint16_t(std::span<const std::byte>)> sum) {
    const auto expect = [&](std::span<const std::byte> bytes) {
        const auto stored =
            std::bit_cast<std::array<std::uint8_t, 2>>(static_cast<std::uint16_t>(~sum(bytes)));
        ASSERT_EQ(stored[0] << 8U | stored[1], reference_checksum(bytes)) << bytes.size() << " bytes";
    };
    const Bytes bytes = pattern(1600);
    for (std::size_t offset = 0; offset < 9; ++offset) {
        for (std::size_t size = 0; size < 1520; size += size < 300 ? 1 : 37) {
            expect(std::span(bytes).subspan(offset, size));
        }
    }
    expect(Bytes(1'000'001, std::byte{0xFF}));  // Every lane carries as much as it can.
    expect(pattern(300'000));
}

std::string kernel_name(const ::testing::TestParamInfo<SumKernel>& kernel) {
    return std::array{"portable", "avx2", "avx512"}.at(kernel.index);
}

class ChecksumKernel : public ::testing::TestWithParam<SumKernel> {};

TEST_P(ChecksumKernel, EqualsTheBytewiseSum) {
    if (!detail::is_supported(GetParam())) GTEST_SKIP() << "this processor lacks the instructions";
    expect_same_as_bytewise([](auto bytes) { return detail::sum_with(GetParam(), bytes); });
}

INSTANTIATE_TEST_SUITE_P(Kernels, ChecksumKernel,
                         ::testing::Values(SumKernel::portable, SumKernel::avx2, SumKernel::avx512),
                         kernel_name);

TEST(Checksum, TheWidestKernelsLogicIsRightOnAnyProcessor) {
    expect_same_as_bytewise([](auto bytes) { return detail::vector_sum<detail::Lanes512>(bytes); });
}

TEST(Checksum, TakesPiecesOfOddLengthsWhileCopying) {
    Memory memory({.pool_bufsize = 33, .alignment = 1});
    const Bytes bytes = pattern(200);
    Packet packet = *memory.store.allocate_pool(200);
    Checksum checksum;
    EXPECT_TRUE(copy_in_with_checksum(packet, 0, part(bytes, 0, 77), checksum));
    EXPECT_FALSE(copy_in_with_checksum(packet, 78, part(bytes, 77), checksum));
    EXPECT_TRUE(copy_in_with_checksum(packet, 77, part(bytes, 77), checksum));
    EXPECT_EQ(checksum.value(), reference_checksum(bytes));
    EXPECT_EQ(Checksum{}.add(packet).value(), reference_checksum(bytes));
}

}  // namespace
}  // namespace pbufkit::test
