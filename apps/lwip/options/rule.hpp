// What the tables of rules are made of.
#pragma once

#include <span>

#include "options/options.hpp"

namespace pbufkit::app::lwip {

/// Gives a rule its values, and notes which it used.
class Values {
public:
    Values(const Options& options, Release release) : options_(options), release_(release) {}

    /// The value is shown with the rule's message.
    std::int64_t operator[](std::string_view name);
    /// It is not.
    std::int64_t term(std::string_view name);
    const Option& option(std::string_view name);

    [[nodiscard]] const Options& options() const { return options_; }
    [[nodiscard]] bool since(Release release) const { return release_ >= release; }
    [[nodiscard]] bool before(Release release) const { return release_ < release; }
    bool on(std::string_view name) { return option(name).value.value_or(0) != 0; }
    /// Unlike `!on`, it is not said of a switch whose value is unknown.
    bool off(std::string_view name) { return option(name).value == 0; }
    bool defines(std::string_view name);
    bool heap() { return !on("MEM_LIBC_MALLOC") && !on("MEM_CUSTOM_ALLOCATOR") && !on("MEM_USE_POOLS"); }
    bool pools() { return !on("MEMP_MEM_MALLOC"); }
    bool tcp() { return on("LWIP_TCP"); }
    bool receives_into_pool() { return pools() && (*this)[memp::pbuf_pool.option] != 0; }
    std::int64_t buffer_payload();
    /// Bounded, so that the product cannot overflow.
    std::int64_t pool_payload() {
        return (*this)[memp::pbuf_pool.option] * std::min<std::int64_t>(buffer_payload(), 1 << 30);
    }
    std::int64_t mss() { return std::max<std::int64_t>((*this)["TCP_MSS"], 1); }

    /// Adds a figure that is no option to what is shown.
    void mention(const std::string& fact);
    [[nodiscard]] bool complete() const { return complete_; }
    /// Whether a missing header could change a value that is shown.
    [[nodiscard]] bool is_doubtful() const { return is_doubtful_; }
    /// Of all that the rule looked at, what the build may have otherwise.
    [[nodiscard]] const Names& uncertain() const { return uncertain_; }
    [[nodiscard]] const std::vector<std::string>& used() const { return used_; }

private:
    const Options& options_;
    Release release_;
    std::vector<std::string> used_;
    Names uncertain_;
    bool complete_ = true;
    bool is_doubtful_ = false;
};

struct Rule {
    std::string_view message;
    bool (*is_broken)(Values&);
};

struct TestedOption {
    std::string_view name;
    bool (*is_tested)(Values&);
};

/// The options that lwIP tests with `#if`. A cast breaks that even where the result would not depend on it.
std::span<const TestedOption> tested_options();
/// Those of lwIP's `init.c`.
std::span<const Rule> compile_time_rules();
std::span<const Rule> warning_rules();
std::span<const Rule> note_rules();

}  // namespace pbufkit::app::lwip
