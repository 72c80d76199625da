#include "boards/device.hpp"

#include "boards/checksum_engine.hpp"

namespace pbufkit::app {
namespace {

/// Every frame that waits to be sent has a pool buffer or a heap block of its own, of 48 bytes or more.
std::size_t most_frames_sending(const Store& store, const DeviceConfig& config) {
    if (config.link_rate == 0) return 0;
    return store.pool().available() + std::min<std::size_t>(store.heap().capacity() / 48, 65536);
}

LinkCapabilities capabilities_of(const DeviceConfig& config) {
    const auto or_any = [](std::size_t limit) { return limit == 0 ? SIZE_MAX : limit; };
    const std::size_t segments = std::min(or_any(config.tx_ring), or_any(config.tx_segments));
    const bool offloads = config.offloads_checksums;
    return {offloads, offloads, offloads,
            detail::u8(segments == SIZE_MAX ? 0 : std::min<std::size_t>(segments, UINT8_MAX))};
}

}  // namespace

Device::Device(Store& store, const DeviceConfig& config, BoardListener& listener)
    : Link(capabilities_of(config)),
      store_(store),
      config_(config),
      listener_(listener),
      received_(store.pool().available()),
      sending_(most_frames_sending(store, config)) {
    if (config.rx_ring != 0) {
        ring_ = *store.allocate_pool(config.rx_ring * store.buffer_size(), 0, Holder::rx_ring);
    }
}

/// With zeros for what the capture did not keep.
wire::Bytes Device::whole(const netif::Frame& frame) {
    if (frame.bytes.size() == frame.length) return frame.bytes;
    padded_.assign(frame.bytes.begin(), frame.bytes.end());
    padded_.resize(frame.length);
    return padded_;
}

void Device::receive(const netif::Frame& frame, const FrameNote& note) {
    if (frame.length > config_.longest_frame()) return listener_.on_verdict(note, Verdict::oversize);
    if (store_.pool().available() * store_.buffer_size() <= frame.length) {
        stack_->reclaim(std::max<std::size_t>(detail::divide_up(frame.length, store_.buffer_size()), 1));
    }
    Result<Packet> packet = store_.copy_of(whole(frame), Place::pool, headroom::raw, Holder::rx_queue);
    if (!packet) return listener_.on_verdict(note, Verdict::no_buffer);
    received_.push(std::move(*packet), timing_.hand_over(now_), note);  // It has a place for every buffer.
}

bool Device::has_room(std::size_t segments) {
    const bool fits = config_.tx_ring == 0 || descriptors_used_ + segments <= config_.tx_ring;
    has_refused_ |= !fits;
    return fits;
}

wire::Bytes Device::gather(const Packet& frame) {
    const wire::Bytes bytes = netif::flatten(frame, flat_);
    return config_.offloads_checksums ? with_checksums(bytes, summed_) : bytes;
}

void Device::transmit(Packet&& frame) {
    if (timing_.sends_at_once()) {
        put_on_wire(frame, now_);
    } else if (!enqueue(frame)) {
        ++unsent_;
        if (Observer* observer = store_.observer())
            observer->on_shortage(Resource::heap, Shortage::exhausted);
    }
    frame.reset();
}

bool Device::enqueue(Packet& frame) {
    const std::size_t descriptors = config_.tx_ring == 0 ? 0 : frame.segment_count();
    if (sending_.full() || !store_.copy_if_borrowed(frame, Place::heap, Holder::tx_queue)) return false;
    frame.hold(Holder::tx_queue);
    descriptors_used_ += descriptors;
    const Time departure = timing_.departure(now_, frame.size());
    sending_.push(std::move(frame), departure, descriptors);
    return true;
}

void Device::send_next() {
    const Leaving& leaving = sending_.front();
    descriptors_used_ -= leaving.descriptors;
    put_on_wire(leaving.frame, leaving.departure);
    sending_.pop();
}

void Device::advance(Time now) {
    now_ = now;
    const bool resumes = has_refused_ && next_departure() <= now;
    while (sends_by(now)) send_next();
    if (resumes) has_refused_ = false;
    resumes ? stack_->resume_sending(now) : stack_->advance(now);
    while (!received_.empty() && received_.front().due <= now) {
        Waiting& waiting = received_.front();
        listener_.on_hand_over(waiting.note);
        listener_.on_verdict(waiting.note,
                             stack_->input(std::move(waiting.frame), now, waiting.note.verified));
        received_.pop();
    }
}

void Device::stop() {
    ring_ = {};
    received_.clear();
    sending_.clear();
}

}  // namespace pbufkit::app
