/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_APPS_H
#define VYOMACTL_VIEW_APPS_H

#include "ctl/view/facts.h"

struct app {
	struct vyoma_status status; /* only a name, if the kernel has never heard of it */
	struct vyoma_usage usage;
	bool configured; /* the daemon knows it */
	uint64_t lines_in, lines_out; /* since the look before */
	uint64_t lines_passed; /* of those out, the ones that were not refused */

	/* Filled in when first asked for. */
	uint64_t memory, memory_limit;
	char state[16];
};

struct apps {
	struct app *items; /* by name */
	size_t count;
	int64_t seen_ms;
	double secs; /* since the look before; 0 after the first */
	int daemon_error; /* 0 if it answers, and -ENOTCONN if there is none */
	int patience_ms; /* for each of its answers */
	bool all; /* keep those that are long dead too */
	bool kernel_only; /* do not ask the daemon */
	bool any_usage; /* one of them uses topics, calls or timers */
};

void apps_look(struct apps *apps);
void apps_clear(struct apps *apps);
struct app *apps_find(const struct apps *apps, const char *name);
double apps_rate(const struct apps *apps, uint64_t lines);

const char *app_state(struct apps *apps, struct app *app);
uint64_t app_memory(struct app *app);

#endif
