// Initial sequence numbers are a keyed hash of the flow plus a clock, as in RFC 6528. Those that answer a SYN
// are also SYN cookies (RFC 4987), so a half-open connection can be forgotten and still complete. For that
// the clock's low bits make way:
//
//     hash of the flow + | clock, in steps of 0.54 s: 15 bits | hash of the SYN: 14 | the peer's MSS: 3 |
#include "tcp/tcp_internal.hpp"

namespace pbufkit::detail::tcp {
namespace {

constexpr std::array<std::uint16_t, 8> cookie_sizes{28, 256, 536, 1024, 1220, 1360, 1440, 1460};
constexpr std::uint32_t size_bits = cookie_sizes.size() - 1;
constexpr unsigned clock_shift = 12;  // 4096 ns, for the 4 microseconds of RFC 6528.
constexpr std::uint32_t step = 1U << 17U;
/// A little over a minute. With the hash of the SYN, a blind guess is right once in four million.
constexpr std::uint32_t oldest_cookie = 128 * step;

std::uint32_t clock_of(const TcpContext& tcp) {
    return static_cast<std::uint32_t>(tcp.context.now.count() >> clock_shift);
}

std::uint32_t hash_of(const TcpContext& tcp, const Path& flow, Sequence peer_initial = 0,
                      std::uint32_t made_at = 1) {
    const auto [address, ports] = words_of(flow, tcp.context.config.seed);
    const std::array<std::uint32_t, 4> words{address, ports, peer_initial, made_at};
    return keyed_hash(tcp.context.config.seed, words);
}

/// What is added to the flow's hash, without the segment size.
std::uint32_t stamp(const TcpContext& tcp, const Path& flow, Sequence peer_initial, std::uint32_t clock) {
    const std::uint32_t made_at = clock & ~(step - 1);
    return made_at | (hash_of(tcp, flow, peer_initial, made_at) & (step - 1) & ~size_bits);
}

}  // namespace

Sequence initial_sequence(const TcpContext& tcp, const Path& flow) {
    return hash_of(tcp, flow) + clock_of(tcp);
}

Sequence make_cookie(const TcpContext& tcp, const Path& flow, Sequence peer_initial, std::uint16_t peer_mss) {
    std::uint32_t size = size_bits;
    while (size != 0 && cookie_sizes[size] > peer_mss) --size;
    return hash_of(tcp, flow) + (stamp(tcp, flow, peer_initial, clock_of(tcp)) | size);
}

void expect_cookies(TcpContext& tcp) {
    constexpr Time cookie_lifetime = 60s;
    tcp.cookies_until = tcp.context.now + cookie_lifetime;
}

CookieCheck check_cookie(const TcpContext& tcp, const Path& flow, Sequence peer_initial, Sequence ours) {
    const std::uint32_t cookie = ours - hash_of(tcp, flow);
    if ((clock_of(tcp) | (step - 1)) - cookie > oldest_cookie) return {};
    const bool fits = (cookie & ~size_bits) == stamp(tcp, flow, peer_initial, cookie);
    return {true, fits ? cookie_sizes[cookie & size_bits] : std::uint16_t{0}};
}

}  // namespace pbufkit::detail::tcp
