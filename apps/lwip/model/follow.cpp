#include "model/follow.hpp"

#include "analysis/frame_tally.hpp"
#include "capture/frame_cutter.hpp"
#include "model/datagram_model.hpp"
#include "model/outage_watch.hpp"
#include "model/probe_watch.hpp"
#include "model/tcp_model.hpp"

namespace pbufkit::app::lwip {
namespace {

class Follower {
public:
    Follower(const CaptureInput& input, const Device& device, const Options& options, const Target& target,
             const Keeps& keeps)
        : input_(input),
          device_(device),
          station_(device.station()),
          target_(target),
          recorder_(keeps),
          cutter_(device.mtu),
          script_([this](const Step& step) {
              for (ScriptRunner& runner : runners_) runner.add(step);
          }),
          datagrams_(script_, target, result_.observed),
          tcp_(script_, target, result_.observed),
          probes_(result_.observed, station_),
          outages_(result_.observed, station_, target) {
        for (const Bounds each : {bound::floor, bound::estimate, bound::cautious, bound::ceiling}) {
            // The floor owes nothing to an assumed speed.
            detail::DeviceConfig timing = device;
            if (each == bound::floor) timing = {.rx_ring = device.rx_ring};
            runners_.emplace_back(each, options, target, timing,
                                  each == bound::estimate ? &recorder_ : nullptr);
        }
    }

    Followed run(const Progress& progress) {
        CaptureSource source(input_, station_, progress);
        keep_first_failure(result_.report.error, [&] {
            for (CaptureSource::Arrival arrival; source.next(arrival);) {
                tally_.count_read(arrival.wire_length);
                if (arrival.passes_filter) add(arrival);
                if (!arrival.passes_filter) tally_.count_unplayable(arrival.is_converted, arrival.link_type);
            }
        });
        tcp_.finish();
        datagrams_.finish();
        probes_.finish(script_.now());
        result_.observed.finish();
        keep_first_failure(result_.report.error, [&] {
            script_.finish();
            for (ScriptRunner& runner : runners_) runner.finish();
        });
        fill_in_result();
        source.add_warnings(result_.report.warnings);
        return result_;
    }

private:
    void add(const CaptureSource::Arrival& arrival) {
        const netif::Headers headers(arrival.frame);
        const bool outbound = station_.sent(headers);
        if (!outbound && !input_.promiscuous && !station_.accepts(headers)) {
            return tally_.count_skip(Skip::other_station);
        }
        if (arrival.frame.length > netif::max_record_size) {
            tally_.count_verdict(arrival.number, 1, Verdict::oversize);
            return;
        }
        script_.set_moment(arrival.time, arrival.number);
        datagrams_.expire();
        tcp_.expire();
        probes_.expire(arrival.time);
        tally_.count_verdict(arrival.number, 1, Verdict::handled);
        if (outbound) tally_.count_sent();
        note_evidence(arrival.frame, headers);
        outages_.add(arrival.frame, headers, arrival.time, arrival.number);
        if (outbound) probes_.on_sent(arrival.frame, headers);
        if (!outbound) probes_.on_received(arrival.frame, headers, arrival.time, arrival.number);

        const std::size_t pieces = cutter_.count(arrival.frame, headers);
        if (pieces == 0) add_frame(arrival.frame, headers, outbound);
        for (std::size_t i = 0; i < pieces; ++i) {
            const netif::Frame piece = cutter_.piece(arrival.frame, headers, i);
            add_frame(piece, netif::Headers(piece), outbound);
        }
    }

    void note_evidence(const netif::Frame& frame, const netif::Headers& headers) {
        const std::optional<wire::ArpMessage> arp = headers.arp(frame);
        const bool is_from = station_.is_source_of(headers) || (arp && arp->sender == station_.address);
        const bool is_to = station_.is_destination_of(headers) || (arp && arp->target == station_.address);
        result_.names_device |= is_from || is_to;
        result_.shows_ip_traffic |= (is_from || is_to) && headers.is_ip();
        result_.overran_options |= is_from && headers.ip6 && !target_.has_ipv6;
        received_tcp_ |= is_to && headers.protocol == wire::protocol::tcp;
        sent_tcp_ |= is_from && headers.tcp;
    }

    void add_frame(const netif::Frame& frame, const netif::Headers& headers, bool outbound) {
        const bool is_segment = headers.is_segment();
        if (outbound) {
            // Behind a router, frames of other hosts have the device's hardware address too.
            const bool has_source =
                headers.ip ? headers.ip->source.value != 0 : headers.ip6 && headers.ip6->source.is_unicast();
            if (has_source && !station_.is_source_of(headers)) return;
            return is_segment ? tcp_.add(frame, headers, std::nullopt) : datagrams_.on_sent(frame, headers);
        }
        const StepId step = script_.add_step(headers.flow(), target_.buffers_for(frame.length), frame.length);
        if (!headers.ip && !(headers.ip6 && target_.has_ipv6)) return;
        const bool is_ours = station_.is_destination_of(headers);
        if (is_segment && is_ours) tcp_.add(frame, headers, step);
        if (!is_segment && (is_ours || headers.ethernet->destination.is_group())) {
            datagrams_.on_received(step, headers);
        }
    }

    void fill_in_result() {
        result_.floor = runners_[0].peaks();
        result_.estimate = runners_[1].peaks();
        result_.cautious = runners_[2].peaks();
        result_.ceiling = runners_[3].peaks();
        result_.likely_input = runners_[1].input_queue();
        result_.worst_input = runners_[3].input_queue();
        result_.names_device &= device_.has_address();
        result_.older_connections = tcp_.older_than_capture();
        result_.overran_options |= tcp_.overran_options() || (sent_tcp_ && !target_.has_tcp);
        result_.shows_sending = received_tcp_ ? sent_tcp_ : tally_.counts().sent != 0;
        result_.largest_reassembled = datagrams_.largest_reassembled();
        Report& report = result_.report;
        report.source = input_.file->name();
        report.device = device_;
        report.frames = tally_.counts();
        report.warnings = tally_.warnings();
        report.doubts = tally_.doubts();
        report.duration = script_.now();
        report.memory = recorder_.finish(false);  // A capture simply ends.
        report.memory.geometry = {0, target_.heap_size,
                                  FirstFitHeap::header_size({target_.heap_size, target_.alignment})};
        report.memory.heap = {.capacity = target_.heap_size,
                              .peak = result_.estimate.max[Resource::heap],
                              .extent = result_.estimate.need[Resource::heap]};
    }

    const CaptureInput& input_;
    const Device& device_;
    Station station_;
    const Target& target_;
    Followed result_;
    FrameTally tally_;
    Recorder recorder_;
    FrameCutter cutter_;
    std::deque<ScriptRunner> runners_;
    Script script_;
    DatagramModel datagrams_;
    TcpModel tcp_;
    ProbeWatch probes_;
    OutageWatch outages_;
    bool received_tcp_ = false;
    bool sent_tcp_ = false;
};

}  // namespace

Followed follow(const CaptureInput& input, const Device& device, const Options& options, const Target& target,
                const Keeps& keeps, const Progress& progress) {
    return Follower(input, device, options, target, keeps).run(progress);
}

}  // namespace pbufkit::app::lwip
