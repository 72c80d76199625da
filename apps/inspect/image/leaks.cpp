// A leaked frame still has its headers, and they lead to the code that got it.
#include <fmt/format.h>

#include <set>

#include "inspect/image/survey.hpp"
#include "pbufkit/netif/frame.hpp"

namespace pbufkit::app::inspect {
namespace {

/// Walking this far down a list of control blocks finds any that a device has, and ends on a cycle.
constexpr int most_control_blocks = 1024;

struct FoundFrame {
    netif::Headers headers;
    std::size_t payload_at;  ///< How far lwIP had moved `payload` past the Ethernet header's start.
    bool is_arp;
};

/// The nearest Ethernet header that lies at or before the payload, in the pbuf's own block or just before
/// the bytes that it refers to.
std::optional<FoundFrame> frame_in(const Survey& survey, const Allocation& block) {
    const Address payload = survey.device.at(block.type, block.address)["payload"].number();
    const std::uint32_t inside = payload - block.address - block.type->size;
    const std::size_t room = inside < block.size ? inside : netif::max_headers_size;
    constexpr std::size_t padding = 2;  // ETH_PAD_SIZE puts the header after the payload's start.
    for (std::size_t back = 0; back <= std::min(room, netif::max_headers_size) + padding; ++back) {
        const auto start = static_cast<Address>(payload + padding - back);
        const std::string_view bytes = survey.image.memory.bytes(start, netif::max_headers_size);
        const netif::Frame frame{std::as_bytes(std::span(bytes)), UINT16_MAX};
        if (bytes.size() < netif::max_headers_size) continue;
        const netif::Headers headers(frame);
        const bool is_arp = headers.arp(frame).has_value();
        if (headers.is_ip() || is_arp) return FoundFrame{headers, back - std::min(back, padding), is_arp};
    }
    return std::nullopt;
}

/// The function in `callback` of the first control block of a list for which `key` is `value`.
std::string callback_of(const Survey& survey, const Object& head, std::string_view key, std::uint32_t value,
                        std::string_view callback) {
    Object pcb = head.target();
    for (int count = 0; pcb && count < most_control_blocks; ++count, pcb = pcb["next"].target()) {
        if (pcb[key].number() == value) return survey.firmware.describe_function(pcb[callback].number());
    }
    return {};
}

void name_callback(const Survey& survey, const Flow& flow, Leak& leak) {
    const Device& device = survey.device;
    if (flow.protocol == wire::protocol::udp) {
        leak.callback =
            callback_of(survey, device.variable("udp_pcbs"), "local_port", flow.local_port, "recv");
    } else if (flow.protocol == wire::protocol::tcp) {
        leak.callback =
            callback_of(survey, device.variable("tcp_active_pcbs"), "local_port", flow.local_port, "recv");
    } else {
        leak.callback = callback_of(survey, device.variable("raw_pcbs"), "protocol", flow.protocol, "recv");
    }
    if (leak.callback.starts_with("recv_udp ") || leak.callback.starts_with("recv_tcp ")) {
        leak.hint =
            "A netconn or socket got them. Its thread must free what netconn_recv gives it, with "
            "netbuf_delete.";
    } else if (!leak.callback.empty()) {
        leak.hint =
            fmt::format("lwIP gave them to {}, which must call pbuf_free on every path.", leak.callback);
    } else if (flow.protocol == wire::protocol::tcp) {
        const std::string accept = callback_of(survey, device.variable("tcp_listen_pcbs")["listen_pcbs"],
                                               "local_port", flow.local_port, "accept");
        leak.hint =
            accept.empty()
                ? "Their connection is gone."
                : fmt::format("Their connection is gone. Look at the receive callback that {} sets.", accept);
    }
}

std::string traffic_of(const Flow& flow, bool is_sent) {
    const char* direction = is_sent ? "from" : "to";
    if (flow.protocol == wire::protocol::tcp)
        return fmt::format("TCP {} port {}", direction, flow.local_port);
    if (flow.protocol == wire::protocol::udp)
        return fmt::format("UDP {} port {}", direction, flow.local_port);
    if (flow.protocol == wire::protocol::icmp || flow.protocol == wire::protocol::icmp6) return "ICMP";
    return fmt::format("IP protocol {}", flow.protocol);
}

class LeakSorter {
public:
    explicit LeakSorter(Survey& survey) : survey_(survey) {}

