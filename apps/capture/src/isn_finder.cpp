#include "capture/isn_finder.hpp"

namespace pbufkit::app {
namespace {

constexpr std::uint64_t look_ahead = 10'000;

}  // namespace

void IsnFinder::inspect(const netif::Headers& headers) {
    if (!headers.tcp) return;
    const wire::TcpHeader& tcp = *headers.tcp;
    const bool outbound = station_.sent(headers);
    const bool syn = tcp.has(wire::tcp_flag::syn);
    const Flow flow = headers.flow(outbound);
    if (!tcp.has(wire::tcp_flag::ack)) {
        if (syn && !outbound) openings_.put(flow, {tcp.sequence, std::nullopt});
        return;
    }
    if (outbound && syn) return openings_.put(flow, {tcp.acknowledgment - 1, tcp.sequence});

    // A capture of one direction has no SYN-ACK, but the peer's first ACK says the same.
    const Opening* known = openings_.find(flow);
    if (!outbound && known != nullptr && !known->device_initial && tcp.sequence == known->peer_initial + 1) {
        openings_.put(flow, {known->peer_initial, tcp.acknowledgment - 1});
    }
}

std::optional<std::uint32_t> IsnFinder::find(const Flow& flow, std::uint32_t peer_initial,
                                             const CaptureSource& source) {
    if (std::exchange(pass_, source.pass()) != source.pass()) reader_.emplace(*input_.file);
    const auto answer = [&] {
        const Opening* opening = openings_.find(flow);
        return opening != nullptr && opening->peer_initial == peer_initial ? opening->device_initial
                                                                           : std::nullopt;
    };
    netif::Record record;
    while (!answer() && reader_->records_read() < source.position() + look_ahead &&
           reader_->next_or_stop(record)) {
        if (const std::optional<netif::Frame> frame = converter_.convert(record)) {
            inspect(netif::Headers(*frame));
        }
    }
    return answer();
}

}  // namespace pbufkit::app
