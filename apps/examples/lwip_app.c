/* An application on real lwIP: UDP and TCP echo at port 7 on the raw API, and a thread at port 2323 that
 * answers each line with its length. Only `pbufkit_start` is particular to pbufkit.
 *
 *     pbufkit size --scenario mixed --app lwip_app
 */
#include <stdio.h>

#include "lwip/api.h"
#include "lwip/tcp.h"
#include "lwip/tcpip.h"
#include "lwip/udp.h"
#include "pbufkit/lwip_port.h"

enum { ECHO_PORT = 7, COUNTER_PORT = 2323, RETRY_MILLISECONDS = 10 };

static void echo_datagram(void* unused, struct udp_pcb* pcb, struct pbuf* request, const ip_addr_t* from,
                          u16_t port) {
    (void)unused;
    struct pbuf* reply = pbuf_alloc(PBUF_TRANSPORT, request->tot_len, PBUF_RAM);
    if (reply != NULL) {
        (void)pbuf_copy(reply, request);
        (void)udp_sendto(pcb, reply, from, port);
        pbuf_free(reply);
    }
    pbuf_free(request);
}

/* A connection of the TCP echo. */
struct echo {
    struct pbuf* unsent;
    u8_t peer_has_closed;
};

static void forget(void* state, err_t reason) {
    struct echo* echo = state;
    (void)reason;
    if (echo->unsent != NULL) pbuf_free(echo->unsent);
    mem_free(echo);
}

/* What finds no room stays, and keeps the window shut, until the next ACK or poll. */
static err_t send_back(void* state, struct tcp_pcb* pcb) {
    struct echo* echo = state;
    while (echo->unsent != NULL) {
        const u16_t length = (u16_t)LWIP_MIN(echo->unsent->len, tcp_sndbuf(pcb));
        if (length == 0 || tcp_write(pcb, echo->unsent->payload, length, TCP_WRITE_FLAG_COPY) != ERR_OK)
            break;
        echo->unsent = pbuf_free_header(echo->unsent, length);
        tcp_recved(pcb, length);
    }
    if (echo->unsent != NULL || !echo->peer_has_closed) return ERR_OK;
    tcp_arg(pcb, NULL);
    tcp_recv(pcb, NULL);
    tcp_sent(pcb, NULL);
    tcp_err(pcb, NULL);
    tcp_poll(pcb, NULL, 0);
    forget(echo, ERR_OK);
    if (tcp_close(pcb) == ERR_OK) return ERR_OK;
    tcp_abort(pcb);
    return ERR_ABRT;
}

static err_t on_sent(void* state, struct tcp_pcb* pcb, u16_t length) {
    (void)length;
    return send_back(state, pcb);
}

static err_t on_data(void* state, struct tcp_pcb* pcb, struct pbuf* data, err_t error) {
    struct echo* echo = state;
    (void)error;
    if (data == NULL) {
        echo->peer_has_closed = 1;
    } else if (echo->unsent == NULL) {
        echo->unsent = data;
    } else if (echo->unsent->tot_len <= UINT16_MAX - data->tot_len) {
        pbuf_cat(echo->unsent, data);
    } else {
        return ERR_MEM; /* A chain counts in 16 bits. lwIP offers the data again. */
    }
    return send_back(echo, pcb);
}

static err_t on_accept(void* unused, struct tcp_pcb* pcb, err_t error) {
    (void)unused;
    struct echo* echo = error == ERR_OK ? mem_calloc(1, sizeof *echo) : NULL;
    if (echo == NULL) return ERR_MEM;
    tcp_arg(pcb, echo);
    tcp_recv(pcb, on_data);
    tcp_sent(pcb, on_sent);
    tcp_err(pcb, forget);
    tcp_poll(pcb, send_back, 1);
    tcp_nagle_disable(pcb);
    return ERR_OK;
}

static void start_echo(void) {
    struct udp_pcb* datagrams = udp_new_ip_type(IPADDR_TYPE_ANY);
    struct tcp_pcb* connections = tcp_new_ip_type(IPADDR_TYPE_ANY);
    LWIP_ASSERT("lwIP has room for the echo services", datagrams != NULL && connections != NULL);
    (void)udp_bind(datagrams, IP_ANY_TYPE, ECHO_PORT);
    udp_recv(datagrams, echo_datagram, NULL);
    (void)tcp_bind(connections, IP_ANY_TYPE, ECHO_PORT);
    connections = tcp_listen(connections);
    LWIP_ASSERT("lwIP has room for a listener", connections != NULL);
    tcp_accept(connections, on_accept);
}

static err_t answer_lines(struct netconn* client, const struct pbuf* data, unsigned* length) {
    for (u16_t i = 0; i < data->tot_len; ++i) {
        ++*length;
        if (pbuf_get_at(data, i) != '\n') continue;
        char answer[16];
        const int size = snprintf(answer, sizeof answer, "%u\n", *length - 1);
        const err_t error = netconn_write(client, answer, (size_t)size, NETCONN_COPY);
        if (error != ERR_OK) return error;
        *length = 0;
    }
    return ERR_OK;
}

static void serve_client(struct netconn* client) {
    unsigned length = 0;
    struct pbuf* data = NULL;
    for (err_t error = ERR_OK; error == ERR_OK && netconn_recv_tcp_pbuf(client, &data) == ERR_OK;) {
        error = answer_lines(client, data, &length);
        pbuf_free(data);
    }
    (void)netconn_delete(client);
}

static void count_lines(void* unused) {
    (void)unused;
    struct netconn* listener = netconn_new(NETCONN_TCP);
    LWIP_ASSERT("lwIP has room for the counter", listener != NULL);
    (void)netconn_bind(listener, IP4_ADDR_ANY, COUNTER_PORT);
    while (netconn_listen(listener) != ERR_OK) sys_msleep(RETRY_MILLISECONDS);
    for (struct netconn* client = NULL;;) {
        /* A failure is only that of one client, for whom there was no memory. */
        if (netconn_accept(listener, &client) == ERR_OK) serve_client(client);
    }
}

void pbufkit_start(struct netif* netif) {
    (void)netif;
    LOCK_TCPIP_CORE();
    start_echo();
    UNLOCK_TCPIP_CORE();
    sys_thread_new("counter", count_lines, NULL, DEFAULT_THREAD_STACKSIZE, DEFAULT_THREAD_PRIO);
}
