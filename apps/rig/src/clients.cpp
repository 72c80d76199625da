#include "rig/clients.hpp"

#include <cstring>

namespace pbufkit::app {
namespace {

/// Has no short period, so bytes that are repeated, skipped or another client's do not match.
std::byte pattern(std::size_t client, std::size_t offset) {
    return static_cast<std::byte>(static_cast<std::uint32_t>((offset + client * 7919) * 2654435761U) >> 24U);
}

void fill(std::span<std::byte> bytes, std::size_t client, std::size_t offset) {
    for (std::byte& each : bytes) each = pattern(client, offset++);
}

void check(const Packet& bytes, std::size_t client, std::size_t offset, Traffic& traffic) {
    for (const std::span<const std::byte> segment : bytes) {
        for (const std::byte each : segment) traffic.wrong_bytes += each == pattern(client, offset++) ? 0 : 1;
    }
    traffic.echoed_bytes += bytes.size();
}

std::size_t scatter(std::size_t number, std::size_t least, std::size_t most) {
    return least + number * 2654435761U / 256 % (most - least + 1);
}

}  // namespace

TcpClient::TcpClient(const ClientContext& context, const Plan& plan, std::size_t index)
    : context_(context), plan_(plan), index_(index), total_(plan.burst) {
    for (std::size_t number = 0; number < plan.messages; ++number) total_ += message_size(number);
    context_.traffic.offered_bytes += total_ * plan.connections;
}

std::size_t TcpClient::message_size(std::size_t number) const {
    return scatter(number + index_, 1, plan_.largest_message);
}

void TcpClient::connect() {
    done_ = connections_++ == plan_.connections || !context_.stack.tcp().connect(context_.server, *this);
}

void TcpClient::on_connected(TcpConnection& connection) {
    due_ = plan_.burst;
    written_ = checked_ = messages_ = 0;
    connection.set_no_delay(true);
    if (plan_.messages != 0) connection.wake_after(plan_.interval);
    write(connection);
}

void TcpClient::write(TcpConnection& connection) {
    std::array<std::byte, 2920> chunk{};
    for (bool has_room = true; has_room && written_ < due_;) {
        const auto bytes = std::span(chunk).first(std::min(chunk.size(), due_ - written_));
        fill(bytes, index_, written_);
        const std::size_t taken = *connection.send(bytes);
        written_ += taken;
        has_room = taken == bytes.size();
    }
    if (written_ == total_) connection.close();
}

void TcpClient::on_wake(TcpConnection& connection) {
    if (messages_ < plan_.messages) due_ += message_size(messages_++);
    write(connection);
    on_readable(connection);
    if (messages_ < plan_.messages) {
        connection.wake_after(plan_.interval);
    } else if (context_.stack.now() < plan_.reads_from) {
        connection.wake_after(plan_.reads_from - context_.stack.now());
    }
}

void TcpClient::on_readable(TcpConnection& connection) {
    const std::size_t size = connection.received().size();
    if (context_.stack.now() < plan_.reads_from || size == 0) return;
    check(connection.received(), index_, checked_, context_.traffic);
    context_.traffic.elapsed = context_.stack.now();
    checked_ += size;
    connection.consume(size);
}

void TcpClient::on_closed(TcpConnection& /*connection*/, Error /*reason*/) {
    if (std::exchange(checked_, 0) != total_) ++context_.traffic.broken_connections;
    connect();
}

UdpClient::UdpClient(const ClientContext& context, const Plan& plan, std::size_t index)
    : context_(context), plan_(plan), index_(index) {
    (void)context_.stack.udp().bind(detail::u16(first_port + index), *this);
}

void UdpClient::send_burst() {
    ++bursts_;
    due_ = context_.stack.now() + plan_.interval;
    for (std::size_t i = 0; i < plan_.burst_length; ++i) {
        const std::size_t size = scatter(sent_++ + index_, plan_.smallest, plan_.largest);
        Result<Packet> payload = context_.stack.store().allocate_heap(size, headroom::transport);
        if (!payload || !send(std::move(*payload))) ++unsent_;
    }
}

std::size_t UdpClient::unanswered() const {
    return static_cast<std::size_t>(std::count(answered_.begin(), answered_.end(), false));
}

void UdpClient::on_refusal(const Flow& flow) {
    const auto latest = std::find(answered_.rbegin(), answered_.rend(), false);
    if (flow.protocol != wire::protocol::udp || flow.remote_port != first_port + index_ ||
        latest == answered_.rend())
        return;
    *latest = true;
    answered_up_to_ = answered_.size();
    context_.traffic.echoed_bytes += plan_.smallest;
    last_answer_ = context_.stack.now();
}

Status UdpClient::send(Packet&& payload) {
    const Serial serial = detail::u32(answered_.size());
    const std::size_t size = payload.size();
    answered_.push_back(false);
    (void)payload.for_each_writable([&](std::span<std::byte> bytes) {  // A heap packet is one segment.
        fill(bytes.subspan(sizeof serial), index_, size);
        std::memcpy(bytes.data(), &serial, sizeof serial);
    });
    context_.traffic.offered_bytes += size;
    return context_.stack.udp().send(std::move(payload), context_.server, detail::u16(first_port + index_));
}

Status UdpClient::on_datagram(Packet&& payload, const DatagramInfo& /*info*/) {
    const std::size_t size = payload.size();
    Serial serial = 0;
    if (!payload.copy_out(0, std::as_writable_bytes(std::span(&serial, 1))) || !payload.pull(sizeof serial) ||
        serial >= answered_.size()) {
        context_.traffic.wrong_bytes += size;
    } else if (!answered_[serial]) {
        answered_[serial] = true;
        answered_up_to_ = std::max<std::size_t>(answered_up_to_, serial + 1);
        context_.traffic.echoed_bytes += sizeof serial;
        check(payload, index_, size, context_.traffic);
        last_answer_ = context_.traffic.elapsed = context_.stack.now();
    }
    return {};
}

}  // namespace pbufkit::app
