#include "inspect/image/damage.hpp"

#include <fmt/format.h>

namespace pbufkit::app::inspect {
namespace {

constexpr char guard_byte = '\xCD';
/// One more, and the count would be a multiple of 4, as the offsets in a heap's header are.
constexpr std::uint32_t most_extra_frees = 3;

class PbufCheck {
public:
    explicit PbufCheck(Survey& survey) : survey_(survey) {}

    void run() {
        for (const auto& [address, block] : survey_.allocations) {
            // What a search of the C library's heap found is only likely to be a pbuf.
            const bool is_guess = block.pool == memp::heap.name && block.is_doubtful;
            if (!block.is_used || !block.is_pbuf() || is_guess || !check_header(block) || block.is_walked)
                continue;
            check_link(block);
            check_for_cycle(block);
        }
    }

private:
    [[nodiscard]] Object pbuf_in(const Allocation& block) const {
        return survey_.device.at(block.type, block.address);
    }

    /// What is wrong with where its bytes are. Only an element of PBUF_POOL must have them in itself.
    [[nodiscard]] std::string fault_in_payload(const Allocation& block) const {
        const Object pbuf = pbuf_in(block);
        const Address payload = pbuf["payload"].number();
        const std::uint32_t length = pbuf["len"].number();
        const std::uint32_t inside = payload - block.address;
        if (inside >= pbuf.type().size && inside < block.size && inside + length > block.size)
            return fmt::format("its len of {} reaches past its end", length);
        if (pbuf["next"].number() == 0 && length > pbuf["tot_len"].number())
            return fmt::format("its len of {} is more than its tot_len", length);
        return {};
    }

    /// A driver may point the payload at a buffer of its own, but that is in RAM.
    [[nodiscard]] bool has_wild_payload(const Allocation& block) const {
        const Address payload = pbuf_in(block)["payload"].number();
        const bool is_elsewhere = payload - block.address > block.size;
        return block.pool == memp::pbuf_pool.name && is_elsewhere && !survey_.image.memory.has(payload, 1) &&
               survey_.is_whole && !survey_.unseen_heap;
    }

    /// Whether it is sound.
    bool check_header(const Allocation& block) {
        // The elements behind a break in the free list may never have been pbufs.
        const bool was_freed =
            pbuf_in(block)["ref"].number() == 0 && !block.is_walked && block.claim == std::nullopt;
        if (was_freed && (survey_.has_bad_counters || !survey_.inspection.corruption.empty())) return false;
        const bool is_wild = has_wild_payload(block);
        const std::string fault = is_wild ? fmt::format("its payload is at {:#010x}, where there is no RAM",
                                                        pbuf_in(block)["payload"].number())
                                          : fault_in_payload(block);
        if (fault.empty()) return true;
        survey_.has_broken_links = true;
        // Only a pbuf that is still being made can have a wild payload, and no queue has that yet.
        const bool is_certain = is_wild && block.claim && block.claim->is_proven;
        (is_certain ? survey_.inspection.corruption : survey_.inconsistencies)
            .push_back(fmt::format(
                "The header of the pbuf at {:#010x} in {} is overwritten: {}. Look for a write past "
                "the block before it, or before its own payload.",
                block.address, block.pool, fault));
        return false;
    }

    void check_link(const Allocation& block) {
        const Object next = pbuf_in(block)["next"].target();
        const std::string link = fmt::format("The pbuf at {:#010x} in {}", block.address, block.pool);
        if (!next || pbuf_in(block)["ref"].number() == 0) return;
        if (!next.is_readable()) report_wild_link(link, next.address(), survey_);
        const Allocation* other = survey_.find(next.address());
        if (other == nullptr || other->is_used) return;
        survey_.has_broken_links = true;
        survey_.inconsistencies.push_back(
            fmt::format("{} leads to {:#010x}, which is free. It was freed while it was in that chain.", link,
                        next.address()));
    }

    /// A call that meets a cycle never ends, so a call in progress does not excuse one.
    void check_for_cycle(const Allocation& head) {
        for (const Allocation* block = &head;
             block != nullptr && block->is_used && block->is_pbuf() && !block->is_walked;
             block = survey_.find(pbuf_in(*block)["next"].number())) {
            const auto [visit, is_first] = reached_from_.emplace(block->address, head.address);
            if (is_first) continue;
            if (visit->second != head.address) return;
            survey_.has_broken_links = true;
            survey_.inspection.corruption.push_back(
                fmt::format("The chain of the pbuf at {:#010x} in {} leads back to itself, as after pbuf_cat "
                            "with one pbuf twice.",
                            block->address, block->pool));
            return;
        }
    }

    Survey& survey_;
    std::map<Address, Address> reached_from_;
};

}  // namespace

void check_freed_pbuf(const Allocation& block, Survey& survey) {
    const Object pbuf = survey.device.at("pbuf", block.address);
    const Object count = pbuf["ref"];
    if (!count || count.type().size > 2) return;
    const std::uint32_t below_zero = (1U << 8 * count.type().size) - count.number();
    // Memory that was never used can hold anything, so the rest must look like a pbuf too.
    const bool was_reference = block.pool == memp::pbuf.name && pbuf["flags"].number() == 0 &&
                               pbuf["len"].number() <= pbuf["tot_len"].number();
    if (below_zero <= most_extra_frees &&
        (was_reference || starts_with_pbuf(survey.device, block.address, block.size) ||
         starts_with_custom_pbuf(survey.device, block.address))) {
        survey.inspection.corruption.push_back(
            fmt::format("The pbuf at {:#010x} in {} was freed twice: it is free, and its reference count has "
                        "wrapped to {}.",
                        block.address, block.pool, count.number()));
    }
}

void report_wild_link(const std::string& link, Address address, Survey& survey) {
    survey.has_broken_links = true;
    if (survey.is_whole && !survey.unseen_heap)
        survey.inconsistencies.push_back(
            fmt::format("{} leads to {:#010x}, where there is no RAM.", link, address));
}

bool GuardCheck::is_intact(Address guard) const {
    return memory_.bytes(guard, guard_size_).find_first_not_of(guard_byte) == std::string_view::npos;
}

void GuardCheck::check(const Allocation& block, std::uint32_t size) {
    const bool is_overrun = !is_intact(block.address + size);
    if (!is_overrun && is_intact(block.address - guard_size_)) {
        has_intact_ = true;
        return;
    }
    broken_.push_back(fmt::format("The guard {} the block at {:#010x} in {} is broken: something wrote {}.",
                                  is_overrun ? "after" : "before", block.address, block.pool,
                                  is_overrun ? "past its end" : "before its start"));
}

void GuardCheck::report(std::vector<std::string>& findings) const {
    if (has_intact_ || broken_.size() == 1) findings.insert(findings.end(), broken_.begin(), broken_.end());
}

void check_pbufs(Survey& survey) { PbufCheck(survey).run(); }

}  // namespace pbufkit::app::inspect
