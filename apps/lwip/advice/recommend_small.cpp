#include <fmt/format.h>

#include "lwip/advice/recommend.hpp"
#include "lwip/options/defaults.hpp"

namespace pbufkit::app::lwip {
namespace {

/// lwIP has no default for its mailboxes. This is STM32Cube's.
constexpr std::size_t usual_mailbox = 6;

class SmallPools {
public:
    SmallPools(const Case& facts, std::string_view option, Health health, std::size_t receive_buffers)
        : facts_(facts),
          observed_(facts.observed),
          option_(option),
          health_(health),
          receive_buffers_(receive_buffers) {}

    [[nodiscard]] Arithmetic recommend() const {
        if (option_ == "MEMP_NUM_TCP_PCB") return or_default(connections());
        if (option_ == "MEMP_NUM_TCP_SEG") return or_default(segments());
        if (option_ == "MEMP_NUM_PBUF") return or_default(references());
        if (option_ == "MEMP_NUM_REASSDATA")
            return or_default({facts_.worst(Resource::reassdata), "datagrams were in reassembly at once"});
        if (option_ == "MEMP_NUM_FRAG_PBUF") return or_default(fragment_references());
        if (option_ == "MEMP_NUM_TCP_PCB_LISTEN")
            return with_idle({observed_.ports.tcp.size(), "listening in the capture"});
        if (option_ == "MEMP_NUM_UDP_PCB") return with_idle(udp_blocks());
        if (option_ == "MEMP_NUM_NETCONN")
            return with_idle(connections().add(facts_.servers(), "for listeners and UDP sockets"));
        if (option_ == "MEMP_NUM_ALTCP_PCB") return or_default(layers());
        if (option_ == "MEMP_NUM_SYS_TIMEOUT") return timers();
        if (option_ == "MEMP_NUM_NETBUF" || option_ == "DEFAULT_UDP_RECVMBOX_SIZE")
            return or_default(datagrams());
        if (option_ == "MEMP_NUM_TCPIP_MSG_INPKT" || option_ == "TCPIP_MBOX_SIZE") {
            return or_default(
                {receive_buffers_, "is the number of receive buffers, since each frame that waits has one"});
        }
        if (option_ == "DEFAULT_TCP_RECVMBOX_SIZE") return or_default(unread_segments());
        if (option_ == "DEFAULT_ACCEPTMBOX_SIZE") return or_default(connections());
        if (option_.ends_with("_GROUP") && observed_.joins_groups)
            return {configured(), "stays, as the device joins groups"};
        return {
            unexercised(),
            "is the configured value or lwIP's default, whichever is less. The capture did not exercise it"};
    }

private:
    [[nodiscard]] std::size_t configured() const { return facts_.configured(option_); }
    [[nodiscard]] std::size_t unexercised() const {
        const std::size_t usual = default_of(option_).value_or(SIZE_MAX);
        return std::min(configured(), usual == 0 ? usual_mailbox : usual);
    }
    [[nodiscard]] Arithmetic or_default(Arithmetic needed) const {
        return needed.at_least(unexercised(), "the configured value or the default, whichever is less");
    }
    /// An idle listener or socket never shows, so as many as the default allows are kept on top.
    [[nodiscard]] Arithmetic with_idle(Arithmetic seen) const {
        const std::size_t spare = configured() - std::min(configured(), seen.value());
        return seen.add(std::min(spare, unexercised()), "for idle ones, which no capture shows");
    }

    [[nodiscard]] Arithmetic connections() const {
        const std::size_t wanted = facts_.wanted_connections();
        return Arithmetic(wanted, "connected at once")
            .add(wanted == 0 ? 0 : 1 + wanted / 4, "for clients that come before others have left");
    }

    [[nodiscard]] std::size_t segments_in_use() const {
        const std::size_t promised = health_ == Health::starved
                                         ? facts_.wanted_connections() * facts_.target.queue_length
                                         : observed_.bulk_senders.peak * (facts_.send_segments() + 1);
        return std::max(facts_.worst(Resource::tcp_seg), promised);
    }

