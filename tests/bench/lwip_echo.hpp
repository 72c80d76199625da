// lwIP as an echo server at 192.0.2.2: Debian's, or one that was built with NO_SYS 1 and its own heap and
// pools.
#pragma once

extern "C" {  // Debian's lwipopts.h declares functions without it.
#include <lwip/opt.h>
}
#include <lwip/etharp.h>
#include <lwip/inet_chksum.h>
#include <lwip/init.h>
#include <lwip/tcp.h>
#include <lwip/tcpip.h>
#include <lwip/udp.h>
#include <netif/ethernet.h>

#include <cstring>
#include <functional>

#include "bench/loads.hpp"

namespace pbufkit::bench {

class LwipEcho {
public:
    /// lwIP can be started only once. From then on this thread holds its lock, and its timers stand still.
    static LwipEcho& instance() {
        static LwipEcho echo;
        return echo;
    }

    void input(wire::Bytes frame) {
        const auto length = static_cast<u16_t>(frame.size());
        pbuf* packet = pbuf_alloc(PBUF_RAW, length, pool);
        pbuf_take(packet, frame.data(), length);
        ethernet_input(packet, &interface_);
    }

    template <Place place>
    [[gnu::always_inline]] static bool use_one_packet() {
        pbuf* packet = pbuf_alloc(PBUF_TRANSPORT, 1400, place == Place::pool ? pool : PBUF_RAM);
        const bool pushed = pbuf_add_header(packet, 20) == 0;
        opaque(packet->payload);
        const bool pulled = pbuf_remove_header(packet, 20) == 0;
        pbuf_free(packet);
        return pushed && pulled;
    }

    static constexpr bool is_as_in_firmware = MEM_LIBC_MALLOC + MEMP_MEM_MALLOC == 0;

    Sent sent;
    std::function<void(pbuf&)> transmit;

private:
    /// In Debian's build, the elements of PBUF_POOL are too small for their buffers.
    static constexpr pbuf_type pool = is_as_in_firmware ? PBUF_POOL : PBUF_RAM;

    LwipEcho() {
#if NO_SYS
        lwip_init();
#else
        tcpip_init(nullptr, nullptr);
        LOCK_TCPIP_CORE();
#endif
        const ip4_addr_t address{PP_HTONL(0xC0000202)};
        const ip4_addr_t netmask{PP_HTONL(0xFFFFFF00)};
        netif_add(&interface_, &address, &netmask, nullptr, this, set_up, ethernet_input);
        netif_set_up(&interface_);

        udp_pcb* datagrams = udp_new();
        udp_bind(datagrams, IP4_ADDR_ANY, echo_port);
        udp_recv(datagrams, on_datagram, nullptr);
        tcp_pcb* listener = tcp_new();
        tcp_bind(listener, IP4_ADDR_ANY, echo_port);
        tcp_accept(tcp_listen(listener), on_accept);
    }

    static err_t set_up(::netif* interface) {
        interface->mtu = 1500;
        interface->hwaddr_len = 6;
        std::memcpy(interface->hwaddr, "\2\0\0\0\0\2", 6);
        interface->flags =
            NETIF_FLAG_BROADCAST | NETIF_FLAG_ETHARP | NETIF_FLAG_ETHERNET | NETIF_FLAG_LINK_UP;
        interface->output = etharp_output;
        interface->linkoutput = [](::netif* self, pbuf* frame) -> err_t {
            static_cast<LwipEcho*>(self->state)->send(*frame);
            return ERR_OK;
        };
        return ERR_OK;
    }

    void send(pbuf& frame) {
        sent.bytes += frame.tot_len;
        if (sent.keeps_headers) pbuf_copy_partial(&frame, sent.headers.data(), Client::tcp_payload_at, 0);
        if (transmit) transmit(frame);
    }

    static void on_datagram(void* /*self*/, udp_pcb* pcb, pbuf* payload, const ip_addr_t* from, u16_t port) {
        udp_sendto(pcb, payload, from, port);
        pbuf_free(payload);
    }

    static err_t on_accept(void* /*self*/, tcp_pcb* pcb, err_t /*error*/) {
        tcp_recv(pcb, on_data);
        tcp_sent(pcb, [](void*, tcp_pcb* same, u16_t) {
            return unread != nullptr ? send_unread(same) : err_t{ERR_OK};
        });
        return ERR_OK;
    }

    static err_t on_data(void* /*self*/, tcp_pcb* pcb, pbuf* data, err_t /*error*/) {
        if (data == nullptr) return tcp_close(pcb);
        if (unread == nullptr) {
            unread = data;
        } else {
            pbuf_cat(unread, data);
        }
        return send_unread(pcb);
    }

    static err_t send_unread(tcp_pcb* pcb) {
        while (unread != nullptr &&
               tcp_write(pcb, unread->payload, unread->len, TCP_WRITE_FLAG_COPY) == ERR_OK) {
            tcp_recved(pcb, unread->len);
            pbuf* done = std::exchange(unread, unread->next);
            done->next = nullptr;
            pbuf_free(done);
        }
        return ERR_OK;
    }

    static inline pbuf* unread = nullptr;  // It serves one connection.
    ::netif interface_{};
};

}  // namespace pbufkit::bench
