// What is known of an image so far. Each step of `inspect_image` adds to it.
#pragma once

#include "inspect/image/layout.hpp"

namespace pbufkit::app::inspect {

/// Who holds a block, and the variable through which that was found.
struct Claim {
    Holder holder = Holder::unknown;
    std::string pointed_to_by{};
    Flow flow{};
};

/// A pool's element or a heap's block, free or not.
struct Allocation {
    Address address = 0;  ///< What the allocator returns.
    std::uint32_t size = 0;
    std::string pool;
    bool is_used = true;
    const Type* type = nullptr;  ///< Of what it starts with, if that is known.
    bool is_doubtful = false;    ///< It may be free after all, so it cannot be called leaked.
    std::optional<Claim> claim{};

    [[nodiscard]] bool is_pbuf() const { return type != nullptr && type->tag == "pbuf"; }
};

/// Memory whose words count for something other than the variable that they lie in.
struct Zone {
    std::uint64_t end = 0;
    std::optional<Claim> claim;  ///< Without one its words are stale, and count for nothing.
};

struct Survey {
    Survey(const Firmware& of_firmware, const Image& of_image, const std::string& source);

    /// The allocation that `address` points into.
    Allocation* find(Address address);
    Allocation& add(const Allocation& allocation) {
        return allocations.emplace(allocation.address, allocation).first->second;
    }
    [[nodiscard]] const Zone* zone_at(Address address) const;
    /// Where zones overlap, the earlier one stays.
    void add_zone(Range range, const std::optional<Claim>& claim);
    /// Where the pointers that a block keeps point to.
    [[nodiscard]] std::vector<Address> pointers_in(const Allocation& allocation) const;
    /// Gives its claim to each unclaimed block that can be reached from `start`.
    void spread_claim(const Allocation& start);

    const Firmware& firmware;
    const Image& image;
    const Device device;
    const Layout layout;
    Inspection inspection;
    std::map<Address, Allocation> allocations;
    std::map<std::uint64_t, Zone> zones;
    /// Like corruption, but lwIP passes through these states in the middle of a call.
    std::vector<std::string> inconsistencies;
    bool lists_every_block = true;  ///< False when they come from the C library's heap.
    bool is_whole = true;           ///< Whether all memory that could point to a block was read.
};

/// Whether a pbuf with its payload behind it could start this block. It may have been freed.
bool starts_with_pbuf(const Device& device, Address address, std::uint32_t size);
/// Whether a driver's `pbuf_custom` is there.
bool starts_with_custom_pbuf(const Device& device, Address address);
/// Reports a free block whose pbuf was freed once more.
void check_freed_pbuf(const Allocation& block, Survey& survey);
/// Takes the peak and the failures from a `struct stats_mem`, if the build has that.
void read_statistics(const Object& statistics, Usage& usage);

// The steps, in their order.

void list_pool_elements(Survey& survey);
void list_heap_blocks(Survey& survey);
void find_freertos_objects(Survey& survey);
void find_main_stack(Survey& survey);
void follow_queues(Survey& survey);
void follow_pointers(Survey& survey);
/// Sorts the blocks that are left without a claim into kinds, and claims them as leaked.
void explain_leaks(Survey& survey);

}  // namespace pbufkit::app::inspect
