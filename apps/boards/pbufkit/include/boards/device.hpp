// A network driver with the timing of `DeviceTiming`, whose waiting frames keep real buffers.
#pragma once

#include "boards/board.hpp"
#include "boards/ring.hpp"
#include "pbufkit/stack/stack.hpp"

namespace pbufkit::app {

class Device final : public Link {
public:
    Device(Store& store, const DeviceConfig& config, BoardListener& listener);

    void attach(Stack& stack) { stack_ = &stack; }

    /// A frame arrives at the time of the last `advance`. Its verdict comes now or later.
    void receive(const netif::Frame& frame, const FrameNote& note);
    bool has_room(std::size_t segments) override;
    void transmit(Packet&& frame) override;

    /// The next moment at which the device or its stack has work.
    [[nodiscard]] Time next_event() const { return std::min(next_work(), next_departure()); }
    /// The next for the processor.
    [[nodiscard]] Time next_work() const {
        Time work = stack_->next_deadline();
        if (!received_.empty()) work = detail::earliest(work, received_.front().due);
        return has_refused_ ? detail::earliest(work, next_departure()) : work;
    }
    [[nodiscard]] Time next_departure() const {
        return sending_.empty() ? never : sending_.front().departure;
    }
    [[nodiscard]] bool sends_by(Time time) const { return !sending_.empty() && next_departure() <= time; }
    /// Lets the oldest frame leave, at `next_departure()`.
    void send_next();
    /// Moves to `now`, which is not after `next_event()`, and does the work that is due.
    void advance(Time now);
    [[nodiscard]] bool has_frames_waiting() const { return !received_.empty() || !sending_.empty(); }

    /// Frames that found the transmit queue full.
    [[nodiscard]] std::uint64_t unsent() const { return unsent_; }
    /// Lets go of the ring and of every waiting frame.
    void stop();

private:
    struct Waiting {
        Packet frame;
        Time due{};
        FrameNote note;
    };

    struct Leaving {
        Packet frame;
        Time departure{};
        std::size_t descriptors = 0;
    };

    wire::Bytes whole(const netif::Frame& frame);
    wire::Bytes gather(const Packet& frame);
    bool enqueue(Packet& frame);
    void put_on_wire(const Packet& frame, Time now) {
        const bool goes_as_it_is = frame.is_flat() && !config_.offloads_checksums;
        listener_.on_sent(goes_as_it_is ? frame.front() : gather(frame), now);
    }

    Store& store_;
    DeviceConfig config_;
    BoardListener& listener_;
    Stack* stack_ = nullptr;
    Packet ring_;
    Ring<Waiting> received_;
    Ring<Leaving> sending_;
    Time now_{};
    detail::DeviceTiming timing_{config_};
    std::size_t descriptors_used_ = 0;
    bool has_refused_ = false;  // Then the stack is to hear of the next frame that leaves.
    std::uint64_t unsent_ = 0;
    std::vector<std::byte> padded_;
    std::vector<std::byte> flat_;
    std::vector<std::byte> summed_;
};

}  // namespace pbufkit::app
