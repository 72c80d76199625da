#include "pbufkit/pbuf/detail/segment_store.hpp"

namespace pbufkit::detail {

namespace {

constexpr std::uint16_t plain_limit = max_segment_size / 4 + 1;

}  // namespace

SegmentStore::SegmentStore(HeapRef heap, Carver storage, const StoreConfig& config, Observer* observer)
    : prefix_(align_up(sizeof(Segment), config.alignment)),
      alignment_mask_(config.alignment - 1),
      buffer_size_(u16(std::clamp<std::size_t>(aligned(config.pool_bufsize), 1, max_segment_size))),
      plain_sizes_(
          heap.region().empty() || is_watching(observer) || config.alignment > plain_limit ? 0 : plain_limit),
      observer_(observer),
      buffers_(storage, buffer_pool(config), Resource::pbuf_pool, observer),
      descriptors_(storage, descriptor_pool(config), Resource::descriptors, observer),
      references_(storage, reference_pool(config), Resource::references, observer),
      heap_(heap),
      slots_wanted_(config.pool_size + config.descriptors + config.references) {
    bases_ = {buffers_.pool().region().data(), heap.region().empty() ? nullptr : heap.region().data(),
              descriptors_.pool().region().data(), references_.pool().region().data()};
    heap_bias_ = address_of(bases_[1]) - make_id(Region::heap, 0);
}

/// Works from what the constructor has left, so that firmware which never asks carries none of these checks.
Status SegmentStore::status() const {
    const std::size_t alignment = alignment_mask_ + 1;
    const std::size_t buffer_size = std::max(buffers_.pool().slot_size(), prefix_) - prefix_;
    const Error error = why_impossible({.pool_bufsize = buffer_size, .alignment = alignment});
    if (error != Error::none) return error;
    const auto slots = [](const ObservedPool& each) { return each.pool().stats().capacity; };
    if (slots(buffers_) + slots(descriptors_) + slots(references_) != slots_wanted_)
        return Error::storage_too_small;
    if (heap_.capacity() == 0) return Error::no_heap;
    if (heap_.alignment() < alignment) return Error::bad_alignment;
    return heap_.region().empty() && slots(references_) == 0 ? Error::no_references : Error::none;
}

Segment* SegmentStore::after(const Segment& segment) const {
    return segment.next == no_segment ? nullptr : &at(segment.next);
}

std::byte* SegmentStore::bytes(const Segment& segment) const {
    std::byte* backing = address(segment.backing);
    return region_of(segment.backing) == Region::references ? reinterpret_cast<Reference*>(backing)->bytes
                                                            : backing + prefix_;
}

Error SegmentStore::why_not_writable_elsewhere(const Segment& segment) const {
    if (segment.kind >= Kind::read_only) return Error::read_only;
    return at(segment.backing).references == 1 ? Error::none : Error::shared;
}

BlockId SegmentStore::block_of(const Segment& segment) const {
    if (segment.is_slice) return descriptors_.id_of(&segment);
    if (segment.kind == Kind::pool) return buffers_.id_of(&segment);
    if (region_of(segment.backing) == Region::heap) return {Resource::heap, offset_of(segment.backing)};
    const BlockId record = references_.id_of(&segment);
    // A heap block outside any region has no offset. Its record's number stands in for one.
    return segment.kind == Kind::heap ? BlockId{Resource::heap, record.index * u32(sizeof(Segment))} : record;
}

Result<Segment*> SegmentStore::make_buffers(std::size_t begin, std::size_t length, Holder holder,
                                            Caller caller) {
    owner_.check();
    const std::size_t size = buffer_size_;
    if (begin > size || length > max_region_size) return Error::bad_size;
    begin = std::min(aligned(begin), size);
    const std::size_t count = begin + length <= size ? 1 : divide_up(begin + length, size);
    if (const Status enough = buffers_.require(count); !enough) return enough.error();

    Segment* head = nullptr;
    Segment* last = nullptr;
    for (std::size_t left = length; head == nullptr || left != 0; left -= last->length(), begin = 0) {
        Segment& next = make_buffer(buffers_.take(holder), begin, std::min(left, size - begin));
        if (head == nullptr) {
            head = &next;
        } else {
            last->next = next.backing;
        }
        last = &next;
    }
    note_site(head, holder, caller);
    return head;
}

Result<std::byte*> SegmentStore::take_heap_block(std::size_t size, Caller caller) {
    if (!is_watching(observer_)) return heap_.allocate(size, caller);
    const Result<std::byte*> block =
        observer_->permit(Resource::heap) ? heap_.allocate(size, caller) : Error::heap_full;
    if (!block) observer_->on_shortage(Resource::heap, Shortage::exhausted);
    return block;
}

Result<Segment*> SegmentStore::make_heap_segment(std::size_t begin, std::size_t length, Holder holder,
                                                 Caller caller) {
    owner_.check();
    if ((begin | length | (aligned(begin) + length)) > max_segment_size) return Error::bad_size;
    begin = aligned(begin);
    const std::size_t capacity = begin + aligned(length);
    const bool needs_record = heap_.region().empty();
    if (needs_record && heap_.capacity() != 0) {
        if (references_.pool().region().empty()) return Error::no_references;
        if (const Status enough = references_.require(1); !enough) return enough.error();
    }
    const Result<std::byte*> block = take_heap_block(prefix_ + capacity, caller);
    if (!block) return block.error();

    count_heap_block();
    std::byte* home = *block;
    SegmentId id = make_id(Region::heap, offset_from(bases_[1], home));
    if (needs_record) [[unlikely]] {
        home = references_.take(holder);
        id = make_id(Region::references, offset_from(bases_[3], home));
        new (home) Reference{{}, *block + prefix_, nullptr, nullptr};
    }
    Segment* segment =
        &Segment::make_owner(home, id, Kind::heap, begin, length, std::min(capacity, max_segment_size));
    segment->precedes_bytes = !needs_record;
    if (is_watching(observer_)) observer_->on_allocate(block_of(*segment), heap_.footprint(*block), holder);
    note_site(segment, holder, caller);
    return segment;
}

Result<Segment*> SegmentStore::make_reference(const Reference& reference, Holder holder) {
    owner_.check();
    if (const Status enough = references_.require(1); !enough) return enough.error();
    auto* record = new (references_.take(holder)) Reference(reference);
    record->segment.backing = make_id(Region::references, offset_from(bases_[3], record));
    return &record->segment;
}

PBUFKIT_FLAT Segment& SegmentStore::take_slice(const Segment& of, std::size_t skip, std::size_t length,
                                               Holder holder) {
    owner_.check();
    const std::size_t begin = of.begin + skip;
    auto* slice = new (descriptors_.take(holder)) Segment{.next = of.backing,
                                                          .backing = of.backing,
                                                          .begin = u16(begin),
                                                          .end = u16(begin + length),
                                                          .capacity = of.capacity,
                                                          .references = 0,
                                                          .kind = of.kind,
                                                          .is_slice = true};
    slice->end_chain();
    Segment& backing = at(of.backing);
    PBUFKIT_ASSERT(backing.references != UINT8_MAX, "the caller has checked that one more can be counted");
    ++backing.references;
    if (is_watching(observer_)) observer_->on_share(block_of(*slice), block_of(backing));
    return *slice;
}

void SegmentStore::free_backing(Segment& segment) {
    if (segment.precedes_bytes)
        return segment.kind == Kind::pool ? buffers_.give(&segment) : free_heap_segment(segment);
    const Reference record = *reinterpret_cast<Reference*>(address(segment.backing));
    if (segment.kind == Kind::heap) {
        if (is_watching(observer_)) observer_->on_release(block_of(segment));
        free_heap_block(record.bytes - prefix_);
    }
    references_.give(&segment);
    if (record.release != nullptr) record.release(record.context);
}

void SegmentStore::release(Segment& segment) {
    Segment* backing = &segment;
    if (segment.is_slice) {
        backing = &at(segment.backing);
        descriptors_.give(&segment);
    }
    PBUFKIT_ASSERT(backing->references != 0, "every window on a block counts a reference");
    if (backing->references != 1) {
        --backing->references;
        if (backing == &segment && is_watching(observer_)) observer_->on_orphan(block_of(segment));
    } else {
        free_backing(*backing);
    }
}

PBUFKIT_FLAT void SegmentStore::release_each(Segment* segment) {
    while (segment != nullptr) {
        Segment* next = segment->next == no_segment ? nullptr : &at(segment->next);
        release(*std::exchange(segment, next));
    }
}

void SegmentStore::shrink_to_fit(Segment& segment) {
    owner_.check();
    if (segment.kind != Kind::heap || why_not_writable(segment) != Error::none) return;
    segment.capacity = u16(std::min<std::size_t>(aligned(segment.end), segment.capacity));
    std::byte* block = heap_block(segment);
    PBUFKIT_VERIFY(heap_.trim(block, prefix_ + segment.capacity), "a live block can always shrink");
    if (is_watching(observer_)) observer_->on_resize(block_of(at(segment.backing)), heap_.footprint(block));
}

Charge SegmentStore::charge(const Segment& segment) const {
    return {.buffers = segment.kind == Kind::pool || segment.kind == Kind::external ? 1U : 0U,
            .heap_bytes = segment.kind == Kind::heap ? u32(heap_.footprint(heap_block(segment))) : 0U,
            .descriptors = segment.is_slice ? 1U : 0U};
}

void SegmentStore::tell_site(const Segment* segment, Origin site) const {
    for (; site.file != nullptr && segment != nullptr; segment = after(*segment))
        observer_->on_site(block_of(*segment), site);
}

void SegmentStore::hold_each(const Segment* segment, Holder holder, const Flow& flow) const {
    for (; segment != nullptr; segment = after(*segment)) {
        observer_->on_hold(block_of(*segment), holder, flow);
        if (segment->kind == Kind::heap && region_of(id_of(*segment)) == Region::references)
            references_.hold(segment, holder, flow);
    }
}

}  // namespace pbufkit::detail
