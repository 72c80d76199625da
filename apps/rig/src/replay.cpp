#include "rig/replay.hpp"

#include <fmt/format.h>

#include "rig/annotator.hpp"
#include "rig/bystanders.hpp"
#include "rig/datagram_peers.hpp"
#include "rig/frame_files.hpp"
#include "rig/players.hpp"
#include "rig/rig.hpp"
#include "support/interrupt.hpp"

namespace pbufkit::app {
namespace {

using namespace std::chrono_literals;

/// Longer than TCP waits between two tries, and than TIME_WAIT.
constexpr Time longest_standstill = 5min;
constexpr Time time_for_last_acks = 300ms;
constexpr Time longest_wait_for_answers = 100ms;
/// The end of the pause before an encore. Nothing is made to fail in it, and TIME_WAIT runs out.
constexpr Time time_to_settle = 2min;

constexpr netif::Frame no_frame;

/// Of the built-in board's IPv4 frames only TCP's get an answer, and only the annotator asks for verdicts.
bool needs_every_frame(const Settings& settings, const RunOutputs& outputs) {
    return settings.app || !outputs.replies.empty() || !outputs.recording.empty() ||
           !outputs.annotated.empty();
}

class Replay final : private BoardListener {
public:
    Replay(const CaptureInput& input, const WorseDay& day, const Settings& settings,
           const RunOutputs& outputs)
        : input_(input),
          faults_(day.wire),
          station_(settings.station()),
          source_(input, station_, outputs.progress),
          to_device_(day.wire, 2 * day.seed),
          to_peers_(day.wire, 2 * day.seed + 1),
          incoming_wire_(settings.device()),
          reader_(input, station_,
                  {settings.has_ipv6(), settings.any_vlan ? std::nullopt : settings.vlan,
                   settings.device().longest_frame()},
                  players_),
          players_({day.copies, !settings.app, settings.port, as_time(settings.app_delay),
                    settings.injection.is_on()},
                   [this](wire::Bytes frame, std::uint64_t record) { send_to_device(frame, record); }),
          rig_(settings,
               {.stack = {.is_replay = true, .udp_bindings = StandIn::most_bindings + 1},
                .built_in = [this](Stack& stack,
                                   const BoardConfig& config) { return make_stand_in(stack, config); },
                .keeps = outputs.keeps,
                .promiscuous = input.promiscuous,
                .undoes_offloads = true,
                .strict_checksums = input.strict_checksums,
                .runs_out_timers = true,
                .tells_everything = needs_every_frame(settings, outputs)},
               *this),
          files_(outputs) {
        if (settings.app) {  // Its timers, too, would run through every silence.
            source_.shorten_silences();
            reader_.shorten_silences();
            datagram_peers_.emplace(station_, reader_, day.copies);
        }
        if (!outputs.annotated.empty()) annotator_.emplace(*input.file, outputs.annotated);
    }

    Report run() {
        Report report = rig_.run([this] { play(); });
        files_.finish(report.error);
        if (annotator_) keep_first_failure(report.error, [this] { annotator_->finish(); });
        report.source = input_.file->name();
        report.how_to_reach_device =
            "Check --ip, --mac and --filter against the capture, and --mtu and --strict-checksums if you "
            "gave them";
        source_.add_warnings(report.warnings);
        players_.report(report);
        if (datagram_peers_) datagram_peers_->add_warnings(report.warnings);
        if (records_before_encore_ != 0) add_differences(report);
        report.conversations->lost_on_wire = to_device_.lost() + to_peers_.lost();
        return report;
    }

private:
    std::unique_ptr<detail::Application> make_stand_in(Stack& stack, const BoardConfig& config) {
        auto stand_in = std::make_unique<StandIn>(stack, config, reader_,
                                                  [this](const Flow& flow) { return players_.find(flow); });
        players_.set_stand_in(*(stand_in_ = stand_in.get()));
        return stand_in;
    }

    void play() {
        reader_.read_ahead_of(0);
        for (CaptureSource::Arrival arrival; source_.next(arrival);) {
            const netif::Headers headers(arrival.passes_filter ? arrival.frame : no_frame);
            if (source_.is_in_encore() && records_before_encore_ == 0) prepare_encore(arrival);
            if (headers.tcp) catch_up_with(arrival);
            const Time time = arrival.time + players_.schedule().lag;
            if (time > now_ || next_event() <= now_) run_until(time);  // Frames of a burst may share a stamp.
            if (datagram_peers_) await_answers(arrival, headers);
            take(arrival, headers);
        }
        reader_.finish();
        while (players_.is_busy()) step_or_give_up();
        if (players_.has_had_any()) run_while_due_within(time_for_last_acks);
        // One at a time, as all at once they could fill the pool.
        do {
            let_frames_arrive();
        } while (players_.reset_one_left_open(now_));
    }

    /// The encore shows whether the services still answer, so no stuck peer and no loss may be in its way.
    void prepare_encore(const CaptureSource::Arrival& first) {
        records_before_encore_ = first.number - 1;
        if (players_.has_had_any()) catch_up_with(first);
        run_until(first.time + players_.schedule().lag - time_to_settle);
        to_device_.mend();
        to_peers_.mend();
        players_.give_up(now_);
        rig_.begin_service_check();
    }

