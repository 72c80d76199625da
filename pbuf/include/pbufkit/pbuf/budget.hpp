// Limits on what holders may keep. A holder is charged the capacity it pins, not the bytes it uses: one byte
// in a pool buffer costs the whole buffer. Each holder pays in full for shared bytes.
#pragma once

#include <cstdint>

namespace pbufkit {

struct Charge {
    std::uint32_t buffers = 0;  ///< The pool's, and adopted ones.
    std::uint32_t heap_bytes = 0;
    std::uint32_t descriptors = 0;

    static constexpr Charge unlimited() { return {INT32_MAX, INT32_MAX, INT32_MAX}; }

    friend constexpr Charge operator+(const Charge& a, const Charge& b) {
        return {a.buffers + b.buffers, a.heap_bytes + b.heap_bytes, a.descriptors + b.descriptors};
    }
    friend constexpr Charge operator-(const Charge& a, const Charge& b) {
        return {a.buffers - b.buffers, a.heap_bytes - b.heap_bytes, a.descriptors - b.descriptors};
    }
    friend bool operator==(const Charge&, const Charge&) = default;
};

namespace detail {
class MemoryPolicy;
}

class Budget {
public:
    explicit constexpr Budget(const Charge& limit = Charge::unlimited()) : limit_(limit) {}

    [[nodiscard]] constexpr bool allows(const Charge& charge) const {
        const Charge room = left();
        return charge.buffers <= room.buffers && charge.heap_bytes <= room.heap_bytes &&
               charge.descriptors <= room.descriptors;
    }

    /// Charges all or nothing.
    [[nodiscard]] constexpr bool try_charge(const Charge& charge) {
        if (!allows(charge)) return false;
        used_ = used_ + charge;
        return true;
    }
    constexpr void refund(const Charge& charge) { used_ = used_ - charge; }

    [[nodiscard]] constexpr const Charge& limit() const { return limit_; }
    [[nodiscard]] constexpr const Charge& used() const { return used_; }
    [[nodiscard]] constexpr Charge left() const { return limit_ - used_; }

private:
    friend class detail::MemoryPolicy;

    Charge limit_;
    Charge used_;
};

}  // namespace pbufkit
