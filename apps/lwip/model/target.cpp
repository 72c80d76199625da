#include "model/target.hpp"

#include "options/rules.hpp"

namespace pbufkit::app::lwip {
namespace {

/// Keeps absurd values from making the model's own arithmetic absurd.
std::size_t bounded(const Options& options, std::string_view name, std::size_t least, std::size_t most) {
    return std::clamp(options.require(name), least, most);
}

/// A mailbox of size 0 is left to the port.
std::size_t queue_of(const Options& options, bool is_built, std::string_view mailbox,
                     std::string_view pool = {}) {
    if (!is_built) return SIZE_MAX;
    const std::size_t slots = options.count(mailbox) == 0 ? SIZE_MAX : options.count(mailbox);
    return pool.empty() || !options.has_own_pools() ? slots : std::min(slots, options.count(pool));
}

}  // namespace

Target::Target(const Options& options, const Firmware& firmware)
    : writes(options.is_on("LWIP_NETIF_TX_SINGLE_PBUF") ? Writes::copy : firmware.writes),
      rx_buffers(firmware.rx_buffers),
      tx_ring(firmware.tx_ring),
      alignment(std::bit_ceil(bounded(options, "MEM_ALIGNMENT", 1, 4096))),
      heap_size(options.has_own_heap() ? options.require(memp::heap.option) : 0),
      buffer_size(rx_buffers != 0 ? rx_buffer_size
                                  : aligned(bounded(options, "PBUF_POOL_BUFSIZE", 16, UINT16_MAX))),
      padding(bounded(options, "ETH_PAD_SIZE", 0, 256)),
      link_room(bounded(options, "PBUF_LINK_ENCAPSULATION_HLEN", 0, 1024) +
                bounded(options, "PBUF_LINK_HLEN", 0, 1024)),
      ip_room(link_room + bounded(options, "PBUF_IP_HLEN", 0, 1024)),
      transport_room(std::min<std::size_t>(header_allowance(options), 4096)),
      mss(bounded(options, "TCP_MSS", 28, UINT16_MAX)),
      window(options.require("TCP_WND")),
      send_buffer(bounded(options, "TCP_SND_BUF", 1, std::size_t{1} << 24U)),
      queue_length(bounded(options, "TCP_SND_QUEUELEN", 1, UINT16_MAX)),
      oversize(options.require("TCP_OVERSIZE")),
      reassembly_datagrams(reassembly_queues(options) != 0 ? options.require(memp::reassdata.option) : 0),
      reassembly_buffers(options.require("IP_REASS_MAX_PBUFS")),
      reassembly_age(std::chrono::seconds{bounded(options, "IP_REASS_MAXAGE", 0, 255)} +
                     std::chrono::milliseconds{500}),
      reassembly_age6(std::chrono::seconds{bounded(options, "IPV6_REASS_MAXAGE", 0, 255)}),
      time_wait(2 * std::chrono::milliseconds{options.require("TCP_MSL")}),
      has_tcp(options.is_on("LWIP_TCP")),
      queues_out_of_order(options.is_on("TCP_QUEUE_OOSEQ")),
      single_pbuf(options.is_on("LWIP_NETIF_TX_SINGLE_PBUF")),
      has_netconns(options.has_netconns()),
      has_ipv6(options.is_on("LWIP_IPV6")),
      input_queue(
          queue_of(options, options.has_input_mailbox(), "TCPIP_MBOX_SIZE", memp::tcpip_msg_inpkt.option)),
      tcp_mailbox(queue_of(options, has_netconns, "DEFAULT_TCP_RECVMBOX_SIZE")),
      udp_queue(queue_of(options, has_netconns, "DEFAULT_UDP_RECVMBOX_SIZE", memp::netbuf.option)) {}

}  // namespace pbufkit::app::lwip
