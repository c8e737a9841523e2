/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_TOP_MODEL_H
#define VYOMACTL_TOP_MODEL_H

#include "ctl/view/traffic.h"

struct top {
	struct apps apps;
	struct traffic traffic;
	json_t *devices; /* as "vyomactl devices" has them */
	json_t *link; /* NULL on a box that has none */
	json_t *events; /* the newest first */
	uint64_t last_event;
	int64_t devices_due;

	struct app **order; /* the apps, as they are shown */
	size_t sort; /* the column */
	bool reversed;
};

void top_update(struct top *top);
const char *top_daemon_word(const struct top *top);
void top_clear(struct top *top);

#endif
