#include "rig/answers.hpp"

namespace pbufkit::app {

void AnswerWatch::on_received(const netif::Headers& headers) {
    if (headers.udp) udp_ports_.insert(headers.udp->destination_port);
    if (headers.tcp && headers.tcp->has(wire::tcp_flag::syn) && !headers.tcp->has(wire::tcp_flag::ack))
        calls_.insert(headers.flow());
}

void AnswerWatch::on_sent(const netif::Frame& frame) {
    constexpr std::uint8_t ipv4_echo_reply = 0;
    const netif::Headers headers(frame);
    if (headers.is_segment() && calls_.contains(headers.flow(true))) on_segment_sent(headers);
    if (headers.udp && udp_ports_.contains(headers.udp->source_port))
        answers_.insert({Answer::Kind::datagram, headers.udp->source_port});
    if (headers.icmp_type(frame) == (headers.ip6 ? wire::icmp6::echo_reply : ipv4_echo_reply))
        answers_.insert({Answer::Kind::ping});
}

void AnswerWatch::on_segment_sent(const netif::Headers& headers) {
    const wire::TcpHeader& tcp = *headers.tcp;
    if (tcp.has(wire::tcp_flag::syn)) answers_.insert({Answer::Kind::tcp_accept, tcp.source_port});
    if (headers.tcp_payload() != 0) answers_.insert({Answer::Kind::tcp_data, tcp.source_port});
    if (tcp.has(wire::tcp_flag::fin)) answers_.insert({Answer::Kind::tcp_close, tcp.source_port});
    if (tcp.has(wire::tcp_flag::fin) || tcp.has(wire::tcp_flag::rst)) calls_.erase(headers.flow(true));
}

}  // namespace pbufkit::app
