#include "inspect/image/survey.hpp"

#include <fmt/format.h>

namespace pbufkit::app::inspect {

Survey::Survey(const Firmware& of_firmware, const Image& of_image, const std::string& source)
    : firmware(of_firmware),
      image(of_image),
      device{firmware, image.memory},
      layout(layout_of(device)),
      inspection{source} {}

Allocation* Survey::find(Address address) {
    Allocation* block = at_or_below(allocations, address);
    return block != nullptr && address - block->address < block->size ? block : nullptr;
}

const Zone* Survey::zone_at(Address address) const {
    const Zone* zone = at_or_below(zones, address);
    return zone != nullptr && address < zone->end ? zone : nullptr;
}

void Survey::add_zone(Range range, const std::optional<Claim>& claim) {
    while (!range.is_empty()) {
        const auto next = zones.upper_bound(range.begin);
        if (next != zones.begin() && range.begin < std::prev(next)->second.end) {
            range.begin = std::prev(next)->second.end;
            continue;
        }
        const std::uint64_t end = next == zones.end() ? range.end : std::min(range.end, next->first);
        zones.emplace(std::exchange(range.begin, end), Zone{end, claim});
    }
}

std::vector<Address> Survey::pointers_in(const Allocation& allocation) const {
    if (allocation.is_pbuf()) {
        const Object pbuf = device.at(allocation.type, allocation.address);
        std::vector<Address> pointers = owned_by(allocation);
        // A queued fragment's payload starts with a link to the next fragment.
        const Address link = device.number(pbuf["payload"].number()).value_or(0);
        if (allocations.contains(link)) pointers.push_back(link);
        return pointers;
    }
    std::vector<Address> pointers;
    const std::string_view bytes = image.memory.bytes(allocation.address, allocation.size);
    for (std::uint32_t offset = 0; offset + word_size <= bytes.size(); offset += word_size) {
        const Address value = Memory::little_endian(bytes.substr(offset, word_size));
        if (value != 0 && (allocation.type == nullptr || path_to_pointer(*allocation.type, offset)))
            pointers.push_back(value);
    }
    return pointers;
}

std::vector<Address> Survey::owned_by(const Allocation& allocation) const {
    const Object object = device.at(allocation.type, allocation.address);
    if (!object) return {};
    const std::string& tag = object.type().tag;
    // An empty payload can lie just past its block, at the start of the next one.
    if (tag == "pbuf")
        return {object["next"].number(), object["len"].number() == 0 ? 0 : object["payload"].number()};
    if (tag == "pbuf_custom_ref") return {object["next"].number(), object["original"].number()};
    if (tag == "netbuf" || tag == "tcpip_msg") return {object["p"].number()};
    if (tag == "netconn") return {object["pcb"].number()};
    return {};
}

void Survey::spread_claim(const Allocation& start) {
    const bool is_proven = start.claim && start.claim->is_proven;
    std::vector<const Allocation*> open{&start};
    while (!open.empty()) {
        const Allocation& holder = *open.back();
        open.pop_back();
        for (const Address pointer : is_proven ? owned_by(holder) : pointers_in(holder)) {
            Allocation* held = find(pointer);
            if (held == nullptr || !held->is_used || held->claim) continue;
            held->claim = start.claim;
            open.push_back(held);
        }
    }
}

bool starts_with_pbuf(const Device& device, Address address, std::uint32_t size) {
    const Object pbuf = device.at("pbuf", address);
    const std::uint64_t payload = pbuf["payload"].number();
    const std::uint32_t length = pbuf["len"].number();
    return pbuf.is_readable() && payload >= std::uint64_t{address} + pbuf.type().size &&
           payload + length <= std::uint64_t{address} + size && length <= pbuf["tot_len"].number();
}

bool starts_with_custom_pbuf(const Device& device, Address address) {
    constexpr std::uint32_t is_custom = 2;  // PBUF_FLAG_IS_CUSTOM
    const Object pbuf = device.at("pbuf_custom", address);
    return (pbuf["flags"].number() & is_custom) != 0 && pbuf["len"].number() <= pbuf["tot_len"].number() &&
           device.firmware.function(pbuf["custom_free_function"].number()) != nullptr;
}

void read_statistics(const Object& statistics, Usage& usage) {
    if (!statistics.is_readable()) return;
    usage.used = statistics["used"].number();
    usage.failures = statistics["err"].number();
    // lwIP 2.0.3 leaves the heap's peak at 0.
    if (const std::uint32_t peak = statistics["max"].number(); peak != 0 || usage.pool != memp::heap.name)
        usage.peak = peak;
}

void distrust_counters(Usage& usage, Survey& survey) {
    usage.used = usage.peak = usage.failures = std::nullopt;
    if (std::exchange(survey.has_bad_counters, true)) return;
    survey.inspection.doubts.push_back(
        {fmt::format(
             "the counters of {} contradict its memory, so a stray write or a faulty dump may have changed "
             "more than them",
             usage.pool),
         "Dump all of the RAM again. If they stay wrong, set a watchpoint on them in GDB"});
}

}  // namespace pbufkit::app::inspect
