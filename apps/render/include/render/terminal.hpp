// What is drawn on standard error while a run lasts, if that is a terminal.
#pragma once

#include <string>

#include "support/progress.hpp"

namespace pbufkit::app {

/// Whether it is a terminal, and the user has not set NO_COLOR.
bool wants_colour(int descriptor);

/// Lines that are redrawn in place, and wiped at the end.
class StatusArea {
public:
    StatusArea();
    StatusArea(const StatusArea&) = delete;
    StatusArea& operator=(const StatusArea&) = delete;
    ~StatusArea() { show(""); }

    [[nodiscard]] bool is_visible() const { return is_visible_; }
    void show(const std::string& lines);
    /// Draws a bar, once the work has taken long enough to need one.
    Progress progress();

private:
    bool is_visible_;
    std::size_t lines_shown_ = 0;
};

/// A bar that is filled to that fraction.
std::string gauge(double fraction);

}  // namespace pbufkit::app
