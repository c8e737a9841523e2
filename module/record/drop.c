// SPDX-License-Identifier: GPL-2.0
/* Counts each line that is dropped, for the names at both its ends, and records it as an event. */

#include "record/drop.h"
#include "record/events.h"

static_assert(VYOMA_DROP_COUNT <= VYOMA_DROP_SLOTS);

/* Returns whether the drop belongs in the events, which never speak of tools. */
static bool count_for_sender(struct vyoma_app *from, enum vyoma_drop reason, unsigned int count)
{
	struct vyoma_entry *entry;

	if (!from)
		return true;
	entry = READ_ONCE(from->entry);
	if (entry)
		atomic_long_add(count, &entry->dropped_out[reason - 1]);
	/* These two befall earlier lines, and must not hide what became of the one just sent. */
	if (reason == VYOMA_DROP_OLDEST || reason == VYOMA_DROP_UNREAD)
		cmpxchg(&from->last_drop, 0, reason);
	else
		WRITE_ONCE(from->last_drop, reason);
	return from->role != VYOMA_ROLE_TOOL;
}

/* Accounts for lines that @to will never read. @from is NULL for Vyoma's own. */
void vyoma_drop(struct vyoma_app *from, struct vyoma_app *to, enum vyoma_drop reason,
		unsigned int count)
{
	/* A device can write to its first driver while that registers. */
	struct vyoma_entry *entry = READ_ONCE(to->entry);

	if (entry)
		atomic_long_add(count, &entry->dropped_in[reason - 1]);
	if (count_for_sender(from, reason, count) && to->role != VYOMA_ROLE_TOOL)
		vyoma_event_drop(vyoma_app_local(from), to->name.text, reason, count);
}

/* Accounts for a line that never got as far as an app. */
void vyoma_drop_unrouted(struct vyoma_app *from, const char *to, enum vyoma_drop reason)
{
	if (count_for_sender(from, reason, 1) && !str_has_prefix(to, VYOMA_TOOL_PUBLISHER))
		vyoma_event_drop(vyoma_app_local(from), to, reason, 1);
}
