#include "advice/sizing.hpp"
#include "options/rules.hpp"

namespace pbufkit::app::lwip {
namespace {

/// A quarter of a small peak is less than one late turn of a thread adds to it.
constexpr std::size_t least_margin = 2;

Arithmetic above_peak(const Case& facts, const Sizing& sizing) {
    const std::size_t peak = sizing.measured.value_or(0);
    const std::size_t wanted = std::max(peak, sizing.need);
    const std::size_t quarter = detail::divide_up(wanted, 4);
    Arithmetic number(peak, "at the device's own peak");
    number.add(wanted - peak, "for further connections");
    // lwIP's peak counts only the bytes in use. Holes were seen to put its highest address a quarter above
    // that.
    if (sizing.resource == Resource::heap)
        return number.add(std::max(quarter, full_packet), "for holes").add(quarter, "to spare");
    const std::size_t each = sizing.resource == Resource::pbuf_pool ? facts.buffers_per_frame() : 1;
    return number.add(std::max(quarter, least_margin * each), "to spare");
}

void lower_to(const Arithmetic& number, Sizing& sizing) {
    if (number.value() >= sizing.configured) {
        sizing.why =
            number.text() + " That is no less than " + std::to_string(sizing.configured) + ", which stays.";
        return;
    }
    sizing.recommended = number.value();
    sizing.why = number.text();
}

/// IP_REASS_MAX_PBUFS takes no RAM, but the pool must stay above it. Two counters measure it: that of
/// reassembly tells whether any fragment came, and the pool's peak how many can have been held.
void fit_reassembly(const Case& facts, std::vector<Sizing>& sizings) {
    Sizing* pool = find_sizing(sizings, memp::pbuf_pool.option);
    Sizing* datagrams = find_sizing(sizings, memp::reassdata.option);
    Sizing* fragments = find_sizing(sizings, "IP_REASS_MAX_PBUFS");
    const std::size_t queues = reassembly_queues(facts.options);
    if (queues == 0 || facts.target.rx_buffers != 0 || !pool->measured || !pool->can_change() ||
        !datagrams->measured || !datagrams->can_change() || !fragments->can_change()) {
        return;
    }
    const std::size_t buffers =
        std::max(above_peak(facts, *pool).value(), facts.window_buffers() + facts.ring() + 1);
    Arithmetic number((buffers - 1) / queues, "is the most that leaves the smaller pool a buffer");
    number
        .at_least(datagrams->measured == 0U ? 0 : above_peak(facts, *pool).value(),
                  "as fragments may have made the pool's peak")
        .at_least(std::min(datagrams->configured, above_peak(facts, *datagrams).value()),
                  "for MEMP_NUM_REASSDATA");
    lower_to(number, *fragments);
    if (datagrams->recommended > fragments->recommended)
        lower_to({fragments->recommended, "is IP_REASS_MAX_PBUFS, above which lwIP does not compile"},
                 *datagrams);
}

}  // namespace

void lower_limits(const Case& facts, std::vector<Sizing>& sizings) {
    fit_reassembly(facts, sizings);
    // Backwards, as what a limit depends on comes after it.
    for (auto sizing = sizings.rbegin(); sizing != sizings.rend(); ++sizing) {
        if (!sizing->measured || !sizing->can_change()) continue;
        if (sizing->option == memp::sys_timeout.option) {
            sizing->why += " Timers take a few bytes each, and lwIP stops when they run out.";
        } else if (sizing->measured != 0U || sizing->option == memp::pbuf_pool.option) {
            Arithmetic number = above_peak(facts, *sizing);
            meet_other_options(facts, sizings, sizing->option, number);
            lower_to(number, *sizing);
        } else if (!sizing->changes()) {
            sizing->why += " The run did not use it, and so does not tell what it needs.";
        }
    }
}

}  // namespace pbufkit::app::lwip
