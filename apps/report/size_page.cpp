#include <fmt/format.h>
#include <fmt/ranges.h>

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
        if (!sizing.is_too_small) continue;
        short_of.push_back(
            fmt::format("{} is {} and needs {}", sizing.option, sizing.configured.value_or(0), sizing.need));
    }
    if (!short_of.empty()) {
        return fmt::format("The configuration of {} is too small: {}.{}", device, fmt::join(short_of, "; "),
                           early_end(advice.report.error));
    }
    if (!advice.suspects.empty()) {
        const lwip::Suspect& first = advice.suspects.front();
        return fmt::format("{} shows signs of trouble. Suspect {}: {}.{}", device,
                           first.name == lwip::leak ? "a leak" : first.name, first.why,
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
    const std::string device = settings.device_name();
    page.mood = advice.verdict.kind;
    if (advice.verdict.is_unknown()) {
        add_doubt(advice.verdict.doubt, page);
    } else {
        page.headline = headline_of(advice, device);
    }
    if (!advice.has_device) return;
    if (!advice.verdict.is_enough()) {
        const bool has_other_doubt = !advice.doubts.empty() && !advice.verdict.is_unknown();
        page.explanation.push_back(
            "No size is lowered." +
            (has_other_doubt ? " Note that " + advice.doubts.front().reason + "." : ""));
    }
    if (std::count(advice.likeliest.begin(), advice.likeliest.end(), lwip::leak) != 0) {
        page.explanation.emplace_back(
            "No larger pool cures a leak. 'pbufkit inspect' finds it in the device's memory.");
    }
    if (rests_on_timing(advice)) {
        page.explanation.push_back(
            fmt::format("The pool fills with frames that wait for the processor, if each takes {}. Give your "
                        "device's --service-time.",
                        format(settings.service_time, Unit::time)));
    }
    if (advice.ram_configured != 0) page.explanation.push_back(ram_change(advice));
}

void add_signs(const Advice& advice, Page& page) {
    if (advice.signs.empty()) return;
    Section section{.title = "What went wrong on the wire",
                    .table = {{"sign", "first frame", "suspects"}, "lrl"}};
    for (const auto& [sign, seen] : advice.signs) {
        std::vector<std::string_view> names;
        for (const lwip::Suspect& suspect : advice.suspects) {
            if (suspect.sign == sign) names.push_back(suspect.name);
        }
        section.table.add({describe(sign, seen.count), std::to_string(seen.first_frame),
                           fmt::format("{}", fmt::join(names, ", "))},
                          !names.empty());
    }
    for (const lwip::Suspect& suspect : advice.suspects)
        section.lines.push_back(fmt::format("{}: {}.", suspect.name, suspect.why));
    if (advice.suspects.empty())
        section.lines.emplace_back("No limit was near when this happened, so it is put down to the link.");
    page.sections.push_back(section);
}

/// The small pools that stay as they are would only hide the rest.
bool is_worth_showing(const Sizing& sizing) { return sizing.resource || sizing.changes(); }

Section sizes_section(const Advice& advice) {
    Section section{.title = "Sizes",
                    .lines = {"Floor, estimate and ceiling speak of lwIP's own max statistic. The need adds "
                              "the heap's holes and leaves out TIME_WAIT."},
                    .table = {{"option", "configured", "floor", "estimate", "ceiling", "need", "recommended",
                               "peak at frame"},
                              "lrrrrrrr"}};
    for (const Sizing& sizing : advice.sizings) {
        if (!is_worth_showing(sizing)) continue;
        const std::uint64_t frame =
            sizing.resource ? advice.report.memory.of(*sizing.resource).peak.frame : 0;
        const auto figure = [&](std::size_t value) {
            return sizing.resource || value != 0 ? std::to_string(value) : "";
        };
        section.table.add(
            {std::string(sizing.option),
             sizing.limits_something ? std::to_string(sizing.configured.value_or(0)) : "no limit",
             figure(sizing.floor), figure(sizing.estimate), figure(sizing.ceiling), figure(sizing.need),
             std::to_string(sizing.recommended), frame == 0 ? "" : std::to_string(frame)},
            std::count(advice.likeliest.begin(), advice.likeliest.end(), sizing.option) != 0);
    }
    return section;
}

void add_line(std::string_view option, std::size_t value, Section& section) {
    if (option == lwip::rx_pool) {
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
        if (sizing.limits_something && is_worth_showing(sizing))
            add_line(sizing.option, sizing.recommended, section);
    }
    for (const lwip::Problem& problem : advice.problems) {
        section.lines.push_back("Still to mend: " + problem.message);
    }
    return section;
}

Section arithmetic_section(const Advice& advice) {
    Section section{.title = "How each number came about"};
    for (const Sizing& sizing : advice.sizings) {
        if (is_worth_showing(sizing))
            section.lines.push_back(fmt::format("{}: {}", sizing.option, sizing.why));
    }
    return section;
}

/// Its values are not written as lines to paste, so that nobody takes them by mistake.
Section choice_section(const lwip::Choice& choice) {
    Section section{
        .title = "A choice: smaller windows",
        .lines = {fmt::format("These values save {} more. {}", plural(choice.saves, "byte"), choice.price)},
        .table = {{"option", "value"}, "lr"}};
    for (const auto& [option, value] : choice.lines)
        section.table.rows.push_back({std::string(option), std::to_string(value)});
    return section;
}

Section device_section(const Settings& settings) {
    const Station station = settings.station();
    return {.title = "Settings",
            .verbatim = {
                fmt::format("{} {} --mac {} --mtu {}", settings.ip || settings.ip6.empty() ? "--ip" : "--ip6",
                            settings.device_name(), format(station.mac), settings.mtu),
                fmt::format("--service-time {} --link-rate {} --rx-ring {}",
                            format(settings.service_time, Unit::time), format(settings.link_rate, Unit::rate),
                            settings.rx_ring)}};
}

}  // namespace

Page size_page(const Advice& advice, const Rerun& rerun) {
    const Report& report = advice.report;
    Page page{.title = "pbufkit: sizing from " + report.source, .warnings = report.warnings};
    add_verdict(advice, page);
    if (advice.has_device) {
        add_signs(advice, page);
        page.sections.insert(page.sections.end(),
                             {sizes_section(advice), paste_section(advice), arithmetic_section(advice)});
        for (const lwip::Choice& choice : advice.choices) page.sections.push_back(choice_section(choice));
        add_history_chart(report.memory, page);
        if (const auto& failure = report.memory.first_failure) {
            page.sections.push_back(snapshot_section("First past the limit", failure->snapshot));
        }
        for (const auto& [resource, option] : lwip::sized_options) {
            const Snapshot& peak = report.memory.of(resource).peak;
            if (peak.frame != 0 && resource != Resource::fragments)
                page.sections.push_back(snapshot_section("Peak", peak));
        }
        page.sections.push_back(
            {.title = "What was assumed, and what a capture cannot show", .lines = advice.assumptions});
        const auto header = rerun.settings.find("lwipopts");
        page.next_command = "pbufkit options" +
                            (header == rerun.settings.end() ? "" : " " + shell_quote(header->second)) +
                            rerun.preprocessor_flags + "   # once the lines are in";
    }
    page.sections.push_back(frames_section(report.frames));
    page.sections.push_back(device_section(report.settings));
    return page;
}

}  // namespace pbufkit::app
