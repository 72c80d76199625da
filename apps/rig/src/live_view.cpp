#include "rig/live_view.hpp"

#include <fmt/format.h>

#include "analysis/wording.hpp"
#include "render/terminal.hpp"
#include "support/text.hpp"

namespace pbufkit::app {
namespace {

std::string gauges_of(const Recorder& recorder, Resource resource, std::string_view title) {
    const auto capacity = static_cast<double>(recorder.capacity(resource));
    const auto line = [&](std::string_view label, std::size_t amount) {
        return fmt::format("{:<19}{} {:>6}", label, gauge(static_cast<double>(amount) / capacity), amount);
    };
    std::string text = fmt::format("{} of {}, peak {}\n", line(title, recorder.used(resource)),
                                   recorder.capacity(resource), recorder.peak(resource));
    for (std::size_t i = 0; i < detail::holder_count; ++i) {
        const auto holder = static_cast<Holder>(i);
        if (const std::size_t held = recorder.held(resource, holder); held != 0) {
            text += line(fmt::format("  {}", name(holder)), held) + '\n';
        }
    }
    return text;
}

}  // namespace

std::string LiveView::draw(Rig& rig, Time now) {
    const FrameCounts frames = rig.tally().counts();
    const double interval = std::max(seconds(now - std::exchange(drawn_at_, now)), 1e-3);
    const auto rate = [&](std::uint64_t FrameCounts::*count) {
        return static_cast<double>(frames.*count - before_.*count) / interval;
    };
    std::string text =
        fmt::format("in {:.0f} frames/s, {}; out {:.0f} frames/s; {} read in all\n", rate(&FrameCounts::read),
                    describe_rate(8 * rate(&FrameCounts::wire_bytes)), rate(&FrameCounts::sent), frames.read);
    for (const std::string_view wanted : {"rx_pool", "pbuf_pool", "heap", "tcp_pcb"}) {
        for (const Usage& each : rig.recorder().all_usage()) {
            const std::string& title = words_for(each.peak).name;
            if (lower_case(title) == wanted) text += gauges_of(rig.recorder(), each.peak.resource, title);
        }
    }
    text += frames.dropped.empty() ? "dropped: none" : "dropped:";
    for (const auto& [reason, count] : frames.dropped) text += fmt::format(" {} {}", reason, count);
    before_ = frames;
    return text + '\n';
}

}  // namespace pbufkit::app
