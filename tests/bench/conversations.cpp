// Replays of long TCP captures, from start to exit. An item is one connection, or one byte.
#include <benchmark/benchmark.h>

#include "bench/process.hpp"
#include "bench/temporary_file.hpp"
#include "pbufkit/netif/capture_writer.hpp"

namespace pbufkit::bench {
namespace {

namespace tcp_flag = wire::tcp_flag;

/// Writes both directions of connections from 192.0.2.1 to port 80 of 192.0.2.2.
class TalkWriter {
public:
    explicit TalkWriter(const std::string& path) : writer_(path) {}

    void connection(std::uint16_t port, std::int64_t answer) {
        port_ = port;
        segment(client, tcp_flag::syn);
        segment(server, tcp_flag::syn | tcp_flag::ack);
        segment(client, tcp_flag::ack, 100);
        for (std::int64_t left = answer; left > 0; left -= 2 * mss) {
            segment(server, tcp_flag::ack, static_cast<std::size_t>(std::min(left, mss)));
            if (left > mss)
                segment(server, tcp_flag::ack, static_cast<std::size_t>(std::min(left - mss, mss)));
            segment(client, tcp_flag::ack);
        }
        segment(server, tcp_flag::fin | tcp_flag::ack);
        segment(client, tcp_flag::fin | tcp_flag::ack);
        segment(server, tcp_flag::ack);
    }
    void finish() { writer_.finish(); }

private:
    static constexpr std::uint8_t client = 0;
    static constexpr std::uint8_t server = 1;
    static constexpr std::int64_t mss = 1460;
    static constexpr std::size_t tcp_at = wire::EthernetHeader::min_size + wire::Ipv4Header::min_size;

    /// The checksum is left 0, as by an offload.
    void segment(std::uint8_t from, std::uint8_t flags, std::size_t size = 0) {
        const auto source = static_cast<std::uint8_t>(1 + from);
        const auto destination = static_cast<std::uint8_t>(2 - from);
        const std::array<std::uint16_t, 2> ports{port_, 80};
        const bool is_syn = (flags & tcp_flag::syn) != 0;
        const wire::TcpHeader tcp{ports[from],
                                  ports[1 - from],
                                  next_[from],
                                  next_[1 - from],
                                  flags,
                                  5840,
                                  detail::u16(is_syn ? mss : 0)};
        frame_.assign(tcp_at + tcp.written_size() + size, std::byte{'x'});
        wire::EthernetHeader{
            {{2, 0, 0, 0, 0, destination}}, {{2, 0, 0, 0, 0, source}}, {}, wire::ethertype::ipv4}
            .write(frame_.data());
        wire::Ipv4Header{Ipv4Address::of(192, 0, 2, source),
                         Ipv4Address::of(192, 0, 2, destination),
                         wire::protocol::tcp,
                         64,
                         0,
                         detail::u16(frame_.size() - wire::EthernetHeader::min_size)}
            .write(&frame_[wire::EthernetHeader::min_size]);
        tcp.write(&frame_[tcp_at]);
        next_[from] += detail::u32(size) + (is_syn || (flags & tcp_flag::fin) != 0 ? 1 : 0);
        writer_.write(now_ += std::chrono::microseconds{100}, frame_);
    }

    netif::CaptureWriter writer_;
    std::vector<std::byte> frame_;
    std::array<wire::Sequence, 2> next_{};
    std::uint16_t port_ = 0;
    Time now_{};
};

/// It fails unless every conversation completes.
void time_talks(benchmark::State& state, std::int64_t connections, std::int64_t answer) {
    const TemporaryFile capture;
    TalkWriter writer(capture.path());
    for (std::int64_t i = 0; i < connections; ++i)
        writer.connection(static_cast<std::uint16_t>(30'000 + i % 20'000), answer);
    writer.finish();
    for ([[maybe_unused]] auto iteration : state) {
        state.counters["peak_mb"] =
            Process(command({PBUFKIT_COMMAND, "replay", capture.path(), "--ip=192.0.2.2", "--fail-on-drop"}))
                .finish();
    }
    state.SetItemsProcessed(state.iterations() * state.range(0));
}

void short_connections(benchmark::State& state) { time_talks(state, state.range(0), 500); }
void one_connection(benchmark::State& state) { time_talks(state, 1, state.range(0)); }

BENCHMARK(short_connections)
    ->Name("conversations/short")
    ->Arg(10'000)
    ->Arg(100'000)
    ->UseRealTime()
    ->Repetitions(1);
BENCHMARK(one_connection)
    ->Name("conversations/bytes")
    ->Arg(100'000'000)
    ->Arg(1'000'000'000)
    ->UseRealTime()
    ->Repetitions(1);

}  // namespace
}  // namespace pbufkit::bench
