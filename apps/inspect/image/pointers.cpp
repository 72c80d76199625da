// Searches all memory for pointers to the blocks that are on none of lwIP's lists, as a conservative garbage
// collector does. A pointer into the middle of a block counts, since DMA descriptors have only those.
#include <fmt/format.h>

#include "inspect/image/coverage.hpp"
#include "inspect/image/survey.hpp"

namespace pbufkit::app::inspect {
namespace {

/// From the best evidence to the worst.
constexpr std::array precedence{Holder::mailbox, Holder::application, Holder::call_stack, Holder::unknown};

/// lwIP leaves these pointing at the last packet that it handled.
void skip_leftovers(Survey& survey) {
    const Variable* segment = survey.firmware.variable("inseg");
    for (const Variable& variable : survey.firmware.variables()) {
        const std::string& name = variable.name;
        const bool is_tcp_input =
            (name == "inseg" || name == "tcphdr" || name == "tcphdr_opt2" || name == "recv_data") &&
            (segment == nullptr || variable.file.empty() || segment->file.empty() ||
             variable.file == segment->file);
        const bool is_descriptor = variable.type != nullptr && variable.type->is_record("memp_desc");
        if (is_tcp_input || is_descriptor || name == "ip_data" || name == "lfree") {
            survey.add_zone({variable.address, std::uint64_t{variable.address} + variable.size},
                            std::nullopt);
        }
    }
}

class PointerSearch {
public:
    explicit PointerSearch(Survey& survey)
        : survey_(survey),
          knows_stack_(!main_stack_area(survey.firmware).is_empty() || survey.image.stack_pointer) {}

    void run() {
        survey_.image.memory.for_each_word([&](Address at, Address value) {
            if (const Allocation* block = unclaimed(value)) offer(*block, value, claim_of_word(at));
        });
        for (const Address value : survey_.image.registers) {
            if (const Allocation* block = unclaimed(value))
                offer(*block, value, Claim{Holder::call_stack, "a register"});
        }
        const std::vector<const Allocation*> queued = claimed_blocks();
        for (const Holder holder : precedence) {
            settle(holder);
            if (holder == Holder::application) follow_control_blocks(queued);
        }
    }

private:
    struct Offer {
        std::size_t rank;
        Claim claim;
    };

    const Allocation* unclaimed(Address pointer) {
        const Allocation* block = pointer == 0 ? nullptr : survey_.find(pointer);
        return block != nullptr && block->is_used && !block->claim ? block : nullptr;
    }

    std::optional<Claim> claim_of_word(Address at) {
        if (survey_.find(at) != nullptr) return std::nullopt;
        if (const Zone* zone = survey_.zone_at(at)) return zone->claim;
        const Variable* variable = survey_.firmware.variable_at(at);
        if (!survey_.firmware.is_writable(at) && survey_.firmware.constants().has(at, 1)) return std::nullopt;
        if (variable == nullptr)
            return Claim{knows_stack_ ? Holder::unknown : Holder::call_stack,
                         fmt::format("the word at {:#010x}", at)};
        const std::uint32_t offset = at - variable->address;
        if (variable->type == nullptr || variable->type->size == 0) {
            return Claim{Holder::application,
                         offset == 0 ? variable->name : fmt::format("{}+{}", variable->name, offset)};
        }
        const std::optional<std::string> path = path_to_pointer(*variable->type, offset);
        return path ? std::optional(Claim{Holder::application, variable->name + *path}) : std::nullopt;
    }

    /// Among equals, a pointer to the block's start says more than one into it.
    void offer(const Allocation& block, Address pointer, const std::optional<Claim>& claim) {
        if (!claim) return;
        const auto place =
            std::find(precedence.begin(), precedence.end(), claim->holder) - precedence.begin();
        const Offer offer{2 * static_cast<std::size_t>(place) + (pointer == block.address ? 0 : 1), *claim};
        const auto [best, is_first] = offers_.emplace(block.address, offer);
        if (offer.rank < best->second.rank) best->second = offer;
    }

    /// All direct pointers come before any that go through another block.
    void settle(Holder holder) {
        std::vector<const Allocation*> settled;
        for (const auto& [address, offer] : offers_) {
            Allocation& block = survey_.allocations.at(address);
            if (offer.claim.holder != holder || block.claim) continue;
            block.claim = offer.claim;
            settled.push_back(&block);
        }
        for (const Allocation* block : settled) survey_.spread_claim(*block);
    }

    [[nodiscard]] std::vector<const Allocation*> claimed_blocks() const {
        std::vector<const Allocation*> blocks;
        for (const auto& [address, block] : survey_.allocations) {
            if (block.claim) blocks.push_back(&block);
        }
        return blocks;
    }

    /// A queued pbuf holds what it refers to. What a control block points to, as through `tcp_arg`, is the
    /// application's.
    void follow_control_blocks(const std::vector<const Allocation*>& queued) {
        for (const Allocation* block : queued) {
            Allocation start = *block;
            if (start.claim && start.type != nullptr && start.type->tag == "tcp_pcb") {
                start.claim = {Holder::application,
                               fmt::format("callback_arg of the tcp_pcb at {:#010x}", start.address),
                               start.claim->flow};
            }
            survey_.spread_claim(start);
        }
    }

    Survey& survey_;
    bool knows_stack_;
    std::map<Address, Offer> offers_;
};

}  // namespace

void follow_pointers(Survey& survey) {
    skip_leftovers(survey);
    PointerSearch(survey).run();
}

}  // namespace pbufkit::app::inspect
