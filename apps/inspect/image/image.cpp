#include "inspect/image/image.hpp"

#include <fmt/format.h>

#include "inspect/image/coverage.hpp"
#include "inspect/image/survey.hpp"

namespace pbufkit::app::inspect {
namespace {

/// Ranges that lie this close are in one RAM, and one dump serves for both.
constexpr std::uint64_t gap_within_ram = 4096;
constexpr std::uint64_t code_compared = 4096;
/// One call of lwIP's has no more than a packet and its reply in hand.
constexpr std::size_t most_blocks_in_hand = 2;

std::vector<Range> ranges_to_dump(const Firmware& firmware, const Image& image) {
    std::vector<Range> ranges = needed_ranges(firmware, image);
    const Range stack = main_stack_area(firmware);
    const std::uint64_t live = image.stack_pointer.value_or(stack.begin);
    if (stack.contains(live)) ranges.push_back({live, stack.end});
    ranges = merged(ranges, gap_within_ram);
    for (Range& range : ranges)
        range = {range.begin / word_size * word_size, (range.end + word_size - 1) / word_size * word_size};
    return ranges;
}

void add_dump_commands(Survey& survey) {
    std::vector<std::string>& commands = survey.inspection.dump_commands;
    std::string flags;
    for (const Range range : ranges_to_dump(survey.firmware, {survey.image.memory})) {
        const std::string file = fmt::format("ram{}.bin", commands.size() + 1);
        commands.push_back(
            fmt::format("dump binary memory {} {:#010x} {:#010x}", file, range.begin, range.end));
        flags += fmt::format(" --ram {}@{:#010x}", file, range.begin);
    }
    commands.emplace_back("print/x $sp");
    commands.push_back(fmt::format("# Then: pbufkit inspect {}{} --sp VALUE",
                                   shell_quote(survey.firmware.file().name()), flags));
}

void check_coverage(Survey& survey) {
    std::vector<Range> gaps;
    for (const Range range : needed_ranges(survey.firmware, survey.image)) {
        for (const Range gap : survey.image.memory.missing(range)) gaps.push_back(gap);
    }
    if (gaps.empty()) return;
    survey.is_whole = false;
    const Range first = merged(gaps, gap_within_ram).front();
    const Variable* variable = survey.firmware.variable_at(static_cast<Address>(first.begin));
    survey.inspection.doubts.push_back(
        {fmt::format("the image lacks {:#010x} to {:#010x}{}, so no block can be called leaked", first.begin,
                     first.end, variable == nullptr ? "" : ", where " + variable->name + " is"),
         "Dump all of the RAM, with the GDB commands in this report"});
    add_dump_commands(survey);
}

/// Empty if nothing shows that lwIP was at work.
std::string call_in_progress(const Survey& survey) {
    if (const std::optional<Address> counter = survey.image.program_counter) {
        const std::optional<SourceLine> place = survey.firmware.debug_info().line_at(*counter);
        for (const char* file :
             {"mem.c", "memp.c",   "pbuf.c",     "tcp.c",         "tcp_in.c",   "tcp_out.c", "udp.c",
              "raw.c", "ip4.c",    "ip4_frag.c", "ip6.c",         "ip6_frag.c", "icmp.c",    "icmp6.c",
              "nd6.c", "etharp.c", "ethernet.c", "inet_chksum.c", "netbuf.c",   "api_msg.c"}) {
            if (place && place->file == file) return fmt::format("at {}:{}", place->file, place->line);
        }
    }
    return survey.device.variable("ip_data")["current_netif"].number() != 0 ? "while it handled a packet"
                                                                            : "";
}

/// Whether the blocks that are left without a claim have leaked.
bool can_tell_leaks(Survey& survey, const std::string& call) {
    Inspection& inspection = survey.inspection;
    if (!survey.lists_every_block) {
        inspection.doubts.push_back(
            {"lwIP takes memory from malloc, whose blocks cannot be listed, so a leak there would not show",
             "Compare the blocks of two dumps, or build with MEM_LIBC_MALLOC 0 for the hunt"});
    }
    if (call.empty()) return survey.is_whole;
    inspection.doubts.push_back(
        {"the device was halted inside lwIP, " + call + ", where blocks are between holders",
         "Let it run, and halt it again when it is idle"});
    const auto is_lost = [](const auto& entry) { return entry.second.is_used && !entry.second.claim; };
    const auto lost = static_cast<std::size_t>(
        std::count_if(survey.allocations.begin(), survey.allocations.end(), is_lost));
    return survey.is_whole && lost > most_blocks_in_hand;
}

void settle_unclaimed(Survey& survey, bool can_tell) {
    for (auto& [address, block] : survey.allocations) {
        if (!block.is_used || block.claim || (can_tell && !block.is_doubtful)) continue;
        block.claim = Claim{};
        survey.spread_claim(block);
    }
    explain_leaks(survey);
    Inspection& inspection = survey.inspection;
    std::size_t leaked = 0;
    for (const Leak& leak : inspection.leaks) leaked += leak.blocks;
    if (leaked != 0 || (can_tell && survey.lists_every_block)) inspection.leaked = leaked;
    if (leaked != 0 && leaked <= most_blocks_in_hand && survey.image.registers.empty()) {
        inspection.warnings.emplace_back(
            "A dump has no registers. If the device was busy, one of them may point to what seems leaked.");
    }
}

void list_blocks(Survey& survey) {
    std::vector<HeldBlock>& blocks = survey.inspection.blocks.emplace();
    auto piece = survey.inspection.heap_layout.begin();
    for (const auto& [address, block] : survey.allocations) {
        const Claim claim = block.claim.value_or(Claim{});
        if (block.is_used)
            blocks.push_back(
                {address, block.size, block.pool, claim.holder, claim.pointed_to_by, claim.flow});
        if (block.pool == heap_name && piece != survey.inspection.heap_layout.end())
            (piece++)->id = name(claim.holder);
    }
}

void add_doubts(Survey& survey) {
    Inspection& inspection = survey.inspection;
    const auto count = [&](Holder holder) {
        return static_cast<std::size_t>(std::count_if(
            survey.allocations.begin(), survey.allocations.end(),
            [&](const auto& entry) { return entry.second.claim && entry.second.claim->holder == holder; }));
    };
    if (count(Holder::call_stack) != 0 && !survey.image.stack_pointer) {
        inspection.doubts.push_back({fmt::format("only a stack points to {}, and without the stack pointer "
                                                 "that may be a call that has returned",
                                                 plural(count(Holder::call_stack), "block")),
                                     "Give --sp with the value that GDB's print/x $sp shows"});
        if (inspection.dump_commands.empty()) add_dump_commands(survey);
    }
    if (count(Holder::unknown) != 0) {
        inspection.doubts.push_back(
            {"the holder of " + plural(count(Holder::unknown), "block") + " is not known",
             "Halt the device again, and see whether they stay"});
    }
    if (std::none_of(inspection.usage.begin(), inspection.usage.end(),
                     [](const Usage& each) { return each.failures; })) {
        inspection.doubts.push_back(
            {"the firmware keeps no statistics, so a shortage that has passed would not show",
             "Build with LWIP_STATS, MEM_STATS and MEMP_STATS 1"});
    }
}

}  // namespace

Inspection inspect_image(const Firmware& firmware, const Image& image, const std::string& source) {
    Survey survey(firmware, image, source);
    if (survey.layout.pools.empty()) {
        throw Failure(firmware.file().name() + " has none of the pools of lwIP 2",
                      "For lwIP 1.4, give the console's text");
    }
    check_same_build(survey.device, survey.layout, source);
    check_coverage(survey);
    list_pool_elements(survey);
    list_heap_blocks(survey);
    find_freertos_objects(survey);
    find_main_stack(survey);
    follow_queues(survey);
    follow_pointers(survey);
    const std::string call = call_in_progress(survey);
    settle_unclaimed(survey, can_tell_leaks(survey, call));
    for (const std::string& finding : survey.inconsistencies) {
        if (call.empty()) survey.inspection.corruption.push_back(finding);
        if (!call.empty())
            survey.inspection.warnings.push_back("This may only be the call in progress: " + finding);
    }
    list_blocks(survey);
    add_doubts(survey);
    conclude(survey.inspection);
    return std::move(survey.inspection);
}

Image read_image(const Firmware& firmware, GdbClient& target) {
    Image image;
    set_registers(target.read_registers(), firmware.file().machine(), RegisterOrder::gdb, image);
    // The first pass reads the variables that say where the heaps are.
    for (int pass = 0; pass < 2; ++pass) {
        for (const Range range : ranges_to_dump(firmware, image)) {
            for (const Range gap : image.memory.missing(range)) target.read(gap, image.memory);
        }
        check_same_build({firmware, image.memory}, layout_of({firmware, image.memory}), "the target");
    }
    for (const ElfSection& section : firmware.sections()) {
        if (section.is_code)
            target.read(
                {section.range.begin, std::min(section.range.end, section.range.begin + code_compared)},
                image.memory);
    }
    return image;
}

}  // namespace pbufkit::app::inspect
