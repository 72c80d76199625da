// The client's end of GDB's remote protocol. It has no way to write to the target.
#pragma once

#include <chrono>

#include "inspect/firmware/memory.hpp"
#include "pbufkit/detail/handles.hpp"

namespace pbufkit::app::inspect {

class GdbClient {
public:
    /// Connects to HOST:PORT and halts the target. All calls throw a `Failure` if the server stops answering.
    explicit GdbClient(const std::string& server);
    /// For a socket that is connected. `server` is its name in messages.
    GdbClient(std::string server, detail::Descriptor socket);
    GdbClient(const GdbClient&) = delete;
    GdbClient& operator=(const GdbClient&) = delete;
    /// Lets the target run again if it was running.
    ~GdbClient();

    [[nodiscard]] bool was_running() const { return was_running_; }
    /// Their bytes, in GDB's order.
    std::string read_registers();
    /// Adds what the server gives of `range`.
    void read(Range range, Memory& memory);

private:
    using Clock = std::chrono::steady_clock;

    void halt();
    void resume() noexcept;
    std::string ask(std::string_view request);
    void send_packet(std::string_view packet);
    void send_bytes(std::string_view bytes);
    /// These give nothing if the time runs out.
    std::optional<std::string> receive_packet(Clock::time_point deadline);
    std::optional<char> receive_byte(Clock::time_point deadline);
    [[noreturn]] void fail(const std::string& what) const;

    std::string server_;
    detail::Descriptor socket_;
    std::string received_;
    std::size_t taken_ = 0;  // Of `received_`.
    std::string last_sent_;
    std::size_t chunk_size_ = 128;  // Its reply fits the smallest buffer that a server may have.
    bool was_running_ = false;
};

}  // namespace pbufkit::app::inspect
