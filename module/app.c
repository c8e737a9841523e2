// SPDX-License-Identifier: GPL-2.0
/* An app's lifetime and its counters. */

#include <linux/pid.h>
#include <linux/slab.h>

#include "app.h"
#include "events.h"
#include "focus.h"
#include "handover.h"
#include "names.h"

static_assert(VYOMA_DROP_COUNT <= VYOMA_DROP_SLOTS);

struct vyoma_app *vyoma_app_new(void)
{
	struct vyoma_app *app = kzalloc(sizeof(*app), GFP_KERNEL_ACCOUNT);

	if (!app)
		return NULL;
	refcount_set(&app->refs, 1);
	INIT_LIST_HEAD(&app->by_focus);
	INIT_LIST_HEAD(&app->post.node);
	vyoma_inbox_init(app);
	return app;
}

/* The inbox is empty by now: the endpoint or the tick that purged it held a reference. */
void vyoma_app_free(struct vyoma_app *app)
{
	vyoma_app_put(app->runner);
	put_pid(app->pid);
	kfree_rcu(app, rcu);
}

void vyoma_app_status(struct vyoma_app *app, struct vyoma_status *status)
{
	struct vyoma_app *target = vyoma_app_follow(&app->outbox.waits_for);
	int i;

	strscpy_pad(status->name, app->name.text);
	status->id = app->id;
	status->started_ns = app->started_ns;
	status->flags = app->flags;
	status->tag = app->tag;
	status->lines_in = READ_ONCE(app->inbox.lines);
	status->lines_out = READ_ONCE(app->lines_out);
	status->inbox_used = READ_ONCE(app->inbox.used);
	status->inbox_size = app->inbox.size;
	for (i = 1; i < VYOMA_DROP_COUNT; i++) {
		status->dropped_in[i] = atomic_long_read(&app->dropped_in[i - 1]);
		status->dropped_out[i] = atomic_long_read(&app->dropped_out[i - 1]);
	}
	if (target)
		strscpy(status->waits_for, target->name.text);
	vyoma_app_put(target);

	guard(spinlock)(&vyoma_names_lock);
	status->state = vyoma_app_state(app);
	status->pid = app->gone ? 0 : pid_vnr(app->pid);
	status->marks = (vyoma_focus_is_on(app) ? VYOMA_MARK_FOCUSED : 0) |
			(READ_ONCE(app->inbox.stopping) ? VYOMA_MARK_STOPPING : 0) |
			(READ_ONCE(app->inbox.end_seen) ? VYOMA_MARK_DRAINED : 0) |
			(READ_ONCE(app->inbox.held) ? VYOMA_MARK_HELD : 0) |
			(app->ready ? VYOMA_MARK_WAS_READY : 0);
	status->deaths = app->deaths;
	status->death = app->death;
	vyoma_handover_status(app, status);
}

/* Returns whether the drop belongs in the events, which never speak of tools. */
static bool count_for_sender(struct vyoma_app *from, enum vyoma_drop reason, unsigned int count)
{
	if (!from)
		return true;
	atomic_long_add(count, &from->dropped_out[reason - 1]);
	WRITE_ONCE(from->last_drop, reason);
	return from->role != VYOMA_ROLE_TOOL;
}

/* Accounts for lines that @to will never read. @from is NULL for Vyoma's own. */
void vyoma_drop(struct vyoma_app *from, struct vyoma_app *to, enum vyoma_drop reason,
		unsigned int count)
{
	atomic_long_add(count, &to->dropped_in[reason - 1]);
	if (count_for_sender(from, reason, count) && to->role != VYOMA_ROLE_TOOL)
		vyoma_event_drop(from, to->name.text, reason, count);
}

/* Accounts for a line that never got as far as an app. */
void vyoma_drop_unrouted(struct vyoma_app *from, const char *to, enum vyoma_drop reason)
{
	if (count_for_sender(from, reason, 1) && !str_has_prefix(to, VYOMA_TOOL_PUBLISHER))
		vyoma_event_drop(from, to, reason, 1);
}
