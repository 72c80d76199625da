// A Modbus/TCP server with 1000 registers, each of which starts with its own address as its value. It needs
// only a `Stack`, so firmware uses it as it is.
#pragma once

#include <numeric>
#include <pbufkit/pbuf/appender.hpp>
#include <pbufkit/stack/stack.hpp>

namespace modbus {

using namespace pbufkit;

class Server final : public TcpHandler {
public:
    static constexpr std::uint16_t port = 502;

    explicit Server(Stack& stack) : store_(stack.store()) {
        std::iota(registers_.begin(), registers_.end(), std::uint16_t{0});
        PBUFKIT_VERIFY(stack.tcp().listen(port, *this), "the port is free");
    }

private:
    enum class Function : std::uint8_t { read_holding = 3, read_input = 4, write_one = 6, write_many = 16 };
    enum class Exception : std::uint8_t { none, illegal_function, illegal_address, illegal_value };

    /// The start of the MBAP header. `length` counts what follows it: the unit, the function and its data.
    struct Header {
        static constexpr std::size_t size = 6;

        std::uint16_t transaction = 0;
        std::uint16_t protocol = 0;
        std::uint16_t length = 0;
    };

    static constexpr std::size_t longest_message = 260;
    static constexpr std::uint16_t most_read = 125;

    void on_connected(TcpConnection& connection) override { connection.set_no_delay(true); }
    void on_writable(TcpConnection& connection) override { on_readable(connection); }
    void on_wake(TcpConnection& connection) override { on_readable(connection); }

    /// A request may span segments, and a segment may have several. What is not yet answered stays unread.
    void on_readable(TcpConnection& connection) override {
        while (connection.received().size() >= Header::size) {
            Reader request(connection.received());
            const Header header{*request.read<std::uint16_t>(), *request.read<std::uint16_t>(),
                                *request.read<std::uint16_t>()};
            if (header.protocol != 0 || header.length < 2 || Header::size + header.length > longest_message)
                return connection.abort();
            if (request.remaining() < header.length) break;

            Result<Packet> reply = answer(header, request);
            if (!reply) return connection.wake_after(std::chrono::milliseconds{10});
            if (!connection.send_without_copy(std::move(*reply))) return connection.await_writable();
            connection.consume(Header::size + header.length);
        }
        if (!connection.peer_closed()) return;
        connection.consume(SIZE_MAX);
        connection.close();
    }

    /// It fails only for want of memory. Every function can be carried out twice, so the caller tries again.
    Result<Packet> answer(const Header& header, Reader& request) {
        const std::uint8_t unit = *request.read<std::uint8_t>();
        const std::uint8_t function = *request.read<std::uint8_t>();
        Packet reply;
        Appender out(store_, reply, {.block_size = longest_message, .headroom = 0});
        // The length is known only at the end. One block takes any reply, so only the first write can fail.
        if (const Status room = out.write(header.transaction); !room) return room.error();
        put(out, header.protocol, std::uint16_t{0}, unit);
        const Exception exception = carry_out(function, header.length - 2U, request, out);
        if (exception != Exception::none)
            put(out, static_cast<std::uint8_t>(function | 0x80U), static_cast<std::uint8_t>(exception));

        const auto length = static_cast<std::byte>(reply.size() - Header::size);
        PBUFKIT_VERIFY(reply.copy_in(Header::size - 1, std::span(&length, 1)), "the header is there");
        reply.shrink_to_fit();
        return reply;
    }

    /// Writes the function and its results, or nothing.
    Exception carry_out(std::uint8_t code, std::size_t size, Reader& request, Appender& out) {
        const Function function{code};
        const bool reads = function == Function::read_holding || function == Function::read_input;
        if (!reads && function != Function::write_one && function != Function::write_many)
            return Exception::illegal_function;
        if (size < 4 || (size != 4 && function != Function::write_many)) return Exception::illegal_value;
        const std::uint16_t address = *request.read<std::uint16_t>();
        const std::uint16_t operand = *request.read<std::uint16_t>();
        const std::size_t count = function == Function::write_one ? 1 : operand;
        if (count == 0 || count > most_read) return Exception::illegal_value;
        if (function == Function::write_many &&
            (size != 5 + 2 * count || *request.read<std::uint8_t>() != 2 * count))
            return Exception::illegal_value;
        if (address + count > registers_.size()) return Exception::illegal_address;

        const std::span<std::uint16_t> chosen = std::span(registers_).subspan(address, count);
        if (reads) {
            put(out, code, static_cast<std::uint8_t>(2 * count));
            for (const std::uint16_t value : chosen) put(out, value);
        } else {
            for (std::uint16_t& value : chosen)
                value = function == Function::write_one ? operand : *request.read<std::uint16_t>();
            put(out, code, address, operand);
        }
        return Exception::none;
    }

    static void put(Appender& out, auto... fields) {
        PBUFKIT_VERIFY((out.write(fields) && ...), "the block has room");
    }

    Store& store_;
    std::array<std::uint16_t, 1000> registers_{};
};

}  // namespace modbus
