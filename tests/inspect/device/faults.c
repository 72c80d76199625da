/* Shortages, corruption, and leaks that no receive callback is to blame for. */
#include <string.h>

#include "device.h"
#include "lwip/stats.h"

SCENE(exhausted) {
    while (*memp_PBUF_POOL.tab != NULL) pool_pbuf();
    take(&memp_PBUF_POOL);
}

SCENE(drained_once) {
    void* burst[PBUF_POOL_SIZE + 1];
    for (int at = 0; at <= PBUF_POOL_SIZE; ++at) burst[at] = take(&memp_PBUF_POOL);
    for (int at = 0; at < PBUF_POOL_SIZE; ++at) give_back(&memp_PBUF_POOL, burst[at]);
}

SCENE(too_few_connections) {
    for (int count = 0; count < MEMP_NUM_TCP_PCB; ++count)
        connection("tcp_connection", ESTABLISHED, &tcp_active_pcbs);
    take(&memp_TCP_PCB);
}

SCENE(never_closed) {
    for (int count = 0; count < MEMP_NUM_TCP_PCB; ++count)
        connection("tcp_connection", CLOSE_WAIT, &tcp_active_pcbs);
}

SCENE(refused_a_connection) { take(&memp_TCP_PCB); }

SCENE(freed_twice) {
    struct pbuf* packet = expect("fault", pool_pbuf());
    packet->ref = 255;
    give_back(&memp_PBUF_POOL, packet);
}

SCENE(cycle) {
    void* element = expect("fault", take(&memp_TCP_SEG));
    give_back(&memp_TCP_SEG, element);
    give_back(&memp_TCP_SEG, element);
}

SCENE(trampled) { memset(*on_main_stack = expect("fault", pool_pbuf()), 'A', sizeof(struct pbuf)); }

SCENE(own_next) {
    struct pbuf* packet = *on_main_stack = expect("fault", pool_pbuf());
    packet->next = packet;
}

SCENE(broken_guard) {
    u8_t* element = *on_main_stack = expect("fault", pool_pbuf());
    element[memp_PBUF_POOL.size] = 'A';
}

SCENE(overwritten_counters) {
    memset(memp_PBUF_POOL.stats, 'A', sizeof(struct stats_mem));
    memset(&lwip_stats, 'A', sizeof lwip_stats);
}

SCENE(leaked_after_sending) {
    struct pbuf* packet = leak_frame(IP_PROTO_UDP, 0x0F, 0xA0);
    u8_t* frame = packet->payload = packet + 1;
    memcpy(frame + 6, OWN_MAC, 6);
    memcpy(frame + 26, "\xc0\x00\x02\x02\xc0\x00\x02\x01\x00\x09", 10);
    packet->len = packet->tot_len = 100;
}

/* The buffer of a packet that its callback did free is allocated anew, with room for headers. */
SCENE(leaked_over_an_old_frame) { leak_frame(IP_PROTO_UDP, 0, 9)->if_idx = 0; }

/* These damage what the scene `holders` has planted. */

SCENE(freed_in_queue) { give_back(&memp_PBUF_POOL, expect("fault", tcp_active_pcbs->refused_data->next)); }

SCENE(overrun) { memset(expect("fault", tcp_active_pcbs->callback_arg), 'A', 24 + 8); }

SCENE(wild) { tcp_active_pcbs->unsent->next = expect("fault", (void*)0xDEADBEE0); }
