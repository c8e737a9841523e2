/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_FACTS_H
#define VYOMACTL_VIEW_FACTS_H

#include "ctl/view/request.h"

bool runs(const struct vyoma_status *app);
unsigned int restarts(const struct vyoma_status *app);
uint64_t cpu_usec(const char *name);
__u64 drops_sum(const __u64 drops[VYOMA_DROP_SLOTS]);
__u64 dropped(const struct vyoma_status *app);

/* Of a running app. Unless @limit is NULL, it gets the app's limit, or 0 for none. */
uint64_t memory_bytes(const struct vyoma_status *app, uint64_t *limit);

/* @unit is the daemon's description, or NULL. */
const char *state_word(const struct vyoma_status *app, const json_t *unit);

#endif
