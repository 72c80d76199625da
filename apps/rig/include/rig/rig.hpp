#pragma once

#include "analysis/frame_tally.hpp"
#include "analysis/jam_detector.hpp"
#include "analysis/lazy_observer.hpp"
#include "capture/frame_cutter.hpp"
#include "pbufkit/detail/application.hpp"
#include "rig/board_config.hpp"
#include "rig/injector.hpp"
#include "rig/report.hpp"

namespace pbufkit::app {

struct RigOptions {
    StackExtras stack{};
    /// The application of the built-in board, if that is to be more than the echo services.
    std::function<std::unique_ptr<detail::Application>(Stack&, const BoardConfig&)> built_in{};
    Keeps keeps{};
    bool promiscuous = false;
    bool undoes_offloads = false;
    bool strict_checksums = false;
    bool runs_out_timers = false;  ///< After the last frame.
    /// Otherwise the listener hears of no verdict, and of no IPv4 frame but TCP's.
    bool tells_everything = true;
};

/// Puts frames to a board, and records what its memory does. Live runs, replays and scenarios differ only in
/// where frames come from, where they go and what the clock is.
class Rig final : private BoardListener {
public:
    /// `listener` hears of each frame sent, and of each record's verdict.
    Rig(const Settings& settings, const RigOptions& options, BoardListener& listener);

    /// Starts the board, and calls `traffic`, which puts frames to it. Afterwards it serves the frames that
    /// wait and closes every connection. What is still allocated then has leaked. A `Failure` or a crash on
    /// the way ends up in the report.
    Report run(detail::FunctionRef<void()> traffic);

    [[nodiscard]] Time next_event() const { return board_->next_deadline(); }
    [[nodiscard]] bool has_frames_waiting() {
        return board_->has_frames_waiting() || recorder().held(Resource::pbuf_pool, Holder::echo_queue) != 0;
    }
    /// Does all the work that is due at or before `now`.
    void run_until(Time now) { board_->advance(now); }
    /// See `Board::advance_quietly`. Gives the time that it has come to.
    Time run_quietly_until(Time limit) {
        board_->advance_quietly(limit);
        return now();
    }

    /// Why the device would never see this frame, if it would not.
    [[nodiscard]] std::optional<Skip> reason_to_skip(const netif::Headers& headers) const {
        if (station_.sent(headers)) return Skip::from_device;
        if (!options_.promiscuous && !station_.accepts(headers)) return Skip::other_station;
        return std::nullopt;
    }
    /// A record that has been counted as read arrives, at the time of the last `run_until`.
    void receive(const netif::Frame& frame, const netif::Headers& headers, std::uint64_t number) {
        arrive(frame, headers, number, false);
    }
    /// The same for a live peer's frame, which stands for that record.
    void receive_played(const netif::Frame& frame, const netif::Headers& headers, std::uint64_t number) {
        played_.count_read(frame.length);
        arrive(frame, headers, number, true);
    }
    /// Counts a record as handled whose bytes a live peer sends.
    void leave_to_conversation(const netif::Frame& frame, const netif::Headers& headers);
    void skip(Skip reason, const netif::Headers& headers, std::uint64_t number);
    /// For a record that has been counted as skipped already.
    void pass_over(Skip reason, std::uint64_t number);
    /// Counts a frame, and skips or receives it.
    void offer(const netif::Frame& frame);

    /// From now on no allocation is listed, and the report says which services answer.
    void begin_service_check() {
        injector_.end_list();
        answers_.emplace();
    }

    FrameTally& tally() { return tally_; }
    /// What is allocated from now on is for that record, which the device sent.
    void act_for(std::uint64_t number, const Flow& flow) { recorder_.set_frame(number, flow); }
    const Recorder& recorder() {
        lazy_.catch_up();
        return recorder_;
    }
    [[nodiscard]] std::span<const Ipv6Assignment> addresses6() const { return board_->addresses6(); }

private:
    [[nodiscard]] Time now() const { return recorder_.now(); }
    FrameTally& tally_of(const FrameNote& note) { return note.is_played ? played_ : tally_; }
    void arrive(const netif::Frame& frame, const netif::Headers& headers, std::uint64_t number,
                bool is_played);
    void pass_to_device(const netif::Frame& frame, const netif::Headers& headers, FrameNote& note);
    void put_to_board(const netif::Frame& frame, const FrameNote& note);
    Observer& observer();
    void start();
    void drain();
    void shut_down();
    void fill_in(Report& report);
    void add_injection(Report& report);
    [[nodiscard]] bool is_for_device(const netif::Headers& headers) const {
        return station_.is_destination_of(headers) || (headers.ip6 && has_address(headers.ip6->destination));
    }
    [[nodiscard]] bool has_address(const Ipv6Address& address) const;
    [[nodiscard]] bool is_unicast_ipv6(const netif::Headers& headers) const {
        return headers.ethernet && headers.ethernet->type == wire::ethertype::ipv6 &&
               headers.ethernet->destination == station_.mac;
    }
    void add_losses(const Inventory& inventory, Report& report);
    void on_lwip_option(std::string_view name, long value) override { lwip_.options.emplace(name, value); }
    void on_lwip_limit(const LwipLimit& limit, std::string_view name, std::string_view option) override;
    void on_time(Time now) override { recorder_.set_clock(now); }
    void on_hand_over(const FrameNote& note) override;
    void on_verdict(const FrameNote& note, Verdict verdict) override;
    void on_sent(wire::Bytes frame, Time now) override;

    Settings settings_;
    RigOptions options_;
    Station station_;
    BoardListener& listener_;
    FrameTally tally_;
    FrameTally played_;
    Recorder recorder_;
    LazyObserver lazy_{recorder_};
    Injector injector_{settings_.injection, recorder_};
    std::optional<AnswerWatch> answers_;
    FrameCutter cutter_;
    std::uint64_t unicast_ipv6_ = 0;  // While IPv6 is off.
    JamDetector jams_{recorder_};
    LwipBuild lwip_;
    std::unique_ptr<Board> board_;
};

}  // namespace pbufkit::app
