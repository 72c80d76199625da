// The C library's versions of these are unrolled, and take 700 bytes more. A Cortex-M4 needs no alignment.
#include <cstddef>
#include <cstdint>

namespace {

using Word [[gnu::aligned(1), gnu::may_alias]] = std::uint32_t;
using Byte = unsigned char;

}  // namespace

extern "C" void* memcpy(void* to, const void* from, std::size_t size) {
    auto* target = static_cast<Byte*>(to);
    const auto* source = static_cast<const Byte*>(from);
    for (; size >= sizeof(Word); size -= sizeof(Word), target += sizeof(Word), source += sizeof(Word)) {
        *reinterpret_cast<Word*>(target) = *reinterpret_cast<const Word*>(source);
    }
    while (size-- != 0) *target++ = *source++;
    return to;
}

extern "C" void* memmove(void* to, const void* from, std::size_t size) {
    const bool can_go_forwards =
        reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from) >= size;
    if (can_go_forwards) return memcpy(to, from, size);
    while (size-- != 0) static_cast<Byte*>(to)[size] = static_cast<const Byte*>(from)[size];
    return to;
}

extern "C" void* memset(void* to, int value, std::size_t size) {
    while (size-- != 0) static_cast<Byte*>(to)[size] = static_cast<unsigned char>(value);
    return to;
}

extern "C" int memcmp(const void* a, const void* b, std::size_t size) {
    int order = 0;
    for (std::size_t i = 0; i != size && order == 0; ++i) {
        order = static_cast<const Byte*>(a)[i] - static_cast<const Byte*>(b)[i];
    }
    return order;
}
