#include <fmt/format.h>

#include "advice/sizing.hpp"

namespace pbufkit::app::lwip {
namespace {

/// The most that TLS 1.2 may add to a record's 16384 bytes is 2048, and its header 5.
constexpr std::size_t longest_tls_record = 16384 + 2048 + 5;

void raise_to(const Arithmetic& number, Sizing& sizing) {
    if (!sizing.can_change() || number.value() <= sizing.recommended) return;
    sizing.recommended = number.value();
    sizing.why = number.text();
}

/// A connection's own limits come first, as every other number is worked out for the new ones.
Options widen_connections(const Case& facts, std::vector<Sizing>& sizings) {
    Options widened = facts.options;
    if (Sizing* window = find_sizing(sizings, "TCP_WND")) {
        const std::size_t segments = detail::divide_up(longest_tls_record, facts.target.mss);
        raise_to({segments * facts.target.mss,
                  fmt::format("bytes, or {} segments, hold the longest TLS record", segments)},
                 *window);
        widened.set(window->option, window->recommended, "recommended");
    }
    if (Sizing* queue = find_sizing(sizings, "TCP_SND_QUEUELEN")) {
        raise_to({2 * queue->configured, "is twice the length that did not do"}, *queue);
        widened.set(queue->option, queue->recommended, "recommended");
    }
    return widened;
}

Arithmetic raised(const Case& facts, const Sizing& sizing, Health health, bool is_suspect) {
    Arithmetic number =
        demand_for(facts, sizing.option, health).value_or(Arithmetic(sizing.configured, "is configured"));
    if (is_suspect) number.at_least(2 * sizing.configured, "twice the size that is suspect");
    if (facts.counters.failures(sizing.option) != 0)
        number.at_least(2 * sizing.configured, "twice the size at which the device counted failures");
    return number.at_least(sizing.need, "the need");
}

}  // namespace

void raise_limits(const Case& facts, const std::vector<Suspect>& suspects, std::vector<Sizing>& sizings) {
    const auto has_failed = [&](const Sizing& each) { return facts.counters.failures(each.option) != 0; };
    // More buffers do not cure a leak.
    const bool is_starved =
        std::ranges::any_of(suspects, [](const Suspect& each) { return each.name != leak; }) ||
        (!facts.counters.shows_leak && std::ranges::any_of(sizings, has_failed));
    const bool is_short = is_starved || std::ranges::any_of(sizings, &Sizing::is_too_small);
    const Options options = widen_connections(facts, sizings);
    const Case widened(facts.followed, options, facts.given);
    const auto is_raised = [&](const Sizing& each) { return is_short || each.needs_more(); };
    for (Sizing& sizing : sizings) {
        if (!is_raised(sizing) || sizing.option == "TCP_WND") continue;
        raise_to(raised(widened, sizing, is_starved ? Health::starved : Health::healthy,
                        is_among(suspects, sizing.option)),
                 sizing);
    }
    // Backwards, as what a limit depends on comes after it.
    for (auto sizing = sizings.rbegin(); sizing != sizings.rend(); ++sizing) {
        if (!is_raised(*sizing) || !sizing->can_change()) continue;
        Arithmetic number(sizing->recommended, "is configured");
        if (sizing->changes()) number = Arithmetic::after(sizing->recommended, sizing->why);
        meet_other_options(widened, sizings, sizing->option, number);
        raise_to(number, *sizing);
    }
}

}  // namespace pbufkit::app::lwip
