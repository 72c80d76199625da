#include "rig/live_server.hpp"

#include <fmt/format.h>

#include <random>

namespace pbufkit::app {
namespace {

constexpr Time tick_interval = std::chrono::milliseconds{250};

std::uint64_t random_seed() {
    std::random_device device;
    return std::uint64_t{device()} << 32U | device();
}

void add_missed_frames(std::uint64_t count, Report& report) {
    report.frames.missed = count;
    if (count == 0) return;
    const std::string frames = plural(count, "frame");
    report.warnings.push_back("The kernel dropped " + frames + " before pbufkit could read them.");
    report.doubts.push_back({"the kernel dropped " + frames + " before the device saw them",
                             "Send more slowly, or capture the traffic with tcpdump and replay it"});
}

}  // namespace

LiveServer::LiveServer(netif::RunLoop& loop, netif::Interface& interface, const Settings& settings,
                       const LiveOptions& options)
    : loop_(loop),
      interface_(interface),
      options_(options),
      rig_(settings,
           {.stack = {.seed = random_seed(), .is_on_real_link = true},
            .keeps = options.keeps,
            .undoes_offloads = interface.shows_offloads(),
            .strict_checksums = options.strict_checksums},
           *this),
      files_({.recording = options.recording}) {}

void LiveServer::advance(Time now) {
    now_ = now;
    rig_.run_until(now);
    files_.check();
    if (now >= options_.duration) loop_.stop();
    if (now < next_tick_) return;
    next_tick_ = now + tick_interval;
    if (options_.on_tick) options_.on_tick(rig_, now);
}

void LiveServer::receive(const netif::Frame& frame) {
    files_.add_received(frame.bytes, epoch_ + now_);
    rig_.offer(frame);
}

Time LiveServer::next_deadline() const {
    return std::min({rig_.next_event(), next_tick_, options_.duration});
}

void LiveServer::on_sent(wire::Bytes frame, Time now) {
    interface_.send(*store_.reference(frame));
    files_.add_sent(frame, epoch_ + now);
}

Report LiveServer::run() {
    Report report = rig_.run([this] {
        epoch_ = std::chrono::system_clock::now().time_since_epoch();
        loop_.attach(interface_, *this);
        loop_.run();
        loop_.poll();  // Those sent just before the end.
    });
    files_.finish(report.error);
    report.source = interface_.name();
    report.how_to_reach_device =
        "Send it traffic while it runs, as with: ping " + format(report.settings.station().address);
    for (const Ipv6Assignment& each : rig_.addresses6()) {
        if (each.state != Ipv6Assignment::State::duplicate) continue;
        report.warnings.push_back("Another station has " + format(each.address) +
                                  ", so it was not used. Give another --ip6 or --mac.");
    }
    add_missed_frames(interface_.missed(), report);
    if (interface_.refused() != 0 && report.error.empty()) {
        report.warnings.push_back(fmt::format("{} refused {}. Is it up, and is its MTU at least --mtu?",
                                              interface_.name(), plural(interface_.refused(), "frame")));
    }
    return report;
}

}  // namespace pbufkit::app
