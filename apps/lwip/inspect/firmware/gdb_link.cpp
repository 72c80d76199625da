#include "inspect/firmware/gdb_link.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <charconv>
#include <memory>
#include <numeric>

#include "support/failure.hpp"
#include "support/units.hpp"

namespace pbufkit::app::inspect {
namespace {

constexpr std::size_t largest_packet = 1U << 20U;
constexpr std::chrono::milliseconds patience_for_acknowledgment{500};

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

}  // namespace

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
        const timeval limit{GdbLink::patience.count(), 0};  // It bounds `connect` too.
        const int on = 1;
        setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
        setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        if (connect(socket.get(), each->ai_addr, each->ai_addrlen) == 0) return socket;
    }
    throw Failure(fmt::format("cannot connect to {}: {}", server,
                              detail::describe_errno(errno == EINPROGRESS ? ETIMEDOUT : errno)),
                  "Start the GDB server, such as OpenOCD, and check its port");
}

std::optional<std::uint64_t> hexadecimal_at(std::string_view text) {
    std::uint64_t value = 0;
    const bool is_number =
        std::from_chars(text.data(), text.data() + text.size(), value, 16).ec == std::errc{};
    return is_number ? std::optional(value) : std::nullopt;
}

GdbLink::GdbLink(std::string server, detail::Descriptor socket)
    : server_(std::move(server)), socket_(std::move(socket)) {}

void GdbLink::send_packet(std::string_view packet) {
    last_sent_ = fmt::format("${}#{:02x}", packet, checksum_of(packet));
    send_bytes(last_sent_);
}

void GdbLink::send_bytes(std::string_view bytes) {
    if (::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0) fail("closed the connection");
}

std::optional<std::string> GdbLink::receive_packet(std::chrono::milliseconds limit) {
    const Clock::time_point deadline = Clock::now() + limit;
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
        if (!is_intact) continue;
        if (!packet.starts_with('O') || packet == "OK") return expand_runs(packet);
        if (output_.size() < largest_packet) output_ += expand_runs(packet).substr(1);
    }
    return std::nullopt;
}

void GdbLink::await_acknowledgment() {
    const Clock::time_point deadline = Clock::now() + patience_for_acknowledgment;
    while (receive_byte(deadline).value_or('+') != '+') {
    }
}

std::optional<char> GdbLink::receive_byte(Clock::time_point deadline) {
    while (taken_ == received_.size()) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        pollfd wanted{socket_.get(), POLLIN, 0};
        if (left <= 0) return std::nullopt;
        if (poll(&wanted, 1, static_cast<int>(left)) != 1) continue;
        std::array<char, 4096> chunk{};
        const ssize_t count = recv(socket_.get(), chunk.data(), chunk.size(), 0);
        if (count <= 0) fail("closed the connection");
        received_.assign(chunk.data(), static_cast<std::size_t>(count));
        taken_ = 0;
    }
    return received_[taken_++];
}

void GdbLink::fail(const std::string& what) const {
    throw Failure(
        fmt::format("the GDB server at {} {}", server_, what),
        "Check that this is its GDB port, that it reaches the board, and that no debugger is attached to it");
}

}  // namespace pbufkit::app::inspect
