#include "pbufkit/mem/first_fit_heap.hpp"

#include "hole_index.hpp"

namespace pbufkit {

using detail::u32;

inline FirstFitHeap::Offset FirstFitHeap::span_for(std::size_t size) const {
    return std::max((u32(size) + header_ + alignment_mask_) & ~alignment_mask_, min_span_);
}

inline std::size_t FirstFitHeap::header_of(const void* pointer) const {
    return detail::offset_from(base_, pointer) - header_;
}

struct FirstFitHeap::WideCalls {
    Result<std::byte*> (*allocate)(FirstFitHeap&, std::size_t);
    Status (*free)(FirstFitHeap&, void*);
    Status (*trim)(FirstFitHeap&, void*, std::size_t);
    std::size_t (*footprint)(const FirstFitHeap&, const void*);
    std::size_t (*largest_hole)(const FirstFitHeap&);
};

/// A write to a header may alias the heap's members, so the hot calls keep `base` in a local.
template <class Word>
struct FirstFitHeap::Blocks {
    static constexpr bool is_narrow = sizeof(Word) == sizeof(Narrow);

    static Header<Word>& header(std::byte* base, std::size_t at) {
        return *reinterpret_cast<Header<Word>*>(base + at);
    }

    static HoleIndex* index(const FirstFitHeap& heap) {
        return PBUFKIT_HOSTED && !is_narrow ? heap.index_ : nullptr;
    }

    /// As in lwIP, the end marker does not link back to a hole. Finding it would hold up every later read.
    PBUFKIT_READS_POISON static void link_hole(const FirstFitHeap& heap, std::byte* base, Offset at,
                                               Offset next) {
        header(base, at).next = static_cast<Word>(next);
        if (next != heap.size_) header(base, next).previous = static_cast<Word>(at);
    }

    PBUFKIT_READS_POISON static void make_hole(const FirstFitHeap& heap, std::byte* base, Offset at,
                                               Offset previous, Offset next) {
        header(base, at).previous = static_cast<Word>(previous);
        header(base, at).state = State::free;
        link_hole(heap, base, at, next);
    }

    PBUFKIT_READS_POISON static void start(FirstFitHeap& heap) {
        header(heap.base_, heap.size_) = {static_cast<Word>(heap.size_), 0, State::used};
        header(heap.base_, 0) = {static_cast<Word>(heap.size_), 0, State::free};
    }

    /// The lowest hole of at least `span` bytes, or else the heap's end. With an index too, it counts the
    /// blocks that lwIP would visit.
    PBUFKIT_READS_POISON PBUFKIT_SIDE_PATH static Offset search(FirstFitHeap& heap, Offset span) {
        const Offset limit = heap.size_ + heap.header_ - span;
        Offset visited = 0;
        Offset found = heap.size_;
        for (Offset at = heap.lowest_free_; at < limit; at = header(heap.base_, at).next) {
            if (HoleIndex* holes = index(heap); holes != nullptr && visited == HoleIndex::short_walk) {
                found = holes->first_fit(span);
                visited += holes->blocks_before(std::min(found + 1, limit)) - holes->blocks_before(at);
                break;
            }
            ++visited;
            if (header(heap.base_, at).state == State::free && header(heap.base_, at).next - at >= span) {
                found = at;
                break;
            }
        }
        heap.count_search(visited);
        return found;
    }

    /// There is none below `at`.
    PBUFKIT_READS_POISON static Offset lowest_hole(const FirstFitHeap& heap, Offset at) {
        for (Offset visited = 0; at != heap.size_ && header(heap.base_, at).state == State::used; ++visited) {
            if (index(heap) != nullptr && visited == HoleIndex::short_walk) return index(heap)->first_fit(1);
            at = header(heap.base_, at).next;
        }
        return at;
    }

    PBUFKIT_READS_POISON static Result<std::byte*> allocate(FirstFitHeap& heap, std::size_t size) {
        std::byte* const base = heap.base_;
        const Offset span = heap.span_for(size);
        Offset at = heap.lowest_free_;
        Offset next = header(base, at).next;
        if (next - at >= span) [[likely]] {
            heap.count_search(1);
        } else {
            at = search(heap, span);
            if (at == heap.size_) return heap.count_failure();
            next = header(base, at).next;
        }
        std::byte* const block = base + at + heap.header_;
        const bool is_lowest = at == heap.lowest_free_;
        Offset end = at + span;
        if (index(heap) != nullptr) index(heap)->note_block(at);
        if (next - end >= heap.min_span_) [[likely]] {
            if (is_lowest) heap.lowest_free_ = end;
            if (index(heap) != nullptr) index(heap)->note_block(end);
            make_hole(heap, base, end, at, next);  // [ hole        ] -> [ used ][ hole ]
            header(base, at).next = static_cast<Word>(end);
            header(base, at).state = State::used;
        } else {
            end = next;  // The rest could not be a block, so it goes along.
            header(base, end).previous = static_cast<Word>(at);
            header(base, at).state = State::used;
            if (is_lowest) heap.lowest_free_ = lowest_hole(heap, end);
        }
        heap.count_allocation(end - at, end);
        detail::unpoison(block, size);
        return block;
    }

