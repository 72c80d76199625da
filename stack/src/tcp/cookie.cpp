// Every initial sequence number is a SYN cookie (RFC 4987): a keyed hash of the connection and the time, with
// the peer's segment size in its low bits. So a half-open connection can be forgotten and still complete.
#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr std::array<std::uint16_t, 8> cookie_sizes{28, 256, 536, 1024, 1220, 1360, 1440, 1460};
constexpr std::uint32_t size_bits = cookie_sizes.size() - 1;
constexpr unsigned epoch_shift = 36;  // About 69 seconds.

std::uint32_t epoch_at(Time time) { return static_cast<std::uint32_t>(time.count() >> epoch_shift); }

Sequence hashed(const TcpContext& tcp, const Flow& flow, Sequence peer_initial, std::uint32_t epoch) {
    const auto [address, ports] = words_of(flow);
    const std::array<std::uint32_t, 4> words{address, ports, peer_initial, epoch};
    return keyed_hash(tcp.context.config.seed, words) & ~size_bits;
}

std::optional<Sequence> dictated(const TcpContext& tcp, const Flow& flow, Sequence peer_initial) {
    const SequenceSource& source = tcp.config.initial_sequence;
    return source.function != nullptr ? source.function(source.context, flow, peer_initial) : std::nullopt;
}

}  // namespace

/// HalfSipHash-2-4 (Aumasson and Bernstein), which needs only 32-bit arithmetic.
std::uint32_t keyed_hash(std::uint64_t key, std::span<const std::uint32_t> words) {
    const auto low = static_cast<std::uint32_t>(key);
    const auto high = static_cast<std::uint32_t>(key >> 32U);
    std::array<std::uint32_t, 4> v{low, high, low ^ 0x6C796765U, high ^ 0x74656462U};
    const auto mix = [&v](int rounds) {
        while (rounds-- > 0) {
            v[0] += v[1];
            v[1] = std::rotl(v[1], 5) ^ v[0];
            v[2] += v[3];
            v[3] = std::rotl(v[3], 8) ^ v[2];
            v[0] = std::rotl(v[0], 16) + v[3];
            v[3] = std::rotl(v[3], 7) ^ v[0];
            v[2] += v[1];
            v[1] = std::rotl(v[1], 13) ^ v[2];
            v[2] = std::rotl(v[2], 16);
        }
    };
    for (std::size_t i = 0; i <= words.size(); ++i) {
        const std::uint32_t word = i < words.size() ? words[i] : u32(words.size_bytes()) << 24U;
        v[3] ^= word;
        mix(2);
        v[0] ^= word;
    }
    v[2] ^= 0xFFU;
    mix(4);
    return v[1] ^ v[3];
}

Sequence initial_sequence(const TcpContext& tcp, const Flow& flow, Sequence peer_initial,
                          std::uint16_t peer_mss) {
    if (const std::optional<Sequence> given = dictated(tcp, flow, peer_initial)) return *given;
    std::uint32_t size = size_bits;
    while (size != 0 && cookie_sizes[size] > peer_mss) --size;
    return hashed(tcp, flow, peer_initial, epoch_at(tcp.context.now)) | size;
}

void expect_cookies(TcpContext& tcp) {
    constexpr Time cookie_lifetime = 60s;
    tcp.cookies_until = tcp.context.now + cookie_lifetime;
}

std::optional<std::uint16_t> check_cookie(const TcpContext& tcp, const Flow& flow, Sequence peer_initial,
                                          Sequence ours) {
    const std::uint32_t epoch = epoch_at(tcp.context.now);
    const bool valid = (ours & ~size_bits) == hashed(tcp, flow, peer_initial, epoch) ||
                       (ours & ~size_bits) == hashed(tcp, flow, peer_initial, epoch - 1) ||
                       dictated(tcp, flow, peer_initial) == ours;
    if (!valid) return std::nullopt;
    return cookie_sizes[ours & size_bits];
}

}  // namespace pbufkit::detail::tcp
