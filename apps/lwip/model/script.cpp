#include "lwip/model/script.hpp"

#include "pbufkit/detail/align.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr std::size_t window_size = 100'000;

}  // namespace

StepId Script::add_step(const Flow& flow, std::size_t buffers) {
    if (steps_.size() == window_size) perform_oldest();
    steps_.push_back({now_, frame_, flow, next_block_, detail::u32(buffers)});
    next_block_ += buffers;
    return first_ + steps_.size() - 1;
}

void Script::allocate(StepId step, std::uint8_t readings, BlockName block, Resource resource, Holder holder,
                      std::size_t size) {
    (*this)[step].actions.push_back(
        {Action::Kind::allocate, readings, resource, holder, detail::u32(size), block});
}

void Script::hold(StepId step, std::uint8_t readings, BlockName block, Holder holder) {
    (*this)[step].actions.push_back(
        {.kind = Action::Kind::hold, .readings = readings, .holder = holder, .block = block});
}

void Script::release(StepId step, std::uint8_t readings, BlockName block) {
    (*this)[step].actions.push_back({.readings = readings, .block = block});
}

void Script::transmit(StepId step, std::uint8_t readings, BlockName block, std::size_t frame_length) {
    (*this)[step].actions.push_back({.kind = Action::Kind::transmit,
                                     .readings = readings,
                                     .size = detail::u32(frame_length),
                                     .block = block});
}

void Script::send(StepId step, std::uint8_t readings, std::size_t size, std::size_t frame_length) {
    const BlockName block = new_block();
    allocate(step, readings, block, Resource::heap, Holder::tx_queue, size);
    transmit(step, readings, block, frame_length);
}

void Script::perform_oldest() {
    perform_(std::move(steps_.front()));
    steps_.pop_front();
    ++first_;
}

void Script::finish() {
    while (!steps_.empty()) perform_oldest();
}

}  // namespace pbufkit::app::lwip
