#include "live/live_server.hpp"

#include <fmt/format.h>

#include <random>

namespace pbufkit::app {
namespace {

/// Also how soon a deleted interface is noticed, as libpcap's descriptor does not signal that.
constexpr Time tick_interval = std::chrono::milliseconds{250};
constexpr int frames_in_a_batch = 256;  // Signals get their turn between batches.
/// Once frames have queued up, the next is likely to come sooner than we could sleep and be woken.
constexpr Time patience_under_load = std::chrono::microseconds{20};

std::uint64_t random_seed() {
    std::random_device device;
    return std::uint64_t{device()} << 32U | device();
}

}  // namespace

LiveServer::LiveServer(netif::EventLoop& loop, netif::Port& port, const Settings& settings,
                       const LiveOptions& options)
    : loop_(loop),
      port_(port),
      options_(options),
      server_(settings,
              {.stack = {.seed = random_seed()},
               .keeps_timeline = options.keeps_timeline,
               .undoes_offloads = port.shows_offloads(),
               .strict_checksums = options.strict_checksums},
              *this) {
    if (!options.recording.empty()) recording_.emplace(options.recording);
}

void LiveServer::read_frames() {
    Time give_up{};
    for (int count = 0; count < frames_in_a_batch;) {
        // A frame may be read straight into the pool, so nothing may use the store until it has been offered.
        const Time now = clock();
        server_.run_until(now);
        const std::optional<netif::Frame> frame = port_.read(server_.store(), recording_.has_value());
        if (!frame && now >= give_up) return;
        if (!frame) continue;
        if (++count > 1) give_up = now + patience_under_load;
        if (recording_) recording_->write(epoch_ + now, frame->bytes);
        server_.offer(*frame);
    }
}

Time LiveServer::on_wake() {
    read_frames();
    if (recording_) recording_->check();
    const Time now = clock();
    if (now >= options_.duration) loop_.stop();
    if (now >= next_tick_) {
        next_tick_ = now + tick_interval;
        if (options_.on_tick) options_.on_tick(server_, now);
    }
    return start_ + std::min({server_.next_event(), next_tick_, options_.duration});
}

void LiveServer::on_signal(int number) {
    if (options_.on_signal(number)) loop_.stop();
}

void LiveServer::on_sent(const Packet& frame, Time now) {
    if (!port_.write(frame)) ++refused_writes_;
    if (recording_) recording_->write(epoch_ + now, netif::flatten(frame, flat_));
}

Report LiveServer::run() {
    std::string error;
    keep_first_failure(error, [this] {
        loop_.run(port_.descriptor(), *this);
        read_frames();  // Those sent just before the end.
    });
    Report report = server_.finish(false);
    keep_first_failure(error, [this] {
        if (recording_) recording_->finish();
    });
    report.source = port_.name();
    report.error = error;
    if (refused_writes_ != 0 && error.empty()) {
        report.warnings.push_back(fmt::format("{} refused {}. Is it up, and is its MTU at least --mtu?",
                                              port_.name(), plural(refused_writes_, "frame")));
    }
    return report;
}

}  // namespace pbufkit::app
