#include "rig/annotator.hpp"

#include <fmt/format.h>

namespace pbufkit::app {

void Annotator::settle(std::uint64_t number, Fate fate) {
    if (number - written_ > pending_.size()) return;  // It belongs to a later pass.
    pending_[number - written_ - 1].fate = fate;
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
    for (; !pending_.empty() && pending_.front().fate && reader_.next(record); ++written_) {
        const Outcome& outcome = pending_.front();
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
    write_settled();
    file_.finish();
}

}  // namespace pbufkit::app
