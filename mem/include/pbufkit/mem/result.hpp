// The one way in which pbufkit's libraries report failure. A failed call leaves its inputs as they were.
#pragma once

#include <cstdint>
#include <utility>

#include "pbufkit/detail/tuning.hpp"
#include "pbufkit/mem/assert.hpp"

namespace pbufkit {

/// Later releases may add reasons at the end.
enum class Error : std::uint8_t {
    none,
    // Memory ran out.
    heap_full,
    pool_empty,
    over_budget,
    // The request makes no sense.
    bad_size,
    out_of_range,
    // A packet's bytes cannot be used like that.
    no_room,
    shared,
    read_only,
    borrowed,
    too_many_references,
    wrong_store,
    // An allocator was misused.
    double_free,
    foreign_pointer,
    interior_pointer,
    guard_damaged,
    // The network said no.
    port_in_use,
    no_route,
    would_block,
    not_connected,
    connection_reset,
    timed_out,
    aborted,
    evicted,  ///< It had stalled, and another connection needed its memory.
    // The configuration cannot work.
    storage_too_small,
    no_references,  ///< `StoreConfig::references` is 0, and a heap with no region needs one for each block.
    bad_alignment,  ///< It is no power of two, or the heap's is less than the store's.
    no_heap,        ///< The heap's capacity is 0, which is how a heap says that it could not be made.
    // A table of the stack is full.
    tcp_listeners_full,  ///< Raise `TcpConfig::listeners`.
    udp_bindings_full,   ///< Raise `StackConfig::udp_bindings`.
    groups_full,         ///< A stack joins at most four multicast groups of each family.
    // The driver cannot send.
    link_down,
};

/// The enumerator's name, such as "heap_full".
const char* name(Error error);

/// Success, or the reason for failure.
class [[nodiscard]] Status {
public:
    constexpr Status() = default;
    constexpr Status(Error error) : code_(static_cast<unsigned>(error)) {}

    constexpr explicit operator bool() const { return code_ == 0; }
    [[nodiscard]] constexpr Error error() const { return static_cast<Error>(code_); }

private:
    unsigned code_ = 0;  // A whole register, or each caller would have to mask it.
};

/// A value, or the reason why there is none. After a failure the value is `T{}`: null, zero or empty.
template <class T>
class [[nodiscard]] Result {
public:
    PBUFKIT_INLINE constexpr Result(T&& value) : value_(std::move(value)) {}
    constexpr Result(const T& value) : value_(value) {}
    PBUFKIT_INLINE constexpr Result(Error error) : error_(error) {}
    constexpr Result(const Result&) = default;
    constexpr Result(Result&&) noexcept = default;
    constexpr Result& operator=(const Result&) = default;
    constexpr Result& operator=(Result&&) noexcept = default;
    PBUFKIT_INLINE ~Result() = default;

    constexpr explicit operator bool() const { return error_ == Error::none; }
    [[nodiscard]] constexpr Error error() const { return error_; }

    /// For a call that must have worked. After a failure it ends the program through
    /// `pbufkit_assertion_failed`, with the error's name and the caller's line, even under PBUFKIT_NO_ASSERT.
    constexpr T& value(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) & {
        require(file, line);
        return value_;
    }
    constexpr const T& value(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) const& {
        require(file, line);
        return value_;
    }
    constexpr T value(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) && {
        require(file, line);
        return std::move(value_);
    }

    /// Unchecked: after a failure these give `T{}`.
    constexpr T& operator*() & { return value_; }
    constexpr const T& operator*() const& { return value_; }
    constexpr T operator*() && { return std::move(value_); }
    constexpr T* operator->() { return &value_; }
    constexpr const T* operator->() const { return &value_; }

private:
    constexpr void require(const char* file, unsigned line) const {
        if (error_ != Error::none) pbufkit_assertion_failed(file, line, name(error_));
    }

    T value_{};
    Error error_ = Error::none;
};

}  // namespace pbufkit
