/* -DIDLE plants nothing. -DEXHAUSTED, -DFREED_TWICE, -DCYCLE, -DFREED_IN_QUEUE, -DOVERRUN, -DWILD and
   -DIN_CALL each add one fault. */
#include <string.h>

#include "device.h"
#include "lwip/ip4_frag.h"
#include "lwip/ip6_frag.h"
#include "lwip/priv/nd6_priv.h"
#include "lwip/priv/tcp_priv.h"
#include "lwip/udp.h"

#define NOT_INLINED __attribute__((noinline))

struct etharp_entry {
    struct pbuf* q;
    u32_t address;
};

struct tcp_pcb *tcp_active_pcbs, *tcp_tw_pcbs;
struct udp_pcb* udp_pcbs;
struct etharp_entry arp_table[ARP_TABLE_SIZE];
struct nd6_neighbor_cache_entry neighbor_cache[LWIP_ND6_NUM_NEIGHBORS];
struct ip_reassdata* reassdatagrams;
struct netif ethernet, *netif_list;
struct ip_globals ip_data;
struct tcp_seg inseg;

struct {
    u32_t status;
    u32_t buffer;
} rx_ring[4];

/* Its padding keeps a part of what was there before. */
struct {
    u8_t flag;
    u32_t count;
} padded;

static void print(const char* text) {
    register int operation __asm("r0") = 4; /* SYS_WRITE0 */
    register const char* argument __asm("r1") = text;
    __asm volatile("bkpt 0xab" : "+r"(operation) : "r"(argument) : "memory");
}

NOT_INLINED void* expect(const char* name, void* address) {
    char digits[] = " 00000000\n";
    for (int place = 0; place < 8; ++place)
        digits[8 - place] = "0123456789abcdef"[(u32_t)address >> 4 * place & 15];
    print(name);
    print(digits);
    return address;
}

void on_sensor(void* argument, struct udp_pcb* pcb, struct pbuf* packet, const ip_addr_t* peer, u16_t port) {
    print("sensor\n");
}

err_t on_request(void* argument, struct tcp_pcb* pcb, struct pbuf* packet, err_t error) { return ERR_OK; }

void release_rx_buffer(struct pbuf* packet) { give_back(&memp_RX_POOL, packet); }

static struct tcp_seg* segment(const char* holder, struct pbuf* data) {
    struct tcp_seg* queued = expect(holder, take(&memp_TCP_SEG));
    queued->p = expect(holder, data);
    return queued;
}

static struct tcp_pcb* connection(const char* holder, enum tcp_state state, struct tcp_pcb** list) {
    struct tcp_pcb* pcb = expect(holder, take(&memp_TCP_PCB));
    *pcb = (struct tcp_pcb){.remote_ip = IPADDR4_INIT_BYTES(192, 0, 2, 1),
                            .next = *list,
                            .state = state,
                            .local_port = 80,
                            .remote_port = 4000,
                            .recv = on_request};
    return *list = pcb;
}

static void plant_tcp(void) {
    connection("tcp_time_wait", TIME_WAIT, &tcp_tw_pcbs);
    connection("tcp_half_open", SYN_RCVD, &tcp_active_pcbs);
    struct tcp_pcb* pcb = connection("tcp_connection", ESTABLISHED, &tcp_active_pcbs);
    pcb->unsent = segment("tcp_unsent", heap_pbuf());
    pcb->unacked = segment("tcp_unacked", heap_pbuf());
    pcb->unacked->next = segment("tcp_unacked", heap_pbuf());
    pcb->ooseq = segment("tcp_out_of_order", pool_pbuf());
    pcb->refused_data = expect("tcp_unread", pool_pbuf());
    pcb->refused_data->next = expect("tcp_unread", pool_pbuf());
    pcb->callback_arg = expect("application", take_from_heap(24));
}

