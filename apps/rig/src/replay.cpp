#include "rig/replay.hpp"

#include <fmt/format.h>

#include "capture/isn_finder.hpp"
#include "rig/annotator.hpp"
#include "rig/rig.hpp"

namespace pbufkit::app {
namespace {

class Replay final : private BoardListener {
public:
    Replay(const CaptureInput& input, const Settings& settings, const RunOutputs& outputs)
        : input_(input),
          station_(settings.station()),
          port_(settings.port),
          isn_finder_(input, settings.station()),
          rig_(settings,
               {.stack = {.is_replay = true, .initial_sequence = {find_initial_sequence, this}},
                .keeps = outputs.keeps,
                .promiscuous = input.promiscuous,
                .undoes_offloads = true,
                .strict_checksums = input.strict_checksums,
                .runs_out_timers = true},
               *this),
          source_(input, settings.station(), outputs.progress) {
        if (!outputs.replies.empty()) replies_.emplace(outputs.replies);
        if (!outputs.annotated.empty()) annotator_.emplace(*input.file, outputs.annotated);
    }

    Report run() {
        Report report = rig_.run([this] {
            for (CaptureSource::Arrival arrival; source_.next(arrival);) feed(arrival);
        });
        if (replies_) keep_first_failure(report.error, [this] { replies_->finish(); });
        if (annotator_) keep_first_failure(report.error, [this] { annotator_->finish(); });
        report.source = input_.file->name();
        source_.add_warnings(report.warnings);
        report.how_to_reach_device =
            "Check --ip, --mac and --filter against the capture, and --mtu and --strict-checksums if you "
            "gave them";
        add_refusals(report);
        return report;
    }

private:
    void add_refusals(Report& report) const {
        if (refused_tcp_ == 0) return;
        const std::string remedy =
            "To see what lwIP held for them, use: pbufkit size CAPTURE --lwipopts FILE";
        report.warnings.push_back(
            fmt::format("Refused {} of conversations that an echo server cannot take part in. {}",
                        plural(refused_tcp_, "TCP frame"), remedy));
        if (!missed_a_conversation_) return;
        report.doubts.push_back({fmt::format("the echo server could not take part in the conversations of {}",
                                             plural(refused_tcp_, "TCP frame")),
                                 remedy});
    }

    static std::optional<std::uint32_t> find_initial_sequence(void* self, const Flow& flow,
                                                              std::uint32_t peer) {
        auto* replay = static_cast<Replay*>(self);
        return replay->isn_finder_.find(flow, peer, replay->source_);
    }

    void feed(const CaptureSource::Arrival& arrival) {
        rig_.run_until(arrival.time);
        const bool annotates = annotator_ && source_.pass() == 0;
        if (annotates) annotator_->begin_record();
        rig_.tally().count_read(arrival.wire_length);
        std::optional<Skip> skip;
        if (!arrival.passes_filter)
            skip = rig_.tally().count_unplayable(arrival.is_converted, arrival.link_type);
        if (skip) rig_.pass_over(*skip, arrival.number);
        if (!skip) skip = skip_or_receive(arrival);
        if (annotates && skip) annotator_->settle(arrival.number, Fate::of(*skip));
        if (annotates) annotator_->end_record(rig_.recorder());
        if (replies_) replies_->writer().check();
    }

    std::optional<Skip> skip_or_receive(const CaptureSource::Arrival& arrival) {
        const netif::Headers headers(arrival.frame);
        std::optional<Skip> skip = rig_.reason_to_skip(headers);
        if (!skip && headers.tcp && has_diverged(headers)) skip = Skip::diverged;
        if (skip) {
            rig_.skip(*skip, headers, arrival.number);
        } else {
            rig_.receive(arrival.frame, headers, arrival.number);
        }
        return skip;
    }

    bool has_diverged(const netif::Headers& headers) {
        bool* diverged = diverged_.find(headers.flow());
        if (headers.tcp->has(wire::tcp_flag::syn) &&
            port_.value_or(headers.tcp->destination_port) == headers.tcp->destination_port) {
            diverged_.put(headers.flow(), false);
            return false;
        }
        // A SYN that the captured device refused too is followed by nothing, and a reset holds no memory.
        missed_a_conversation_ |= diverged == nullptr && station_.is_destination_of(headers) &&
                                  !headers.tcp->has(wire::tcp_flag::syn) &&
                                  !headers.tcp->has(wire::tcp_flag::rst);
        return diverged != nullptr && *diverged;
    }

    void on_verdict(const FrameNote& note, Verdict verdict) override {
        if (annotator_) annotator_->settle(note.number, Fate::of(verdict));
        if (note.flow.protocol != wire::protocol::tcp) return;
        bool* diverged = diverged_.find(note.flow);
        if (diverged == nullptr) {
            if (verdict == Verdict::port_closed || verdict == Verdict::tcp_no_connection) ++refused_tcp_;
        } else if (verdict == Verdict::no_buffer || verdict == Verdict::tcp_ack_of_unsent ||
                   verdict == Verdict::tcp_no_connection) {
            *diverged = true;
        }
    }

    void on_sent(wire::Bytes frame, Time now) override {
        if (replies_) {
            replies_->writer().write(source_.epoch() + std::min(now, never - source_.epoch()), frame);
        }
    }

    const CaptureInput& input_;
    Station station_;
    LocalPort port_;
    IsnFinder isn_finder_;
    Rig rig_;
    CaptureSource source_;
    FlowCache<bool> diverged_;  // Has an entry for each connection that the capture opens to the service.
    std::optional<OutputCapture<netif::CaptureWriter>> replies_;
    std::optional<Annotator> annotator_;
    std::uint64_t refused_tcp_ = 0;
    bool missed_a_conversation_ = false;
};

}  // namespace

Report replay(const CaptureInput& input, const Settings& settings, const RunOutputs& outputs) {
    return Replay(input, settings, outputs).run();
}

}  // namespace pbufkit::app
