#include <fmt/format.h>
#include <fmt/ranges.h>

#include "advice/caveats.hpp"
#include "advice/report.hpp"
#include "analysis/sections.hpp"

namespace pbufkit::app::lwip {
namespace {

std::string ram_change(const Advice& advice) {
    if (!advice.ram_configured || !advice.ram_recommended) {
        return "The RAM that this takes is unknown, as some values are.";
    }
    const std::size_t before = *advice.ram_configured;
    const std::size_t after = *advice.ram_recommended;
    return fmt::format("The recommended lines {} {} of static RAM: {} in place of {}.",
                       after > before ? "add" : "save",
                       plural(std::max(before, after) - std::min(before, after), "byte"), after, before);
}

std::string shortage_of(const Sizing& sizing) {
    if (!sizing.can_change()) return fmt::format("allocations failed under {}", sizing.option);
    const bool is_only_known_to_fail = sizing.need == sizing.configured + 1;
    return fmt::format("{} is {} and needs {}", sizing.option, sizing.configured,
                       is_only_known_to_fail ? "more" : std::to_string(sizing.need));
}

bool has_lines(const Advice& advice) { return std::ranges::any_of(advice.sizings, &Sizing::changes); }

std::string headline_of(const Advice& advice, const std::string& device) {
    std::vector<std::string> short_of;
    for (const Sizing& sizing : advice.sizings) {
        if (sizing.is_too_small) short_of.push_back(shortage_of(sizing));
    }
    if (!short_of.empty()) {
        return fmt::format("The configuration of {} is too small: {}.{}", device, fmt::join(short_of, "; "),
                           early_end(advice.report.error));
    }
    if (!advice.suspects.empty()) {
        const Suspect& first = advice.suspects.front();
        return fmt::format("{} shows signs of trouble. Suspect {}: {}.{}", device,
                           first.name == leak ? "a leak" : first.name, first.why,
                           early_end(advice.report.error));
    }
    return fmt::format("The configuration is large enough for what {} did in this run.", device);
}

/// Whether the pool is too small only if frames wait as long as was assumed.
bool rests_on_timing(const Advice& advice) {
    const Snapshot& peak = advice.report.memory.of(Resource::pbuf_pool).peak;
    return peak.capacity != 0 && peak.used > peak.capacity && peak.holders.front().holder == Holder::rx_queue;
}

void add_verdict(const Advice& advice, Page& page) {
    const Device& assumed = advice.report.device;
    const std::string device = assumed.name();
    page.mood = advice.verdict.kind;
    if (advice.verdict.is_unknown()) {
        add_doubt(advice.verdict.doubt, page);
    } else {
        page.headline = headline_of(advice, device);
    }
    if (!advice.has_device) return;
    if (!advice.verdict.is_enough()) page.explanation.emplace_back("No size is lowered.");
    if (advice.probable_saving.value_or(0) != 0) {
        page.explanation.push_back(
            fmt::format("If your application allocates little of its own, the statistics will probably save "
                        "about {} of static RAM.",
                        plural(advice.probable_saving.value_or(0), "byte")));
    }
    if (const Sizing& heap = advice.sizings.front(); !heap.limits_something) {
        page.explanation.push_back(fmt::format(
            "MEM_SIZE limits nothing. lwIP needs at least {} bytes of the allocator that it uses.",
            heap.need));
    }
    if (std::ranges::count(advice.likeliest, leak) != 0) {
        page.explanation.emplace_back(
            "No larger pool cures a leak. 'pbufkit inspect' finds it in the device's memory.");
    }
    if (!advice.likeliest.empty() && rests_on_timing(advice)) {
        page.explanation.push_back(
            fmt::format("The pool fills with frames that wait for the processor, if each takes {}. Give your "
                        "device's --service-time.",
                        format(count_of(assumed.service_time), Unit::time)));
    }
    if (has_lines(advice) && advice.ram_configured != 0) page.explanation.push_back(ram_change(advice));
}

void add_signs(const Advice& advice, Page& page) {
    if (advice.signs.empty() && advice.suspects.empty()) return;
    Section section{.title = "What went wrong", .table = {{"sign", "first frame", "suspects"}, "lrl"}};
    for (const auto& [sign, seen] : advice.signs) {
        std::vector<std::string_view> names;
        for (const Suspect& suspect : advice.suspects) {
            if (suspect.sign == sign) names.push_back(suspect.name);
        }
        section.table.add({describe(sign, seen.count), std::to_string(seen.first_frame),
                           fmt::format("{}", fmt::join(names, ", "))},
                          !names.empty());
    }
    for (const Suspect& suspect : advice.suspects)
        section.lines.push_back(fmt::format("{}: {}.", suspect.name, suspect.why));
    if (advice.suspects.empty())
        section.lines.emplace_back(
            "No limit explains this, so it is put down to the link or the application.");
    if (advice.signs.empty()) section.table = {};
    page.sections.push_back(section);
}

/// The small pools that stay as they are would only hide the rest.
bool is_worth_showing(const Sizing& sizing) {
    return sizing.resource || sizing.changes() || sizing.is_too_small;
}

Section sizes_section(const Advice& advice) {
    Section section{
        .title = "Sizes",
        .lines = {"Floor, estimate and ceiling are the model's view of lwIP's own max statistic. The need is "
                  "the measured one, or else the estimate with the heap's holes. It leaves out TIME_WAIT."},
        .table = {{"option", "configured", "floor", "estimate", "ceiling", "measured", "need", "recommended",
                   "at frame"},
                  "lrrrrrrrr"}};
    for (const Sizing& sizing : advice.sizings) {
        if (!is_worth_showing(sizing)) continue;
        const std::uint64_t frame =
            sizing.resource ? advice.report.memory.of(*sizing.resource).peak.frame : 0;
        const auto figure = [&](std::size_t value) {
            return sizing.resource || value != 0 ? std::to_string(value) : "";
        };
        section.table.add({std::string(sizing.option),
                           sizing.can_change() ? std::to_string(sizing.configured)
                                               : (sizing.is_read ? "no limit" : "not read"),
                           figure(sizing.floor), figure(sizing.estimate), figure(sizing.ceiling),
                           sizing.measured ? std::to_string(*sizing.measured) : "", figure(sizing.need),
                           sizing.can_change() ? std::to_string(sizing.recommended) : "",
                           frame == 0 ? "" : std::to_string(frame)},
                          std::ranges::count(advice.likeliest, sizing.option) != 0);
    }
    return section;
}

void add_line(std::string_view option, std::size_t value, Section& section) {
    if (option == rx_pool) {
        section.lines.push_back(fmt::format(
            "Give the driver {} receive buffers. STM32Cube has them as ETH_RX_BUFFER_CNT in ethernetif.c.",
            value));
    } else {
        section.verbatim.push_back(define_line(option, value));
    }
}

Section paste_section(const Advice& advice) {
    Section section{.title = "For lwipopts.h, in place of the lines there", .is_for_pasting = true};
    for (const Sizing& sizing : advice.sizings) {
        if (sizing.changes()) add_line(sizing.option, sizing.recommended, section);
    }
    return section;
}

Section arithmetic_section(const Advice& advice) {
    Section section{.title = "How each number came about"};
    for (const Sizing& sizing : advice.sizings) {
        if (sizing.changes() || (sizing.resource && advice.verdict.is_enough()))
            section.lines.push_back(fmt::format("{}: {}", sizing.option, sizing.why));
    }
    return section;
}

/// What the verdict does not say already.
void add_remarks(const Advice& advice, Page& page) {
    Section section{.title = "Still to look at"};
    for (const Problem& problem : advice.problems) section.lines.push_back(problem.message);
    for (const Doubt& doubt : advice.doubts) {
        if (doubt.reason == advice.verdict.doubt.reason || doubt.reason == nothing_measured) continue;
        section.lines.push_back(fmt::format("Note that {}. {}.", doubt.reason, doubt.remedy));
    }
    if (!section.lines.empty()) page.sections.push_back(section);
}

Section device_section(const Device& assumed) {
    const Station station = assumed.station();
    return {.title = "Settings",
            .verbatim = {
                fmt::format("{} {} --mac {} --mtu {}", assumed.ip || assumed.ip6.empty() ? "--ip" : "--ip6",
                            assumed.name(), format(station.mac), assumed.mtu),
                fmt::format("--service-time {} --link-rate {} --rx-ring {}",
                            format(count_of(assumed.service_time), Unit::time),
                            format(assumed.link_rate, Unit::rate), assumed.rx_ring)}};
}

}  // namespace

Page size_page(const Advice& advice, const Rerun& rerun) {
    const Report& report = advice.report;
    Page page{.title = "pbufkit: sizing from " + report.source, .warnings = report.warnings};
    add_verdict(advice, page);
    if (advice.has_device) {
        add_signs(advice, page);
        page.sections.push_back(sizes_section(advice));
        if (has_lines(advice))
            page.sections.insert(page.sections.end(), {paste_section(advice), arithmetic_section(advice)});
        add_remarks(advice, page);
        add_history_chart(report.memory, page);
        if (const auto& failure = report.memory.first_failure; failure && !advice.likeliest.empty()) {
            page.sections.push_back(snapshot_section("First past the limit", failure->snapshot));
        }
        for (const auto& [resource, option] : sized_options) {
            const Snapshot& peak = report.memory.of(resource).peak;
            if (peak.frame != 0 && resource != Resource::fragments)
                page.sections.push_back(snapshot_section("Peak", peak));
        }
        page.sections.push_back(
            {.title = "What was assumed, and what a capture cannot show", .lines = advice.assumptions});
        const auto header = rerun.settings.find("lwipopts");
        if (has_lines(advice))
            page.next_command = "pbufkit options" +
                                (header == rerun.settings.end() ? "" : " " + shell_quote(header->second)) +
                                rerun.preprocessor_flags + "   # once the lines are in";
    }
    page.sections.push_back(frames_section(report.frames));
    page.sections.push_back(device_section(report.device));
    return page;
}

}  // namespace pbufkit::app::lwip
