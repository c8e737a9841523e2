/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_RECORD_NETLINK_H
#define VYOMA_RECORD_NETLINK_H

#include <linux/jiffies.h>
#include <linux/vyoma_netlink.h>

/* What listeners are told of a message. */
struct vyoma_copy {
	const char *from, *to;
	const char *text;
	size_t len;
	enum vyoma_nl_step step; /* 0 unless it is part of a call */
	const char *tag;
	size_t tag_len;
};

/* Whether anyone has ever listened to messages, and the last jiffy in which nobody did. */
extern bool vyoma_netlink_taps;
extern unsigned long vyoma_netlink_untapped_at;

/* Whether a message is worth a look for listeners. */
static inline bool vyoma_netlink_tapped(void)
{
	if (!COMPAT_GENL_HAS_BIND)
		return true;
	return unlikely(READ_ONCE(vyoma_netlink_taps)) &&
	       jiffies - READ_ONCE(vyoma_netlink_untapped_at) > 0;
}

bool vyoma_netlink_wants_events(void);
void vyoma_netlink_event(const char *name, const char *to, const char *line, size_t len);
void vyoma_netlink_message(const struct vyoma_copy *copy);

int vyoma_netlink_init(void);
void vyoma_netlink_exit(void);

#endif
