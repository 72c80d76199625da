#pragma once

#include <array>
#include <memory>

#include "pbufkit/mem/pool.hpp"

namespace pbufkit {

/// Room for `Count` objects of one type, handed out as owning handles. It must outlive them.
template <class T, std::size_t Count>
class TypedPool {
    struct Deleter {
        Pool* pool = nullptr;
        void operator()(T* object) const {
            std::destroy_at(object);
            detail::free_or_report(*pool, object);
        }
    };

public:
    using Handle = std::unique_ptr<T, Deleter>;

    template <class... Args>
    Result<Handle> make(Args&&... args) {
        const Result<std::byte*> slot = pool_.allocate();
        if (!slot) return slot.error();
        // The guard returns the slot should a constructor throw, in builds where one can.
        const auto give_back = [this](std::byte* unused) { detail::free_or_report(pool_, unused); };
        std::unique_ptr<std::byte, decltype(give_back)> guard(*slot, give_back);
        Handle object(::new (*slot) T(std::forward<Args>(args)...), Deleter{&pool_});
        [[maybe_unused]] const std::byte* constructed = guard.release();
        return object;
    }

    /// Owns an object again after its handle's `release`, as when a callback has carried it as a pointer.
    Handle adopt(T* object) { return Handle(object, Deleter{&pool_}); }

    [[nodiscard]] PoolStats stats() const { return pool_.stats(); }

private:
    static constexpr Pool::Config config{.slot_size = sizeof(T), .count = Count, .alignment = alignof(T)};

    std::array<std::byte, Pool::storage_size(config)> storage_{};
    Pool pool_{storage_, config};
};

}  // namespace pbufkit
