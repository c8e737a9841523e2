// SPDX-License-Identifier: MIT
/* All the units, in the order of starting, and by name. */

#include <search.h>

#include "daemon/unit/list.h"

struct unit_list units = { .pending = TAILQ_HEAD_INITIALIZER(units.pending) };

/* A tree of tsearch(), whose keys are the units' names. */
static void *by_name;

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

struct unit *unit_find(const char *name)
{
	char **found = tfind(name, &by_name, compare_names);

	return found ? (struct unit *)(*found - offsetof(struct unit, name)) : NULL;
}

static void insert_pending(struct unit *unit)
{
	struct unit *earlier = TAILQ_LAST(&units.pending, unit_queue);

	while (earlier && earlier->rank > unit->rank)
		earlier = TAILQ_PREV(earlier, unit_queue, pending);
	if (earlier)
		TAILQ_INSERT_AFTER(&units.pending, earlier, unit, pending);
	else
		TAILQ_INSERT_HEAD(&units.pending, unit, pending);
}

void unit_set_pending(struct unit *unit, bool is_pending)
{
	if (is_pending && !unit->is_pending)
		insert_pending(unit);
	else if (!is_pending && unit->is_pending)
		TAILQ_REMOVE(&units.pending, unit, pending);
	unit->is_pending = is_pending;
}

/* Puts it last. */
void unit_list_add(struct unit *unit)
{
	static uint64_t added;

	unit->rank = added++;
	unit_set_pending(unit, true);
	units.items = vyoma_need(reallocarray(units.items, units.count + 1, sizeof(struct unit *)));
	units.items[units.count++] = unit;
	vyoma_need(tsearch(unit->name, &by_name, compare_names));
}

void unit_list_remove(struct unit *unit)
{
	size_t i = 0;

	unit_set_pending(unit, false);
	while (units.items[i] != unit)
		i++;
	memmove(&units.items[i], &units.items[i + 1], (--units.count - i) * sizeof(struct unit *));
	tdelete(unit->name, &by_name, compare_names);
}
