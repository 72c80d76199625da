#include "render/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>

namespace pbufkit::app {
namespace {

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

std::string gauge(double fraction) {
    constexpr std::size_t width = 30;
    const auto filled = static_cast<std::size_t>(std::ceil(std::clamp(fraction, 0.0, 1.0) * width));
    return fmt::format("{:█<{}}{:·<{}}", "", filled, "", width - filled);
}

}  // namespace pbufkit::app
