// Reads a target through a GDB server, and leaves both as it found them. It has no way to write to the
// target.
#pragma once

#include "inspect/firmware/gdb_link.hpp"
#include "inspect/firmware/memory.hpp"

namespace pbufkit::app::inspect {

class GdbClient {
public:
    /// Halts the target. All calls throw a `Failure` if the server stops answering.
    /// For a socket that is connected. `server` is its name in messages.
    GdbClient(std::string server, detail::Descriptor socket);
    GdbClient(const GdbClient&) = delete;
    GdbClient& operator=(const GdbClient&) = delete;
    /// Lets the target run again if it was running.
    ~GdbClient();

    /// True unless something shows that it was halted before.
    [[nodiscard]] bool was_running() const { return was_running_; }
    /// Whether the server lets the target run when its client leaves, whatever that client wants.
    [[nodiscard]] bool server_resumes() const {
        return server_ == Server::pyocd || server_ == Server::st_util;
    }
    /// Their bytes, in GDB's order.
    std::string read_registers();
    /// Adds what the server gives of `range`. Ctrl-C ends it with a `Failure`.
    void read(Range range, Memory& memory);

private:
    /// Those that need a treatment of their own. docs/debuggers.md says what each does.
    enum class Server : std::uint8_t { other, openocd, pyocd, probe_rs, st_util, black_magic };

    struct Answer {
        std::string reply;
        std::string printed;
    };

    static Server server_with(std::string_view features);
    void greet();
    void halt();
    bool attach_black_magic();
    bool ran_before(std::string_view stop_reply);
    std::optional<std::uint32_t> halt_reasons();
    void leave() noexcept;
    std::string read_chunk(std::uint64_t address, std::size_t size);
    std::string read_by_command(std::uint64_t address, std::size_t size);
    Answer monitor(std::string_view command);
    std::string ask(std::string_view request);

    GdbLink link_;
    Server server_ = Server::other;
    bool describes_target_ = false;
    std::size_t chunk_size_ = 128;  // Its reply fits the smallest buffer that a server may have.
    bool was_running_ = true;       // Connecting halts it, so a failure before we know must not leave it so.
    bool announced_halt_ = false;
};

}  // namespace pbufkit::app::inspect
