#pragma once

#include <string>

namespace pbufkit::app::lwip {

/// A number, and the sentences that say how it came about.
class Arithmetic {
public:
    /// Each `what` follows its number, as in "4 in the driver's ring".
    Arithmetic(std::size_t value, std::string_view what);
    /// Goes on from the `text()` of another.
    static Arithmetic after(std::size_t value, std::string_view text);

    Arithmetic& add(std::size_t amount, std::string_view what);
    /// These say nothing where they change nothing. Each `why` follows a comma.
    Arithmetic& at_least(std::size_t least, std::string_view why);
    Arithmetic& round_up(std::size_t step);

    [[nodiscard]] std::size_t value() const { return value_; }
    [[nodiscard]] std::string text() const;

private:
    Arithmetic& move_to(std::size_t value, std::string_view verb, std::string_view why);

    std::size_t value_;
    std::string text_;
    bool lacks_total_ = false;
    bool is_sum_ = true;  // The last sentence can take another term.
};

inline Arithmetic larger(const Arithmetic& a, const Arithmetic& b) { return b.value() > a.value() ? b : a; }

}  // namespace pbufkit::app::lwip
