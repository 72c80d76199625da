// Messages between the rig and a board in another process. The two take turns.
//
// The messages lie in shared memory, so all that a board has said is still there after it has crashed. A turn
// is often over in a microsecond, far sooner than a process can be woken. So each side polls for a moment,
// and only then sleeps on a socket, which also tells it when the other has gone.
#pragma once

#include <atomic>
#include <cstring>
#include <variant>

#include "pbufkit/detail/function_ref.hpp"
#include "pbufkit/stack/wire/bytes.hpp"

namespace pbufkit::app {

/// The list of what one side may say. Each type is copied as its bytes.
template <class... Kinds>
struct Messages {
    static_assert((std::is_trivially_copyable_v<Kinds> && ...));

    template <class Message>
    static constexpr std::uint32_t kind_of = detail::u32(std::variant<Kinds...>(Message{}).index());

    /// Calls `visit(message, tail)`. Says whether `body` is a message of that kind.
    template <class Visitor>
    static bool decode(std::uint32_t kind, wire::Bytes body, Visitor& visit) {
        const auto decode_as = [&]<class Message>(Message message) {
            if (body.size() < sizeof message) return false;
            std::memcpy(&message, body.data(), sizeof message);
            visit(message, body.subspan(sizeof message));
            return true;
        };
        return ((kind == kind_of<Kinds> && decode_as(Kinds{})) || ...);
    }
};

class Channel {
public:
    enum class Side : std::uint8_t { rig, board };

    /// Of the bytes that may follow a message. No device takes a longer frame.
    static constexpr std::size_t longest_tail = 65536 + 64;

    /// Makes the shared memory, and gives its descriptor.
    static int make_memory();

    /// The descriptors stay the caller's. The rig has the first turn.
    Channel(Side side, int memory, int socket);
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel();

    /// Whether any message still fits in this turn.
    [[nodiscard]] bool has_room() const { return written_ + 2 * longest_tail <= sizeof Box::bytes; }

    template <class List, class Message>
    void write(const Message& message, wire::Bytes tail = {}) {
        tail = tail.first(std::min(tail.size(), longest_tail));
        const Header header{List::template kind_of<Message>, detail::u32(sizeof message + tail.size())};
        append(std::as_bytes(std::span(&header, 1)));
        append(std::as_bytes(std::span(&message, 1)));
        append(tail);
        own_.size.store(written_, std::memory_order_release);
    }

    /// Visits what the other side has written in its turn. Says whether all of that made sense.
    template <class List, class Visitor>
    bool read(Visitor&& visit) {
        const std::size_t size = others_.size.exchange(0, std::memory_order_acquire);
        wire::Bytes rest = wire::Bytes(others_.bytes).first(std::min(size, sizeof Box::bytes));
        for (Header header; rest.size() >= sizeof header; rest = rest.subspan(header.size)) {
            std::memcpy(&header, rest.data(), sizeof header);
            rest = rest.subspan(sizeof header);
            if (header.size > rest.size() || !List::decode(header.kind, rest.first(header.size), visit))
                return false;
        }
        return rest.empty();
    }

    /// Gives the other side its turn, and waits until that is over. `sleep` is to return when the socket is
    /// readable, or sooner. This gives false if `sleep` does, or if the other side has gone.
    bool yield(detail::FunctionRef<bool()> sleep);
    /// Only the waiting.
    bool await_turn(detail::FunctionRef<bool()> sleep);

private:
    struct Header {
        std::uint32_t kind = 0;
        std::uint32_t size = 0;
    };

    struct alignas(64) Box {
        std::atomic<std::size_t> size;
        std::atomic<bool> is_writer_asleep;
        std::array<std::byte, 4 * longest_tail> bytes;
    };

    struct Shared {
        std::atomic<Side> turn;
        std::array<Box, 2> boxes;
    };

    static Shared& map(int memory);
    void append(wire::Bytes bytes) {
        std::copy(bytes.begin(), bytes.end(), own_.bytes.data() + written_);
        written_ += bytes.size();
    }
    [[nodiscard]] bool has_turn() const { return shared_.turn.load() == side_; }
    bool poll_for_turn();

    Side side_;
    int socket_;
    Shared& shared_;
    Box& own_;
    Box& others_;
    std::size_t written_ = 0;
    unsigned vain_polls_ = 0;  // In a row.
    unsigned polls_to_skip_ = 0;
};

}  // namespace pbufkit::app
