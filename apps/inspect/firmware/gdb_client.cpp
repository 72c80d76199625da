#include "inspect/firmware/gdb_client.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <charconv>
#include <numeric>

#include "support/interrupt.hpp"

namespace pbufkit::app::inspect {
namespace {

constexpr std::chrono::seconds patience{5};
/// A server that is slow to say why the target stopped may be waiting for it to stop.
constexpr std::chrono::seconds patience_for_stop{1};
constexpr std::size_t largest_packet = 1U << 20U;
constexpr std::uint64_t largest_chunk = 8192;

std::optional<std::uint64_t> hexadecimal_at(std::string_view text) {
    std::uint64_t value = 0;
    const bool is_number =
        std::from_chars(text.data(), text.data() + text.size(), value, 16).ec == std::errc{};
    return is_number ? std::optional(value) : std::nullopt;
}

/// A register that the server cannot read comes as "xx", and counts as 0.
std::string from_hexadecimal(std::string_view text) {
    std::string bytes;
    for (; text.size() >= 2; text.remove_prefix(2))
        bytes += static_cast<char>(hexadecimal_at(text.substr(0, 2)).value_or(0));
    return bytes;
}

unsigned checksum_of(std::string_view packet) {
    return std::accumulate(packet.begin(), packet.end(), 0U,
                           [](unsigned sum, char each) { return sum + static_cast<unsigned char>(each); }) %
           256;
}

/// "x*n" stands for x, and n - 29 more of it.
std::string expand_runs(std::string_view packet) {
    std::string text;
    for (std::size_t at = 0; at < packet.size(); ++at) {
        const bool is_run =
            packet[at] == '*' && !text.empty() && at + 1 < packet.size() && packet[at + 1] > 29;
        if (is_run) {
            text.append(static_cast<std::size_t>(packet[++at] - 29), text.back());
        } else {
            text += packet[at];
        }
    }
    return text;
}

bool is_stop_reply(std::string_view packet) {
    return packet.size() >= 3 && (packet[0] == 'S' || packet[0] == 'T') &&
           hexadecimal_at(packet.substr(1, 2));
}

bool is_refusal(std::string_view reply) { return reply.size() % 2 != 0 || reply.starts_with("E."); }

detail::Descriptor connect_to(const std::string& server) {
    const std::size_t colon = server.rfind(':');
    if (colon == std::string::npos)
        throw Failure("--gdb '" + server + "' has no port", "Write it as localhost:3333");
    std::string host = colon == 0 ? "localhost" : server.substr(0, colon);
    std::erase_if(host, [](char each) { return each == '[' || each == ']'; });
    const std::uint64_t port =
        parse("the port of --gdb", server.substr(colon + 1), Unit::count, 1, UINT16_MAX);
    addrinfo wanted{};
    wanted.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found);
        error != 0) {
        throw Failure(fmt::format("cannot find {}: {}", host, gai_strerror(error)), "Check its spelling");
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
    for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
        detail::Descriptor socket(::socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
        const timeval limit{patience.count(), 0};  // It bounds `connect` too.
        const int on = 1;
        setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
        setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        if (connect(socket.get(), each->ai_addr, each->ai_addrlen) == 0) return socket;
    }
    throw Failure(fmt::format("cannot connect to {}: {}", server,
                              detail::describe_errno(errno == EINPROGRESS ? ETIMEDOUT : errno)),
                  "Start the GDB server, such as OpenOCD, and check its port");
}

}  // namespace

GdbClient::GdbClient(const std::string& server) : GdbClient(server, connect_to(server)) {}

GdbClient::GdbClient(std::string server, detail::Descriptor socket)
    : server_(std::move(server)), socket_(std::move(socket)) {
    try {
        send_bytes("+");
        const std::string features = ask("qSupported");
        if (const std::size_t at = features.find("PacketSize="); at != std::string::npos) {
            const std::uint64_t size = hexadecimal_at(std::string_view(features).substr(at + 11)).value_or(0);
            chunk_size_ =
                std::clamp<std::uint64_t>(size / 2, 36, largest_chunk) / word_size * word_size - word_size;
        }
        halt();
    } catch (const Failure&) {
        resume();
        throw;
    }
}

GdbClient::~GdbClient() { resume(); }

