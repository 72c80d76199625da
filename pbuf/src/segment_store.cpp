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
    if (is_watching(observer_) && begin + length <= size) {  // What `try_buffer` does when nobody watches.
        if (!buffers_.require(1)) return Error::pool_empty;
        Segment& only = make_buffer(buffers_.take(holder), begin, length);
        note_site(&only, holder, caller);
        return &only;
    }
    const std::size_t count = begin + length == 0 ? 1 : (begin + length - 1) / size + 1;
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

Error SegmentStore::why_no_heap_block(std::size_t begin, std::size_t length) {
    if ((begin | length | (aligned(begin) + length)) > max_segment_size) return Error::bad_size;
    if (heap_.region().empty() && heap_.capacity() != 0) {
        if (references_.pool().stats().capacity == 0) return Error::no_references;
        if (const Status enough = references_.require(1); !enough) return enough.error();
    }
    if (!is_watching(observer_) || observer_->permit(Resource::heap)) return Error::none;
    observer_->on_shortage(Resource::heap, Shortage::exhausted);
    return Error::heap_full;
}

/// A block outside any region has no id, so its descriptor moves to a record that has one.
Segment& SegmentStore::finish_heap_segment(Segment& segment, Holder holder, Caller caller) {
    if (segment.capacity < segment.end) segment.capacity = max_segment_size;  // It was rounded up to 65,536.
    Segment* home = &segment;
    if (heap_.region().empty()) {
        Reference& record = take_record(segment, holder);
        record.segment.precedes_bytes = false;
        record.bytes = reinterpret_cast<std::byte*>(&segment) + prefix_;
        home = &record.segment;
    }
    if (is_watching(observer_)) observer_->on_allocate(block_of(*home), heap_.footprint(&segment), holder);
    note_site(home, holder, caller);
    return *home;
}

Reference& SegmentStore::take_record(const Segment& segment, Holder holder) {
    auto* record = new (references_.take(holder)) Reference{segment};
    record->segment.backing = make_id(Region::references, offset_from(bases_[3], record));
    return *record;
}

Result<Reference*> SegmentStore::make_reference(const Segment& segment, Holder holder) {
    owner_.check();
    if (const Status enough = references_.require(1); !enough) return enough.error();
    return &take_record(segment, holder);
}

Segment& SegmentStore::take_slice(const Segment& of, std::size_t skip, std::size_t length, Holder holder) {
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
    const auto& record = reinterpret_cast<const Reference&>(segment);
    if (segment.kind == Kind::heap) {
        if (is_watching(observer_)) observer_->on_release(block_of(segment));
        free_heap_block(record.bytes - prefix_);
    }
    const auto [release, context] = std::pair(record.release, record.context);
    references_.give(&segment);
    if (release != nullptr) release(context);
}

PBUFKIT_HOT_PATH void SegmentStore::release(Segment& segment) {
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

void SegmentStore::release_each(Segment* segment) {
    while (segment != nullptr) release(*std::exchange(segment, after(*segment)));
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
