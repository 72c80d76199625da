// The input is all that a GDB server says before it closes its end.
#include <sys/socket.h>

#include "fuzz.hpp"
#include "inspect/firmware/gdb_client.hpp"

using namespace pbufkit;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    std::array<int, 2> ends{};
    fuzz::require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
    const detail::Descriptor server(ends[0]);
    fuzz::require(write(server.get(), data, size) == static_cast<ssize_t>(size) &&
                  shutdown(server.get(), SHUT_WR) == 0);
    app::inspect::Memory memory;
    try {
        app::inspect::GdbClient client("server", detail::Descriptor(ends[1]));
        client.read_registers();
        client.read({1000, 2000}, memory);
    } catch (const app::Failure& failure) {
        fuzz::require(*failure.what() != '\0');
    }
    fuzz::require(!memory.has(999, 1) && !memory.has(2000, 1));
    return 0;
}
