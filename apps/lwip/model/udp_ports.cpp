#include "model/udp_ports.hpp"

namespace pbufkit::app::lwip {
namespace {

using namespace std::chrono_literals;

/// A reader of unknown speed is taken to need no longer than this for a datagram.
constexpr Time slowest_reader = 10ms;
/// A port that has been silent for four times its usual service time has nothing left to answer.
constexpr int patience_factor = 4;
constexpr Time least_patience = 2ms;
constexpr Time first_patience = 250ms;
/// A longer queue never drains, so that no size would cure it.
constexpr std::size_t most_datagrams = 256;
/// Links seldom lose more than one datagram in this many.
constexpr std::uint64_t link_loses_one_in = 20;

/// TFTP and SNMP.
bool must_answer(std::uint16_t port) { return port == 69 || port == 161; }

}  // namespace

void UdpPorts::forget_lost(Port& port) const {
    if (port.waiting.empty()) return;
    const Time patience =
        port.answers == 0 ? first_patience : std::max(patience_factor * port.service_time, least_patience);
    if (script_.now() - std::max(port.last_answer, port.waiting.front().time) <= patience) return;
    if (port.first_unanswered == 0) port.first_unanswered = port.waiting.front().frame;
    port.waiting.clear();
    port.waiting_buffers = 0;
}

void UdpPorts::on_received(StepId step, const Flow& flow, const std::vector<BlockName>& buffers) {
    Port& port = ports_[flow.local_port];
    const Time now = script_.now();
    forget_lost(port);
    ++port.requests;
    port.answers_in_a_row = 0;
    if (port.answers != 0) observed_.on_question(now, script_[step].frame);
    if (now - std::exchange(port.last_request, now) > slowest_reader) port.burst = {};
    if (port.burst.datagrams < std::min(target_.udp_queue, most_datagrams)) {
        port.burst = {port.burst.datagrams + 1, port.burst.buffers + buffers.size()};
        port.longest_burst.include(port.burst);
    }
    if (port.waiting.size() == most_datagrams) {
        if (port.first_unanswered == 0) port.first_unanswered = script_[step].frame;
        return;
    }
    port.waiting.push_back({step, now, script_[step].frame, buffers});
    port.waiting_buffers += buffers.size();
    port.longest_backlog.include({port.waiting.size(), port.waiting_buffers});
}

/// The step that received the datagram has long decided when its buffers go, so others take their place.
void UdpPorts::keep_until_now(const Waiting& datagram, const Flow& flow, Bounds bounds) {
    const StepId now = script_.add_step(flow);
    for (const BlockName buffer : datagram.buffers) {
        const BlockName kept = script_.new_block();
        script_.release(datagram.step, bounds, buffer);
        script_.allocate(datagram.step, bounds, kept, Resource::pbuf_pool, Holder::mailbox);
        script_.release(now, bounds, kept);
    }
}

void UdpPorts::on_sent(const Flow& flow) {
    Port& port = ports_[flow.local_port];
    observed_.ports.udp.insert(flow.local_port);
    if (port.requests == 0) port.device_spoke_first = true;
    if (port.device_spoke_first && flow.remote_port < 1024)
        observed_.ports.of_servers.insert(flow.remote_port);
    if (port.answers == port.requests) return;
    ++port.answers;
    observed_.on_answer();
    if (port.waiting.empty()) return;

    const Waiting& oldest = port.waiting.front();
    const Time service =
        script_.now() - std::max(std::exchange(port.last_answer, script_.now()), oldest.time);
    port.service_time = port.answers == 1 ? service : (7 * port.service_time + service) / 8;
    port.most_answers_in_a_row = std::max(port.most_answers_in_a_row, ++port.answers_in_a_row);
    if (target_.has_netconns && port.answers_each()) keep_until_now(oldest, flow, bound::all & ~bound::floor);
    port.waiting_buffers -= oldest.buffers.size();
    port.waiting.erase(port.waiting.begin());
}

void UdpPorts::note_losses(std::uint16_t number, const Port& port) {
    const bool is_expected_to = port.answers == 0 ? must_answer(number) : port.answers_each();
    // Datagrams that still wait may yet be answered, unless the answers outlasted the requests and then
    // stopped.
    const std::size_t undecided = port.answers_in_a_row == 0 ? port.waiting.size() : 0;
    const std::uint64_t unanswered = port.requests - std::min(port.requests, port.answers + undecided);
    if (!is_expected_to || port.device_spoke_first || unanswered == 0) return;
    const bool has_given_up = port.first_unanswered != 0 || port.waiting.empty();
    observed_.note(Sign::unanswered_datagram,
                   has_given_up ? port.first_unanswered : port.waiting.front().frame, unanswered);
    if (port.answers == 0) return;
    observed_.backlog_at_loss.include(port.longest_backlog);
    observed_.kept_at_loss = std::max(observed_.kept_at_loss, port.most_answers_in_a_row);
    observed_.loses_many_datagrams |= unanswered * link_loses_one_in >= port.requests;
}

void UdpPorts::finish() {
    for (auto& [number, port] : ports_) {
        forget_lost(port);
        if (must_answer(number)) observed_.ports.udp.insert(number);
        if (port.answers != 0 && port.answers_each()) {
            observed_.backlog.include(port.longest_backlog);
        } else {
            observed_.burst.include(port.longest_burst);
        }
        note_losses(number, port);
    }
}

}  // namespace pbufkit::app::lwip
