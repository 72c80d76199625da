#include "model/script.hpp"

#include "pbufkit/detail/align.hpp"
#include "support/interrupt.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr std::size_t window_size = 100'000;

}  // namespace

StepId Script::add_step(const Flow& flow, std::size_t buffers, std::size_t length) {
    if (steps_.size() == window_size) perform_oldest();
    steps_.push_back({now_, frame_, flow, next_block_, detail::u32(buffers), detail::u32(length)});
    next_block_ += buffers;
    return first_ + steps_.size() - 1;
}

void Script::allocate(StepId step, Bounds bounds, BlockName block, Resource resource, Holder holder,
                      std::size_t size) {
    (*this)[step].actions.push_back(
        {Action::Kind::allocate, bounds, resource, holder, detail::u32(size), block});
}

void Script::hold(StepId step, Bounds bounds, BlockName block, Holder holder) {
    (*this)[step].actions.push_back(
        {.kind = Action::Kind::hold, .bounds = bounds, .holder = holder, .block = block});
}

void Script::release(StepId step, Bounds bounds, BlockName block) {
    (*this)[step].actions.push_back({.bounds = bounds, .block = block});
}

void Script::transmit(StepId step, Bounds bounds, BlockName block, std::size_t frame_length) {
    (*this)[step].actions.push_back({.kind = Action::Kind::transmit,
                                     .bounds = bounds,
                                     .size = detail::u32(frame_length),
                                     .block = block});
}

void Script::send(StepId step, Bounds bounds, std::size_t size, std::size_t frame_length) {
    const BlockName block = new_block();
    allocate(step, bounds, block, Resource::heap, Holder::tx_queue, size);
    transmit(step, bounds, block, frame_length);
}

void Script::perform_oldest() {
    perform_(std::move(steps_.front()));
    steps_.pop_front();
    ++first_;
}

void Script::finish() {
    while (!steps_.empty()) {
        stop_if_interrupted();
        perform_oldest();
    }
}

}  // namespace pbufkit::app::lwip
