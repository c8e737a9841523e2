/* SPDX-License-Identifier: MIT */
/* What one agent leaves to the next until the box reboots. It is under /run, and wears no flash. */
#ifndef VYOMA_FLEET_MEMORY_H
#define VYOMA_FLEET_MEMORY_H

#include "fleet/format/report.h"

struct memory {
	char logs_ticket[VYOMA_FLEET_ID_SIZE];
	uint32_t refused, unlogged;
	char last_refusal[DETAIL_SIZE];
	int64_t requests_paid_ms, refusals_paid_ms; /* see allowance_take() */
};

extern struct memory memory;

/* Waits until no other agent runs, since one that vyomad has killed may not be gone yet. */
int memory_open(void);
int memory_save(void);

/*
 * A rate limit of one in @every_ms, after a burst of @burst. *@paid_ms is when it is all available
 * again. Returns 0 if it took one, or else how many milliseconds are left until it can.
 */
int64_t allowance_take(int64_t *paid_ms, int64_t every_ms, int burst);

#endif
