// SPDX-License-Identifier: GPL-2.0
/*
 * An app's way to its name, and away from it. A dead app stays the name's holder until a
 * successor comes, or newer deaths push the name out. So dying needs no memory.
 */

#include <linux/slab.h>

#include "inbox/close.h"
#include "inbox/stall.h"
#include "inbox/transfer.h"
#include "names/focus.h"
#include "names/handover.h"
#include "names/lifecycle.h"
#include "names/table.h"
#include "names/watch.h"
#include "record/events.h"
#include "record/supervisor.h"
#include "topics/kept.h"
#include "topics/subscriptions.h"

/* Names of which no instance runs, oldest first. Under vyoma_names_lock. */
struct vyoma_dead_list {
	struct list_head entries;
	unsigned int count, max;
};

/* The daemon's names and held inboxes have a list of their own, so no other death costs them. */
static struct vyoma_dead_list needed = { LIST_HEAD_INIT(needed.entries), .max = VYOMA_APPS_MAX };
static struct vyoma_dead_list others = { LIST_HEAD_INIT(others.entries), .max = 4096 };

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

static void unlist_dead(struct vyoma_entry *entry)
{
	if (!entry->dead_list)
		return;
	list_del(&entry->by_death);
	entry->dead_list->count--;
	entry->dead_list = NULL;
}

/* An instance that is neither running nor the holder leaves only its counts to the name. */
static void retire(struct vyoma_app *app)
{
	vyoma_transfer_count(app);
	app->entry->lines_out += READ_ONCE(app->lines_out);
	vyoma_names_free_id(app);
}

static void replace_holder(struct vyoma_entry *entry, struct vyoma_app *app)
{
	struct vyoma_app *old = vyoma_app_get(vyoma_entry_holder(entry));

	unlist_dead(entry);
	vyoma_entry_set_holder(entry, app);
	if (old)
		retire(old);
	vyoma_app_put(old);
}

static void forget(struct vyoma_entry *entry)
{
	vyoma_handover_discard(entry);
	vyoma_hold_end(vyoma_entry_holder(entry));
	replace_holder(entry, NULL);
	if (READ_ONCE(entry->kept_count))
		vyoma_kept_prune(entry);
	vyoma_entry_prune(entry);
}

static void list_dead(struct vyoma_entry *entry, struct vyoma_dead_list *list)
{
	unlist_dead(entry);
	entry->dead_list = list;
	list_add_tail(&entry->by_death, &list->entries);
	if (++list->count > list->max)
		forget(list_first_entry(&list->entries, struct vyoma_entry, by_death));
}

static void list_if_dead(struct vyoma_entry *entry)
{
	struct vyoma_app *holder = vyoma_entry_holder(entry);
	bool is_needed = holder->flags & VYOMA_APP_MANAGED || READ_ONCE(holder->inbox.held);

	if (holder->gone && !vyoma_handover_other(entry))
		list_dead(entry, is_needed ? &needed : &others);
}

static void announce(struct vyoma_app *app, enum vyoma_frame_type type)
{
	if (type == VYOMA_FRAME_NOTICE || app->flags & VYOMA_APP_MANAGED)
		vyoma_supervisor_tell(app, type);
	vyoma_names_wake_waiters();
}

static struct vyoma_app *driver_of(const struct vyoma_app *end)
{
	return rcu_dereference_protected(end->driver, lockdep_is_held(&vyoma_names_lock));
}

/* An @app that is gone already is a reservation: an inbox, and no process. */
static int insert(struct vyoma_entry *entry, struct vyoma_app *app, enum vyoma_role role,
		  struct vyoma_handover *handover)
{
	struct vyoma_app *old = vyoma_entry_holder(entry);
	struct vyoma_app *driver = app->device ? driver_of(app->device) : NULL;
	bool beside = old && !old->gone, follows = driver && driver != app;
	int err;

	if (beside && (!handover || old->flags & VYOMA_APP_LINK))
		return -EADDRINUSE;
	if (follows && !READ_ONCE(driver->inbox.closed))
		return -EBUSY;
	if (vyoma_live_apps >= VYOMA_APPS_MAX)
		return -ENOSPC;
	err = vyoma_handover_enter(entry, handover, app, beside ? old : NULL);
	if (err)
		return err;

	refcount_inc(&entry->refs);
	/* Pairs with the read in vyoma_drop(). */
	smp_store_release(&app->entry, entry);
	app->started_ns = ktime_get_boottime_ns();
	if (beside)
		app->ancestor = vyoma_app_get(vyoma_app_lineage(old));
	app->role = role;
	if (follows)
		vyoma_transfer_device(app->device, driver, app);
	if (old && !beside)
		vyoma_hold_pass(old, app);
	if (!beside)
		replace_holder(entry, app);
	if (app->gone) {
		list_if_dead(entry);
		return 0;
	}
	WRITE_ONCE(vyoma_live_apps, vyoma_live_apps + 1);
	if (role == VYOMA_ROLE_APP) {
		vyoma_event_spawn(app);
		if (!beside)
			vyoma_watch_announce(entry);
		announce(app, VYOMA_FRAME_CHANGE);
	}
	return 0;
}

