// Everything that advice rests on, and the figures that several parts of it need.
#pragma once

#include "advice/counters.hpp"
#include "model/follow.hpp"

namespace pbufkit::app::lwip {

/// What the user has said beside the options.
struct Given {
    Firmware firmware;
    std::size_t connections = 0;            ///< To allow for at once; 0 means as many as the capture had.
    Counters counters{};                    ///< Empty if none were given.
    std::vector<std::string> candidates{};  ///< If several stations could be the device.
};

/// On the heap: a 1514-byte frame with its pbuf and block header, rounded up.
inline constexpr std::size_t full_packet = 1664;

struct Case {
    Case(const Followed& capture, const Options& configuration, const Given& said);

    /// The option that counts the receive buffers.
    [[nodiscard]] std::string_view receive_pool() const {
        return target.rx_buffers != 0 ? rx_pool : memp::pbuf_pool.option;
    }
    [[nodiscard]] std::size_t configured(std::string_view option) const;
    /// Whether that is the firmware's value, and not a default that stands in for it.
    [[nodiscard]] bool is_read(std::string_view option) const;
    /// Whether a flag has put another value in place of the one that the device ran with.
    [[nodiscard]] bool is_supposed(std::string_view option) const;
    /// Whether the build has it, and can run out of it.
    [[nodiscard]] bool is_limit(std::string_view option) const;

    /// Why the counters cannot be those of this run, if they cannot.
    [[nodiscard]] std::optional<Doubt> doubt_about_counters() const;
    /// The most that was in use, if the counters prove that the limit never ran out.
    [[nodiscard]] std::optional<std::size_t> proven_peak(std::string_view option) const;

    /// The connections that the capture had at once, and those that the user expects on top.
    [[nodiscard]] std::size_t seen_connections() const { return followed.estimate.need[Resource::tcp_pcb]; }
    [[nodiscard]] std::size_t further_connections() const {
        return given.connections - std::min(given.connections, seen_connections());
    }
    /// With those that the device did not take.
    [[nodiscard]] std::size_t wanted_connections() const;
    /// What the further connections take of a resource.
    [[nodiscard]] std::size_t further_need(const Peaks& peaks, Resource resource) const;
    /// A resource's need under one bound, with the further connections.
    [[nodiscard]] std::size_t need(const Peaks& peaks, Resource resource) const;
    [[nodiscard]] std::size_t worst(Resource resource) const {
        return std::max(need(followed.ceiling, resource), need(followed.cautious, resource));
    }
    /// Listeners and UDP sockets that the capture shows.
    [[nodiscard]] std::size_t servers() const {
        return observed.ports.tcp.size() + observed.ports.udp.size();
    }

    [[nodiscard]] std::size_t ring() const { return followed.report.device.rx_ring; }
    [[nodiscard]] std::size_t buffers_per_frame() const { return target.buffers_for(1514); }
    [[nodiscard]] std::size_t window_segments() const;
    [[nodiscard]] std::size_t window_buffers() const {
        return window_segments() * target.buffers_for(target.mss + target.transport_room - target.padding);
    }
    [[nodiscard]] std::size_t send_segments() const;
    /// On the heap, with the block's header.
    [[nodiscard]] std::size_t block(std::size_t request) const;
    [[nodiscard]] std::size_t segment_bytes() const { return block(target.tcp_pbuf(target.mss)); }
    [[nodiscard]] std::size_t send_buffer_bytes() const { return send_segments() * segment_bytes(); }
    /// What the applications that the options build keep on the heap for good.
    [[nodiscard]] std::size_t surely_kept() const;
    /// The largest block that one of the applications makes.
    [[nodiscard]] std::size_t largest_message() const;
    /// Whether the data may all be that of lwIP's httpd, which does not copy its files.
    [[nodiscard]] bool may_not_copy() const;

    const Followed& followed;
    const Observed& observed;
    const Options& options;
    const Given& given;
    const Counters& counters;
    Target target;
    std::vector<Application> applications;
};

}  // namespace pbufkit::app::lwip
