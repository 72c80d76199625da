#include "capture/find_device.hpp"

#include <map>

namespace pbufkit::app {
namespace {

constexpr std::uint64_t frames_to_read = 10'000;

/// How often an address was seen to do each thing.
struct Evidence {
    std::uint64_t asked_for_echo = 0;
    std::uint64_t opens_like_lwip = 0;
    std::uint64_t asked_to_connect = 0;
    std::uint64_t has_lower_port = 0;
    std::uint64_t addressed = 0;
    std::uint64_t mentioned = 0;
    std::optional<MacAddress> sends_from;
    std::optional<MacAddress> receives_at;

    [[nodiscard]] std::array<std::uint64_t, 6> rank(Role role) const {
        if (role == Role::lwip_device) {
            return {opens_like_lwip, asked_for_echo, asked_to_connect, has_lower_port, addressed, mentioned};
        }
        return {asked_for_echo, opens_like_lwip, asked_to_connect, has_lower_port, addressed, mentioned};
    }
};

class Survey {
public:
    explicit Survey(LocalPort port) : port_(port.value_or(7)) {}

    void add(const netif::Frame& frame, bool has_real_macs) {
        const netif::Headers headers(frame);
        if (!headers.ethernet) return;
        const MacAddress& source = headers.ethernet->source;
        const MacAddress& destination = headers.ethernet->destination;
        if (has_real_macs && !destination.is_group()) ++frames_to_[destination.octets];
        if (const std::optional<wire::ArpMessage> arp = headers.arp(frame)) {
            ++of(arp->target).mentioned;
            if (has_real_macs && !source.is_group()) of(arp->sender).sends_from = source;
        }
        if (!headers.ip) return;
        Evidence& sender = of(headers.ip->source);
        Evidence& receiver = of(headers.ip->destination);
        ++sender.mentioned;
        if (has_real_macs && !source.is_group() && !sender.sends_from) sender.sends_from = source;
        if (destination.is_group()) return;
        if (has_real_macs && !receiver.receives_at) receiver.receives_at = destination;
        weigh(frame, headers, sender, receiver);
    }

    [[nodiscard]] std::optional<Subnet> likeliest(Role role) const {
        std::optional<Subnet> found;
        std::array<std::uint64_t, 6> best{};
        for (const auto& [address, evidence] : evidence_) {
            if (!Ipv4Address{address}.is_unicast() || evidence.rank(role) <= best) continue;
            best = evidence.rank(role);
            found = Subnet{{address}};
        }
        return found;
    }

    [[nodiscard]] std::optional<std::string> doubt(Role role, const std::optional<Subnet>& given) const {
        if (given && evidence_.contains(given->address.value)) return std::nullopt;
        const std::optional<Subnet> found = likeliest(role);
        if (given) {
            return format(given->address) + " is not in the first 10,000 frames." +
                   (found ? " Did you mean --ip " + format(found->address) + "?" : "");
        }
        if (found) return std::nullopt;
        return "No IPv4 station was found in the first 10,000 frames. If there is one, give --ip.";
    }

    void conclude(Role role, DeviceAddresses& addresses) {
        if (!addresses.ip) addresses.ip = likeliest(role);
        if (addresses.mac) return;
        if (addresses.ip) {
            const Evidence& device = of(addresses.ip->address);
            addresses.mac = device.sends_from ? device.sends_from : device.receives_at;
        } else if (!frames_to_.empty()) {
            const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
            addresses.mac = MacAddress{std::max_element(frames_to_.begin(), frames_to_.end(), fewer)->first};
        }
    }

private:
    Evidence& of(Ipv4Address address) { return evidence_[address.value]; }

    void weigh(const netif::Frame& frame, const netif::Headers& headers, Evidence& sender,
               Evidence& receiver) const {
        const Flow flow = headers.flow();
        const bool is_ping = flow.protocol == wire::protocol::icmp && headers.ip->fragment_offset == 0 &&
                             headers.transport_at < frame.bytes.size() &&
                             wire::get8(&frame.bytes[headers.transport_at]) == 8;
        ++receiver.addressed;
        if (is_ping || flow.local_port == port_) ++receiver.asked_for_echo;
        if (flow.local_port < flow.remote_port) ++receiver.has_lower_port;
        if (!headers.tcp || !headers.tcp->has(wire::tcp_flag::syn)) return;
        ++(headers.tcp->has(wire::tcp_flag::ack) ? sender : receiver).asked_to_connect;
        // By default lwIP offers no option but the segment size, and starts its packets with a TTL of 255.
        const bool plain = headers.tcp->size == wire::TcpHeader::min_size + 4;
        const bool is_answer = headers.tcp->has(wire::tcp_flag::ack);
        if (plain && (headers.ip->time_to_live > 128 || !is_answer)) {
            sender.opens_like_lwip += headers.ip->time_to_live;
        }
    }

    std::uint16_t port_;
    std::map<std::uint32_t, Evidence> evidence_;
    std::map<std::array<std::uint8_t, 6>, std::uint64_t> frames_to_;
};

}  // namespace

std::optional<std::string> find_device(const CaptureInput& input, Role role, LocalPort echo_port,
                                       DeviceAddresses& addresses) {
    netif::CaptureReader reader(*input.file);
    LinkConverter converter({});
    Survey survey(echo_port);
    netif::Record record;
    for (bool more = reader.next(record); more;
         more = reader.records_read() < frames_to_read && reader.next_or_stop(record)) {
        const std::optional<netif::Frame> frame = converter.convert(record);
        if (frame && input.filter.accepts(*frame)) {
            survey.add(*frame, record.link_type == netif::link_type::ethernet);
        }
    }
    std::optional<std::string> warning = survey.doubt(role, addresses.ip);
    survey.conclude(role, addresses);
    return warning;
}

}  // namespace pbufkit::app
