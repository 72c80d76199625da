#include "inspect/firmware/gdb_client.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace pbufkit::app::inspect {
namespace {

/// A server that is slow to say why the target stopped may be waiting for it to stop.
constexpr std::chrono::seconds patience_for_stop{1};
constexpr std::uint64_t largest_chunk = 8192;
constexpr int most_announcements = 8;

/// A Cortex-M's Debug Fault Status Register, which says why the core halted.
constexpr Address dfsr = 0xE000ED30;
constexpr std::uint32_t halted_on_request = 0x1;
constexpr std::uint32_t halted_by_itself = 0xE;  ///< At a breakpoint, a watchpoint or a caught fault.

/// A register that the server cannot read comes as "xx", and counts as 0.
std::string from_hexadecimal(std::string_view text) {
    std::string bytes;
    for (; text.size() >= 2; text.remove_prefix(2))
        bytes += static_cast<char>(hexadecimal_at(text.substr(0, 2)).value_or(0));
    return bytes;
}

bool is_stop_reply(std::string_view packet) {
    return packet.size() >= 3 && (packet[0] == 'S' || packet[0] == 'T') &&
           hexadecimal_at(packet.substr(1, 2));
}

bool is_refusal(std::string_view reply) { return reply.size() % 2 != 0 || reply.starts_with("E."); }

bool is_sigint(std::string_view stop_reply) { return stop_reply.substr(1, 2) == "02"; }

/// The bytes in lines such as "0x20000000: 00000000 0000002a".
std::string bytes_in_listing(std::string_view listing) {
    std::string bytes;
    for (const std::string_view line : split(listing, "\r\n")) {
        const std::vector<std::string_view> words = split(line, " ");
        if (words.empty() || !words.front().starts_with("0x") || !words.front().ends_with(':')) continue;
        for (const std::string_view word : std::span(words).subspan(1)) {
            const std::string value = from_hexadecimal(word);
            bytes.append(value.rbegin(), value.rend());
        }
    }
    return bytes;
}

}  // namespace

GdbClient::GdbClient(std::string server, detail::Descriptor socket)
    : link_(std::move(server), std::move(socket)) {
    try {
        greet();
        halt();
    } catch (const Failure&) {
        leave();
        throw;
    }
}

GdbClient::~GdbClient() { leave(); }

/// No packet asks a server for its name, but each lists its features in an order of its own.
GdbClient::Server GdbClient::server_with(std::string_view features) {
    if (boost::contains(features, "qXfer:threads:read+;QStartNoAckMode+")) return Server::openocd;
    if (boost::contains(features, "QStartNoAckMode+;qXfer:threads:read+;QNonStop+")) return Server::pyocd;
    if (boost::contains(features, "vContSupported+;multiprocess+;QStartNoAckMode+")) return Server::probe_rs;
    return features.starts_with("PacketSize=3fff;qXfer:memory-map:read+") ? Server::st_util : Server::other;
}

void GdbClient::greet() {
    link_.send_bytes("+");
    const std::string features = ask("qSupported:multiprocess-");  // probe-rs exits if no feature follows.
    if (const std::size_t at = features.find("PacketSize="); at != std::string::npos) {
        const std::uint64_t size = hexadecimal_at(std::string_view(features).substr(at + 11)).value_or(0);
        chunk_size_ =
            std::clamp<std::uint64_t>(size / 2, 36, largest_chunk) / word_size * word_size - word_size;
    }
    server_ = server_with(features);
    describes_target_ = boost::contains(features, "qXfer:features:read+");
    if (server_ == Server::st_util) ask("!");  // In extended mode it outlives the connection.
}

/// Most servers halt the target when a client connects. The others are told to.
void GdbClient::halt() {
    link_.send_packet("?");
    std::optional<std::string> reply = link_.receive_packet(patience_for_stop);
    if (reply && reply->starts_with('W')) {
        was_running_ = attach_black_magic();
        if (!was_running_) link_.fail("has no target");
        return;
    }
    const bool still_runs = !reply || reply->starts_with("S00") || reply->starts_with("T00");
    if (still_runs) {
        link_.send_bytes("\x03");
        reply = link_.receive_packet(GdbLink::patience);
    }
    if (!reply || !is_stop_reply(*reply)) link_.fail("does not halt the target");
    was_running_ = still_runs || ran_before(*reply);
}

