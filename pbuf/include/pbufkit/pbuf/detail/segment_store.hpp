#pragma once

#include <algorithm>
#include <array>

#include "pbufkit/detail/carver.hpp"
#include "pbufkit/detail/observed_pool.hpp"
#include "pbufkit/detail/owner.hpp"
#include "pbufkit/mem/heap_ref.hpp"
#include "pbufkit/pbuf/budget.hpp"
#include "pbufkit/pbuf/detail/segment.hpp"

namespace pbufkit {

struct StoreConfig {
    std::size_t pool_size = 16;       ///< `PBUF_POOL_SIZE`
    std::size_t pool_bufsize = 1536;  ///< `PBUF_POOL_BUFSIZE`: at most 65,535 once aligned.
    std::size_t descriptors = 32;     ///< One for each segment of a slice.
    /// One for each packet over outside bytes, and for each block of a heap that has no region.
    std::size_t references = 0;
    std::size_t alignment = 4;  ///< Of payloads. Give the heap the same.
};

namespace detail {

constexpr Error why_impossible(const StoreConfig& config) {
    if (!is_valid_geometry(0, config.alignment)) return Error::bad_alignment;
    const std::size_t size = align_up(config.pool_bufsize, config.alignment);
    return size == 0 || size > max_segment_size ? Error::bad_size : Error::none;
}

/// Makes, finds and releases single segments. `Packet` and `Store` are its public faces.
class PBUFKIT_FEATURE_TAG SegmentStore {
public:
    static constexpr std::size_t storage_size(const StoreConfig& config) {
        return Pool::storage_size(buffer_pool(config)) + Pool::storage_size(descriptor_pool(config)) +
               Pool::storage_size(reference_pool(config));
    }

    SegmentStore(HeapRef heap, Carver storage, const StoreConfig& config, Observer* observer);
    ~SegmentStore() {
        PBUFKIT_ASSERT(heap_blocks_ + buffers_.pool().stats().used + references_.pool().stats().used == 0,
                       "a store outlives its packets");
    }

    void hand_over() { owner_.resign(); }

    [[nodiscard]] Segment& at(SegmentId id) const { return *reinterpret_cast<Segment*>(address(id)); }

    /// Null at the end of a chain.
    [[nodiscard]] Segment* after(const Segment& segment) const;

    [[nodiscard]] SegmentId id_of(const Segment& segment) const {
        return segment.is_slice ? make_id(Region::descriptors, offset_from(bases_[2], &segment))
                                : segment.backing;
    }

    /// The first byte of the segment's capacity.
    [[nodiscard]] std::byte* bytes(const Segment& segment) const;

    [[nodiscard]] std::span<std::byte> window(const Segment& segment) const {
        return {bytes(segment) + segment.begin, segment.length()};
    }

    [[nodiscard]] PBUFKIT_INLINE Error why_not_writable(const Segment& segment) const {
        if (segment.precedes_bytes && segment.references == 1) [[likely]] {
            return Error::none;
        }
        return why_not_writable_elsewhere(segment);
    }
    [[nodiscard, gnu::noinline]] PBUFKIT_RARE Error why_not_writable_elsewhere(const Segment& segment) const;

    /// A chain of pool buffers, all or none.
    [[gnu::noinline]] Result<Segment*> make_buffers(std::size_t begin, std::size_t length, Holder holder,
                                                    Caller caller);
    /// The same if one buffer will do, one is free and nobody watches. Otherwise null.
    Segment* try_buffer(std::size_t begin, std::size_t length) {
        owner_.check();
        const bool fits_one = (begin | length) <= max_segment_size && aligned(begin) + length <= buffer_size_;
        return fits_one && buffers_.is_ready() ? &make_buffer(buffers_.take({}), aligned(begin), length)
                                               : nullptr;
    }

    /// Whether one more slice of these bytes can be made. If descriptors are short, that is one failure.
    PBUFKIT_INLINE Status require_slice(const Segment& of) {
        const bool is_counted = of.references == 1 || at(of.backing).references != UINT8_MAX;
        return is_counted ? descriptors_.require(1) : Error::too_many_references;
    }
    /// Only after `descriptors().require`, and for a backing that can count one more reference.
    Segment& take_slice(const Segment& of, std::size_t skip, std::size_t length, Holder holder);

    /// Gives the block's descriptor and its `bytes`, or null and the reason.
    Segment* make_heap_segment(std::size_t begin, std::size_t length, std::byte*& bytes, Error& error,
                               Holder holder, Caller caller) {
        owner_.check();
        const bool is_plain = (begin | length) < plain_sizes_;
        if (!is_plain) [[unlikely]] {
            error = why_no_heap_block(begin, length);
            if (error != Error::none) return nullptr;
        }
        begin = aligned(begin);
        const std::size_t capacity = aligned(begin + length);
        std::byte* block = heap_.allocate(prefix_ + capacity, error, caller);
        if (block == nullptr) [[unlikely]] {
            if (is_watching(observer_)) observer_->on_shortage(Resource::heap, Shortage::exhausted);
            return nullptr;
        }
        if constexpr (has_assertions) ++heap_blocks_;
        bytes = block + prefix_;
        Segment& segment = Segment::make_owner(block, u32(address_of(block) - heap_bias_), Kind::heap, begin,
                                               length, capacity);
        if (is_plain) [[likely]] {
            return &segment;
        }
        return &finish_heap_segment(segment, holder, caller);
    }
    Result<Reference*> make_reference(const Segment& segment, Holder holder);

