#include "advice/arithmetic.hpp"

#include <fmt/format.h>

#include "pbufkit/detail/align.hpp"

namespace pbufkit::app::lwip {

Arithmetic::Arithmetic(std::size_t value, std::string_view what)
    : value_(value), text_(fmt::format("{} {}", value, what)) {}

Arithmetic Arithmetic::after(std::size_t value, std::string_view text) {
    Arithmetic number(value, {});
    number.text_ = text.substr(0, text.size() - 1);
    number.is_sum_ = false;
    return number;
}

Arithmetic& Arithmetic::add(std::size_t amount, std::string_view what) {
    if (amount == 0) return *this;
    text_ += fmt::format("{} + {} {}", is_sum_ ? "" : ". Then", amount, what);
    value_ += amount;
    lacks_total_ = is_sum_ = true;
    return *this;
}

Arithmetic& Arithmetic::move_to(std::size_t value, std::string_view verb, std::string_view why) {
    if (value == value_) return *this;
    text_ = fmt::format("{} {} to {}{}{}", text(), verb, value, why.empty() ? "" : ", ", why);
    value_ = value;
    lacks_total_ = is_sum_ = false;
    return *this;
}

Arithmetic& Arithmetic::at_least(std::size_t least, std::string_view why) {
    return move_to(std::max(value_, least), "Raised", why);
}

Arithmetic& Arithmetic::round_up(std::size_t step) {
    return move_to(detail::align_up(value_, step), "Rounded up", {});
}

std::string Arithmetic::text() const {
    return lacks_total_ ? fmt::format("{} = {}.", text_, value_) : text_ + '.';
}

}  // namespace pbufkit::app::lwip
