#include "rig/child_board.hpp"

#include <mutex>
#include <set>

namespace pbufkit::app {
namespace {

/// An `Origin` points to its file's name, and reports outlive the board. A program has few files.
const char* lasting_copy(std::string_view file) {
    static std::mutex mutex;
    static std::set<std::string, std::less<>> files;
    const std::lock_guard lock(mutex);
    const auto known = files.find(file);
    return (known != files.end() ? known : files.emplace(file).first)->c_str();
}

}  // namespace

template <class Request>
void ChildBoard::ask(const Request& request, wire::Bytes tail) {
    if (is_down_) return;
    if (std::exchange(has_skipped_, false))
        process_.channel().write<protocol::Requests>(protocol::Skip{now_});
    process_.channel().write<protocol::Requests>(request, tail);
    for (is_answering_ = true; is_answering_;) {
        const bool has_answered = process_.take_turns();
        if (!hear_events() || !has_answered) go_down();
    }
    process_.note_progress();
}

ChildBoard::ChildBoard(const Program& program, const BoardConfig& config, BoardListener& listener,
                       Observer& observer)
    : listener_(listener), observer_(observer), process_(program), check_(config) {
    ask(protocol::Configure{config});
}

bool ChildBoard::hear_events() {
    bool makes_sense = true;
    const bool is_whole = process_.channel().read<protocol::Events>([&](const auto& event, wire::Bytes tail) {
        makes_sense = makes_sense && check_.accepts(event);
        if (makes_sense) on(event, tail);
    });
    return is_whole && makes_sense;
}

void ChildBoard::go_down() {
    is_down_ = true;
    state_.next_deadline = never;
    state_.has_frames_waiting = false;
    Crash crash = process_.crash();
    crash.frame = frame_;
    crash.time = now_;
    throw BoardDown(std::move(crash));
}

void ChildBoard::start() { ask(protocol::Start{}); }

void ChildBoard::shut_down() { ask(protocol::ShutDown{}); }

void ChildBoard::receive(const netif::Frame& frame, const FrameNote& note) {
    waiting_.push_back(note);
    check_.expect_verdict();
    ask(protocol::Receive{note, frame.length}, frame.bytes);
}

void ChildBoard::advance(Time now) {
    process_.pass_on_output();
    if (now >= state_.next_deadline) return ask(protocol::Advance{now});
    if (now <= now_) return;
    has_skipped_ = true;
    listener_.on_time(now_ = now);
}

void ChildBoard::stop() {
    ask(protocol::Stop{});
    if (!is_down_ && !process_.dismiss()) go_down();
}

void ChildBoard::on(const protocol::Clock& clock, wire::Bytes) {
    if (clock.now > now_) process_.note_progress();
    listener_.on_time(now_ = std::max(clock.now, now_));
}

void ChildBoard::on(const protocol::HandOver&, wire::Bytes) {
    frame_ = waiting_.front().number;
    listener_.on_hand_over(waiting_.front());
}

void ChildBoard::on(const protocol::Judgement& judgement, wire::Bytes) {
    listener_.on_verdict(judgement.is_on_arrival ? waiting_.back() : waiting_.front(), judgement.verdict);
    judgement.is_on_arrival ? waiting_.pop_back() : waiting_.pop_front();
}

void ChildBoard::on(const protocol::Site& site, wire::Bytes file) {
    observer_.on_site(site.block,
                      {lasting_copy({reinterpret_cast<const char*>(file.data()), file.size()}), site.line});
}

void ChildBoard::on(const protocol::State& state, wire::Bytes) {
    state_ = state;
    is_answering_ = false;
}

}  // namespace pbufkit::app
