// SPDX-License-Identifier: GPL-2.0
/* What STATUS, USAGE and DEATH say of a name. */

#include <linux/pid.h>

#include "inbox/audience.h"
#include "inbox/timer.h"
#include "names/focus.h"
#include "names/handover.h"
#include "names/status.h"
#include "names/table.h"
#include "topics/subscriptions.h"

static void add_lines(struct vyoma_status *status, struct vyoma_app *app)
{
	if (!app)
		return;
	vyoma_inbox_sync(app);
	status->lines_in += READ_ONCE(app->inbox.lines);
	status->lines_out += READ_ONCE(app->lines_out);
}

void vyoma_app_status(struct vyoma_app *app, struct vyoma_status *status)
{
	struct vyoma_app *target = vyoma_app_follow(&app->outbox.waits_for);
	const struct vyoma_entry *entry = app->entry;
	int i;

	strscpy_pad(status->name, app->name.text);
	status->id = app->id;
	status->started_ns = app->started_ns;
	status->flags = app->flags;
	status->tag = app->tag;
	status->inbox_size = app->inbox.size;
	for (i = 1; i < VYOMA_DROP_COUNT; i++) {
		status->dropped_in[i] = atomic_long_read(&entry->dropped_in[i - 1]);
		status->dropped_out[i] = atomic_long_read(&entry->dropped_out[i - 1]);
	}
	if (target)
		strscpy(status->waits_for, target->name.text);
	vyoma_app_put(target);

	guard(spinlock)(&vyoma_names_lock);
	status->state = vyoma_app_state(app);
	status->pid = app->gone ? 0 : pid_vnr(app->pid);
	status->marks = (vyoma_focus_is_on(app) ? VYOMA_MARK_FOCUSED : 0) |
			(vyoma_inbox_stopping(&app->inbox) ? VYOMA_MARK_STOPPING : 0) |
			(READ_ONCE(app->inbox.end_seen) ? VYOMA_MARK_DRAINED : 0) |
			(READ_ONCE(app->inbox.held) ? VYOMA_MARK_HELD : 0) |
			(app->ready ? VYOMA_MARK_WAS_READY : 0) |
			(READ_ONCE(app->inbox.lines) ? VYOMA_MARK_GOT_LINES : 0);
	status->deaths = entry->deaths;
	status->death = entry->death;
	status->lines_in = entry->lines_in;
	status->lines_out = entry->lines_out;
	add_lines(status, vyoma_entry_holder(entry));
	add_lines(status, vyoma_handover_other(entry));
	status->inbox_used = READ_ONCE(app->inbox.used);
	vyoma_handover_status(entry, status);
}

/* The subscriptions go to @patterns, which has @size bytes. */
void vyoma_app_usage(struct vyoma_app *app, struct vyoma_usage *usage, char *patterns, size_t size)
{
	struct vyoma_entry *entry = app->entry;

	usage->published = atomic_long_read(&entry->published);
	usage->unheard = atomic_long_read(&entry->unheard);
	usage->calls_made = atomic_long_read(&entry->calls_made);
	usage->calls_failed = atomic_long_read(&entry->calls_failed);
	usage->calls_answered = atomic_long_read(&entry->calls_answered);
	usage->kept = READ_ONCE(entry->kept_count);
	if (app->topics)
		usage->patterns_len = vyoma_subscriptions_list(app->topics, patterns, size,
							       &usage->subscriptions);
	if (READ_ONCE(app->gone))
		return;
	usage->calls = atomic_read(vyoma_app_calls(app));
	usage->timers = vyoma_timers_count(app);
}

/* Returns how many of the name's holders have died. With none, it leaves @death as it is. */
u32 vyoma_names_last_death(const struct vyoma_name *name, struct vyoma_death *death)
{
	struct vyoma_entry *entry;

	guard(spinlock)(&vyoma_names_lock);
	entry = vyoma_entry_lookup(name);
	if (!entry)
		return 0;
	*death = entry->death;
	return entry->deaths;
}
