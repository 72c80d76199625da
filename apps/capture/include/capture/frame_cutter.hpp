// A capture taken on a host shows frames as they are above its network card, where many segments are joined
// into one. This undoes that.
#pragma once

#include "pbufkit/netif/frame.hpp"

namespace pbufkit::app {

/// Cuts an oversized frame into those that the wire carried: TCP into segments, the rest into fragments.
class FrameCutter {
public:
    explicit FrameCutter(std::size_t mtu) : mtu_(mtu) {}

    /// How many pieces there are; 0 if the frame can go as it is, or cannot be cut.
    [[nodiscard]] std::size_t count(const netif::Frame& frame, const netif::Headers& headers) const {
        const bool may_need_it = frame.length > mtu_ || lacks_length(headers);
        return may_need_it ? plan(frame, headers).count : 0;
    }

    /// Transport checksums are left as they were. The piece is valid until the next call.
    PBUFKIT_SIDE_PATH netif::Frame piece(const netif::Frame& frame, const netif::Headers& headers,
                                         std::size_t index);

private:
    struct Plan {
        std::size_t count = 0;
        std::size_t headers = 0;  // Repeated in each piece.
        std::size_t added = 0;    // IPv6's fragment header.
        std::size_t payload = 0;
        std::size_t step = 0;
    };

    static bool lacks_length(const netif::Headers& headers) {
        return headers.ip ? headers.ip->total_length == 0 : headers.ip6 && headers.ip6->payload_length == 0;
    }
    [[nodiscard]] Plan plan(const netif::Frame& frame, const netif::Headers& headers) const;
    void rewrite_tcp(const netif::Headers& headers, std::size_t offset, bool is_last);
    void rewrite_ipv6(const netif::Headers& headers, const Plan& cut, std::size_t index);
    void rewrite_ipv4(const netif::Headers& headers, std::size_t offset, std::size_t index, bool is_last);

    std::size_t mtu_;
    std::vector<std::byte> piece_;
    std::uint32_t identification_ = 0;
};

}  // namespace pbufkit::app