    void add_differences(Report& report) const {
        report.differences = players_.differences();
        for (Difference& each : report.differences)
            each.opening = (each.opening - 1) % records_before_encore_ + 1;
    }

    void run_while_due_within(Time time) {
        for (const Time end = now_ + time; next_event() < end;) step(next_event());
    }

    void let_frames_arrive() {
        const Time limit = now_ + longest_standstill;  // An application may send for ever.
        while (are_frames_under_way() && next_event() < limit) step(next_event());
    }

    [[nodiscard]] bool are_frames_under_way() { return next_arrival() != never || rig_.has_frames_waiting(); }

    /// The capture's clock stands still meanwhile. To raise its speed is to ask for peers that do not wait.
    void await_answers(const CaptureSource::Arrival& arrival, const netif::Headers& headers) {
        datagram_peers_->follow(arrival, headers);
        if (input_.speed > 1 || !datagram_peers_->must_wait()) return;
        const Time start = now_;
        while (datagram_peers_->must_wait() && are_frames_under_way() &&
               next_event() < start + longest_wait_for_answers)
            step(next_event());
        datagram_peers_->end_wait(now_ - start);
        players_.schedule().lag += now_ - start;
    }

    /// On a device that is slower than the captured one, the capture's clock stands still meanwhile.
    void catch_up_with(const CaptureSource::Arrival& arrival) {
        source_.shorten_silences();
        if (annotator_) annotator_->expect_blame();
        while (!reader_.read_ahead_of(arrival.number) || players_.has_too_many_behind()) step_or_give_up();
        Time& lag = players_.schedule().lag;
        lag = std::max(lag, now_ - arrival.time);
    }

    void step_or_give_up() {
        const Time limit =
            std::max(players_.schedule().active_until, faults_.outage.end()) + longest_standstill;
        if (next_event() <= limit) return step(next_event());
        step(limit);
        players_.give_up(now_);
        players_.schedule().active_until = now_;
    }

    [[nodiscard]] Time next_arrival() const {
        return detail::earliest(to_device_.next_arrival(), to_peers_.next_arrival());
    }
    [[nodiscard]] Time next_event_outside() const {
        return detail::earliest(players_.next_event(), next_arrival());
    }
    [[nodiscard]] Time next_event() const { return std::min(rig_.next_event(), next_event_outside()); }

    void run_until(Time end) {
        do {
            if (stand_in_ == nullptr) pass_idle_time(end);
            advance_board(next_stop(end));
            if (now_ >= end && next_event_outside() > now_) return;
            serve_outside();
        } while (now_ < end || next_event_outside() <= end);
    }

    [[nodiscard]] Time next_stop(Time end) const {
        // With no peer to answer it at once, the board may do a millisecond's work in one call.
        const Time stride = players_.has_had_any() ? Time{} : 1ms;
        const Time limit = detail::earliest(end, next_event_outside());
        return limit <= now_ + stride ? limit : std::min(limit, std::min(rig_.next_event(), end) + stride);
    }

    /// An application that wakes each millisecond would otherwise take a turn each time.
    void pass_idle_time(Time end) {
        const Time limit = std::min(end, next_event_outside());
        if (rig_.next_event() < limit && !rig_.has_frames_waiting())
            now_ = std::max(now_, rig_.run_quietly_until(limit - Time{1}));
    }

    void step(Time time) {
        advance_board(time);
        serve_outside();
    }

    void advance_board(Time time) {
        stop_if_interrupted();
        now_ = std::max(now_, time);
        rig_.run_until(now_);
    }

    void serve_outside() {
        if (to_peers_.next_arrival() <= now_) deliver_to_peer(to_peers_.receive().frame);
        if (players_.next_event() <= now_) players_.advance(now_);
        if (to_device_.next_arrival() <= now_) deliver_to_device(to_device_.receive());
    }

    void take(const CaptureSource::Arrival& arrival, const netif::Headers& headers) {
        record_ = arrival.number;
        if (Annotator* annotator = active_annotator()) annotator->begin_record();
        route(arrival, headers);
        if (Annotator* annotator = active_annotator()) annotator->end_record(rig_.recorder());
        files_.check();
    }

    /// Only the first pass through the capture is annotated.
    Annotator* active_annotator() { return annotator_ && source_.pass() == 0 ? &*annotator_ : nullptr; }

    void settle(Fate fate) {
        if (Annotator* annotator = active_annotator()) annotator->settle(record_, fate);
    }

