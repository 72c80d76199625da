#pragma once

#include <map>

#include "model/observed.hpp"
#include "model/script.hpp"
#include "model/target.hpp"

namespace pbufkit::app::lwip {

/// The datagrams that wait to be read. A port that answers each one shows how long they waited: the first
/// answer is to the first that came, and so on. With netconns, they keep their buffers meanwhile.
class UdpPorts {
public:
    UdpPorts(Script& script, const Target& target, Observed& observed)
        : script_(script), target_(target), observed_(observed) {}

    void on_received(StepId step, const Flow& flow, const std::vector<BlockName>& buffers);
    void on_sent(const Flow& flow);
    void finish();

private:
    struct Waiting {
        StepId step = 0;
        Time time{};
        std::uint64_t frame = 0;
        std::vector<BlockName> buffers;
    };

    struct Port {
        std::vector<Waiting> waiting;
        std::size_t waiting_buffers = 0;
        std::uint64_t requests = 0;
        std::uint64_t answers = 0;
        std::uint64_t first_unanswered = 0;  // A frame.
        Time last_request{};
        Time last_answer{};
        Time service_time{};  // Smoothed.
        Backlog burst;
        Backlog longest_burst;
        Backlog longest_backlog;
        std::size_t answers_in_a_row = 0;
        std::size_t most_answers_in_a_row = 0;
        bool device_spoke_first = false;

        /// One that acknowledges every tenth datagram looks just like one that drops nine, until they stop
        /// coming: only the second then has a queue to work off.
        [[nodiscard]] bool answers_each() const {
            return most_answers_in_a_row > 1 || 2 * answers > requests;
        }
    };

    void forget_lost(Port& port) const;
    void keep_until_now(const Waiting& datagram, const Flow& flow, Bounds bounds);
    void note_losses(std::uint16_t number, const Port& port);

    Script& script_;
    const Target& target_;
    Observed& observed_;
    std::map<std::uint16_t, Port> ports_;
};

}  // namespace pbufkit::app::lwip
