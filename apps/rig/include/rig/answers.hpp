// Which of a device's services answer, as the wire shows it.
#pragma once

#include <set>
#include <unordered_set>

#include "pbufkit/netif/frame.hpp"
#include "support/flow.hpp"

namespace pbufkit::app {

struct Answer {
    enum class Kind : std::uint8_t { tcp_accept, tcp_data, tcp_close, datagram, ping };

    Kind kind = Kind::ping;
    std::uint16_t port = 0;  ///< The device's.

    // NOLINTNEXTLINE(modernize-use-nullptr): the check takes the comparison with 0 for a pointer.
    friend auto operator<=>(const Answer&, const Answer&) = default;
};

/// Only an answer to something that it has seen arrive counts.
class AnswerWatch {
public:
    PBUFKIT_SIDE_PATH void on_received(const netif::Headers& headers);
    PBUFKIT_SIDE_PATH void on_sent(const netif::Frame& frame);

    [[nodiscard]] const std::set<Answer>& answers() const { return answers_; }

private:
    void on_segment_sent(const netif::Headers& headers);

    std::set<std::uint16_t> udp_ports_;
    std::unordered_set<Flow, FlowHash> calls_;  // Until the device ends them.
    std::set<Answer> answers_;
};

}  // namespace pbufkit::app
