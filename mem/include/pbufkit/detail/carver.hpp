#pragma once

#include <new>
#include <span>

#include "pbufkit/detail/align.hpp"

namespace pbufkit::detail {

/// Cuts the caller's storage into the parts an object needs. A part that does not fit comes out empty.
class Carver {
    template <class T>
    static constexpr std::size_t size_of =
        sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.

public:
    explicit Carver(std::span<std::byte> storage) : rest_(storage) {}

    template <class T>
    static constexpr std::size_t array_size(std::size_t count) {
        return count * size_of<T> + alignof(T);
    }

    std::span<std::byte> bytes(std::size_t size) {
        if (size > rest_.size()) {
            ran_short_ = true;
            return {};
        }
        const auto part = rest_.first(size);
        rest_ = rest_.subspan(size);
        return part;
    }

    /// Takes `size + alignment` bytes. Null if they are not there.
    void* room(std::size_t size, std::size_t alignment) {
        return align_up(bytes(size + alignment).data(), alignment);
    }

    /// The elements are value-initialised and never destroyed.
    template <class T>
    std::span<T> array(std::size_t count) {
        T* first = static_cast<T*>(room(count * size_of<T>, alignof(T)));
        if (first == nullptr) count = 0;
        for (std::size_t i = 0; i < count; ++i) new (first + i) T{};
        return {first, count};
    }

    [[nodiscard]] bool ran_short() const { return ran_short_; }

private:
    std::span<std::byte> rest_;
    bool ran_short_ = false;
};

}  // namespace pbufkit::detail
