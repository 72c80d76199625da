#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "inspect/pool_names.hpp"
#include "report/pages.hpp"
#include "report/sections.hpp"
#include "report/wording.hpp"
#include "support/flow.hpp"

namespace pbufkit::app {
namespace {

using inspect::Inspection;

constexpr std::size_t most_names = 4;
constexpr std::size_t most_findings = 20;

std::string first_few(const std::vector<std::string>& names) {
    const auto shown = std::span(names).first(std::min(names.size(), most_names));
    return fmt::format(
        "{}{}", fmt::join(shown, ", "),
        names.size() > most_names ? fmt::format(" and {} more", names.size() - most_names) : "");
}

std::string options_of(const std::vector<inspect::Shortage>& shortages) {
    std::vector<std::string> names;
    std::transform(shortages.begin(), shortages.end(), std::back_inserter(names),
                   std::mem_fn(&inspect::Shortage::option));
    return first_few(names);
}

std::string trouble_in(const Inspection& inspection) {
    if (inspection.leaked.value_or(0) != 0)
        return plural(inspection.leaked.value_or(0), "block") + " leaked.";
    if (!inspection.leaks.empty()) return inspection.leaks.front().pool + " seems to leak.";
    return inspection.corruption.empty() ? "" : "Memory is corrupt.";
}

void add_opening(const Inspection& inspection, const RunVerdict& verdict, Page& page) {
    const std::string trouble = trouble_in(inspection);
    if (verdict.is_unknown()) {
        add_doubt(verdict.doubt, page);
    } else if (verdict.is_short()) {
        page.headline = fmt::format("Memory ran out: {}.{}", options_of(inspection.ran_out),
                                    trouble.empty() ? "" : " " + trouble);
    } else if (!verdict.is_enough()) {
        page.headline =
            "Suspect: " +
            (trouble.empty() ? options_of(inspection.near_limit) + " may be too small." : trouble);
    } else {
        page.headline = inspection.blocks ? "Memory never ran out, and no block has leaked."
                                          : "Memory never ran out, as far as these statistics go.";
    }
    for (const auto* list : {&inspection.ran_out, &inspection.near_limit}) {
        for (const inspect::Shortage& shortage : *list) {
            page.explanation.push_back(fmt::format(
                "{}{}: {}.{}", shortage.option,
                shortage.configured ? fmt::format(" is {}", *shortage.configured) : "", shortage.evidence,
                shortage.is_from_leak ? " It leaks, so a larger size would only put that off." : ""));
        }
    }
}

Section leaks_section(const Inspection& inspection) {
    Section section{.title = "Leaks"};
    for (const inspect::Leak& leak :
         std::span(inspection.leaks).first(std::min(inspection.leaks.size(), most_findings))) {
        const std::string finding =
            leak.blocks == 0 ? fmt::format("{}: {}.", leak.pool, leak.what)
                             : fmt::format("{} of {}, as at {:#010x}: {}.", plural(leak.blocks, "block"),
                                           leak.pool, leak.example, leak.what);
        section.lines.push_back(leak.hint.empty() ? finding : finding + " " + leak.hint);
    }
    return section;
}

Section advice_section(const Inspection& inspection) {
    Section section{.title = "What to write", .is_for_pasting = true};
    for (const inspect::Shortage& shortage : inspection.ran_out) {
        const std::optional<std::uint64_t> size = next_size(shortage);
        if (shortage.is_from_leak) continue;
        if (!size) {
            section.lines.push_back(fmt::format(
                "Raise {}. With --lwipopts FILE, or statistics that show it, this gives a number.",
                shortage.option));
        } else if (shortage.option == "RX_POOL" || !inspect::is_option(shortage.option)) {
            section.lines.push_back(
                fmt::format("{} is declared with LWIP_MEMPOOL_DECLARE. Give it {} elements there.",
                            shortage.option, *size));
        } else {
            section.verbatim.push_back(define_line(shortage.option, *size));
        }
    }
    if (!section.verbatim.empty()) {
        section.lines.emplace_back(
            "Each line doubles a limit. A peak at the limit is not the demand, which the device cannot "
            "count. Run again, "
            "and keep a quarter above the new peak.");
    }
    return section;
}

Section usage_section(const Inspection& inspection) {
    const auto known = [](std::optional<std::uint64_t> number) {
        return number ? std::to_string(*number) : "?";
    };
    Section section{.title = "The heap and the pools",
                    .table = {{"", "capacity", "used", "peak", "failures", "option"}, "lrrrrl"}};
    for (const inspect::Usage& usage : inspection.usage) {
        const std::string option = inspect::option_for(usage.pool);
        section.table.add({usage.pool, known(usage.capacity), known(usage.used), known(usage.peak),
                           known(usage.failures), inspect::is_option(option) ? option : ""},
                          usage.has_failed());
    }
    return section;
}

struct Holding {
    std::size_t blocks = 0;
    std::size_t bytes = 0;
    std::vector<std::string> names;
};

Section holders_section(const Inspection& inspection, const std::vector<inspect::HeldBlock>& blocks) {
    std::map<std::string, std::map<Holder, Holding>> pools;
    std::set<std::tuple<std::string, Holder, std::string>> named;
    for (const inspect::HeldBlock& block : blocks) {
        Holding& holding = pools[block.pool][block.holder];
        ++holding.blocks;
        holding.bytes += block.size;
        const std::string text = block.flow == Flow{} || block.holder == Holder::application
                                     ? block.pointed_to_by
                                     : describe(block.flow);
        if (!text.empty() && named.emplace(block.pool, block.holder, text).second)
            holding.names.push_back(text);
    }
    Section section{.title = "Who holds the blocks",
                    .table = {{"", "holder", "blocks", "bytes", "flows, or what points to them"}, "llrrl"}};
    for (const auto& [pool, holders] : pools) {
        const inspect::Usage* usage = inspection.find(pool);
        for (const auto& [holder, holding] : holders) {
            const bool is_most =
                usage != nullptr && usage->has_failed() && holding.blocks * 2 > usage->used.value_or(0);
            section.table.add({pool, name(holder), std::to_string(holding.blocks),
                               std::to_string(holding.bytes), first_few(holding.names)},
                              holder == Holder::leaked || is_most);
        }
    }
    return section;
}

Section doubts_section(const Inspection& inspection, const RunVerdict& verdict) {
    Section section{
        .title = "What is uncertain", .verbatim = inspection.dump_commands, .is_for_pasting = true};
    for (const Doubt& doubt : std::span(inspection.doubts).subspan(verdict.is_unknown() ? 1 : 0)) {
        // Messages that name a shortage need no statistics to back them.
        if (!inspection.blocks && !verdict.is_unknown()) break;
        section.lines.push_back(fmt::format("{:c}{}. {}.", std::toupper(doubt.reason.front()),
                                            doubt.reason.substr(1), doubt.remedy));
    }
    if (!section.verbatim.empty()) section.lines.emplace_back("In GDB, these commands give a whole dump:");
    return section;
}

}  // namespace

Page inspect_page(const Inspection& inspection) {
    const RunVerdict verdict = verdict_on(inspection);
    Page page{
        .title = "pbufkit: " + inspection.source, .mood = verdict.kind, .warnings = inspection.warnings};
    add_opening(inspection, verdict, page);
    const auto faults =
        std::span(inspection.corruption).first(std::min(inspection.corruption.size(), most_findings));
    page.sections = {{.title = "Corruption", .lines = {faults.begin(), faults.end()}},
                     leaks_section(inspection),
                     advice_section(inspection),
                     doubts_section(inspection, verdict)};
    if (inspection.blocks) page.sections.push_back(holders_section(inspection, *inspection.blocks));
    page.sections.push_back(usage_section(inspection));
    if (!inspection.heap_layout.empty()) {
        const Block& last = inspection.heap_layout.back().block;
        page.sections.push_back(
            layout_section("The heap's map", inspection.heap_layout, last.offset + last.size, nullptr));
    }
    std::erase_if(page.sections, [](const Section& each) {
        return each.lines.empty() && each.table.rows.empty() && each.verbatim.empty();
    });
    if (!inspection.blocks && !verdict.is_enough())
        page.next_command = "pbufkit inspect FIRMWARE.elf --gdb localhost:3333";
    return page;
}

}  // namespace pbufkit::app
