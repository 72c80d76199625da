#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail {

/// Added to the time, it does not overflow.
constexpr Time longest_timer = never / 2;

TcpContext::TcpContext(Context& shared, Ip& network, Carver& storage)
    : context(shared),
      ip(network),
      config(shared.config.tcp),
      table(storage, config.connections, shared.store.observer(), keyed_hash(shared.config.seed, {})),
      pieces(storage, config.segments, Resource::tcp_seg, shared.store.observer()),
      listeners(storage, config.listeners),
      mss(u16(std::clamp<std::size_t>(config.mss, 1, ip.largest_payload({}) - wire::TcpHeader::min_size))),
      basis(TcpPolicy::basis_for(shared, mss)) {
    config.keepalive_idle = earliest(config.keepalive_idle, longest_timer);
    context.policy.add_evictable(MemoryPolicy::out_of_order, *this);
}

void start_timer(Tcb& tcb, Timer timer, Time delay) {
    const Time deadline = now(tcb) + delay;
    tcb.times.deadlines[static_cast<std::size_t>(timer)] = deadline;
    tcb.timers.running = u8(tcb.timers.running | TcpTimers::bit(timer));
    if (deadline < tcb.times.queued_for) tcb.timers.is_queued_late = true;
}

void start_users_timer(Tcb& tcb, Timer timer, Time delay) {
    start_timer(tcb, timer, earliest(latest(delay, Time{1}), longest_timer));
}

TcpTable::TcpTable(Carver& storage, std::size_t count, Observer* observer, std::uint32_t seed)
    : pool_(storage, count, Resource::tcp_pcb, observer),
      buckets_(storage.array<Tcb*>(std::bit_ceil(count))),
      queue_(storage.array<Tcb*>(count)),
      seed_(seed) {}

Tcb*& TcpTable::bucket(const Path& flow) const {
    constexpr std::uint32_t golden_ratio = 0x9E3779B1;
    const auto [address, ports] = words_of(flow, seed_);
    const std::uint32_t mixed = ((address ^ seed_) * golden_ratio + ports) * golden_ratio;
    return buckets_[static_cast<std::size_t>(std::uint64_t{mixed} * buckets_.size() >> 32U)];
}

Tcb* TcpTable::add(TcpContext& tcp, const Path& flow, TcpHandler& handler) {
    PBUFKIT_ASSERT(!buckets_.empty(), "a stack that lacks storage neither listens nor connects");
    Tcb* tcb = pool_.make(Holder::tcp_half_open, tcp.context, tcp, flow, handler);
    if (tcb == nullptr) return nullptr;
    tcb->serial = ++added_;
    tcb->next_in_bucket = std::exchange(bucket(flow), tcb);
    place(*tcb, size_++);
    return tcb;
}

void TcpTable::remove(Tcb& tcb) {
    PBUFKIT_ASSERT(tcb.snd.first == nullptr && tcb.rcv.out_of_order == nullptr,
                   "its queues are emptied first");
    Tcb** link = &bucket(tcb.flow);
    while (*link != &tcb) link = &(*link)->next_in_bucket;
    *link = tcb.next_in_bucket;
    last_found_ = nullptr;
    if (Tcb& last = *queue_[--size_]; &last != &tcb) {
        place(last, tcb.times.queue_index);
        sift(last);
    }
    pool_.destroy(&tcb);
}

Tcb* TcpTable::find(const Path& flow) {
    Tcb* tcb = last_found_;
    if (tcb != nullptr && tcb->flow == flow && tcb->state != State::closed) [[likely]] {
        return tcb;
    }
    tcb = size_ == 0 ? nullptr : bucket(flow);
    while (tcb != nullptr && (tcb->flow != flow || tcb->state == State::closed)) tcb = tcb->next_in_bucket;
    return last_found_ = tcb;
}

bool TcpTable::has(const TcpConnection* connection, std::uint32_t serial) const {
    if (!pool_.pool().holds(connection)) return false;
    const Tcb& tcb = *static_cast<const Tcb*>(connection);
    return tcb.serial == serial && tcb.handler != nullptr;
}

void TcpTable::schedule(Tcb& tcb, Time deadline) {
    tcb.context.wake_by(deadline);
    tcb.times.queued_for = deadline;
    sift(tcb);
}

void TcpTable::place(Tcb& tcb, std::size_t index) {
    queue_[index] = &tcb;
    tcb.times.queue_index = u32(index);
}

void TcpTable::sift(Tcb& tcb) {
    const auto due = [this](std::size_t at) { return queue_[at]->times.queued_for.count(); };
    const Time::rep key = tcb.times.queued_for.count();
    std::size_t index = tcb.times.queue_index;
    for (; index != 0 && key < due((index - 1) / 2); index = (index - 1) / 2) {
        place(*queue_[(index - 1) / 2], index);
    }
    for (std::size_t child = 2 * index + 1; child < size_; child = 2 * index + 1) {
        if (child + 1 < size_ && due(child + 1) < due(child)) ++child;
        if (key <= due(child)) break;
        place(*queue_[child], std::exchange(index, child));
    }
    place(tcb, index);
}

}  // namespace pbufkit::detail