    /// Both neighbours must link back to it.
    PBUFKIT_READS_POISON static bool is_used(const FirstFitHeap& heap, std::size_t at) {
        const Offset size = is_narrow ? heap.narrow_size_ : heap.size_;
        if (at >= size || (at & heap.alignment_mask_) != 0) return false;
        if (header(heap.base_, at).state != State::used) return false;
        const Offset next = header(heap.base_, at).next;
        const Offset previous = header(heap.base_, at).previous;
        return next > at && next <= size && header(heap.base_, next).previous == at &&
               (previous < at ? header(heap.base_, previous).next == at : previous == 0);
    }

    PBUFKIT_READS_POISON static std::size_t footprint(const FirstFitHeap& heap, const void* pointer) {
        const std::size_t at = heap.header_of(pointer);
        if (is_used(heap, at)) return header(heap.base_, at).next - at;
        return is_narrow && heap.wide_ != nullptr ? heap.wide_->footprint(heap, pointer) : 0;
    }

    PBUFKIT_READS_POISON static Status free(FirstFitHeap& heap, void* pointer) {
        if (!is_used(heap, heap.header_of(pointer))) [[unlikely]] {
            if (is_narrow && heap.wide_ != nullptr) return heap.wide_->free(heap, pointer);
            return pointer == nullptr ? Error::none : heap.refuse_block(pointer);
        }
        std::byte* const base = heap.base_;
        Offset at = u32(heap.header_of(pointer));
        const Offset previous = header(base, at).previous;
        Offset next = header(base, at).next;
        const bool follows_hole = header(base, previous).state == State::free;
        heap.stats_.used -= next - at;
        detail::poison(pointer, next - at - heap.header_);

        if (header(base, next).state == State::free) [[likely]] {  // [ this ][ hole ] -> [ hole         ]
            if (index(heap) != nullptr) index(heap)->note_merge(next, header(base, next).next);
            next = header(base, next).next;
        }
        header(base, at).state = State::free;  // Even inside a hole, so that a second free is recognised.
        if (follows_hole) {                    // [ hole ][ this ] -> [ hole         ]
            if (index(heap) != nullptr) index(heap)->note_merge(at, next);
            at = previous;
        }
        // NOLINTNEXTLINE(readability-use-std-min-max): a Cortex-M would take an instruction more.
        if (at < heap.lowest_free_) heap.lowest_free_ = at;
        if (index(heap) != nullptr) index(heap)->note_block(at);
        link_hole(heap, base, at, next);
        return {};
    }

    PBUFKIT_READS_POISON static Status trim(FirstFitHeap& heap, void* pointer, std::size_t size) {
        const Offset span = u32(heap.footprint(pointer));
        if (span == 0) return heap.refuse_block(pointer);
        if (size > span - heap.header_) return Error::bad_size;
        detail::poison(static_cast<std::byte*>(pointer) + size, span - heap.header_ - size);

        const Offset at = u32(heap.header_of(pointer));
        const Offset end = at + heap.span_for(size);
        const Header<Word>& after = header(heap.base_, at + span);
        const Offset next = after.state == State::free ? after.next : at + span;
        if (next - end < heap.min_span_) return {};
        heap.stats_.used -= at + span - end;
        heap.lowest_free_ = std::min(heap.lowest_free_, end);
        if (HoleIndex* holes = index(heap)) {
            if (after.state == State::free) holes->note_merge(at + span, next);
            holes->note_block(end);
        }
        // [ this     ][ hole ] -> [ this ][ hole     ], or [ this           ] -> [ this ][ hole ]
        make_hole(heap, heap.base_, end, at, next);
        header(heap.base_, at).next = static_cast<Word>(end);
        return {};
    }

