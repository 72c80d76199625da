#pragma once

#include "pbufkit/netif/run_loop.hpp"

namespace pbufkit::netif {

/// Hands each frame straight to a stack.
class StackReceiver final : public RunLoop::Receiver {
public:
    StackReceiver(Stack& stack, bool expects_offloads)
        : stack_(stack), start_(stack.now()), expects_offloads_(expects_offloads) {}

    Store& store() override { return stack_.store(); }
    void advance(Time now) override { stack_.advance(start_ + now); }
    [[nodiscard]] Time next_deadline() const override { return stack_.next_deadline() - start_; }

    void receive(const Frame& frame) override {
        if (frame.in_place) {
            stack_.input(store().allocate_pool(frame.length).value(), stack_.now());
            return;
        }
        const Verified verified =
            expects_offloads_ ? unfinished_checksums(frame, Headers(frame)) : Verified{};
        stack_.receive(frame.bytes, stack_.now(), verified);
    }

private:
    Stack& stack_;
    Time start_;
    bool expects_offloads_;
};

}  // namespace pbufkit::netif
