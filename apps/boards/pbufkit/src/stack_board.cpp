#include "boards/stack_board.hpp"

namespace pbufkit::app {

StackBoard::StackBoard(const BoardConfig& config, BoardListener& listener, Observer* observer,
                       detail::MakeApplication make_application)
    : config_(config),
      listener_(listener),
      make_application_(std::move(make_application)),
      store_(heap_->ref(), store_storage_.bytes(), config.store, observer) {
    device_.attach(stack_);
}

void StackBoard::set_time(Time now) {
    now_ = now;
    listener_.on_time(now);
}

/// A frame that leaves changes no deadline, so those are worked out only after the processor's work.
void StackBoard::advance(Time now) {
    Time work = detail::earliest(application_->next_deadline(), device_.next_work());
    while (now_ < now || work <= now || device_.sends_by(now)) {
        const Time time = std::max(now_, detail::earliest(work, now));
        while (device_.next_departure() < time) {
            set_time(device_.next_departure());
            device_.send_next();
        }
        set_time(time);
        device_.advance(time);
        Time timer = application_->next_deadline();
        if (timer <= time) {
            application_->advance();
            timer = application_->next_deadline();
        }
        work = detail::earliest(device_.next_work(), timer);
    }
}

void StackBoard::stop() {
    stack_.shut_down();  // The resets may have waited for ARP.
    application_->shut_down();
    device_.stop();
    has_stopped_ = true;
}

Inventory StackBoard::inventory() const {
    const StackConfig& stack = config_.stack;
    Inventory inventory{.capacities = {heap_->stats().capacity, config_.store.pool_size,
                                       config_.store.descriptors, config_.store.references,
                                       stack.tcp.connections, stack.tcp.segments, stack.reassembly.datagrams,
                                       std::min(stack.reassembly.fragments, stack.reassembly.max_buffers)},
                        .heap = heap_->stats(),
                        .follows_echo_flags = application_->follows_echo_flags(),
                        .has_stopped = has_stopped_};
    for (std::size_t i = 0; i < detail::eviction_count; ++i)
        inventory.evicted[i] = stack_.count(static_cast<Eviction>(i));
    inventory.evicted[static_cast<std::size_t>(Eviction::reply_unsent)] += device_.unsent();
    return inventory;
}

}  // namespace pbufkit::app
