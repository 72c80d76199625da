#include "pbufkit/mem/detail/guard_list.hpp"

#include <algorithm>

namespace pbufkit::detail {
namespace {

constexpr std::byte guard_fill{0xFD};
constexpr std::byte fresh_fill{0xCD};
constexpr std::byte freed_fill{0xDD};

bool is_guard(const std::byte* first, const std::byte* last) {
    return std::all_of(first, last, [](std::byte value) { return value == guard_fill; });
}

}  // namespace

GuardList::Record GuardList::record_of(const std::byte* block) {
    Record record{};
    std::memcpy(&record, block, sizeof record);
    return record;
}

std::byte* GuardList::add(std::byte* block, std::size_t size, Origin origin) {
    const Record record{newest_, size, ++allocations_, origin};
    std::memcpy(block, &record, sizeof record);
    newest_ = block;
    std::byte* payload = block + prefix_;
    std::fill(block + sizeof record, payload, guard_fill);
    std::fill_n(payload, size, fresh_fill);
    std::fill_n(payload + size, guard_size, guard_fill);
    return payload;
}

bool GuardList::guards_are_whole(const std::byte* block) const {
    const std::byte* payload = block + prefix_;
    if (!is_guard(block + sizeof(Record), payload)) return false;
    const std::byte* end = payload + record_of(block).size;
    return is_guard(end, end + guard_size);
}

Misuse GuardList::diagnose(const void* payload) const {
    for (const std::byte* block = newest_; block != nullptr; block = record_of(block).older) {
        const Record record = record_of(block);
        if (block + prefix_ == payload) {
            return {guards_are_whole(block) ? Error::none : Error::guard_damaged, payload, record.origin};
        }
        if (offset_from(block, payload) < outer_size(record.size)) {
            return {Error::interior_pointer, payload, record.origin};
        }
    }
    for (std::size_t age = 1; age <= std::min(frees_, recently_freed_.size()); ++age) {
        const Misuse& freed = recently_freed_[(frees_ - age) % recently_freed_.size()];
        if (freed.pointer == payload) return freed;
    }
    return {Error::foreign_pointer, payload};
}

Status GuardList::validate(const void* payload) {
    const Misuse misuse = diagnose(payload);
    if (misuse.kind != Error::none) {
        ++refusals_;
        handler_(misuse);
    }
    return misuse.kind;
}

Status GuardList::shrink(void* payload, std::size_t size) {
    if (const Status valid = validate(payload); !valid) return valid;
    Record record = record_of(block_of(payload));
    if (size > record.size) return Error::bad_size;
    record.size = size;
    std::memcpy(block_of(payload), &record, sizeof record);
    std::fill_n(static_cast<std::byte*>(payload) + size, guard_size, guard_fill);
    return {};
}

void GuardList::remove(void* payload) {
    const std::byte* block = block_of(payload);
    const Record record = record_of(block);
    if (newest_ == block) {
        newest_ = record.older;
    } else {
        std::byte* newer = newest_;
        while (record_of(newer).older != block) newer = record_of(newer).older;
        std::memcpy(newer + offsetof(Record, older), &record.older, sizeof record.older);
    }
    recently_freed_[frees_++ % recently_freed_.size()] = {Error::double_free, payload, record.origin};
    std::fill_n(static_cast<std::byte*>(payload), record.size, freed_fill);
}

bool GuardList::check() const {
    for (const std::byte* block = newest_; block != nullptr; block = record_of(block).older) {
        if (guards_are_whole(block)) continue;
        handler_({Error::guard_damaged, block + prefix_, record_of(block).origin});
        return false;
    }
    return true;
}

void GuardList::for_each(FunctionRef<void(const LiveBlock&)> visit) const {
    for (const std::byte* block = newest_; block != nullptr; block = record_of(block).older) {
        const Record record = record_of(block);
        visit({block + prefix_, record.size, record.origin, allocations_ - record.serial});
    }
}

}  // namespace pbufkit::detail
