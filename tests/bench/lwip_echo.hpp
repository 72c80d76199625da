// Debian's lwIP as an echo server at 192.0.2.2. Its PBUF_POOL elements are too small, so all is PBUF_RAM.
#pragma once

extern "C" {  // Debian's lwipopts.h declares functions without it.
#include <lwip/opt.h>
}
#include <lwip/etharp.h>
#include <lwip/inet_chksum.h>
#include <lwip/tcp.h>
#include <lwip/tcpip.h>
#include <lwip/udp.h>
#include <netif/ethernet.h>

#include <cstring>
#include <functional>
#include <span>

namespace pbufkit::bench {

class LwipEcho {
public:
    /// lwIP can be started only once. From then on this thread holds its lock, and its timers stand still.
    static LwipEcho& instance() {
        static LwipEcho echo;
        return echo;
    }

    void input(std::span<const std::byte> frame) {
        const auto length = static_cast<u16_t>(frame.size());
        pbuf* packet = pbuf_alloc(PBUF_RAW, length, PBUF_RAM);
        pbuf_take(packet, frame.data(), length);
        ethernet_input(packet, &interface_);
    }

    std::function<void(pbuf&)> transmit = [](pbuf& /*frame*/) {};

private:
    LwipEcho() {
        tcpip_init(nullptr, nullptr);
        LOCK_TCPIP_CORE();
        const ip4_addr_t address{PP_HTONL(0xC0000202)};
        const ip4_addr_t netmask{PP_HTONL(0xFFFFFF00)};
        netif_add(&interface_, &address, &netmask, nullptr, this, set_up, ethernet_input);
        netif_set_up(&interface_);

        udp_pcb* datagrams = udp_new();
        udp_bind(datagrams, IP4_ADDR_ANY, 7);
        udp_recv(datagrams, on_datagram, nullptr);
        tcp_pcb* listener = tcp_new();
        tcp_bind(listener, IP4_ADDR_ANY, 7);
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
            static_cast<LwipEcho*>(self->state)->transmit(*frame);
            return ERR_OK;
        };
        return ERR_OK;
    }

    static void on_datagram(void* /*self*/, udp_pcb* pcb, pbuf* payload, const ip_addr_t* from, u16_t port) {
        udp_sendto(pcb, payload, from, port);
        pbuf_free(payload);
    }

    static err_t on_accept(void* /*self*/, tcp_pcb* pcb, err_t /*error*/) {
        tcp_recv(pcb, on_data);
        tcp_sent(pcb, [](void*, tcp_pcb* same, u16_t) { return send_unread(same); });
        return ERR_OK;
    }

    static err_t on_data(void* /*self*/, tcp_pcb* pcb, pbuf* data, err_t /*error*/) {
        if (data == nullptr) return tcp_close(pcb);
        if (pbuf*& unread = instance().unread_; unread == nullptr) {
            unread = data;
        } else {
            pbuf_cat(unread, data);
        }
        return send_unread(pcb);
    }

    static err_t send_unread(tcp_pcb* pcb) {
        pbuf*& unread = instance().unread_;
        while (unread != nullptr &&
               tcp_write(pcb, unread->payload, unread->len, TCP_WRITE_FLAG_COPY) == ERR_OK) {
            const u16_t length = unread->len;
            unread = pbuf_free_header(unread, length);
            tcp_recved(pcb, length);
        }
        return ERR_OK;
    }

    ::netif interface_{};
    pbuf* unread_ = nullptr;  // It serves one connection.
};

}  // namespace pbufkit::bench