/// Only a server that has such a scan is asked to attach. To any other, the number would name a process.
bool GdbClient::attach_black_magic() {
    constexpr std::array scans{"swdp_scan", "swd_scan", "jtag_scan"};
    if (std::ranges::none_of(scans, [&](const char* scan) { return monitor(scan).reply == "OK"; }))
        return false;
    server_ = Server::black_magic;
    link_.send_packet("vAttach;1");
    return is_stop_reply(link_.receive_packet(GdbLink::patience).value_or(""));
}

/// OpenOCD and QEMU give SIGINT for their own halt and SIGTRAP for a breakpoint. Others give SIGTRAP for
/// both.
bool GdbClient::ran_before(std::string_view stop_reply) {
    if (announced_halt_ || is_sigint(stop_reply)) return true;
    if (server_ == Server::openocd) return false;
    const std::uint32_t reasons = halt_reasons().value_or(0);
    if ((reasons & halted_by_itself) != 0) return false;
    return (reasons & halted_on_request) != 0 || server_ != Server::other;
}

/// On another processor that address may be anything, so it is not read.
std::optional<std::uint32_t> GdbClient::halt_reasons() {
    if (!describes_target_ ||
        !boost::contains(ask(fmt::format("qXfer:features:read:target.xml:0,{:x}", chunk_size_)), "m-profile"))
        return std::nullopt;
    const std::string bytes = read_chunk(dfsr, word_size);
    return bytes.size() == word_size ? std::optional(Memory::little_endian(bytes)) : std::nullopt;
}

/// "Detach" leaves the target halted on most servers, so it is sent only to those that need it.
void GdbClient::leave() noexcept {
    try {
        if (was_running_ && server_ == Server::pyocd) {
            monitor("continue");  // After "c" it reads no packet until the target halts again.
        } else if (was_running_ && server_ != Server::black_magic) {
            link_.send_packet("c");
            // Closing with that unread would reset the connection, and the request could be lost.
            link_.await_acknowledgment();
        }
        // probe-rs exits if the connection just closes. A Black Magic Probe resumes the target on this.
        if (server_ == Server::probe_rs || server_ == Server::pyocd || server_ == Server::black_magic)
            ask("D");
    } catch (const std::exception&) {
        return;  // The server is gone, and there is no one left to tell.
    }
}

std::string GdbClient::read_registers() {
    const std::string reply = ask("g");
    return is_refusal(reply) ? "" : from_hexadecimal(reply);
}

void GdbClient::read(Range range, Memory& memory) {
    for (std::uint64_t at = range.begin; at < range.end;) {
        stop_if_interrupted();
        const std::string bytes = read_chunk(at, std::min<std::uint64_t>(chunk_size_, range.end - at));
        if (bytes.empty()) return;
        memory.add(static_cast<Address>(at), bytes);
        at += bytes.size();
    }
}

std::string GdbClient::read_chunk(std::uint64_t address, std::size_t size) {
    const std::string reply = ask(fmt::format("m{:x},{:x}", address, size));
    if (is_refusal(reply)) return {};
    // OpenOCD answers a failed read with zeros, and that can be turned off only before it starts.
    if (server_ == Server::openocd && reply.find_first_not_of('0') == std::string::npos)
        return read_by_command(address, size);
    return from_hexadecimal(reply).substr(0, size);
}

/// OpenOCD's own command lists nothing if the read fails.
std::string GdbClient::read_by_command(std::uint64_t address, std::size_t size) {
    const std::size_t lead = address % word_size;
    const std::size_t words = (lead + size + word_size - 1) / word_size;
    const std::string bytes =
        bytes_in_listing(monitor(fmt::format("mdw {:#x} {}", address - lead, words)).printed);
    return bytes.size() == words * word_size ? bytes.substr(lead, size) : "";
}

GdbClient::Answer GdbClient::monitor(std::string_view command) {
    link_.take_output();
    const std::string reply = ask(fmt::format("qRcmd,{:02x}", fmt::join(command, "")));
    // The text comes in packets before the reply, or as the reply.
    return {reply, from_hexadecimal(link_.take_output() + (reply == "OK" || is_refusal(reply) ? "" : reply))};
}

std::string GdbClient::ask(std::string_view request) {
    link_.send_packet(request);
    // QEMU announces the halt that connecting caused, unasked.
    for (int packets = 0; packets < most_announcements; ++packets) {
        const std::optional<std::string> reply = link_.receive_packet(GdbLink::patience);
        if (!reply) break;
        if (!is_stop_reply(*reply)) return *reply;
        announced_halt_ = announced_halt_ || is_sigint(*reply);
    }
    link_.fail(fmt::format("did not answer within {} s", GdbLink::patience.count()));
}

}  // namespace pbufkit::app::inspect