    /// Puts the record to the board, or settles its fate at once.
    void route(const CaptureSource::Arrival& arrival, const netif::Headers& headers) {
        rig_.tally().count_read(arrival.wire_length);
        if (!arrival.passes_filter) {
            const Skip skip = rig_.tally().count_unplayable(arrival.is_converted, arrival.link_type);
            rig_.pass_over(skip, record_);
            return settle(Fate::of(skip));
        }
        std::optional<Skip> skip = rig_.reason_to_skip(headers);
        if (!skip && headers.tcp && reader_.is_in_conversation(record_)) {
            rig_.leave_to_conversation(arrival.frame, headers);
            return settle(Fate::of(Verdict::handled));
        }
        if (stand_in_ != nullptr && headers.udp)
            involve_stand_in(arrival.frame, headers, skip == Skip::from_device);
        if (!skip && datagram_peers_) send_copies(arrival.frame, headers);
        if (!skip && !send_as_captured(arrival.frame, headers)) skip = Skip::lost_on_wire;
        if (!skip) return;
        rig_.skip(*skip, headers, record_);
        settle(Fate::of(*skip));
    }

    void send_copies(const netif::Frame& frame, const netif::Headers& headers) {
        datagram_peers_->send(frame, headers,
                              [this](const netif::Frame& copy) { to_device_.send(copy, now_, {record_}); });
    }

    bool send_as_captured(const netif::Frame& frame, const netif::Headers& headers) {
        if (!is_wire_perfect_) return to_device_.send(frame, now_, {record_, true});
        record_received(frame);
        rig_.receive(frame, headers, record_);
        return true;
    }

    void involve_stand_in(const netif::Frame& frame, const netif::Headers& headers, bool is_from_device) {
        if (!is_from_device) return stand_in_->expect_datagram(headers.udp->destination_port);
        const bool has_no_address_yet = headers.ip && headers.ip->source.value == 0;
        if ((!station_.is_source_of(headers) && !has_no_address_yet) || station_.is_destination_of(headers))
            return;
        rig_.act_for(record_, headers.flow(true));
        if (stand_in_->send_datagram(frame, headers)) rig_.tally().count_for_device(true);
    }

    /// The peers share one wire. The whole round trip is on the way back, so the device sees the capture's
    /// times.
    void send_to_device(wire::Bytes frame, std::uint64_t record) {
        to_device_.send({frame, frame.size()}, now_, {record},
                        incoming_wire_.departure(now_, frame.size()) - now_);
    }

    void deliver_to_device(const FaultyWire::Delivery& delivery) {
        const netif::Headers headers(delivery.frame);
        record_received(delivery.frame);
        if (delivery.label.is_captured) return rig_.receive(delivery.frame, headers, delivery.label.record);
        rig_.receive_played(delivery.frame, headers, delivery.label.record);
    }

    void deliver_to_peer(const netif::Frame& frame) {
        const netif::Headers headers(frame);
        const bool needs_answer = headers.is_segment() ? !players_.deliver(frame, headers, now_) &&
                                                             answer_stray_segment(headers, answer_)
                                                       : answer_solicitation(frame, headers, answer_);
        if (needs_answer) send_to_device(answer_, record_);
    }

    void record_received(const netif::Frame& frame) {
        if (files_.is_recording()) files_.add_received(frame.bytes, stamp_of(now_));
    }

    [[nodiscard]] Time stamp_of(Time time) const {
        return source_.epoch() + std::min(time, never - source_.epoch());
    }

    void on_verdict(const FrameNote& note, Verdict verdict) override {
        if (!annotator_) return;
        if (!note.is_played) annotator_->settle(note.number, Fate::of(verdict));
        if (note.is_played && is_shortage(verdict)) annotator_->blame(note.number, Fate::of(verdict));
    }

    void on_sent(wire::Bytes bytes, Time now) override {
        files_.add_sent(bytes, stamp_of(now));
        const netif::Frame frame{bytes, bytes.size()};
        const netif::Headers headers(frame);
        if (datagram_peers_) datagram_peers_->on_sent(frame, headers);
        if (headers.is_segment()) {
            const Player* player = players_.addressee_of(headers);
            to_peers_.send(frame, now, {}, player != nullptr ? player->round_trip() : Time{});
        } else if (!headers.ip && !headers.udp) {
            to_peers_.send(frame, now);
        }
    }

    const CaptureInput& input_;
    WireFaults faults_;
    bool is_wire_perfect_ = faults_.is_perfect();
    Station station_;
    CaptureSource source_;
    FaultyWire to_device_;
    FaultyWire to_peers_;
    detail::DeviceTiming incoming_wire_;
    ConversationReader reader_;
    Players players_;
    StandIn* stand_in_ = nullptr;
    Rig rig_;
    FrameFiles files_;
    std::optional<Annotator> annotator_;
    std::optional<DatagramPeers> datagram_peers_;  // Only of a user's application.
    std::vector<std::byte> answer_;
    std::uint64_t record_ = 0;  // The last whose time has come.
    std::uint64_t records_before_encore_ = 0;
    Time now_{};
};

}  // namespace

Report replay(const CaptureInput& input, const WorseDay& day, const Settings& settings,
              const RunOutputs& outputs) {
    CaptureInput played = input;
    if (settings.injection.is_on()) played.encore_after = longest_standstill;
    Report report = Replay(played, day, settings, outputs).run();
    report.crowd = day.copies;
    report.seed = day.seed;
    return report;
}

}  // namespace pbufkit::app
