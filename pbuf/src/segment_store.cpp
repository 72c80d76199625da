#include "pbufkit/pbuf/detail/segment_store.hpp"

namespace pbufkit::detail {

SegmentStore::SegmentStore(HeapRef heap, Carver storage, const StoreConfig& config, Observer* observer)
    : prefix_(align_up(sizeof(Segment), config.alignment)),
      alignment_(config.alignment),
      buffer_size_(u16(std::clamp<std::size_t>(aligned(config.pool_bufsize), 1, max_segment_size))),
      observer_(observer),
      buffers_(storage, buffer_pool(config), Resource::pbuf_pool, observer),
      descriptors_(storage, descriptor_pool(config), Resource::descriptors, observer),
      references_(storage, reference_pool(config), Resource::references, observer),
      heap_(heap) {
    bases_ = {buffers_.pool().region().data(), heap.region().data(), descriptors_.pool().region().data(),
              references_.pool().region().data()};
}

BlockId SegmentStore::block_of(SegmentId id) const {
    switch (region_of(id)) {
        case Region::pool: return buffers_.id_of(address(id));
        case Region::heap: return {Resource::heap, offset_of(id)};
        case Region::descriptors: return descriptors_.id_of(address(id));
        case Region::references: break;
    }
    const BlockId record = references_.id_of(address(id));
    // A heap block outside any region has no offset. Its record's number stands in for one.
    return at(id).kind == Kind::heap ? BlockId{Resource::heap, record.index * u32(sizeof(Segment))} : record;
}

Result<std::byte*> SegmentStore::take_heap_block(std::size_t size) {
    if (!is_watching(observer_)) return heap_.allocate(size);
    const Result<std::byte*> block =
        observer_->permit(Resource::heap) ? heap_.allocate(size) : Error::heap_full;
    if (!block) observer_->on_shortage(Resource::heap, Shortage::exhausted);
    return block;
}

Result<SegmentId> SegmentStore::make_heap_segment(std::size_t begin, std::size_t length, Holder holder) {
    if (begin > max_segment_size || length > max_segment_size) return Error::bad_size;
    begin = aligned(begin);
    if (begin + length > max_segment_size) return Error::bad_size;
    const std::size_t capacity = begin + aligned(length);
    const bool needs_record = heap_.region().empty();
    if (needs_record && heap_.capacity() != 0) {
        if (const Status enough = references_.require(1); !enough) return enough.error();
    }
    const Result<std::byte*> block = take_heap_block(prefix_ + capacity);
    if (!block) return block.error();

    std::byte* home = *block;
    SegmentId id = make_id(Region::heap, offset_from(bases_[1], home));
    if (needs_record) [[unlikely]] {
        home = references_.take(holder);
        id = make_id(Region::references, offset_from(bases_[3], home));
        new (home) Reference{{}, *block + prefix_, nullptr, nullptr};
    }
    new (home) Segment{no_segment, id, u16(begin), u16(length), u16(std::min(capacity, max_segment_size)), 1,
                       Kind::heap};
    if (is_watching(observer_)) observer_->on_allocate(block_of(id), heap_.footprint(*block), holder);
    return id;
}

Result<SegmentId> SegmentStore::make_reference(const Reference& reference, Holder holder) {
    if (const Status enough = references_.require(1); !enough) return enough.error();
    auto* record = new (references_.take(holder)) Reference(reference);
    const SegmentId id = make_id(Region::references, offset_from(bases_[3], record));
    record->segment.backing = id;
    return id;
}

SegmentId SegmentStore::take_slice(const Segment& of, std::size_t skip, std::size_t length, Holder holder) {
    std::byte* slot = descriptors_.take(holder);
    new (slot) Segment{no_segment, of.backing, u16(of.begin + skip), u16(length), of.capacity, 0, of.kind};
    ++at(of.backing).references;
    if (is_watching(observer_)) observer_->on_share(descriptors_.id_of(slot), block_of(of.backing));
    return make_id(Region::descriptors, offset_from(bases_[2], slot));
}

void SegmentStore::free_backing(SegmentId id) {
    const Segment& segment = at(id);
    if (segment.kind == Kind::pool) return buffers_.give(address(id));
    if (segment.kind == Kind::heap) {
        if (is_watching(observer_)) observer_->on_release(block_of(id));
        (void)heap_.free(heap_block(segment));
    }
    if (region_of(id) == Region::references) {
        const Reference record = *reinterpret_cast<Reference*>(address(id));
        references_.give(address(id));
        if (record.release != nullptr) record.release(record.context);
    }
}

void SegmentStore::release(SegmentId id) {
    const SegmentId backing = at(id).backing;
    if (backing != id) descriptors_.give(address(id));
    if (--at(backing).references == 0) {
        free_backing(backing);
    } else if (backing == id && is_watching(observer_)) {
        observer_->on_orphan(block_of(id));
    }
}

void SegmentStore::release_each(SegmentId id) {
    while (id != no_segment) {
        const SegmentId next = at(id).next;
        release(std::exchange(id, next));
    }
}

void SegmentStore::shrink_to_fit(SegmentId id) {
    Segment& segment = at(id);
    if (segment.kind != Kind::heap || why_not_writable(segment) != Error::none) return;
    segment.capacity = u16(std::min<std::size_t>(aligned(segment.begin + segment.length), segment.capacity));
    std::byte* block = heap_block(segment);
    (void)heap_.trim(block, prefix_ + segment.capacity);
    if (is_watching(observer_)) observer_->on_resize(block_of(segment.backing), heap_.footprint(block));
}

Charge SegmentStore::charge(SegmentId id) const {
    const Segment& segment = at(id);
    return {.buffers = segment.kind == Kind::pool ? 1U : 0U,
            .heap_bytes = segment.kind == Kind::heap ? u32(heap_.footprint(heap_block(segment))) : 0U,
            .descriptors = region_of(id) == Region::descriptors ? 1U : 0U};
}

void SegmentStore::hold_chain(SegmentId id, Holder holder, const Flow& flow) const {
    for (; id != no_segment; id = at(id).next) {
        observer_->on_hold(block_of(id), holder, flow);
        if (region_of(id) == Region::references && at(id).kind == Kind::heap) {
            references_.hold(address(id), holder, flow);
        }
    }
}

}  // namespace pbufkit::detail
