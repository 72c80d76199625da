#include "pbufkit/mem/first_fit_heap.hpp"

#include "pbufkit/detail/poison.hpp"

namespace pbufkit {
namespace {

using detail::u16;
using detail::u32;

template <class Word>
struct [[gnu::packed, gnu::may_alias]] StoredHeader {
    Word next;
    Word previous;
    std::uint8_t state;
};

using NarrowHeader = StoredHeader<std::uint16_t>;
using WideHeader = StoredHeader<std::uint32_t>;

}  // namespace

/// Passed by value, it stays in registers. The heap's own members would be read again after every write.
struct FirstFitHeap::Headers {
    [[nodiscard]] PBUFKIT_READS_POISON Header read(Offset at) const {
        if (wide) {
            const auto* stored = reinterpret_cast<const WideHeader*>(base + at);
            return {stored->next, stored->previous, State{stored->state}};
        }
        const auto* stored = reinterpret_cast<const NarrowHeader*>(base + at);
        return {stored->next, stored->previous, State{stored->state}};
    }

    PBUFKIT_READS_POISON void write(Offset at, Header header) const {
        const auto state = static_cast<std::uint8_t>(header.state);
        if (wide) {
            *reinterpret_cast<WideHeader*>(base + at) = {header.next, header.previous, state};
        } else {
            *reinterpret_cast<NarrowHeader*>(base + at) = {u16(header.next), u16(header.previous), state};
        }
    }

    PBUFKIT_READS_POISON void make_hole(Offset at, Offset previous, Offset next) const {
        write(at, {next, previous, State::free});
        if (wide) {
            reinterpret_cast<WideHeader*>(base + next)->previous = at;
        } else {
            reinterpret_cast<NarrowHeader*>(base + next)->previous = u16(at);
        }
    }

