#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pbufkit::app {

/// An SVG chart with two axes. Coordinates are in the axes' own units.
class Plot {
public:
    struct Axis {
        double least = 0;
        double most = 1;
        std::function<std::string(double)> label{};  ///< Without one, ticks are whole numbers.
        bool has_ticks = true;
    };

    Plot(std::string_view description, Axis x, Axis y, double height = 190);

    /// `style` is SVG attributes.
    void rectangle(double left, double right, double bottom, double top, std::string_view style);
    void curve(const std::vector<std::pair<double, double>>& points);
    void dot(double x, double y, std::string_view css_class);
    void limit_line(double y, std::string_view label);
    /// A red mark above the chart.
    void mark(double left, double right);
    /// Shows `text` while the pointer is over that area, which by default has the full height.
    void hover(double left, double right, std::string_view text) {
        hover(left, right, y_.least, y_.most, text);
    }
    void hover(double left, double right, double bottom, double top, std::string_view text);
    void label_x(double x, std::string_view text);
    void label_y(double y, std::string_view text);
    void add_to_legend(std::string_view style, std::string_view text);

    [[nodiscard]] std::string svg() const;

private:
    [[nodiscard]] double across(double x) const;
    [[nodiscard]] double up(double y) const;

    std::string description_;
    Axis x_;
    Axis y_;
    double height_;
    std::string body_;
    std::string hovers_;
    double legend_x_;
    double legend_y_;
};

}  // namespace pbufkit::app
