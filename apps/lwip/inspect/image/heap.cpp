// lwIP's heap is a list of headers, each with the offsets of the next one and the one before.
#include <fmt/format.h>

#include "inspect/image/damage.hpp"

namespace pbufkit::app::inspect {
namespace {

constexpr std::uint32_t guard_size = 16;
/// The most that lwIP leaves between a pbuf and its payload, with room for a driver's own header.
constexpr std::uint32_t most_header_room = 256;

class HeapWalk {
public:
    HeapWalk(Survey& survey, Range heap, const Type& header)
        : survey_(survey),
          start_(static_cast<Address>(heap.begin)),
          size_(static_cast<std::uint32_t>(heap.end - heap.begin)),
          header_(header),
          // MEM_OVERFLOW_CHECK adds this member, and guards around each block.
          guard_size_(header.find("user_size") ? survey.layout.aligned(guard_size) : 0),
          overhead_(survey.layout.aligned(header.size) + guard_size_),
          guards_(survey.image.memory, guard_size_) {}

    /// Gives the bytes in use, as lwIP counts them.
    std::uint32_t run() {
        std::uint32_t previous = 0;
        for (std::uint32_t offset = 0; offset < size_;) {
            const bool is_sound = is_header(offset) && field(offset, "prev") == previous;
            const std::uint32_t next = is_sound ? field(offset, "next") : header_after(offset);
            if (!is_sound) report_overrun(offset, previous);
            add_block(offset, next, is_sound);
            previous = std::exchange(offset, next);
        }
        guards_.report(survey_.inconsistencies);
        return used_;
    }

private:
    [[nodiscard]] std::uint32_t field(std::uint32_t offset, std::string_view name) const {
        return survey_.device.at(&header_, start_ + offset)[name].number();
    }

    [[nodiscard]] bool is_header(std::uint32_t offset) const {
        const std::uint32_t next = field(offset, "next");
        return next <= size_ && next > offset && next - offset >= header_.size && field(offset, "used") <= 1;
    }

    /// The next header still points back to a damaged one.
    [[nodiscard]] std::uint32_t header_after(std::uint32_t damaged) const {
        for (std::uint32_t offset = damaged + survey_.layout.aligned(header_.size); offset < size_;
             offset += survey_.layout.aligned(1)) {
            if (field(offset, "prev") != damaged || !is_header(offset)) continue;
            const std::uint32_t next = field(offset, "next");
            if (next == size_ || field(next, "prev") == offset) return offset;
        }
        return size_;
    }

    void report_overrun(std::uint32_t offset, std::uint32_t previous) {
        const std::string culprit =
            offset == 0 ? "It is the first, so look at what lies before the heap."
                        : fmt::format("The block before it, at {:#010x}, was probably overrun.",
                                      start_ + previous + overhead_);
        survey_.inconsistencies.push_back(
            fmt::format("The heap's header at {:#010x} is overwritten. {}", start_ + offset, culprit));
    }

    void add_block(std::uint32_t offset, std::uint32_t next, bool is_sound) {
        const std::uint32_t span = next - offset;
        Allocation block{start_ + offset + overhead_, span - std::min(span, overhead_),
                         std::string(memp::heap.name), !is_sound || field(offset, "used") != 0};
        block.is_doubtful = !is_sound;
        if (starts_with_pbuf(survey_.device, block.address, block.size)) {
            // Other data can lie where a freed pbuf has left its fields.
            const Object pbuf = survey_.device.at("pbuf", block.address);
            if (pbuf["ref"].number() != 0) block.type = &pbuf.type();
        }
        if (!block.is_used) check_freed_pbuf(block, survey_);
        if (block.is_used) used_ += span;
        if (block.is_used && is_sound) guards_.check(block, std::min(block.size, field(offset, "user_size")));
        survey_.add(block);
        survey_.inspection.heap_layout.push_back({{offset, span, block.is_used}, {}});
    }

    Survey& survey_;
    Address start_;
    std::uint32_t size_;
    const Type& header_;
    std::uint32_t guard_size_;
    std::uint32_t overhead_;
    GuardCheck guards_;
    std::uint32_t used_ = 0;
};

/// Nothing lists the C library's blocks, but a live pbuf is easy to tell from other data.
void search_for_pbufs(Survey& survey) {
    const Type* type = survey.firmware.record("pbuf");
    const std::uint32_t payload_at = type->find("payload").value_or(Member{}).offset;
    survey.image.memory.for_each_word([&](Address at, Address payload) {
        const Object pbuf = survey.device.at(type, at - payload_at);
        const std::uint32_t distance = payload - pbuf.address();
        if (distance < type->size || distance > most_header_room || survey.zone_at(at) != nullptr) return;
        const std::uint32_t size = distance + pbuf["len"].number();
        const bool is_last = pbuf["next"].number() == 0;
        const bool is_plausible = pbuf["ref"].number() - 1 < 4 && pbuf["len"].number() != 0 &&
                                  (is_last ? pbuf["len"].number() == pbuf["tot_len"].number()
                                           : pbuf["next"].target().is_readable());
        if (is_plausible && starts_with_pbuf(survey.device, pbuf.address(), size) &&
            survey.find(at) == nullptr) {
            survey.add({pbuf.address(), size, std::string(memp::heap.name), true, type, true});
        }
    });
}

}  // namespace

void list_heap_blocks(Survey& survey) {
    const Object statistics = survey.device.variable("lwip_stats")["mem"];
    const Range heap = heap_range(survey.device);
    const Type* header = survey.firmware.record("mem", "prev");
    Usage usage{std::string(memp::heap.name)};
    read_statistics(statistics, usage);
    if (!heap.is_empty()) usage.capacity = heap.end - heap.begin;
    const bool is_trusted =
        !statistics.is_readable() || usage.capacity.value_or(0) == statistics["avail"].number();
    if (usage.capacity && !is_trusted) distrust_counters(usage, survey);
    if (usage.capacity && header != nullptr && header->size != 0 &&
        survey.image.memory.missing(heap).empty()) {
        usage.used = HeapWalk(survey, heap, *header).run();
        survey.add_zone(heap, std::nullopt);
    }
    if (usage.used || usage.capacity) survey.inspection.usage.insert(survey.inspection.usage.begin(), usage);
    if (is_trusted) survey.inspection.add_illegal_frees(statistics["illegal"].number());
    const auto& pools = survey.layout.pools;
    const bool uses_pools =
        std::ranges::any_of(pools, [](const PoolLayout& each) { return each.name.starts_with("POOL_"); });
    survey.lists_every_block = survey.firmware.variable("ram_end", "mem") != nullptr || uses_pools;
    if (!survey.lists_every_block) search_for_pbufs(survey);
}

}  // namespace pbufkit::app::inspect
