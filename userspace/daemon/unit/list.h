/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_UNIT_LIST_H
#define VYOMAD_UNIT_LIST_H

#include "daemon/unit/types.h"

struct unit_list {
	struct unit **items;
	size_t count;

	/*
	 * Those that may need something of the event loop, in the same order. The loop visits
	 * only these, so that a turn of it costs no more for all the apps that just run.
	 */
	TAILQ_HEAD(unit_queue, unit) pending;
};

extern struct unit_list units;

#define for_each_unit(unit)           \
	for (size_t unit##_index = 0; \
	     unit##_index < units.count && ((unit) = units.items[unit##_index]); unit##_index++)

struct unit *unit_find(const char *name);
void unit_list_add(struct unit *unit);
void unit_list_remove(struct unit *unit);
void unit_set_pending(struct unit *unit, bool is_pending);

#endif
