// Limits on what holders may keep. A holder is charged the capacity it pins, not the bytes it uses: one byte
// in a pool buffer costs the whole buffer. Each holder pays in full for shared bytes.
#pragma once

#include <cstdint>

#include "pbufkit/mem/pool.hpp"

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

/// A stack's budget also keeps a reserve of its pool free, whoever has the other buffers. So a driver's ring,
/// which pays nothing, leaves the queues less than `limit()` for as long as it is held.
class Budget {
public:
    explicit constexpr Budget(const Charge& limit = Charge::unlimited()) : limit_(limit) {}

    /// `charge` is for a packet that exists, so its buffers have left the pool already.
    [[nodiscard]] constexpr bool allows(const Charge& charge) const {
        return is_within_limit(charge) &&
               (charge.buffers == 0 || pool_ == nullptr || pool_->available() >= kept_free_);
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

    [[nodiscard]] constexpr bool is_within_limit(const Charge& charge) const {
        const Charge room = left();
        return charge.buffers <= room.buffers && charge.heap_bytes <= room.heap_bytes &&
               charge.descriptors <= room.descriptors;
    }

    Charge limit_;
    Charge used_;
    const Pool* pool_ = nullptr;
    std::uint32_t kept_free_ = 0;
};

}  // namespace pbufkit
