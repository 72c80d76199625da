// Follows lwIP's own lists, which say exactly why each block on them is held.
#include <fmt/format.h>

#include <set>

#include "inspect/image/damage.hpp"
#include "inspect/image/flows.hpp"
#include "pbufkit/stack/wire/ipv4.hpp"

namespace pbufkit::app::inspect {
namespace {

// Of `enum tcp_state`.
constexpr std::uint32_t established = 4;
constexpr std::uint32_t time_wait = 10;

class QueueWalk {
public:
    explicit QueueWalk(Survey& survey) : survey_(survey), device_(survey.device) {}

    void run() {
        connections("tcp_active_pcbs");
        connections("tcp_tw_pcbs");
        control_blocks();
        neighbours("arp_table", Holder::arp_queue);
        neighbours("neighbor_cache", Holder::neighbour_queue);
        fragments("ip_reassdata");
        fragments("ip6_reassdata");
        interfaces();
        sockets();
    }

private:
    /// Whether it is safe to go on from `object`.
    bool claim(const Object& object, const Claim& claim) {
        Allocation* block = survey_.find(object.address());
        if (block == nullptr && object.is_readable() && !survey_.lists_every_block) {
            block = &survey_.add({object.address(), object.type().size, std::string(memp::heap.name)});
        }
        if (block == nullptr) {
            // A driver may keep its pbufs in an array.
            if (!object.is_readable()) report_wild_link(claim.pointed_to_by, object.address(), survey_);
            return object.is_readable();
        }
        if (!block->is_used) {
            survey_.has_broken_links = true;
            survey_.inconsistencies.push_back(fmt::format(
                "{} leads to {:#010x} in {}, which is free. It was freed while lwIP still had it queued.",
                claim.pointed_to_by, block->address, block->pool));
            return false;
        }
        if (!block->claim) block->claim = {claim.holder, claim.pointed_to_by, claim.flow, true};
        if (block->address == object.address() && block->type == nullptr) block->type = &object.type();
        block->is_walked = true;
        return true;
    }

    /// The items of a list, up to any that is not sound. Each has been claimed.
    template <class Next>
    std::vector<Object> walk(Object item, const Claim& holder, Next next) {
        std::vector<Object> items;
        std::set<Address> own;
        for (; item && claim(item, holder); item = next(item)) {
            if (!own.insert(item.address()).second) {
                survey_.has_broken_links = true;
                survey_.inspection.corruption.push_back(
                    fmt::format("{} has a cycle at {:#010x}.", holder.pointed_to_by, item.address()));
                break;
            }
            // Lists can share a tail, and walking it again for each would take quadratic time.
            if (!walked_.emplace(item.address(), holder.holder).second) break;
            items.push_back(item);
        }
        return items;
    }

    std::vector<Object> list(const Object& head, const Claim& holder) {
        return walk(head.target(), holder, [](const Object& item) { return item["next"].target(); });
    }

    /// A pbuf, or a list whose entries each have one, as the options decide.
    void packets(const Object& head, const Claim& holder) {
        for (const Object& item : list(head, holder)) list(item["p"], holder);
    }

    void connections(const std::string& variable) {
        for (const Object& pcb :
             list(device_.variable(variable, "tcp_pcb"), {Holder::tcp_connection, variable})) {
            const Flow flow = flow_of_pcb(pcb, wire::protocol::tcp);
            const std::uint32_t state = pcb["state"].number();
            const Holder open = state < established ? Holder::tcp_half_open : Holder::tcp_connection;
            if (Allocation* block = survey_.find(pcb.address()))
                block->claim = {state == time_wait ? Holder::tcp_time_wait : open, variable, flow,
                                !awaits_close(pcb)};
            for (const auto& [member, holder] : {std::pair{"unsent", Holder::tcp_unsent},
                                                 {"unacked", Holder::tcp_unacked},
                                                 {"ooseq", Holder::tcp_out_of_order},
                                                 {"refused_data", Holder::tcp_unread}}) {
                packets(pcb[member],
                        {holder, fmt::format("{} of the tcp_pcb at {:#010x}", member, pcb.address()), flow});
            }
        }
    }

    void control_blocks() {
        for (const char* variable : {"udp_pcbs", "raw_pcbs", "tcp_bound_pcbs", "next_timeout"})
            list(device_.variable(variable), {Holder::application, variable});
        list(device_.variable("tcp_listen_pcbs")["listen_pcbs"], {Holder::application, "tcp_listen_pcbs"});
    }

    void neighbours(std::string_view table, Holder holder) {
        const std::vector<Object> entries = device_.variable(table).elements();
        for (std::size_t index = 0; index < entries.size(); ++index) {
            packets(entries[index]["q"], {holder, fmt::format("{}[{}].q", table, index)});
        }
    }

    /// Each fragment's header is overwritten with a link to the next fragment.
    void fragments(std::string_view tag) {
        const auto next = [&](const Object& pbuf) {
            return device_.at("pbuf", device_.number(pbuf["payload"].number()).value_or(0));
        };
        Claim holder{Holder::reassembly, "reassdatagrams"};
        for (const Object& datagram : list(device_.variable("reassdatagrams", tag), holder)) {
            holder.flow = flow_of_fragments(datagram);
            for (const Object& fragment : walk(datagram["p"].target(), holder, next))
                list(fragment["next"], holder);
        }
    }

    void interfaces() {
        for (const Object& netif : interfaces_of(device_)) {
            const std::string name = fmt::format("the netif at {:#010x}", netif.address());
            list(netif["loop_first"], {Holder::loopback_queue, "loop_first of " + name});
            for (const Object& slot : netif["client_data"].elements())
                client_data(slot.number(), {Holder::application, "client_data of " + name});
        }
    }

    /// The state of DHCP and its kin, or a list of multicast groups.
    void client_data(Address pointer, const Claim& holder) {
        Allocation* block = survey_.find(pointer);
        if (block == nullptr || !block->is_used || block->claim || block->address != pointer) return;
        block->claim = {holder.holder, holder.pointed_to_by, {}, true};
        if (block->pool.ends_with("_GROUP")) list(device_.at(block->type, pointer)["next"], holder);
    }

    /// What a `recv` left of a segment.
    void sockets() {
        const std::vector<Object> table = device_.variable("sockets", "lwip_sock").elements();
        for (std::size_t index = 0; index < table.size(); ++index) {
            const Object netconn = table[index]["conn"].target();
            const Flow flow = flow_of_netconn(netconn);
            if (flow.protocol != wire::protocol::tcp) continue;
            walk(device_.at("pbuf", table[index]["lastdata"].number()),
                 {Holder::tcp_unread, fmt::format("sockets[{}].lastdata", index), flow},
                 [](const Object& pbuf) { return pbuf["next"].target(); });
        }
    }

    Survey& survey_;
    const Device& device_;
    std::set<std::pair<Address, Holder>> walked_;
};

}  // namespace

void follow_queues(Survey& survey) { QueueWalk(survey).run(); }

}  // namespace pbufkit::app::inspect
