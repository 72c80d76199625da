// The public calls.
#include "pbufkit/stack/tcp.hpp"
#include "tcp/tcp_internal.hpp"

namespace pbufkit {
namespace {

using detail::State;
using detail::Tcb;
using detail::Timer;

Tcb& tcb_of(TcpConnection* connection) { return static_cast<Tcb&>(*connection); }
const Tcb& tcb_of(const TcpConnection* connection) { return static_cast<const Tcb&>(*connection); }

bool can_send(const Tcb& tcb) { return detail::is_open(tcb) && !tcb.snd.closed; }

/// `copy(to, offset, count)` gives the bytes.
template <class Copy>
Result<std::size_t> write(Tcb& tcb, std::size_t size, Copy copy) {
    if (!can_send(tcb)) return Error::not_connected;
    if (size == 0) return size;
    const std::size_t wanted = detail::tcp::begin_write(tcb, size);
    std::size_t taken = 0;
    while (taken != wanted) {
        const std::span<std::byte> room = detail::tcp::extend_queue(tcb, wanted - taken);
        if (room.empty()) break;
        copy(room.data(), taken, room.size());
        taken += room.size();
    }
    detail::tcp::end_write(tcb, size, wanted, taken);
    if (!tcb.busy) detail::tcp::flush_and_reap(tcb);
    if (taken == 0) return Error::would_block;
    return taken;
}

}  // namespace

Result<TcpConnection*> Tcp::connect(Endpoint to, TcpHandler& handler) {
    const Result<Tcb*> tcb = detail::tcp::connect(tcp_context_, to, handler);
    if (!tcb) return tcb.error();
    return static_cast<TcpConnection*>(*tcb);
}

TcpConnection* TcpHandle::get() const {
    return table_ != nullptr && table_->has(connection_, serial_) ? connection_ : nullptr;
}

TcpHandle TcpConnection::handle() { return {tcb_of(this).tcp.table, *this, tcb_of(this).serial}; }

const Packet& TcpConnection::received() const { return tcb_of(this).rcv.unread; }

void TcpConnection::consume(std::size_t count) {
    detail::tcp::consume(tcb_of(this), count);
    if (!tcb_of(this).busy) detail::tcp::flush_and_reap(tcb_of(this));
}

bool TcpConnection::peer_closed() const { return tcb_of(this).rcv.closed; }

PBUFKIT_HOT_PATH Result<std::size_t> TcpConnection::send(std::span<const std::byte> bytes) {
    return write(tcb_of(this), bytes.size(), [&](std::byte* to, std::size_t offset, std::size_t count) {
        std::memcpy(to, &bytes[offset], count);
    });
}

PBUFKIT_HOT_PATH Result<std::size_t> TcpConnection::send(const Packet& bytes) {
    return write(tcb_of(this), bytes.size(), [&](std::byte* to, std::size_t offset, std::size_t count) {
        if (bytes.is_flat()) [[likely]] {
            std::memcpy(to, &bytes.front()[offset], count);
        } else {
            PBUFKIT_VERIFY(bytes.copy_out(offset, {to, count}), "no more is queued than was offered");
        }
    });
}

Status TcpConnection::send_without_copy(Packet&& packet) {
    Tcb& tcb = tcb_of(this);
    if (!can_send(tcb)) return Error::not_connected;
    if (packet.empty()) return {};
    if (!tcb.context.store.owns(packet)) return Error::wrong_store;
    if (packet.is_borrowed()) return Error::borrowed;
    const Status queued = detail::tcp::enqueue_whole(tcb, packet);
    detail::tcp::flush_and_reap(tcb);
    return queued;
}

std::size_t TcpConnection::send_space() const {
    return can_send(tcb_of(this)) ? detail::tcp::send_space(tcb_of(this)) : 0;
}

void TcpConnection::await_writable() {
    Tcb& tcb = tcb_of(this);
    if (!can_send(tcb)) return;
    detail::tcp::await_room(tcb);
    detail::tcp::flush_and_reap(tcb);
}

void TcpConnection::close() {
    Tcb& tcb = tcb_of(this);
    if (tcb.state < State::established) return abort();
    if (tcb.state != State::established && tcb.state != State::close_wait) return;
    tcb.snd.closed = true;
    tcb.snd.blocked = false;
    detail::tcp::set_state(tcb, tcb.state == State::established ? State::fin_wait_1 : State::last_ack);
    if (detail::TcpPolicy::pauses_before_fin(tcb.tcp)) {
        tcb.paused = true;
        start_timer(tcb, Timer::retry, detail::TcpPolicy::fin_pause);
    }
    detail::tcp::flush_and_reap(tcb);
}

void TcpConnection::abort() {
    detail::tcp::abort(tcb_of(this), Error::aborted);
    detail::tcp::flush_and_reap(tcb_of(this));
}

void TcpConnection::set_keepalive(bool keepalive) {
    Tcb& tcb = tcb_of(this);
    tcb.timers.keeps_alive = keepalive;
    if (!tcb.timers.urgent_probes) detail::tcp::restart_keepalive(tcb);
    detail::tcp::flush_and_reap(tcb);
}

void TcpConnection::set_no_delay(bool no_delay) {
    tcb_of(this).snd.no_delay = no_delay;
    detail::tcp::flush_and_reap(tcb_of(this));
}

void TcpConnection::wake_after(Time delay) {
    Tcb& tcb = tcb_of(this);
    start_users_timer(tcb, Timer::wake, delay);
    detail::tcp::flush_and_reap(tcb);
}

bool TcpConnection::wake_pending() const { return tcb_of(this).timers.is_running(Timer::wake); }

Endpoint TcpConnection::remote() const { return detail::remote_end(tcb_of(this).flow); }

std::uint16_t TcpConnection::local_port() const { return tcb_of(this).flow.local_port; }

}  // namespace pbufkit
