#include "rig/annotator.hpp"

#include <fmt/format.h>

namespace pbufkit::app {
namespace {

/// In records: how far from a record's own time a frame may be, to be blamed on it.
constexpr std::size_t reach_of_blame = 50'000;

}  // namespace

void Annotator::settle(std::uint64_t number, Fate fate) {
    if (number - written_ > pending_.size()) return;  // It belongs to a later pass.
    pending_[number - written_ - 1].fate = fate;
}

void Annotator::expect_blame() { held_back_ = reach_of_blame; }

void Annotator::blame(std::uint64_t number, Fate fate) {
    if (number > written_ && number - written_ < pending_.size() + reach_of_blame)
        blamed_.emplace(number, fate);
}

void Annotator::end_record(const Recorder& recorder) {
    pool_size_ = recorder.capacity(Resource::pbuf_pool);
    heap_size_ = recorder.capacity(Resource::heap);
    pending_.back().buffers = recorder.used(Resource::pbuf_pool);
    pending_.back().heap_bytes = recorder.used(Resource::heap);
    write_settled();
}

void Annotator::write_settled() {
    netif::Record record;
    for (; pending_.size() > held_back_ && pending_.front().fate && reader_.next(record); ++written_) {
        Outcome& outcome = pending_.front();
        if (const auto blamed = blamed_.extract(written_ + 1)) outcome.fate = blamed.mapped();
        fmt::memory_buffer comment;
        fmt::format_to(fmt::appender(comment), "{}; pool {}/{}; heap {}/{}",
                       describe(outcome.fate.value_or(Fate{})), outcome.buffers, pool_size_,
                       outcome.heap_bytes, heap_size_);
        file_.writer().write(record, {comment.data(), comment.size()});
        pending_.pop_front();
    }
}

void Annotator::finish() {
    for (Outcome& outcome : pending_) outcome.fate = outcome.fate.value_or(Fate::of(Skip::board_down));
    held_back_ = 0;
    write_settled();
    file_.finish();
}

}  // namespace pbufkit::app
