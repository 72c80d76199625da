#include "lwip/options/static_ram.hpp"

#include "pbufkit/mem/first_fit_heap.hpp"

namespace pbufkit::app::lwip {
namespace {

constexpr std::size_t pbuf_size = 16;

std::size_t alignment_of(const Options& options) {
    return std::bit_ceil(static_cast<std::size_t>(options["MEM_ALIGNMENT"].value.value_or(4)));
}

std::vector<RamItem> pools_of(const Options& options) {
    const auto with = [&](std::string_view name, std::size_t bytes) {
        return options.is_on(name) ? bytes : 0;
    };
    const std::size_t alignment = alignment_of(options);
    const auto buffer = static_cast<std::size_t>(options["PBUF_POOL_BUFSIZE"].value.value_or(0));
    const std::size_t tcp_pcb = 152 + with("TCP_QUEUE_OOSEQ", 4) + with("LWIP_TCP_KEEPALIVE", 8) +
                                with("LWIP_TCP_TIMESTAMPS", 8) + with("LWIP_WND_SCALE", 20) +
                                with("LWIP_TCP_SACK_OUT", 32);
    std::vector<RamItem> pools{
        {"PBUF_POOL_SIZE", detail::align_up(pbuf_size, alignment) + buffer},
        {"MEMP_NUM_PBUF", pbuf_size},
        {"MEMP_NUM_TCP_PCB", with("LWIP_TCP", tcp_pcb)},
        {"MEMP_NUM_TCP_PCB_LISTEN", with("LWIP_TCP", 28 + with("TCP_LISTEN_BACKLOG", 4))},
        {"MEMP_NUM_TCP_SEG", with("LWIP_TCP", 16 + with("LWIP_CHECKSUM_ON_COPY", 4))},
        {"MEMP_NUM_UDP_PCB", with("LWIP_UDP", 32 + with("LWIP_IGMP", 8))},
        {"MEMP_NUM_RAW_PCB", with("LWIP_RAW", 28)},
        {"MEMP_NUM_REASSDATA", with("IP_REASSEMBLY", 32)},
        {"MEMP_NUM_FRAG_PBUF", options.is_on("LWIP_NETIF_TX_SINGLE_PBUF") ? 0 : with("IP_FRAG", 24)},
        {"MEMP_NUM_ARP_QUEUE", with("ARP_QUEUEING", 8)},
        {"MEMP_NUM_SYS_TIMEOUT", with("LWIP_TIMERS", 16)},
    };
    for (RamItem& pool : pools) pool.element_size = detail::align_up(pool.element_size, alignment);
    return pools;
}

}  // namespace

std::size_t element_size(const Options& options, std::string_view option) {
    for (const RamItem& pool : pools_of(options)) {
        if (pool.option == option) return pool.element_size;
    }
    return 0;
}

std::vector<RamItem> static_ram(const Options& options) {
    std::vector<RamItem> items;
    const std::size_t alignment = alignment_of(options);
    if (options.has_own_heap()) {
        items.push_back({"MEM_SIZE"});
        if (const std::optional<std::int64_t> size = options["MEM_SIZE"].value) {
            const FirstFitHeap::Config heap{static_cast<std::size_t>(*size), alignment};
            items.back().bytes = FirstFitHeap::storage_size(heap) + FirstFitHeap::header_size(heap);
        }
    }
    for (RamItem pool : options.has_own_pools() ? pools_of(options) : std::vector<RamItem>{}) {
        const std::optional<std::int64_t> count = options[pool.option].value;
        const bool size_is_known = pool.option != "PBUF_POOL_SIZE" || options["PBUF_POOL_BUFSIZE"].value;
        if (count && size_is_known) pool.bytes = static_cast<std::size_t>(*count) * pool.element_size;
        if (pool.element_size != 0) items.push_back(pool);
    }
    return items;
}

std::optional<std::size_t> total_of(const std::vector<RamItem>& items) {
    std::size_t total = 0;
    for (const RamItem& item : items) {
        if (!item.bytes) return std::nullopt;
        total += *item.bytes;
    }
    return total;
}

}  // namespace pbufkit::app::lwip