    PBUFKIT_FAST_PATH void release_chain(Segment& first) {
        owner_.check();
        if (first.next != no_segment) [[unlikely]] {
            release_each(&first);
        } else if (first.references != 1) {
            release(first);
        } else if (first.kind == Kind::pool) {
            buffers_.give(&first);
        } else {
            first.precedes_bytes ? free_heap_segment(first) : free_backing(first);
        }
    }

    void shrink_to_fit(Segment& segment);
    [[nodiscard]] Charge charge(const Segment& segment) const;
    void hold_chain(const Segment* first, Holder holder, const Flow& flow) const {
        const bool is_one_buffer = first->next == no_segment && first->kind == Kind::pool && !first->is_slice;
        is_one_buffer ? buffers_.hold(first, holder, flow) : hold_each(first, holder, flow);
    }

    void note_site(const Segment* chain, Holder holder, Caller caller) const {
        if (is_watching(observer_) && holder == Holder::application) tell_site(chain, caller);
    }

    [[nodiscard]] Status status() const;
    ObservedPool& buffers() { return buffers_; }
    ObservedPool& descriptors() { return descriptors_; }
    [[nodiscard]] const ObservedPool& buffers() const { return buffers_; }
    [[nodiscard]] const ObservedPool& descriptors() const { return descriptors_; }
    [[nodiscard]] const ObservedPool& references() const { return references_; }
    [[nodiscard]] const HeapRef& heap() const { return heap_; }
    [[nodiscard]] Observer* observer() const { return is_watching(observer_) ? observer_ : nullptr; }
    [[nodiscard]] std::size_t prefix() const { return prefix_; }
    [[nodiscard]] std::size_t buffer_size() const { return buffer_size_; }
    [[nodiscard]] std::size_t aligned(std::size_t size) const {
        return (size + alignment_mask_) & ~alignment_mask_;
    }

private:
    static constexpr Pool::Config buffer_pool(const StoreConfig& config) {
        const std::size_t size = align_up(config.pool_bufsize, config.alignment);
        const bool possible = size != 0 && size <= max_segment_size;
        return {align_up(sizeof(Segment), config.alignment) + size, possible ? config.pool_size : 0,
                config.alignment};
    }
    static constexpr Pool::Config descriptor_pool(const StoreConfig& config) {
        return {sizeof(Segment), config.descriptors, 4};
    }
    static constexpr Pool::Config reference_pool(const StoreConfig& config) {
        return {sizeof(Reference), config.references, alignof(Reference)};
    }

    PBUFKIT_SIDE_PATH void hold_each(const Segment* segment, Holder holder, const Flow& flow) const;
    void tell_site(const Segment* segment, Origin site) const;
    [[nodiscard]] std::byte* address(SegmentId id) const {
        return bases_[id >> region_shift] + offset_of(id);
    }
    [[nodiscard]] std::byte* heap_block(const Segment& backing) const { return bytes(backing) - prefix_; }
    [[nodiscard]] BlockId block_of(const Segment& segment) const;
    /// `slot` has just been taken from `buffers()`.
    Segment& make_buffer(std::byte* slot, std::size_t begin, std::size_t length) {
        const SegmentId id = make_id(Region::pool, offset_from(buffers_.pool().region().data(), slot));
        return Segment::make_owner(slot, id, Kind::pool, begin, length, buffer_size_);
    }
    [[gnu::noinline]] Error why_no_heap_block(std::size_t begin, std::size_t length);
    [[gnu::noinline]] Segment& finish_heap_segment(Segment& segment, Holder holder, Caller caller);
    Reference& take_record(const Segment& segment, Holder holder);
    void free_heap_block(void* block) {
        if constexpr (has_assertions) --heap_blocks_;
        free_or_report(heap_, block);
    }
    void free_heap_segment(Segment& segment) {
        if (is_watching(observer_)) observer_->on_release({Resource::heap, offset_of(segment.backing)});
        free_heap_block(&segment);
    }
    void release_each(Segment* segment);
    [[gnu::noinline]] void release(Segment& segment);
    [[gnu::noinline]] void free_backing(Segment& segment);

    std::array<std::byte*, 4> bases_{};
    std::uintptr_t heap_bias_ = 0;  // From the id of a block in the heap to its address.
    std::size_t prefix_;            // From a descriptor to its bytes.
    std::size_t alignment_mask_;
    std::uint16_t buffer_size_;
    std::uint16_t plain_sizes_;  // Below this no sum overflows. 0 if the heap has no region, or is watched.
    Observer* observer_;
    ObservedPool buffers_;
    ObservedPool descriptors_;
    ObservedPool references_;
    HeapRef heap_;
    std::size_t slots_wanted_;     // Of the three pools together.
    std::size_t heap_blocks_ = 0;  // The heap may have other users, so its own counters cannot tell.
    [[no_unique_address]] Owner owner_;
};

}  // namespace detail
}  // namespace pbufkit