/*
 * Makes @app the holder of its name, or of a new one if it is a tool. An heir
 * brings a @handover, which is taken over unless this fails.
 */
int vyoma_names_claim(struct vyoma_app *app, enum vyoma_role role, struct vyoma_handover *handover)
{
	int err = vyoma_names_alloc_id(app);
	struct vyoma_entry *entry;

	if (err)
		return err;
	if (role == VYOMA_ROLE_TOOL)
		app->name.len = scnprintf(app->name.text, sizeof(app->name.text),
					  VYOMA_TOOL_PUBLISHER "%u", app->id);
	entry = vyoma_entry_lock(&app->name);
	err = entry ? insert(entry, app, role, handover) : -ENOMEM;
	if (entry)
		vyoma_entry_unlock(entry);
	if (err)
		vyoma_names_free_id(app);
	return err;
}

/* Lets lines wait for an app that has yet to start. It uses @topics up, even if it fails. */
int vyoma_names_reserve(const struct vyoma_name *name, u32 flags, u32 inbox_size,
			struct vyoma_topics *topics)
{
	struct vyoma_app *app = vyoma_app_new();
	int err;

	if (!app) {
		vyoma_topics_discard(topics);
		return -ENOMEM;
	}
	app->name = *name;
	app->flags = flags;
	app->topics = topics;
	app->gone = true;
	app->inbox.size = inbox_size;
	app->inbox.closed = VYOMA_DROP_NOT_RUNNING;
	app->inbox.held = true;
	err = vyoma_names_claim(app, VYOMA_ROLE_APP, NULL);
	if (err)
		vyoma_topics_leave(app);
	vyoma_app_put(app);
	return err;
}

void vyoma_names_ready(struct vyoma_app *app)
{
	guard(spinlock)(&vyoma_names_lock);
	if (app->ready || app->gone)
		return;
	WRITE_ONCE(app->ready, true);
	if (app->role == VYOMA_ROLE_APP)
		announce(app, VYOMA_FRAME_CHANGE);
}

/* Stops holding the inbox of @app, which may have been all that its name was kept for. */
void vyoma_names_end_hold(struct vyoma_app *app)
{
	guard(spinlock)(&vyoma_names_lock);
	if (READ_ONCE(app->inbox.held))
		vyoma_topics_leave(app);
	vyoma_hold_end(app);
	if (app->entry->dead_list == &needed)
		list_if_dead(app->entry);
}

/* The daemon has no more use for the name, which can now be forgotten like any other. */
int vyoma_names_abandon(struct vyoma_app *app)
{
	guard(spinlock)(&vyoma_names_lock);
	if (!app->entry->dead_list)
		return -EBUSY;
	WRITE_ONCE(app->abandoned, true);
	list_dead(app->entry, &others);
	return 0;
}

/* Frees the name of an app that has died, or of a tool, which has no @death. */
void vyoma_names_release(struct vyoma_app *app, const struct vyoma_death *death)
{
	struct vyoma_entry *entry = app->entry;
	bool has_name;

	guard(spinlock)(&vyoma_names_lock);
	has_name = vyoma_app_has_name(app);
	WRITE_ONCE(app->gone, true);
	WRITE_ONCE(vyoma_live_apps, vyoma_live_apps - 1);
	vyoma_focus_forget(app);
	if (death && (death->how != VYOMA_HOW_EXITED || death->status))
		vyoma_inbox_crashed(app);
	vyoma_handover_died(app);
	if (death && has_name && READ_ONCE(app->holds))
		vyoma_hold_begin(app);
	if (!READ_ONCE(app->inbox.held))
		vyoma_topics_leave(app);
	if (has_name && app->topics)
		vyoma_kept_prune(entry);
	vyoma_inbox_close(app, VYOMA_DROP_NOT_RUNNING);
	if (!death) {
		forget(entry);
		return;
	}

	vyoma_names_mark_gone(app);
	app->death = *death;
	/*
	 * The name records no death of an heir that never held it, and an old version's never
	 * replaces a newer one.
	 */
	if (has_name || READ_ONCE(app->inbox.moved)) {
		entry->deaths++;
		if (has_name || !vyoma_entry_holder(entry)->gone)
			entry->death = *death;
	}
	vyoma_event_death(app);
	announce(app, VYOMA_FRAME_NOTICE);
	if (has_name)
		vyoma_watch_announce(entry);
	else
		retire(app);
	list_if_dead(entry);
}

/* The device's @end is being closed. */
void vyoma_names_close_device(struct vyoma_app *end)
{
	guard(spinlock)(&vyoma_names_lock);
	vyoma_transfer_device_end(end, driver_of(end));
}

/* No endpoint is open, so there is no watch, and each entry has a holder. */
void vyoma_names_exit(void)
{
	struct vyoma_app *app;
	unsigned long id = 0;

	while ((app = vyoma_names_next(&id))) {
		scoped_guard(spinlock, &vyoma_names_lock)
			forget(app->entry);
		vyoma_app_put(app);
	}
	vyoma_names_destroy();
}