    std::byte* base;
    bool wide;
};

struct FirstFitHeap::WideCalls {
    Result<std::byte*> (*allocate)(FirstFitHeap&, std::size_t);
    Status (*free)(FirstFitHeap&, void*);
    Status (*trim)(FirstFitHeap&, void*, std::size_t);
    std::size_t (*footprint)(const FirstFitHeap&, const void*);
};

inline FirstFitHeap::Headers FirstFitHeap::headers() const { return {base_, wide_ != nullptr}; }

inline FirstFitHeap::Header FirstFitHeap::read(Offset at) const { return headers().read(at); }

inline FirstFitHeap::Offset FirstFitHeap::payload_for(std::size_t size) const {
    return std::max(u32(detail::align_up(size, alignment_)), min_payload_);
}

/// Flat, so that the checks of a constant configuration fold away in firmware.
PBUFKIT_FLAT FirstFitHeap::FirstFitHeap(std::span<std::byte> storage, const Config& config,
                                        const WideCalls* wide)
    : wide_(wide) {
    if (!detail::is_valid_geometry(config.size, config.alignment)) return;
    if (storage.size() < storage_size(config) || config.min_payload > config.size) return;
    const std::size_t size = detail::align_up(config.size, config.alignment);
    const std::size_t min_payload =
        detail::align_up(std::max<std::size_t>(config.min_payload, 1), config.alignment);
    if (size < header_size(config) + min_payload) return;

    base_ = detail::align_up(storage.data(), config.alignment);
    size_ = u32(size);
    header_ = u32(header_size(config));
    min_payload_ = u32(min_payload);
    alignment_ = u32(config.alignment);
    stats_.capacity = size;
    if (config.zeroed) std::memset(base_, 0, size);
    headers().write(size_, {size_, 0, State::used});
    headers().make_hole(0, 0, size_);
    detail::poison(base_, size_ + header_);
}

FirstFitHeap::~FirstFitHeap() { detail::unpoison(base_, size_ + header_); }

inline std::byte* FirstFitHeap::take(Headers headers, Offset at, Header hole, Offset payload) {
    Offset end = at + header_ + payload;
    if (hole.next - end >= header_ + min_payload_) [[likely]] {
        headers.make_hole(end, at, hole.next);  // [ hole        ] -> [ used ][ hole ]
    } else {
        end = hole.next;  // The rest could not be a block, so it goes along.
    }
    headers.write(at, {end, hole.previous, State::used});
    count_allocation(end - at, end);

    if (at == lowest_free_) [[likely]] {
        Offset lowest = end;
        while (lowest != size_ && headers.read(lowest).state == State::used) {
            lowest = headers.read(lowest).next;
        }
        lowest_free_ = lowest;
    }
    return headers.base + at + header_;
}

inline Result<std::byte*> FirstFitHeap::search(Headers headers, std::size_t size) {
    if (size - 1 >= size_) [[unlikely]] {
        return size == 0 ? Error::bad_size : count_failure();
    }
    const Offset payload = payload_for(size);
    std::size_t visited = 0;
    for (Offset at = lowest_free_; at + payload < size_;) {
        const Header block = headers.read(at);
        ++visited;
        if (block.state == State::free && block.next - at - header_ >= payload) {
            count_search(visited);
            std::byte* start = take(headers, at, block, payload);
            detail::unpoison(start, size);
            return start;
        }
        at = block.next;
    }
    count_search(visited);
    return count_failure();
}

inline std::size_t FirstFitHeap::header_of(const void* pointer) const {
    return detail::offset_from(base_, pointer) - header_;
}

inline bool FirstFitHeap::is_used_block(Headers headers, std::size_t at) const {
    if (at >= size_ - header_ || (at & (alignment_ - 1)) != 0) return false;
    const Header block = headers.read(u32(at));
    return block.state == State::used && block.next > at && block.next <= size_ &&
           headers.read(block.next).previous == at &&
           (at == 0 || (block.previous < at && headers.read(block.previous).next == at));
}

Error FirstFitHeap::refuse_block(Headers headers, const void* pointer) {
    const std::size_t offset = detail::offset_from(base_, pointer);
    if (offset >= size_) return refuse(Error::foreign_pointer, pointer);
    const bool is_hole = offset >= header_ && (offset & (alignment_ - 1)) == 0 &&
                         headers.read(u32(offset) - header_).state == State::free;
    return refuse(is_hole ? Error::double_free : Error::interior_pointer, pointer);
}

inline Status FirstFitHeap::release(Headers headers, void* pointer) {
    if (!is_used_block(headers, header_of(pointer))) [[unlikely]] {
        return pointer == nullptr ? Error::none : refuse_block(headers, pointer);
    }
    Offset at = u32(header_of(pointer));
    Header block = headers.read(at);
    stats_.used -= block.next - at;
    detail::poison(pointer, block.next - at - header_);

    if (const Header after = headers.read(block.next); after.state == State::free) {
        block.next = after.next;  // [ this ][ hole ] -> [ hole         ]
    }
    if (const Header before = headers.read(block.previous); before.state == State::free) {
        headers.write(at, {block.next, block.previous, State::free});  // So that a second free is recognised.
        at = block.previous;                                           // [ hole ][ this ] -> [ hole         ]
        block.previous = before.previous;
    }
    headers.make_hole(at, block.previous, block.next);
    if (at < lowest_free_) lowest_free_ = at;
    return {};
}

inline Status FirstFitHeap::shorten(Headers headers, void* pointer, std::size_t size) {
    if (footprint(pointer) == 0) return refuse_block(headers, pointer);
    const Offset at = u32(header_of(pointer));
    const Header block = headers.read(at);
    const Offset room = block.next - at - header_;
    if (size > room) return Error::bad_size;
    detail::poison(static_cast<std::byte*>(pointer) + size, room - size);

    const Offset end = at + header_ + payload_for(size);
    const Header after = headers.read(block.next);
    if (after.state != State::free && block.next - end < header_ + min_payload_) return {};
    // [ this     ][ hole ] -> [ this ][ hole     ], or [ this           ] -> [ this ][ hole ]
    headers.make_hole(end, at, after.state == State::free ? after.next : block.next);
    headers.write(at, {end, block.previous, State::used});
    stats_.used -= block.next - end;
    lowest_free_ = std::min(lowest_free_, end);
    return {};
}

inline std::size_t FirstFitHeap::measure(Headers headers, const void* pointer) const {
    const std::size_t at = header_of(pointer);
    return is_used_block(headers, at) ? headers.read(u32(at)).next - at : 0;
}

// Each call gets a copy of its code for each width of header.
const FirstFitHeap::WideCalls FirstFitHeap::wide_calls{
    [](FirstFitHeap& heap, std::size_t size) PBUFKIT_FLAT {
        return heap.search({heap.base_, true}, size);
    },
    [](FirstFitHeap& heap, void* block) PBUFKIT_FLAT {
        return heap.release({heap.base_, true}, block);
    },
    [](FirstFitHeap& heap, void* block, std::size_t size) {
        return heap.shorten({heap.base_, true}, block, size);
    },
    [](const FirstFitHeap& heap, const void* block) {
        return heap.measure({heap.base_, true}, block);
    }};

PBUFKIT_FLAT Result<std::byte*> FirstFitHeap::allocate(std::size_t size) {
    return wide_ == nullptr ? search({base_, false}, size) : wide_->allocate(*this, size);
}

PBUFKIT_FLAT Status FirstFitHeap::free(void* pointer) {
    return wide_ == nullptr ? release({base_, false}, pointer) : wide_->free(*this, pointer);
}

PBUFKIT_FLAT Status FirstFitHeap::trim(void* pointer, std::size_t size) {
    return wide_ == nullptr ? shorten({base_, false}, pointer, size) : wide_->trim(*this, pointer, size);
}

[[gnu::noinline]] PBUFKIT_FLAT std::size_t FirstFitHeap::footprint(const void* pointer) const {
    return wide_ == nullptr ? measure({base_, false}, pointer) : wide_->footprint(*this, pointer);
}

std::size_t FirstFitHeap::largest_hole() const {
    Offset largest = 0;
    for (Offset at = lowest_free_; at != size_;) {
        const Header block = read(at);
        if (block.state == State::free) largest = std::max(largest, block.next - at - header_);
        at = block.next;
    }
    return largest;
}

void FirstFitHeap::walk(BlockVisitor visit) const {
    for (Offset at = 0; at != size_; at = read(at).next) {
        visit({at, read(at).next - at, read(at).state == State::used});
    }
}

bool FirstFitHeap::check() const {
    std::size_t used = 0;
    Offset previous = 0;
    Offset lowest_free = size_;
    bool after_hole = false;
    for (Offset at = 0; at != size_; at = read(at).next) {
        const Header block = read(at);
        const bool is_hole = block.state == State::free;
        if (block.next > size_ || block.next < at + header_ + min_payload_) return false;
        if (block.previous != previous || (block.next & (alignment_ - 1)) != 0) return false;
        if (is_hole ? after_hole : block.state != State::used) return false;
        if (is_hole) lowest_free = std::min(lowest_free, at);
        if (!is_hole) used += block.next - at;
        after_hole = is_hole;
        previous = at;
    }
    const bool ends_well =
        size_ == 0 || (read(size_).state == State::used && read(size_).previous == previous);
    return ends_well && used == stats_.used && lowest_free == lowest_free_;
}

}  // namespace pbufkit
