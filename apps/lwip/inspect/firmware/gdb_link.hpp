// The packets of GDB's remote protocol, on one connection.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "pbufkit/detail/handles.hpp"

namespace pbufkit::app::inspect {

/// Its calls throw a `Failure` if the server goes away. None of them heeds Ctrl-C, so that no request is ever
/// left half done.
class GdbLink {
public:
    static constexpr std::chrono::seconds patience{5};

    /// For a socket that is connected. `server` is its name in messages.
    GdbLink(std::string server, detail::Descriptor socket);

    void send_packet(std::string_view packet);
    void send_bytes(std::string_view bytes);
    /// Gives nothing if the time runs out. What the server prints on the way is kept for `take_output`.
    std::optional<std::string> receive_packet(std::chrono::milliseconds limit);
    /// Waits a moment for the last packet to be acknowledged.
    void await_acknowledgment();
    /// In hexadecimal, as it came.
    std::string take_output() { return std::exchange(output_, ""); }

    [[noreturn]] void fail(const std::string& what) const;

private:
    using Clock = std::chrono::steady_clock;

    std::optional<char> receive_byte(Clock::time_point deadline);

    std::string server_;
    detail::Descriptor socket_;
    std::string received_;
    std::size_t taken_ = 0;  // Of `received_`.
    std::string last_sent_;
    std::string output_;
};

/// `server` is HOST:PORT. Throws a `Failure` if nothing answers there.
detail::Descriptor connect_to(const std::string& server);

/// The number that `text` starts with.
std::optional<std::uint64_t> hexadecimal_at(std::string_view text);

}  // namespace pbufkit::app::inspect
