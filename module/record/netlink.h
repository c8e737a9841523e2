/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_RECORD_NETLINK_H
#define VYOMA_RECORD_NETLINK_H

#include <linux/atomic.h>

/* Set once anyone has listened to messages. Until then, a sender skips the check for listeners. */
extern atomic_t vyoma_netlink_taps;

bool vyoma_netlink_wants_events(void);
void vyoma_netlink_event(const char *name, const char *to, const char *line, size_t len);
void vyoma_netlink_message(const char *from, const char *to, const char *text, size_t len);

int vyoma_netlink_init(void);
void vyoma_netlink_exit(void);

#endif
