/* Makes an lwIP application a board for `pbufkit --app`. Define `pbufkit_start`, and build the port's C files
 * in place of lwIP's mem.c and memp.c, your sys_arch.c and your Ethernet driver. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

struct netif;

/* Starts your application. lwIP is running, and the interface is up with the command's addresses. It is
 * called in a thread of its own, without the core lock, and need not return. */
void pbufkit_start(struct netif* netif);

/* Optional, and only with NO_SYS: the rest of your main loop. It is called after each frame, and each
 * millisecond. */
void pbufkit_poll(void);

/* Optional: the run is over. Free what you keep on purpose, or it counts as leaked. */
void pbufkit_shut_down(void);

/* The words of --app-arg. A null pointer ends them. */
extern char** pbufkit_arguments;

#ifdef __cplusplus
}
#endif