/// Most servers halt the target when a client connects. They then give SIGINT as the reason, where a
/// breakpoint gives SIGTRAP, or they announce the stop unasked.
void GdbClient::halt() {
    send_packet("?");
    std::optional<std::string> reply = receive_packet(Clock::now() + patience_for_stop);
    const bool still_runs = !reply || reply->starts_with("S00") || reply->starts_with("T00");
    if (still_runs) {
        send_bytes("\x03");
        was_running_ = true;
        reply = receive_packet(Clock::now() + patience);
    }
    if (!reply || !is_stop_reply(*reply)) fail("does not halt the target");
    was_running_ = was_running_ || reply->substr(1, 2) == "02";
}

/// "Continue" works on every server, and "detach" does not: OpenOCD leaves the target halted.
void GdbClient::resume() noexcept {
    if (!std::exchange(was_running_, false)) return;
    const std::string_view packet = "$c#63";
    if (::send(socket_.get(), packet.data(), packet.size(), MSG_NOSIGNAL) < 0) return;
    // Closing with its acknowledgment unread would reset the connection, and the request could be lost.
    pollfd wanted{socket_.get(), POLLIN, 0};
    std::array<char, 256> ignored{};
    if (poll(&wanted, 1, 500) == 1) std::ignore = recv(socket_.get(), ignored.data(), ignored.size(), 0);
}

std::string GdbClient::read_registers() {
    const std::string reply = ask("g");
    return is_refusal(reply) ? "" : from_hexadecimal(reply);
}

void GdbClient::read(Range range, Memory& memory) {
    for (std::uint64_t at = range.begin; at < range.end;) {
        stop_if_interrupted();
        const std::size_t size = std::min<std::uint64_t>(chunk_size_, range.end - at);
        const std::string reply = ask(fmt::format("m{:x},{:x}", at, size));
        if (reply.empty() || is_refusal(reply)) return;
        const std::string bytes = from_hexadecimal(reply).substr(0, size);
        memory.add(static_cast<Address>(at), bytes);
        at += bytes.size();
    }
}

std::string GdbClient::ask(std::string_view request) {
    send_packet(request);
    const Clock::time_point deadline = Clock::now() + patience;
    while (const std::optional<std::string> reply = receive_packet(deadline)) {
        if (!is_stop_reply(*reply)) return *reply;
        was_running_ = was_running_ || reply->substr(1, 2) == "02";
    }
    fail(fmt::format("did not answer within {} s", patience.count()));
}

void GdbClient::send_packet(std::string_view packet) {
    last_sent_ = fmt::format("${}#{:02x}", packet, checksum_of(packet));
    send_bytes(last_sent_);
}

void GdbClient::send_bytes(std::string_view bytes) {
    if (::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0) fail("closed the connection");
}

std::optional<std::string> GdbClient::receive_packet(Clock::time_point deadline) {
    std::string frame;  // From "$" to the checksum.
    while (const std::optional<char> byte = receive_byte(deadline)) {
        if (frame.empty() && byte == '-') send_bytes(last_sent_);
        if (!frame.empty() || byte == '$') frame += *byte;
        if (frame.size() > largest_packet) fail("does not speak GDB's protocol");
        if (frame.size() < 4 || frame[frame.size() - 3] != '#') continue;
        const std::string packet = frame.substr(1, frame.size() - 4);
        const bool is_intact =
            hexadecimal_at(std::exchange(frame, "").substr(packet.size() + 2)) == checksum_of(packet);
        send_bytes(is_intact ? "+" : "-");
        const bool is_console_output = packet.starts_with('O') && packet != "OK";
        if (is_intact && !is_console_output) return expand_runs(packet);
    }
    return std::nullopt;
}

std::optional<char> GdbClient::receive_byte(Clock::time_point deadline) {
    if (taken_ == received_.size()) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        pollfd wanted{socket_.get(), POLLIN, 0};
        const bool is_ready = left > 0 && poll(&wanted, 1, static_cast<int>(left)) == 1;
        stop_if_interrupted();
        if (!is_ready) return std::nullopt;
        std::array<char, 4096> chunk{};
        const ssize_t count = recv(socket_.get(), chunk.data(), chunk.size(), 0);
        if (count <= 0) fail("closed the connection");
        received_.assign(chunk.data(), static_cast<std::size_t>(count));
        taken_ = 0;
    }
    return received_[taken_++];
}

void GdbClient::fail(const std::string& what) const {
    throw Failure(
        fmt::format("the GDB server at {} {}", server_, what),
        "Check that this is its GDB port, that it reaches the board, and that no debugger is attached to it");
}

}  // namespace pbufkit::app::inspect
