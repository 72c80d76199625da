#include "rig/rig.hpp"

#include "boards/stack_board.hpp"
#include "rig/child_board.hpp"
#include "rig/echo_services.hpp"
#include "support/interrupt.hpp"

namespace pbufkit::app {
namespace {

bool is_rejection(Verdict verdict) {
    return verdict == Verdict::oversize || verdict == Verdict::malformed ||
           verdict == Verdict::bad_checksum || verdict == Verdict::not_for_us;
}

/// Like ARP, it does not show that the device was tried.
bool is_discovery(const netif::Frame& frame, const netif::Headers& headers) {
    return headers.ip6 && headers.icmp_type(frame).value_or(0) > wire::icmp6::echo_reply;
}

bool is_ipv4_but_not_tcp(wire::Bytes frame) {
    constexpr std::size_t ip = wire::EthernetHeader::min_size;
    constexpr std::size_t protocol = ip + 9;
    return frame.size() > protocol && wire::get16(&frame[ip - 2]) == wire::ethertype::ipv4 &&
           wire::get8(&frame[protocol]) != wire::protocol::tcp;
}

/// Measured on an empty heap of the same kind, since each lays itself out in its own way.
std::optional<HeapGeometry> geometry_of(const Settings& settings) {
    const std::unique_ptr<AnyHeap> heap = make_heap(heap_config(settings));
    HeapRef ref = heap->ref();
    if (ref.region().empty()) return std::nullopt;
    const std::size_t payload = detail::offset_from(ref.region().data(), *ref.allocate(1));
    HeapGeometry geometry{.begin = SIZE_MAX, .is_first_fit = settings.heap == HeapKind::first_fit};
    heap->walk([&](const Block& block) {
        geometry.begin = std::min(geometry.begin, block.offset);
        geometry.end = block.offset + block.size;
        if (block.used) geometry.header = payload - block.offset;
    });
    return geometry;
}

std::unique_ptr<Board> make_board(const Settings& settings, const RigOptions& options,
                                  BoardListener& listener, Observer& observer) {
    const BoardConfig config = board_config(settings, options.stack);
    if (settings.app) return std::make_unique<ChildBoard>(*settings.app, config, listener, observer);
    return std::make_unique<StackBoard>(
        config, listener, &observer, [config, make = options.built_in](Stack& stack) {
            return make ? make(stack, config) : std::make_unique<EchoServices>(stack, config);
        });
}

void keep_crash(Report& report, detail::FunctionRef<void()> action) {
    try {
        action();
    } catch (const BoardDown& down) {
        report.crash = down.crash;
    }
}

}  // namespace

Rig::Rig(const Settings& settings, const RigOptions& options, BoardListener& listener)
    : settings_(settings),
      options_(options),
      station_(settings.station()),
      listener_(listener),
      recorder_(options.keeps),
      cutter_(settings.mtu),
      board_(make_board(settings_, options, *this, observer())) {
    recorder_.set_hole_finder([this] { return board_->largest_hole(); });
    if (settings_.app) refuse_idle_flags(settings_, lwip_.exists());
    if (lwip_.exists()) return;
    const Inventory inventory = board_->inventory();
    for (std::size_t i = 0; i < detail::resource_count; ++i) {
        recorder_.set_capacity(static_cast<Resource>(i), inventory.capacities[i]);
    }
}

Observer& Rig::observer() {
    if (settings_.injection.is_on()) return injector_;
    // A user's sites and leaks that are equally large are listed in the order of the recorder's blocks.
    if (settings_.app || options_.keeps.any()) return recorder_;
    return lazy_;
}

void Rig::on_lwip_limit(const LwipLimit& limit, std::string_view name, std::string_view option) {
    lwip_.limits.push_back(
        {limit, std::string(name), std::string(option), settings_.lwip.sizes.contains(option)});
    recorder_.declare(limit.resource, limit.capacity, lwip_.limits.back().words());
    if (limit.kind != LwipLimit::Kind::heap) return;
    settings_.lwip.is_found = true;
    settings_.heap_size = limit.capacity;
    settings_.align = std::max<std::size_t>(lwip_.option("MEM_ALIGNMENT"), 1);
}

void Rig::arrive(const netif::Frame& frame, const netif::Headers& headers, std::uint64_t number,
                 bool is_played) {
    FrameNote note{.number = number,
                   .flow = headers.flow(),
                   .verified = {.transport = frame.truncated},
                   .is_for_device = is_for_device(headers) && !is_discovery(frame, headers),
                   .is_played = is_played};
    if (answers_) answers_->on_received(headers);
    recorder_.begin_arrival(note.number, note.flow, frame.length);
    pass_to_device(frame, headers, note);
    recorder_.end_arrival();
}

void Rig::pass_to_device(const netif::Frame& frame, const netif::Headers& headers, FrameNote& note) {
    if (is_unicast_ipv6(headers) && !settings_.has_ipv6()) ++unicast_ipv6_;
    if (!options_.undoes_offloads) return put_to_board(frame, note);

    const Verified unfinished = netif::unfinished_checksums(frame, headers);
    if (unfinished.ip_header || unfinished.transport) {
        tally_of(note).count_unfinished_checksum();
        if (!options_.strict_checksums) {
            note.verified = {unfinished.ip_header, unfinished.transport || frame.truncated};
        }
    }
    const std::size_t pieces = cutter_.count(frame, headers);
    if (pieces == 0) return put_to_board(frame, note);

    tally_of(note).count_cut();
    note.pieces = detail::u32(pieces);
    note.verified.transport |= !(options_.strict_checksums && unfinished.transport);
    for (std::size_t i = 0; i < pieces; ++i) {
        run_until(now());
        put_to_board(cutter_.piece(frame, headers, i), note);
    }
}

void Rig::put_to_board(const netif::Frame& frame, const FrameNote& note) {
    recorder_.set_frame(note.number, note.flow);
    board_->receive(frame, note);
}

void Rig::leave_to_conversation(const netif::Frame& frame, const netif::Headers& headers) {
    const Verified unfinished = netif::unfinished_checksums(frame, headers);
    if (unfinished.ip_header || unfinished.transport) tally_.count_unfinished_checksum();
    if (cutter_.count(frame, headers) != 0) tally_.count_cut();
    tally_.count_verdict(0, 1, Verdict::handled);
}

bool Rig::has_address(const Ipv6Address& address) const {
    return std::any_of(addresses6().begin(), addresses6().end(), [&](const Ipv6Assignment& each) {
        return each.state != Ipv6Assignment::State::vacant && each.address == address;
    });
}

void Rig::offer(const netif::Frame& frame) {
    const std::uint64_t number = tally_.count_read(frame.length);
    const netif::Headers headers(frame);
    if (const std::optional<Skip> reason = reason_to_skip(headers)) return skip(*reason, headers, number);
    receive(frame, headers, number);
}

void Rig::pass_over(Skip reason, std::uint64_t number) {
    recorder_.begin_arrival(number, {}, 0);
    recorder_.set_fate(number, Fate::of(reason));
    recorder_.end_arrival();
}

void Rig::skip(Skip reason, const netif::Headers& headers, std::uint64_t number) {
    pass_over(reason, number);
    tally_.count_skip(reason);
    if (reason == Skip::other_station && is_for_device(headers)) tally_.count_for_device(false);
}

void Rig::on_hand_over(const FrameNote& note) { recorder_.set_frame(note.number, note.flow); }

void Rig::on_verdict(const FrameNote& note, Verdict verdict) {
    jams_.on_frame(note.number, now(), verdict == Verdict::no_buffer);
    if (const std::optional<Verdict> whole =
            tally_of(note).count_verdict(note.number, note.pieces, verdict)) {
        if (note.is_for_device) tally_.count_for_device(!is_rejection(*whole));
        recorder_.set_fate(note.number, Fate::of(*whole));
        if (options_.tells_everything) listener_.on_verdict(note, *whole);
    }
}

void Rig::on_sent(wire::Bytes frame, Time now) {
    tally_.count_sent();
    if (answers_) answers_->on_sent({frame, frame.size()});
    if (options_.tells_everything || !is_ipv4_but_not_tcp(frame)) listener_.on_sent(frame, now);
}

void Rig::drain() {
    // An application may go on sending for ever, or keep a queue that it never serves.
    for (std::uint64_t left = 100'000 + 4 * settings_.pool_size;
         left != 0 && has_frames_waiting() && next_event() != never; --left)
        run_quietly_until(next_event() + std::chrono::milliseconds{10});
}

void Rig::add_losses(const Inventory& inventory, Report& report) {
    std::uint64_t evicted_frames = 0;
    for (std::size_t i = 0; i < detail::eviction_count; ++i) {
        const auto eviction = static_cast<Eviction>(i);
        const std::uint64_t count = inventory.evicted[i];
        if (count != 0) report.frames.evicted[name(eviction)] = count;
        const bool is_reply = eviction == Eviction::reply_unsent || eviction == Eviction::arp_pressure ||
                              eviction == Eviction::neighbour_pressure || eviction == Eviction::link_full;
        if (is_reply || eviction <= Eviction::stalled_connection)
            (is_reply ? report.unsent : evicted_frames) += count;
    }
    // The stack counts the segments that a record was cut into, and a record is lost only once.
    report.lost = std::min(evicted_frames, tally_.of(Verdict::handled) + played_.of(Verdict::handled));
    for (const FrameTally* each : {&tally_, &played_})
        report.lost += each->of(Verdict::no_buffer) + each->of(Verdict::no_memory);
}

void Rig::start() {
    board_->start();
    injector_.start();
    if (settings_.app_delay == 0 || board_->inventory().follows_echo_flags) return;
    throw Failure("--app-delay has no bearing on " + settings_.app->command[0],
                  "Leave it out, or let the application take EchoFlags");
}

void Rig::shut_down() {
    // With no peer to answer, every timer gives up after a bounded number of tries, except the one that waits
    // for memory, and the application's.
    // lwIP's never end, and its lists tell what waits for them.
    const Time last_call = now() + std::chrono::minutes{lwip_.exists() ? 0 : 10};
    while (options_.runs_out_timers && next_event() < last_call && !is_interrupted) run_until(next_event());
    board_->shut_down();
    drain();
    board_->stop();
}

Report Rig::run(detail::FunctionRef<void()> traffic) {
    Report report;
    const auto attempt = [&](detail::FunctionRef<void()> action) {
        keep_first_failure(report.error, [&] { keep_crash(report, action); });
    };
    keep_crash(report, [this] { start(); });
    if (!report.crash) attempt(traffic);
    attempt([this] { drain(); });
    report.duration = now();
    recorder_.end_traffic();
    attempt([this] { shut_down(); });
    tally_.skip_unanswered();
    lazy_.catch_up();
    report.memory = recorder_.finish(board_->inventory().has_stopped);
    fill_in(report);
    add_injection(report);
    return report;
}

void Rig::add_injection(Report& report) {
    report.allocations = injector_.groups();
    if (answers_) report.last_answers = answers_->answers();
    const Injection& injection = settings_.injection;
    if (injection.allocation == 0 || injection.is_rehearsal) return;
    report.has_injected_failure = report.memory.failures() != 0;
    if (!report.has_injected_failure) report.doubts.push_back(never_reached(injection.allocation));
}

void Rig::fill_in(Report& report) {
    const Inventory inventory = board_->inventory();
    report.settings = settings_;
    report.lwip = lwip_;
    if (settings_.app) report.application = settings_.app->command[0];
    report.frames = tally_.counts();
    report.frames.played = played_.counts().read;
    report.frames.played_dropped = played_.counts().dropped;
    add_losses(inventory, report);
    report.memory.heap = inventory.heap;
    if (options_.keeps.history) report.memory.geometry = geometry_of(settings_);
    jams_.finish(report);
    report.warnings = tally_.warnings();
    report.doubts = tally_.doubts();
    if (unicast_ipv6_ != 0) {
        report.doubts.push_back(
            {"the device had no IPv6, and dropped " + plural(unicast_ipv6_, "frame") + " sent to the device",
             "Give --ipv6 on and an --mtu of 1280 or more. In a capture, --filter 'not ip6' judges the rest "
             "alone"});
    }
    if (!lwip_.exists() && inventory.heap.failures > report.memory.of(Resource::heap).failures) {
        report.doubts.push_back(
            {"the heap refused a request that went past the store, where it cannot be followed",
             "Raise --heap-size, or take the memory with Store::allocate_heap"});
    }
}

}  // namespace pbufkit::app
