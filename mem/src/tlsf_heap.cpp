#include "pbufkit/mem/tlsf_heap.hpp"

#include <bit>
#include <memory>

#include "pbufkit/detail/poison.hpp"

namespace pbufkit {
namespace {

using detail::u32;

// The words of a block. Only holes have the last two.
constexpr std::uint32_t size_word = 0;  // The block's size, with its state in the two low bits.
constexpr std::uint32_t before_word = 4;
constexpr std::uint32_t next_hole_word = 8;
constexpr std::uint32_t previous_hole_word = 12;
constexpr std::uint32_t hole_size = 16;

// Neither 0 nor 3, which zeroed and erased memory would mimic.
constexpr std::uint32_t free_state = 1;
constexpr std::uint32_t used_state = 2;
constexpr std::uint32_t state_mask = 3;

constexpr std::uint32_t step_bits = 4;
constexpr std::uint32_t steps = 1U << step_bits;
constexpr std::uint32_t linear_bits = step_bits + 2;  // Below 64 bytes each size has a list of its own.
constexpr std::uint32_t no_list = UINT32_MAX;

std::uint32_t top_bit(std::uint32_t value) { return 31U ^ static_cast<std::uint32_t>(__builtin_clz(value)); }
std::uint32_t low_bit(std::uint32_t value) { return static_cast<std::uint32_t>(__builtin_ctz(value)); }

/// Lists are numbered by rising size, `steps` to a level.
std::uint32_t list_of(std::uint32_t size) {
    const std::uint32_t top = top_bit(size | (1U << linear_bits));
    return ((top - linear_bits) << step_bits) + (size >> (top - step_bits));
}

}  // namespace

PBUFKIT_READS_POISON inline TlsfHeap::Offset TlsfHeap::load(Offset at) const {
    using Word [[gnu::may_alias]] = Offset;
    return *reinterpret_cast<const Word*>(base_ + at);
}

PBUFKIT_READS_POISON inline void TlsfHeap::store(Offset at, Offset value) {
    using Word [[gnu::may_alias]] = Offset;
    *reinterpret_cast<Word*>(base_ + at) = value;
}

inline TlsfHeap::Offset TlsfHeap::size_of(Offset block) const {
    return load(block + size_word) & ~state_mask;
}

inline bool TlsfHeap::is_free(Offset block) const { return (load(block + size_word) & free_state) != 0; }

inline TlsfHeap::Offset TlsfHeap::block_for(std::size_t size) const {
    return std::max(u32(detail::align_up(size, alignment_)) + header_, min_block_);
}

/// Offset 0 stands for "no hole". A few spare bytes there take the links written to it, which saves branches.
inline void TlsfHeap::make_hole(Offset block, Offset size) {
    const Offset list = list_of(size);
    const Offset next = heads_[list];
    store(block + size_word, size | free_state);
    store(block + size + before_word, block);
    store(block + next_hole_word, next);
    store(block + previous_hole_word, 0);
    store(next + previous_hole_word, block);
    heads_[list] = block;
    step_maps_[list >> step_bits] |= 1U << (list % steps);
    level_map_ |= 1U << (list >> step_bits);
}

inline void TlsfHeap::unlist(Offset block, Offset list) {
    const Offset next = load(block + next_hole_word);
    const Offset previous = load(block + previous_hole_word);
    store(next + previous_hole_word, previous);
    store(previous + next_hole_word, next);
    const Offset head = previous == 0 ? next : heads_[list];
    heads_[list] = head;
    const Offset level = list >> step_bits;
    const Offset step_map = step_maps_[level] & ~(static_cast<Offset>(head == 0) << (list % steps));
    step_maps_[level] = step_map;
    level_map_ &= ~(static_cast<Offset>(step_map == 0) << level);
}

/// Takes a hole off its list to merge it, and returns its size. A used block gives 0.
inline TlsfHeap::Offset TlsfHeap::absorb(Offset block) {
    if (!is_free(block)) return 0;
    const Offset size = size_of(block);
    unlist(block, list_of(size));
    return size;
}

inline TlsfHeap::Offset TlsfHeap::first_list_above(Offset list) const {
    Offset level = list >> step_bits;
    Offset step_map = step_maps_[level] & (~1U << (list % steps));
    if (step_map == 0) {
        const Offset levels = level_map_ & (~1U << level);
        if (levels == 0) return no_list;
        level = low_bit(levels);
        step_map = step_maps_[level];
    }
    return (level << step_bits) + low_bit(step_map);
}

TlsfHeap::TlsfHeap(std::span<std::byte> storage, const Config& config) {
    if (!detail::is_valid_geometry(config.size, config.alignment)) return;
    if (storage.size() < storage_size(config)) return;
    const Offset alignment = std::max(u32(config.alignment), Offset{4});
    const Offset size = u32(config.size) & ~(alignment - 1);
    const Offset levels = (list_of(size) >> step_bits) + 1;
    const Offset header = u32(detail::align_up(next_hole_word, alignment));
    const Offset min_block = std::max(header + alignment, hole_size);
    const Offset first = u32(detail::align_up(hole_size + levels * (steps + 1) * sizeof(Offset), alignment));
    if (size < first + min_block + header) return;

    base_ = detail::align_up(storage.data(), alignment);
    lists_ = levels * steps;
    heads_ = reinterpret_cast<Offset*>(base_ + hole_size);
    step_maps_ = heads_ + lists_;
    std::memset(base_, 0, first);
    first_ = first;
    end_ = size - header;
    header_ = header;
    min_block_ = min_block;
    alignment_ = alignment;
    stats_.capacity = size;
    stats_.overhead = first + header;
    store(first_ + before_word, 0);  // The spare bytes read as a block that is not free.
    store(end_ + size_word, used_state);
    make_hole(first_, end_ - first_);
    detail::poison(base_ + first_, size - first_);
}

TlsfHeap::~TlsfHeap() { detail::unpoison(base_, stats_.capacity); }

PBUFKIT_HOT_PATH Result<std::byte*> TlsfHeap::allocate(std::size_t size) {
    if (size == 0) return Error::bad_size;
    if (size > end_ - first_ || block_for(size) > end_ - first_) return count_failure();
    Offset wanted = block_for(size);
    count_search(1);

    // Holes in the request's own list may be too small, so only the first is tried. Any hole above fits.
    Offset list = list_of(wanted);
    if (size_of(heads_[list]) < wanted) list = first_list_above(list);
    if (list == no_list) return count_failure();
    const Offset block = heads_[list];
    const Offset found = size_of(block);
    unlist(block, list);
    if (found - wanted >= min_block_) {
        store(block + wanted + before_word, block);  // [ hole        ] -> [ used ][ hole ]
        make_hole(block + wanted, found - wanted);
    } else {
        wanted = found;
    }
    store(block + size_word, wanted | used_state);
    count_allocation(wanted, block + wanted + header_);
    detail::unpoison(base_ + block + header_, size);
    return base_ + block + header_;
}

inline Result<TlsfHeap::Offset> TlsfHeap::locate(const void* pointer) const {
    const std::size_t offset = detail::offset_from(base_, pointer);
    if (offset >= end_) return Error::foreign_pointer;
    if (offset < first_ + header_ || (offset & (alignment_ - 1)) != 0) return Error::interior_pointer;
    const Offset block = u32(offset) - header_;
    const Offset size = size_of(block);
    const Offset state = load(block + size_word) & state_mask;
    if (size - 1 >= end_ - block) return Error::interior_pointer;
    if (state == free_state) return Error::double_free;
    if (state != used_state || load(block + size + before_word) != block) return Error::interior_pointer;
    return block;
}

PBUFKIT_HOT_PATH Status TlsfHeap::free(void* pointer) {
    if (pointer == nullptr) return {};
    const Result<Offset> found = locate(pointer);
    if (!found) return refuse(found.error(), pointer);
    const Offset block = *found;
    const Offset size = size_of(block);
    stats_.used -= size;
    detail::poison(pointer, size - header_);
    store(block + size_word, size | free_state);  // So that a second free is recognised after a merge.

    const Offset after = absorb(block + size);                // [ this ][ hole ] -> [ hole         ]
    const Offset before = absorb(load(block + before_word));  // [ hole ][ this ] -> [ hole         ]
    make_hole(block - before, before + size + after);
    return {};
}

Status TlsfHeap::trim(void* pointer, std::size_t size) {
    const Result<Offset> found = locate(pointer);
    if (!found) return refuse(found.error(), pointer);
    const Offset block = *found;
    const Offset old_size = size_of(block);
    if (size > old_size - header_) return Error::bad_size;
    detail::poison(static_cast<std::byte*>(pointer) + size, old_size - header_ - size);

    const Offset kept = block_for(size);
    const Offset rest = old_size - kept + absorb(block + old_size);
    if (rest < min_block_) return {};
    store(block + size_word, kept | used_state);  // [ this           ] -> [ this ][ hole ]
    store(block + kept + before_word, block);
    make_hole(block + kept, rest);
    stats_.used -= old_size - kept;
    return {};
}

std::size_t TlsfHeap::footprint(const void* pointer) const {
    const Result<Offset> block = locate(pointer);
    return block ? size_of(*block) : 0;
}

std::size_t TlsfHeap::largest_hole() const {
    if (level_map_ == 0) return 0;
    const Offset level = top_bit(level_map_);
    return size_of(heads_[(level << step_bits) + top_bit(step_maps_[level])]) - header_;
}

void TlsfHeap::walk(BlockVisitor visit) const {
    for (Offset block = first_; block != end_; block += size_of(block)) {
        visit({block, size_of(block), !is_free(block)});
    }
}

bool TlsfHeap::check_lists(std::size_t holes) const {
    for (Offset list = 0; list < lists_; ++list) {
        const Offset step_map = step_maps_[list >> step_bits];
        if ((heads_[list] != 0) != ((step_map >> (list % steps) & 1U) != 0)) return false;
        if ((step_map != 0) != ((level_map_ >> (list >> step_bits) & 1U) != 0)) return false;
        Offset previous = 0;
        for (Offset hole = heads_[list]; hole != 0; hole = load(hole + next_hole_word)) {
            if (holes-- == 0 || hole >= end_ || hole % 4 != 0 || !is_free(hole)) return false;
            if (list_of(size_of(hole)) != list || load(hole + previous_hole_word) != previous) return false;
            previous = hole;
        }
    }
    return holes == 0;
}

bool TlsfHeap::check() const {
    std::size_t used = 0;
    std::size_t holes = 0;
    bool after_hole = false;
    for (Offset block = first_; block != end_; block += size_of(block)) {
        const Offset size = size_of(block);
        if (size < min_block_ || size > end_ - block || (size & (alignment_ - 1)) != 0) return false;
        if (load(block + size + before_word) != block || (after_hole && is_free(block))) return false;
        after_hole = is_free(block);
        holes += after_hole ? 1 : 0;
        used += after_hole ? 0 : size;
    }
    return used == stats_.used && check_lists(holes);
}

}  // namespace pbufkit
