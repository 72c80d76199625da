/* Halts in the middle of a call. `inspect` knows lwIP's functions by the names of their files. */
#include "device.h"
#include "lwip/ip.h"

/* The members of the socket layer's structures that `inspect` reads. */
struct netconn {
    int type, state;
    union {
        struct tcp_pcb* tcp;
    } pcb;
};

struct lwip_sock {
    struct netconn* conn;
    struct pbuf* lastdata;
} sockets[2];

static volatile int work;

NOT_INLINED void tcp_output_segment(void);
NOT_INLINED void lwip_recv_tcp(void);
NOT_INLINED void tcp_kill_timewait(void);
NOT_INLINED void check_reference(void);
NOT_INLINED void free_once_more(void);

/* The loop does work, so that it is no assertion's. */
NOT_INLINED static void wait_for_hardware(void) { HALT_HERE("wfi; mov r1, #0"); }

NOT_INLINED static void give_up(void) { HALT_HERE("wfi"); }

SCENE(in_input) { ip_data.current_netif = &ethernet; }

SCENE(in_output) {
    struct tcp_seg* between_queues = take(&memp_TCP_SEG);
    between_queues->p = heap_pbuf();
    tcp_output_segment();
}

SCENE(in_recv) {
    static struct netconn netconn;
    netconn = (struct netconn){0x10, 0, {connection("tcp_connection", ESTABLISHED, &tcp_active_pcbs)}};
    sockets[1] = (struct lwip_sock){&netconn, pool_pbuf()};
    give_back(&memp_PBUF_POOL, sockets[1].lastdata);
    lwip_recv_tcp();
}

SCENE(in_recycling) {
    for (int count = 0; count < MEMP_NUM_TCP_PCB; ++count)
        connection("tcp_time_wait", TIME_WAIT, &tcp_tw_pcbs);
    take(&memp_TCP_PCB);
    tcp_kill_timewait();
}

SCENE(in_assertion) { check_reference(); }

SCENE(in_assertion_handler) { free_once_more(); }

/* The work after each call keeps it from becoming a jump. */
#line 1 "tcp_out.c"
void tcp_output_segment(void) {
    wait_for_hardware();
    ++work;
}

#line 1 "sockets.c"
void lwip_recv_tcp(void) {
    wait_for_hardware();
    ++work;
}

#line 1 "tcp.c"
void tcp_kill_timewait(void) {
    wait_for_hardware();
    ++work;
}

#line 1 "pbuf.c"
void check_reference(void) { HALT_HERE("wfi"); }

void free_once_more(void) {
    give_up();
    ++work;
}

/* With --gc-sections the linker drops this, and its debug information then covers all code near address 0. */
void never_called(void) { __asm volatile(".space 16384"); }