    PBUFKIT_READS_POISON static std::size_t largest_hole(const FirstFitHeap& heap) {
        Offset largest = heap.header_;
        if (index(heap) != nullptr)
            return std::max(heap.index_->whole().largest_hole, largest) - heap.header_;
        for (Offset at = heap.lowest_free_; at != heap.size_; at = header(heap.base_, at).next) {
            if (header(heap.base_, at).state == State::free)
                largest = std::max(largest, header(heap.base_, at).next - at);
        }
        return largest - heap.header_;
    }
};

const FirstFitHeap::WideCalls FirstFitHeap::wide_calls{Blocks<Wide>::allocate, Blocks<Wide>::free,
                                                       Blocks<Wide>::trim, Blocks<Wide>::footprint,
                                                       Blocks<Wide>::largest_hole};

/// Flat, so that the checks of a constant configuration fold away in firmware.
PBUFKIT_FLAT FirstFitHeap::FirstFitHeap(std::span<std::byte> storage, const Config& config,
                                        const WideCalls* wide)
    : wide_(wide) {
    if (!detail::is_valid_geometry(config.size, config.alignment)) return;
    if (storage.size() < storage_size(config) || config.min_payload > config.size) return;
    const std::size_t size = detail::align_up(config.size, config.alignment);
    const std::size_t min_span =
        header_size(config) +
        detail::align_up(std::max<std::size_t>(config.min_payload, 1), config.alignment);
    if (size < min_span) return;

    base_ = detail::align_up(storage.data(), config.alignment);
    size_ = u32(size);
    narrow_size_ = wide == nullptr ? size_ : 0;
    header_ = u32(header_size(config));
    min_span_ = u32(min_span);
    alignment_mask_ = u32(config.alignment - 1);
    stats_.capacity = size;
    if (config.zeroed) std::memset(base_, 0, size);
    wide == nullptr ? Blocks<Narrow>::start(*this) : Blocks<Wide>::start(*this);
    if (index_size(config) != 0) {
        index_ = new (detail::align_up(base_ + size_ + header_, alignof(HoleIndex))) HoleIndex(base_, size_);
    }
    detail::poison(base_, size_ + header_);
}

FirstFitHeap::~FirstFitHeap() { detail::unpoison(base_, size_ + header_); }

PBUFKIT_FLAT Result<std::byte*> FirstFitHeap::allocate(std::size_t size) {
    if (size - 1 < narrow_size_) [[likely]] {
        return Blocks<Narrow>::allocate(*this, size);
    }
    if (size - 1 < size_) return wide_->allocate(*this, size);
    return size == 0 ? Error::bad_size : count_failure();
}

PBUFKIT_FLAT Status FirstFitHeap::free(void* pointer) { return Blocks<Narrow>::free(*this, pointer); }

Status FirstFitHeap::trim(void* pointer, std::size_t size) {
    return wide_ == nullptr ? Blocks<Narrow>::trim(*this, pointer, size) : wide_->trim(*this, pointer, size);
}

std::size_t FirstFitHeap::footprint(const void* pointer) const {
    return Blocks<Narrow>::footprint(*this, pointer);
}

PBUFKIT_READS_POISON FirstFitHeap::Header<FirstFitHeap::Wide> FirstFitHeap::read(Offset at) const {
    const Header<Wide>& wide = Blocks<Wide>::header(base_, at);
    const Header<Narrow>& narrow = Blocks<Narrow>::header(base_, at);
    if (wide_ != nullptr) return {wide.next, wide.previous, wide.state};
    return {narrow.next, narrow.previous, narrow.state};
}

[[gnu::noinline]] Error FirstFitHeap::refuse_block(const void* pointer) {
    const std::size_t offset = detail::offset_from(base_, pointer);
    if (offset >= size_) return refuse(Error::foreign_pointer, pointer);
    const bool is_hole = offset >= header_ && (offset & alignment_mask_) == 0 &&
                         read(u32(offset) - header_).state == State::free;
    return refuse(is_hole ? Error::double_free : Error::interior_pointer, pointer);
}

std::size_t FirstFitHeap::largest_hole() const {
    return wide_ == nullptr ? Blocks<Narrow>::largest_hole(*this) : wide_->largest_hole(*this);
}

void FirstFitHeap::walk(BlockVisitor visit) const {
    for (Offset at = 0; at != size_; at = read(at).next) {
        visit({at, read(at).next - at, read(at).state == State::used});
    }
}

bool FirstFitHeap::check() const {
    std::size_t used = 0;
    std::size_t blocks = 0;
    Offset previous = 0;
    Offset lowest_free = size_;
    bool after_hole = false;
    for (Offset at = 0; at != size_; at = read(at).next, ++blocks) {
        const Header<Wide> block = read(at);
        const bool is_hole = block.state == State::free;
        if (block.next > size_ || block.next < at + min_span_) return false;
        if (block.previous != previous || (block.next & alignment_mask_) != 0) return false;
        if (is_hole ? after_hole : block.state != State::used) return false;
        if (is_hole) lowest_free = std::min(lowest_free, at);
        if (!is_hole) used += block.next - at;
        after_hole = is_hole;
        previous = at;
    }
    const bool ends_well =
        size_ == 0 || (read(size_).state == State::used && (after_hole || read(size_).previous == previous));
    return ends_well && used == stats_.used && lowest_free == lowest_free_ &&
           (Blocks<Wide>::index(*this) == nullptr || index_->whole().blocks == blocks);
}

}  // namespace pbufkit
