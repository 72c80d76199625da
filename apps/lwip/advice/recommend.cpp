#include "lwip/advice/recommend.hpp"

#include "lwip/advice/sizing.hpp"
#include "lwip/options/rules.hpp"
#include "lwip/options/static_ram.hpp"

namespace pbufkit::app::lwip {
namespace {

/// A driver's buffer with its custom pbuf, aligned for the cache.
constexpr std::size_t rx_element_size = rx_buffer_size + 32;

/// Some numbers follow from others, so they are settled in order.
class Recommender {
public:
    Recommender(const Case& facts, const std::vector<Suspect>& suspects, bool lowers_nothing,
                std::vector<Sizing>& sizings)
        : facts_(facts), suspects_(suspects), lowers_nothing_(lowers_nothing), sizings_(sizings) {}

    void run() {
        const std::size_t control_blocks = settle("MEMP_NUM_TCP_PCB", small("MEMP_NUM_TCP_PCB", 0));
        const std::size_t heap = settle("MEM_SIZE", recommend_heap(facts_, health(), control_blocks));
        Arithmetic pool = recommend_receive_buffers(facts_, health(), heap);
        const std::size_t fragments =
            settle("IP_REASS_MAX_PBUFS", recommend_reassembly_buffers(facts_, pool.value()));
        const std::size_t above_fragments = reassembly_queues(facts_.options) * fragments + 1;
        const std::size_t buffers = settle(
            facts_.receive_pool(), pool.at_least(above_fragments, "so that fragments cannot take them all"));
        if (facts_.target.rx_buffers != 0) {
            Arithmetic unused = recommend_unused_pool(facts_);
            settle("PBUF_POOL_SIZE",
                   unused.at_least(unused.value() == 0 ? 0 : above_fragments, "above IP_REASS_MAX_PBUFS"));
        }
        settle("MEMP_NUM_REASSDATA",
               small("MEMP_NUM_REASSDATA", buffers).at_most(fragments, "which is IP_REASS_MAX_PBUFS"));
        if (facts_.is_limit("TCPIP_MBOX_SIZE") && facts_.is_limit("MEMP_NUM_TCPIP_MSG_INPKT")) {
            const std::size_t slots = settle("TCPIP_MBOX_SIZE", small("TCPIP_MBOX_SIZE", buffers));
            settle("MEMP_NUM_TCPIP_MSG_INPKT",
                   small("MEMP_NUM_TCPIP_MSG_INPKT", buffers).at_least(slots, "which is TCPIP_MBOX_SIZE"));
        }
        for (const Sizing& sizing : sizings_) {
            if (sizing.why.empty()) settle(sizing.option, small(sizing.option, buffers));
        }
    }

private:
    /// More buffers do not cure a leak.
    [[nodiscard]] Health health() const {
        const bool is_starved = std::any_of(suspects_.begin(), suspects_.end(),
                                            [](const Suspect& each) { return each.name != leak; });
        return is_starved ? Health::starved : Health::healthy;
    }

    [[nodiscard]] Arithmetic small(std::string_view option, std::size_t buffers) const {
        return recommend_small(facts_, option, health(), buffers);
    }

    void heed_statistics(const Sizing& sizing, Arithmetic& number) const {
        const auto measured = facts_.given.statistics.find(sizing.option);
        if (measured == facts_.given.statistics.end()) return;
        const auto [peak, failures] = measured->second;
        if (failures != 0)
            number.at_least(2 * facts_.configured(sizing.option),
                            "twice the size at which the device counted failures");
        if (sizing.resource == Resource::tcp_pcb) return;  // Its peak counts TIME_WAIT.
        number.at_least(peak + detail::divide_up(peak, 4), "a quarter above the device's own peak");
    }

    std::size_t settle(std::string_view option, Arithmetic number) {
        const auto sizing = std::find_if(sizings_.begin(), sizings_.end(),
                                         [&](const Sizing& each) { return each.option == option; });
        if (sizing == sizings_.end()) return number.value();
        if (std::any_of(suspects_.begin(), suspects_.end(),
                        [&](const Suspect& each) { return each.name == option; })) {
            number.at_least(2 * facts_.configured(option), "twice the size that is suspect");
        }
        heed_statistics(*sizing, number);
        if (sizing->is_too_small) number.at_least(sizing->need, "the need");
        if (lowers_nothing_) number.at_least(facts_.configured(option), "as nothing is lowered");
        sizing->why = number.text();
        return sizing->recommended = number.value();
    }

    const Case& facts_;
    const std::vector<Suspect>& suspects_;
    bool lowers_nothing_;
    std::vector<Sizing>& sizings_;
};

}  // namespace

void recommend(const Case& facts, const std::vector<Suspect>& suspects, bool lowers_nothing,
               std::vector<Sizing>& sizings) {
    Recommender(facts, suspects, lowers_nothing, sizings).run();
}

Options with_recommended(const Options& options, const std::vector<Sizing>& sizings) {
    Options changed = options;
    for (const Sizing& sizing : sizings) {
        if (sizing.limits_something && sizing.option != rx_pool)
            changed.set(sizing.option, sizing.recommended, "recommended");
    }
    return changed;
}

std::optional<std::size_t> ram_of(const Options& options, std::size_t rx_buffers) {
    const std::optional<std::size_t> total = total_of(static_ram(options));
    return total ? std::optional(*total + rx_buffers * rx_element_size) : std::nullopt;
}

}  // namespace pbufkit::app::lwip
