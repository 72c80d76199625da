// What the tables of rules are made of.
#pragma once

#include <span>

#include "lwip/options/options.hpp"

namespace pbufkit::app::lwip {

/// Gives a rule its values, and notes which it used.
class Values {
public:
    explicit Values(const Options& options) : options_(options) {}

    std::int64_t operator[](std::string_view name);

    [[nodiscard]] const Options& options() const { return options_; }
    [[nodiscard]] bool on(std::string_view name) const { return options_.is_on(name); }
    /// Unlike `!on`, it is not said of a switch whose value is unknown.
    [[nodiscard]] bool off(std::string_view name) const { return options_[name].value == 0; }
    [[nodiscard]] bool defines(std::string_view name) const { return options_.defined.contains(name); }
    [[nodiscard]] bool heap() const { return options_.has_own_heap(); }
    [[nodiscard]] bool pools() const { return options_.has_own_pools(); }
    [[nodiscard]] bool tcp() const { return on("LWIP_TCP"); }
    bool receives_into_pool() { return pools() && (*this)["PBUF_POOL_SIZE"] != 0; }
    std::int64_t buffer_payload();
    /// Bounded, so that the product cannot overflow.
    std::int64_t pool_payload() {
        return (*this)["PBUF_POOL_SIZE"] * std::min<std::int64_t>(buffer_payload(), 1 << 30);
    }
    std::int64_t mss() { return std::max<std::int64_t>((*this)["TCP_MSS"], 1); }

    /// Adds a figure that is no option to what is shown.
    void mention(const std::string& fact);
    [[nodiscard]] bool complete() const { return complete_; }
    [[nodiscard]] bool is_doubtful() const { return is_doubtful_; }
    [[nodiscard]] const std::vector<std::string>& used() const { return used_; }

private:
    const Options& options_;
    std::vector<std::string> used_;
    bool complete_ = true;
    bool is_doubtful_ = false;
};

struct Rule {
    std::string_view message;
    bool (*is_broken)(Values&);
};

/// Those of lwIP's `init.c`.
std::span<const Rule> compile_time_rules();
std::span<const Rule> warning_rules();
std::span<const Rule> note_rules();

}  // namespace pbufkit::app::lwip