    void run() {
        std::vector<Allocation*> lost;
        std::set<Address> pointed_to;
        for (auto& [address, block] : survey_.allocations) {
            if (!block.is_used || block.claim) continue;
            lost.push_back(&block);
            for (const Address pointer : survey_.pointers_in(block)) {
                if (const Allocation* other = survey_.find(pointer); other != nullptr && other != &block)
                    pointed_to.insert(other->address);
            }
        }
        // The head of a chain has the headers.
        std::stable_partition(lost.begin(), lost.end(),
                              [&](const Allocation* block) { return !pointed_to.contains(block->address); });
        for (Allocation* block : lost) {
            if (!block->claim) sort_chain(*block);
        }
        for (Allocation* block : lost) count(*block);
        auto& leaks = survey_.inspection.leaks;
        std::stable_sort(leaks.begin(), leaks.end(),
                         [](const Leak& a, const Leak& b) { return a.blocks > b.blocks; });
    }

private:
    /// Until the blocks are counted, `pointed_to_by` carries the kind from a chain's head to the rest of it.
    void sort_chain(Allocation& head) {
        const Allocation* packet = &head;
        if (head.pool == "NETBUF")
            packet = survey_.find(survey_.device.at(head.type, head.address)["p"].number());
        const std::optional<FoundFrame> frame =
            packet != nullptr && packet->is_pbuf() ? frame_in(survey_, *packet) : std::nullopt;
        Flow flow;
        Leak kind = frame ? kind_of(*frame, packet->pool, flow) : kind_of(head);
        head.claim = {Holder::leaked, kind.what, flow};
        if (!kinds_.contains(kind.what) && kind.hint.empty() && frame) name_callback(survey_, flow, kind);
        kinds_.emplace(kind.what, kind);
        survey_.spread_claim(head);
    }

    static Leak kind_of(const FoundFrame& frame, std::string_view pool, Flow& flow) {
        const bool is_whole = frame.payload_at == 0;
        const bool is_sent = is_whole && pool == heap_name;
        flow = frame.headers.flow(is_sent);
        // TCP's input turns the ports into host order where they lie.
        if (frame.headers.tcp && frame.payload_at > frame.headers.transport_at) {
            flow.local_port = __builtin_bswap16(flow.local_port);
            flow.remote_port = __builtin_bswap16(flow.remote_port);
        }
        const std::string traffic = frame.is_arp ? "ARP" : traffic_of(flow, is_sent);
        if (is_sent)
            return {.pool = {},
                    .what = traffic + ", sent",
                    .hint =
                        "The sender must free a pbuf after udp_send, and the driver must free each reference "
                        "that it takes."};
        if (!is_whole) return {.pool = {}, .what = traffic};
        return {.pool = {},
                .what = traffic + ", with its Ethernet header",
                .hint =
                    "Either it was sent and not freed, or the stack never took it: a driver must free a "
                    "frame when netif->input fails."};
    }

    static Leak kind_of(const Allocation& block) {
        if (block.is_pbuf())
            return {.pool = {},
                    .what = "pbufs without headers",
                    .hint = "Look for a pbuf_alloc without its pbuf_free."};
        if (block.pool != heap_name) return {.pool = {}, .what = "elements of " + block.pool};
        return {.pool = {},
                .what = fmt::format("blocks of {} bytes", block.size),
                .hint = "Look for a mem_malloc of about that size without its mem_free."};
    }

    void count(Allocation& block) {
        if (!block.claim) return;
        const std::string what = std::exchange(block.claim->pointed_to_by, "");
        std::vector<Leak>& leaks = survey_.inspection.leaks;
        const auto [place, is_new] = places_.emplace(std::pair(block.pool, what), leaks.size());
        if (is_new) {
            Leak& leak = leaks.emplace_back(kinds_.at(what));
            leak.pool = block.pool;
            leak.example = block.address;
        }
        ++leaks[place->second].blocks;
    }

    Survey& survey_;
    std::map<std::string, Leak> kinds_;
    std::map<std::pair<std::string, std::string>, std::size_t> places_;  // In `Inspection::leaks`.
};

}  // namespace

void explain_leaks(Survey& survey) { LeakSorter(survey).run(); }

}  // namespace pbufkit::app::inspect