    /// The next loss may hit the first segment of a full window, whatever the capture's losses hit.
    [[nodiscard]] Arithmetic segments() const {
        const std::size_t lossy = observed_.has(Sign::retransmission) ? facts_.wanted_connections() : 0;
        return Arithmetic(segments_in_use(), "at the worst peak")
            .at_least(lossy * facts_.window_segments(), "for whole windows behind a lost segment")
            .add(2 + facts_.wanted_connections(), "for SYNs and FINs")
            .at_least(facts_.target.queue_length, "which is TCP_SND_QUEUELEN");
    }

    /// A segment that is not copied may join a header and a body. A datagram from a socket takes one too.
    [[nodiscard]] Arithmetic references() const {
        const bool may_refer = facts_.target.writes != Writes::copy && observed_.largest_flight != 0;
        const std::size_t segments =
            std::max(facts_.worst(Resource::references), health_ == Health::starved ? segments_in_use() : 0);
        return Arithmetic(may_refer ? 2 * segments : 0,
                          "for writes that do not copy, at two for each segment")
            .add(2 + facts_.target.tx_ring, "for datagrams");
    }

    [[nodiscard]] Arithmetic fragment_references() const {
        const std::size_t fragments = observed_.most_fragments_sent == 0 ? 0 : facts_.target.tx_ring + 1;
        return {fragments * (facts_.buffers_per_frame() + 1),
                "for the pieces of " + plural(fragments, "fragment") + " on their way out"};
    }

    [[nodiscard]] Arithmetic udp_blocks() const {
        return Arithmetic(observed_.ports.udp.size(), "for the ports in the capture")
            .at_most(configured(), "as they cannot all have been open at once")
            .at_least(total_of(applications_of(facts_.options), &Application::udp_blocks),
                      "for lwIP's own clients");
    }

    [[nodiscard]] Arithmetic layers() const {
        const std::size_t each = facts_.options.is_on("LWIP_ALTCP_TLS") ? 2 : 1;
        return {each * (connections().value() + observed_.ports.tcp.size()),
                fmt::format("for the connections and listeners, at {} each", each)};
    }

    /// Running out of these stops lwIP, and the application's own never show.
    [[nodiscard]] Arithmetic timers() const {
        const std::vector<Application> certain = applications_of(facts_.options);
        return Arithmetic(facts_.options.count("LWIP_NUM_SYS_TIMEOUT_INTERNAL"), "for the stack")
            .add(total_of(certain, &Application::timers), "for " + names_of(certain, &Application::timers))
            .at_least(configured(), "the configured value, as no capture shows timers");
    }

    [[nodiscard]] Arithmetic datagrams() const {
        const std::size_t waiting = observed_.backlog.datagrams;
        const std::size_t readers = option_ == "MEMP_NUM_NETBUF" ? facts_.wanted_connections() : 0;
        return Arithmetic(waiting, "datagrams waited for their answers at once")
            .add(waiting == 0 ? 0 : 2 + waiting / 4, "for a slower turn")
            .at_least(observed_.burst.datagrams, "as a whole burst may wait for its reader")
            .add(readers, "for TCP readers that use netconn_recv()")
            .add(option_ == "MEMP_NUM_NETBUF" && observed_.datagrams_made != 0 ? 1 : 0, "for a sender");
    }

    [[nodiscard]] Arithmetic unread_segments() const {
        return Arithmetic(2 * facts_.window_segments(),
                          "is two for each segment of the window, as peers send short ones too")
            .at_least(observed_.unread_segments + observed_.unread_segments / 4 + 2,
                      "a quarter more than may have waited for one reader");
    }

    const Case& facts_;
    const Observed& observed_;
    std::string_view option_;
    Health health_;
    std::size_t receive_buffers_;
};

}  // namespace

Arithmetic recommend_small(const Case& facts, std::string_view option, Health health,
                           std::size_t receive_buffers) {
    return SmallPools(facts, option, health, receive_buffers).recommend();
}

}  // namespace pbufkit::app::lwip
