#include "report/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "report/wording.hpp"

namespace pbufkit::app {
namespace {

std::string gauge(double fraction) {
    constexpr std::size_t width = 30;
    const auto filled = static_cast<std::size_t>(std::ceil(std::clamp(fraction, 0.0, 1.0) * width));
    return fmt::format("{:█<{}}{:·<{}}", "", filled, "", width - filled);
}

std::string gauges_of(const Recorder& recorder, Resource resource) {
    const auto capacity = static_cast<double>(recorder.capacity(resource));
    const auto line = [&](std::string_view label, std::size_t amount) {
        return fmt::format("{:<19}{} {:>6}", label, gauge(static_cast<double>(amount) / capacity), amount);
    };
    std::string text = fmt::format("{} of {}, peak {}\n", line(name(resource), recorder.used(resource)),
                                   recorder.capacity(resource), recorder.peak(resource));
    for (std::size_t i = 0; i < detail::holder_count; ++i) {
        const auto holder = static_cast<Holder>(i);
        if (const std::size_t held = recorder.held(resource, holder); held != 0) {
            text += line(fmt::format("  {}", name(holder)), held) + '\n';
        }
    }
    return text;
}

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

bool is_terminal(int descriptor) { return isatty(descriptor) != 0 && environment("TERM") != "dumb"; }

}  // namespace

bool wants_colour(int descriptor) { return is_terminal(descriptor) && environment("NO_COLOR").empty(); }

StatusArea::StatusArea() : is_visible_(is_terminal(STDERR_FILENO)) {}

void StatusArea::show(const std::string& lines) {
    if (!is_visible_ || (lines.empty() && lines_shown_ == 0)) return;
    // Goes up and clears. Wrapping is off meanwhile, so that each line is one row however narrow the window
    // is.
    const std::string up = lines_shown_ == 0 ? "" : "\x1b[" + std::to_string(lines_shown_) + "A";
    (void)std::fputs((up + "\r\x1b[J\x1b[?7l" + lines + "\x1b[?7h").c_str(), stderr);
    lines_shown_ = static_cast<std::size_t>(std::count(lines.begin(), lines.end(), '\n'));
}

Progress StatusArea::progress() {
    using Clock = std::chrono::steady_clock;
    if (!is_visible_) return {};
    return [this, due = Clock::now() + std::chrono::milliseconds{500}](double fraction) mutable {
        if (Clock::now() < due) return;
        due = Clock::now() + std::chrono::milliseconds{100};
        show(fmt::format("{} {:.0f}%\n", gauge(fraction), 100 * fraction));
    };
}

std::string LiveView::draw(Rig& rig, Time now) {
    const FrameCounts frames = rig.tally().counts();
    const double interval = std::max(seconds(now - std::exchange(drawn_at_, now)), 1e-3);
    const auto rate = [&](std::uint64_t FrameCounts::*count) {
        return static_cast<double>(frames.*count - before_.*count) / interval;
    };
    std::string text =
        fmt::format("in {:.0f} frames/s, {}; out {:.0f} frames/s; {} read in all\n", rate(&FrameCounts::read),
                    describe_rate(8 * rate(&FrameCounts::wire_bytes)), rate(&FrameCounts::sent), frames.read);
    for (const Resource resource : {Resource::pbuf_pool, Resource::heap, Resource::tcp_pcb}) {
        text += gauges_of(rig.recorder(), resource);
    }
    text += frames.dropped.empty() ? "dropped: none" : "dropped:";
    for (const auto& [reason, count] : frames.dropped) text += fmt::format(" {} {}", reason, count);
    before_ = frames;
    return text + '\n';
}

}  // namespace pbufkit::app
