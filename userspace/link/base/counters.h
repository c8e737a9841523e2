/* SPDX-License-Identifier: MIT */
/* What status.json counts. A name is a string literal, and appears once it has been counted. */
#ifndef VYOMA_LINK_COUNTERS_H
#define VYOMA_LINK_COUNTERS_H

#include "lib/base/util.h"

struct counter {
	const char *name;
	bool is_drop;
	uint64_t value;
};

void count(const char *name, uint64_t more);
void count_drop(const char *reason, uint64_t more);

/* Returns them all, and how many they are in *@len. */
const struct counter *counters(size_t *len);

/* Says that something else in the status has changed. Counting does so by itself. */
void status_changed(void);
void status_on_change(void (*changed)(void));

/* One line for the link's log. It is escaped here, so it may quote the network. */
__printf(1, 2) void note(const char *format, ...);

#endif
