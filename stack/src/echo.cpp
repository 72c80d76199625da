#include "pbufkit/stack/echo.hpp"

namespace pbufkit {

Status UdpEcho::on_datagram(Packet&& payload, Endpoint from, std::uint16_t local_port) {
    if (delay_ == Time{}) {
        (void)stack_.udp().send(std::move(payload), from, local_port);  // The stack counts an unsent reply.
        return {};
    }
    if (const Status room = stack_.make_room_for(payload); !room) return room;
    return waiting_.push(std::move(payload), {stack_.now() + delay_, from, local_port});
}

void UdpEcho::advance() {
    while (next_deadline() <= stack_.now()) {
        const Reply reply = waiting_.front().note;
        (void)stack_.udp().send(waiting_.pop(), reply.to, reply.local_port);
    }
}

void TcpEcho::on_readable(TcpConnection& connection) {
    if (delay_ != Time{} && !connection.wake_pending()) connection.wake_after(delay_);
    on_writable(connection);
}

void TcpEcho::on_writable(TcpConnection& connection) {
    if (connection.wake_pending()) return;
    connection.consume(*connection.send(connection.received()));
    if (connection.peer_closed() && connection.received().empty()) connection.close();
}

}  // namespace pbufkit
