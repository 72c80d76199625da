// The encodings are those of the ARMv7-M Architecture Reference Manual.
#include "inspect/firmware/thumb.hpp"

#include <set>

namespace pbufkit::app::inspect::thumb {
namespace {

constexpr std::uint32_t wfe = 0xBF20;
constexpr std::uint32_t wfi = 0xBF30;
constexpr std::size_t longest_idle_loop = 16;  ///< In instructions.

std::uint32_t halfword(const Memory& code, Address address) { return code.number(address, 2).value_or(0); }

std::uint32_t sign_extended(std::uint32_t value, unsigned bits) {
    const std::uint32_t sign = 1U << (bits - 1);
    return (value ^ sign) - sign;
}

/// Of a BL.
std::uint32_t call_offset(std::uint32_t first, std::uint32_t second) {
    const std::uint32_t sign = first >> 10U & 1U;
    const std::uint32_t i1 = ~(second >> 13U ^ sign) & 1U;
    const std::uint32_t i2 = ~(second >> 11U ^ sign) & 1U;
    return sign_extended(
        sign << 24U | i1 << 23U | i2 << 22U | (first & 0x3FFU) << 12U | (second & 0x7FFU) << 1U, 25);
}

/// Where an instruction leads that does no work. Nothing for any other.
std::optional<Address> after_idle_instruction(const Memory& code, Address address) {
    const std::uint32_t first = halfword(code, address);
    const bool is_branch = (first & 0xF800U) == 0xE000U;
    if (is_branch) return address + 4 + sign_extended((first & 0x7FFU) << 1U, 12);
    const bool is_barrier = first == 0xF3BFU;
    if (is_barrier) return address + 4;
    const bool is_hint = (first & 0xFF0FU) == 0xBF00U || first == 0x46C0U;  // The latter is ARMv6-M's NOP.
    const bool is_breakpoint = (first & 0xFF00U) == 0xBE00U;
    const bool masks_interrupts = (first & 0xFFECU) == 0xB660U;
    return is_hint || is_breakpoint || masks_interrupts ? std::optional(address + 2) : std::nullopt;
}

}  // namespace

std::optional<Call> call_before(const Memory& code, Address return_address) {
    if (return_address % 2 == 0) return std::nullopt;
    const Address next = return_address - 1;
    const std::uint32_t first = halfword(code, next - 4);
    const std::uint32_t second = halfword(code, next - 2);
    const bool is_bl = (first & 0xF800U) == 0xF000U && (second & 0xD000U) == 0xD000U;
    if (is_bl) return Call{next - 4, next + call_offset(first, second)};
    const bool is_blx = (second & 0xFF87U) == 0x4780U;
    return is_blx ? std::optional(Call{next - 2}) : std::nullopt;
}

bool is_endless_loop(const Memory& code, Address address) {
    std::set<Address> visited;
    for (std::optional<Address> at = address; at && visited.size() < longest_idle_loop;
         at = after_idle_instruction(code, *at)) {
        if (!visited.insert(*at).second) return true;
    }
    return false;
}

bool follows_sleep(const Memory& code, Address address) {
    const std::uint32_t before = halfword(code, address - 2);
    return before == wfi || before == wfe;
}

}  // namespace pbufkit::app::inspect::thumb
