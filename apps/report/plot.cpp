#include "report/plot.hpp"

#include <fmt/format.h>

#include <cmath>

#include "report/page.hpp"

namespace pbufkit::app {
namespace {

constexpr double full_width = 960;
constexpr double left_margin = 64;
constexpr double right_margin = 24;
constexpr double top_margin = 22;

/// Multiples of 1, 2 or 5 times a power of ten.
std::vector<double> ticks_of(const Plot::Axis& axis, double wanted) {
    std::vector<double> ticks;
    if (!axis.has_ticks) return ticks;
    const double rough = std::max((axis.most - axis.least) / wanted, 1.0);
    double step = std::pow(10, std::floor(std::log10(rough)));
    step *= rough <= step ? 1 : rough <= 2 * step ? 2 : rough <= 5 * step ? 5 : 10;
    for (auto n = std::llround(std::ceil(axis.least / step)); static_cast<double>(n) * step <= axis.most;
         ++n) {
        ticks.push_back(static_cast<double>(n) * step);
    }
    return ticks;
}

std::string label_of(const Plot::Axis& axis, double value) {
    return axis.label ? axis.label(value) : fmt::format("{:.0f}", value);
}

}  // namespace

Plot::Plot(std::string_view description, Axis x, Axis y, double height)
    : description_(description),
      x_(std::move(x)),
      y_(std::move(y)),
      height_(height),
      legend_x_(left_margin),
      legend_y_(top_margin + height + 40) {
    x_.most = std::max(x_.most, x_.least + 1);
    y_.most = std::max(y_.most, y_.least + 1);
    for (const double tick : ticks_of(y_, 5)) {
        body_ += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", left_margin, up(tick),
                             full_width - right_margin);
        label_y(tick, label_of(y_, tick));
    }
    for (const double tick : ticks_of(x_, 9)) label_x(tick, label_of(x_, tick));
}

double Plot::across(double x) const {
    return left_margin + (x - x_.least) / (x_.most - x_.least) * (full_width - left_margin - right_margin);
}

double Plot::up(double y) const { return top_margin + (y_.most - y) / (y_.most - y_.least) * height_; }

void Plot::label_x(double x, std::string_view text) {
    body_ += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", across(x),
                         top_margin + height_ + 17, escape_html(text));
}

void Plot::label_y(double y, std::string_view text) {
    body_ += fmt::format(R"(<text x="{}" y="{:.1f}" text-anchor="end">{}</text>)", left_margin - 8, up(y) + 4,
                         escape_html(text));
}

void Plot::rectangle(double left, double right, double bottom, double top, std::string_view style) {
    // Edges are rounded before sizes are taken from them, so that neighbours meet without a hairline.
    const auto rounded = [](double value) { return std::round(value * 8) / 8; };
    const double x = rounded(across(left));
    const double y = rounded(up(top));
    body_ += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="{}" {}/>)", x, y,
                         rounded(across(right)) - x, rounded(up(bottom)) - y, style);
}

void Plot::curve(const std::vector<std::pair<double, double>>& points) {
    body_ += R"(<polyline class="curve" points=")";
    for (const auto& [x, y] : points) body_ += fmt::format("{:.1f},{:.1f} ", across(x), up(y));
    body_ += "\"/>\n";
}

void Plot::dot(double x, double y, std::string_view css_class) {
    body_ +=
        fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3"/>)", css_class, across(x), up(y));
}

void Plot::limit_line(double y, std::string_view label) {
    body_ += fmt::format(
        R"(<path class="limit" d="M{0} {1:.1f}H{2}"/><text x="{2}" y="{3:.1f}" text-anchor="end">{4}</text>)",
        left_margin, up(y), full_width - right_margin, up(y) - 5, escape_html(label));
}

void Plot::mark(double left, double right) {
    body_ += fmt::format(R"(<rect class="loss" x="{:.2f}" y="4" width="{:.2f}" height="10"/>)", across(left),
                         std::max(across(right) - across(left), 2.0));
}

void Plot::hover(double left, double right, double bottom, double top, std::string_view text) {
    std::swap(body_, hovers_);  // They go last, to lie on top.
    rectangle(left, right, bottom, top, fmt::format(R"(class="hover" data-tip="{}")", escape_html(text)));
    std::swap(body_, hovers_);
}

void Plot::add_to_legend(std::string_view style, std::string_view text) {
    const double width = 36 + 6.5 * static_cast<double>(text.size());
    if (legend_x_ + width > full_width) {
        legend_x_ = left_margin;
        legend_y_ += 18;
    }
    body_ += fmt::format(R"(<rect x="{}" y="{}" width="11" height="11" {}/><text x="{}" y="{}">{}</text>)",
                         legend_x_, legend_y_ - 10, style, legend_x_ + 16, legend_y_, escape_html(text));
    legend_x_ += width;
}

std::string Plot::svg() const {
    return fmt::format(R"(<svg role="img" aria-label="{}" viewBox="0 0 {} {}">)"
                       "\n{}{}</svg>\n",
                       escape_html(description_), full_width,
                       legend_x_ == left_margin ? legend_y_ - 16 : legend_y_ + 6, body_, hovers_);
}

}  // namespace pbufkit::app