static void plant_ip(void) {
    arp_table[1].q = expect("arp_queue", heap_pbuf());
    neighbor_cache[2].q = expect("neighbour_queue", take(&memp_ND6_QUEUE));
    neighbor_cache[2].q->p = expect("neighbour_queue", heap_pbuf());
    reassdatagrams = expect("reassembly", take(&memp_REASSDATA));
    reassdatagrams->p = expect("reassembly", pool_pbuf());
    *(void**)reassdatagrams->p->payload = expect("reassembly", pool_pbuf());
    ethernet.loop_first = expect("loopback_queue", heap_pbuf());
}

static void plant_driver(void) {
    struct rx_buffer* buffer = expect("application", take(&memp_RX_POOL));
    buffer->custom = (struct pbuf_custom){{.payload = buffer->bytes, .flags = PBUF_FLAG_IS_CUSTOM, .ref = 1},
                                          release_rx_buffer};
    rx_ring[2].buffer = (u32_t)buffer->bytes;
}

/* As a receive callback gets it: the payload has moved past the headers. */
static struct pbuf* leak_frame(u8_t protocol, u8_t port_first_byte, u8_t port_second_byte) {
    struct pbuf* packet = expect("leaked", pool_pbuf());
    u8_t* frame = packet->payload;
    memcpy(frame + 12, "\x08\x00\x45\x00\x00\x56\x00\x00\x00\x00\x40\x00\x00\x00\xc0\x00\x02\x01", 18);
    frame[23] = protocol;
    frame[36] = port_first_byte;
    frame[37] = port_second_byte;
    frame[39] = 66;   /* UDP's length */
    frame[46] = 0x50; /* TCP's data offset */
    packet->payload = frame + (protocol == IP_PROTO_TCP ? 54 : 42);
    return packet;
}

NOT_INLINED static void plant_leaks(void) {
    leak_frame(IP_PROTO_UDP, 0, 9)->next = expect("leaked", pool_pbuf());
    inseg.p = leak_frame(IP_PROTO_TCP, 80, 0);
    struct pbuf* freed = pool_pbuf();
    *freed = (struct pbuf){.payload = expect("leaked", take_from_heap(40))};
    struct pbuf* volatile deep_in_stack[64];
    deep_in_stack[0] = leak_frame(IP_PROTO_UDP, 0, 9);
    void* beside_flag = expect("leaked", heap_pbuf());
    memcpy(&padded, &beside_flag, sizeof beside_flag);
    give_back(&memp_PBUF_POOL, freed);
}

NOT_INLINED static void plant_fault(void) {
#if defined EXHAUSTED
    while (take(&memp_PBUF_POOL) != NULL) {
    }
#elif defined FREED_TWICE
    struct pbuf* packet = expect("fault", pool_pbuf());
    packet->ref = 255;
    give_back(&memp_PBUF_POOL, packet);
#elif defined CYCLE
    void* element = expect("fault", take(&memp_TCP_SEG));
    give_back(&memp_TCP_SEG, element);
    give_back(&memp_TCP_SEG, element);
#elif defined FREED_IN_QUEUE || defined IN_CALL
    give_back(&memp_PBUF_POOL, expect("fault", tcp_active_pcbs->refused_data->next));
#elif defined OVERRUN
    memset(expect("fault", tcp_active_pcbs->callback_arg), 'A', 24 + 8);
#elif defined WILD
    tcp_active_pcbs->unsent->next = expect("fault", (void*)0xDEADBEE0);
#endif
#if defined IN_CALL
    ip_data.current_netif = &ethernet;
#endif
}

NOT_INLINED static void plant(void) {
    start_allocators();
    netif_list = &ethernet;
    udp_pcbs = expect("application", take(&memp_UDP_PCB));
    *udp_pcbs = (struct udp_pcb){.local_port = 9, .recv = on_sensor};
#if !defined IDLE
    plant_tcp();
    plant_ip();
    plant_driver();
    plant_rtos();
    plant_leaks();
#endif
}

void reset(void) {
    plant();
#if !defined IDLE
    void* volatile in_hand = expect("call_stack", pool_pbuf());
    plant_fault();
#endif
    print("ready\n");
    /* No register may keep what the calls above left in it. */
    for (;;)
        __asm volatile("ldm %0, {r0-r3, r12}; wfi" : : "r"(neighbor_cache) : "r0", "r1", "r2", "r3", "r12");
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset};
