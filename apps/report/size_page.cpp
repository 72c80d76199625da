#include <fmt/format.h>

#include "report/charts.hpp"
#include "report/pages.hpp"
#include "report/sections.hpp"

namespace pbufkit::app {
namespace {

using lwip::Advice;
using lwip::Sizing;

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

std::string headline_of(const Advice& advice, const std::string& device) {
    std::vector<std::string> short_of;
    for (const Sizing& sizing : advice.sizings) {
        if (!sizing.is_too_small()) continue;
        short_of.push_back(
            fmt::format("{} is {} and needs {}", sizing.option, sizing.configured.value_or(0), sizing.need));
    }
    if (!short_of.empty()) {
        return fmt::format("The configuration of {} is too small: {}.{}", device, fmt::join(short_of, "; "),
                           early_end(advice.report.error));
    }
    if (const Sizing& heap = advice.sizings.front(); !heap.limits_something) {
        return fmt::format(
            "MEM_SIZE limits nothing on {}. Keep {} bytes free for lwIP in the allocator that it uses.",
            device, heap.recommended);
    }
    return fmt::format("The configuration is large enough for what {} did in this capture.", device);
}

/// Whether the pool is too small only if frames wait as long as was assumed.
bool rests_on_timing(const Advice& advice) {
    const Snapshot& peak = advice.report.memory.of(Resource::pbuf_pool).peak;
    return peak.capacity != 0 && peak.used > peak.capacity && peak.holders.front().holder == Holder::rx_queue;
}

void add_verdict(const Advice& advice, Page& page) {
    const Settings& settings = advice.report.settings;
    const std::string device = format(settings.station().address);
    page.mood = advice.verdict.kind;
    if (advice.verdict.is_unknown()) {
        add_doubt(advice.verdict.doubt, page);
    } else {
        page.headline = headline_of(advice, device);
    }
    if (!advice.has_device) return;
    if (!advice.doubts.empty()) {
        page.explanation.push_back(advice.verdict.is_unknown()
                                       ? "No size is lowered."
                                       : "No size is lowered, as " + advice.doubts.front().reason + ".");
    }
    if (rests_on_timing(advice)) {
        page.explanation.push_back(
            fmt::format("The pool fills with frames that wait for the processor, if each takes {}. Give your "
                        "device's --service-time.",
                        format(settings.service_time, Unit::time)));
    }
    if (advice.ram_configured != 0) page.explanation.push_back(ram_change(advice));
}

Section sizes_section(const Advice& advice) {
    Section section{.title = "Sizes",
                    .lines = {"Floor, estimate and ceiling speak of lwIP's own max statistic. The need adds "
                              "the heap's holes and leaves out TIME_WAIT."},
                    .table = {{"option", "configured", "floor", "estimate", "ceiling", "need", "recommended",
                               "peak at frame"},
                              "lrrrrrrr"}};
    for (const Sizing& sizing : advice.sizings) {
        const Snapshot& peak = advice.report.memory.of(sizing.resource).peak;
        section.table.add(
            {std::string(sizing.option),
             sizing.limits_something ? std::to_string(sizing.configured.value_or(0)) : "no limit",
             std::to_string(sizing.floor), std::to_string(sizing.estimate), std::to_string(sizing.ceiling),
             std::to_string(sizing.need), std::to_string(sizing.recommended),
             peak.frame == 0 ? "" : std::to_string(peak.frame)},
            sizing.is_too_small());
    }
    return section;
}

Section paste_section(const Advice& advice) {
    Section section{.title = "For lwipopts.h, in place of the lines there", .is_for_pasting = true};
    for (const Sizing& sizing : advice.sizings) {
        if (sizing.limits_something) {
            section.verbatim.push_back(fmt::format("#define {:<19} {}", sizing.option, sizing.recommended));
        }
    }
    for (const lwip::Problem& problem : advice.problems) {
        section.lines.push_back("Still to mend: " + problem.message);
    }
    return section;
}

Section device_section(const Settings& settings) {
    const Station station = settings.station();
    return {.title = "Settings",
            .verbatim = {fmt::format("--ip {} --mac {} --mtu {}", format(station.address),
                                     format(station.mac), settings.mtu),
                         fmt::format("--service-time {} --link-rate {} --rx-ring {}",
                                     format(settings.service_time, Unit::time),
                                     format(settings.link_rate, Unit::rate), settings.rx_ring)}};
}

}  // namespace

Page size_page(const Advice& advice, const Rerun& rerun) {
    const Report& report = advice.report;
    Page page{.title = "pbufkit: sizing from " + report.source, .warnings = report.warnings};
    add_verdict(advice, page);
    if (advice.has_device) {
        page.sections = {sizes_section(advice), paste_section(advice)};
        add_history_chart(report.memory, page);
        if (const auto& failure = report.memory.first_failure) {
            page.sections.push_back(snapshot_section("First past the limit", failure->snapshot));
        }
        for (const Sizing& sizing : advice.sizings) {
            const Snapshot& peak = report.memory.of(sizing.resource).peak;
            if (peak.frame != 0 && sizing.resource != Resource::fragments) {
                page.sections.push_back(snapshot_section("Peak", peak));
            }
        }
        page.sections.push_back(
            {.title = "What was assumed, and what a capture cannot show", .lines = advice.assumptions});
        page.next_command = "pbufkit options " + shell_quote(rerun.settings.at("lwipopts")) +
                            rerun.preprocessor_flags + "   # once the lines are in";
    }
    page.sections.push_back(frames_section(report.frames));
    page.sections.push_back(device_section(report.settings));
    return page;
}

}  // namespace pbufkit::app
