// SPDX-License-Identifier: GPL-2.0
/*
 * What time does to a waiting line: stuck readers, deadlocks and stall events.
 * An inbox ticks only while something waits, so an idle one costs no wake-up.
 */

#include "events.h"
#include "handover.h"
#include "names.h"
#include "reader.h"
#include "stall.h"

#define TICK (HZ / 8)
#define STALL_AFTER (10 * HZ)

static bool older(unsigned long since, unsigned long age)
{
	return jiffies - since >= age;
}

void vyoma_stall_arm(struct vyoma_app *app)
{
	lockdep_assert_held(&app->inbox.lock);
	/* The tick takes the lock before it puts its reference, so this is in time. */
	if ((!app->inbox.closed || app->inbox.held) &&
	    queue_delayed_work(vyoma_workqueue, &app->inbox.tick, TICK))
		vyoma_app_get(app);
}

void vyoma_stall_now(struct vyoma_app *app)
{
	lockdep_assert_held(&app->inbox.lock);
	if (!mod_delayed_work(vyoma_workqueue, &app->inbox.tick, 0))
		vyoma_app_get(app);
}

/*
 * Notes that a line waits for @app. Its time runs from here, not from its last
 * read: an idle reader that is hit by a burst has not been slow.
 */
void vyoma_stall_begin(struct vyoma_app *app)
{
	if (!app->inbox.full) {
		app->inbox.full = true;
		WRITE_ONCE(app->inbox.full_since, jiffies);
	}
	vyoma_stall_arm(app);
}

/*
 * Whether @to waits for @from, through any chain of lines sent by name, with
 * none on the way having read or sent for @age. The walk is not atomic, but a
 * link that old was there when the walk began.
 */
bool vyoma_stall_cycle(struct vyoma_app *to, struct vyoma_app *from, unsigned long age)
{
	unsigned int steps = vyoma_names_count();
	struct vyoma_app *app = to;

	guard(rcu)();
	while (app && steps--) {
		if (!older(READ_ONCE(app->inbox.full_since), age))
			return false;
		if (app == from)
			return true;
		if (!READ_ONCE(app->outbox.by_name) || !older(READ_ONCE(app->outbox.since), age))
			return false;
		app = rcu_dereference(app->outbox.waits_for);
	}
	return false;
}

/* @orphans sums the parked lines of dead senders, which nothing else bounds. */
static enum vyoma_drop judge(struct vyoma_app *app, struct vyoma_chunk *chunk, size_t *orphans)
{
	struct vyoma_app *sender = chunk->sender;
	struct vyoma_outbox *outbox = &sender->outbox;

	if (app->inbox.held) {
		app->inbox.stuck = older(app->inbox.full_since, VYOMA_PATIENCE);
		return app->inbox.stuck || chunk->kind != VYOMA_KIND_NAMED ?
			       VYOMA_DROP_NOT_RUNNING :
			       VYOMA_DROP_NONE;
	}
	if (chunk->kind == VYOMA_KIND_OFFERED && older(app->inbox.full_since, VYOMA_PATIENCE)) {
		app->inbox.stuck = true;
		return VYOMA_DROP_STUCK;
	}
	if (READ_ONCE(sender->inbox.closed)) {
		if (*orphans > app->inbox.size)
			return VYOMA_DROP_FULL;
		*orphans += VYOMA_CHUNK_COST + chunk->len;
		return VYOMA_DROP_NONE;
	}
	if (chunk->kind != VYOMA_KIND_NAMED || !older(outbox->since, VYOMA_PATIENCE))
		return VYOMA_DROP_NONE;

	/* Only a sender that is waited for itself can be part of a cycle. */
	if (READ_ONCE(sender->inbox.full) && vyoma_stall_cycle(app, sender, VYOMA_PATIENCE)) {
		app->inbox.deadlocked = true;
		return VYOMA_DROP_DEADLOCK;
	}
	if (!outbox->stall_reported && older(outbox->since, STALL_AFTER)) {
		outbox->stall_reported = true;
		if (sender->role == VYOMA_ROLE_APP && app->role == VYOMA_ROLE_APP)
			vyoma_event_stall(sender, app);
	}
	return VYOMA_DROP_NONE;
}

/* The two sides of a handover are not slow, and neither is an app that is held up by them. */
static bool is_excused(struct vyoma_app *app)
{
	unsigned int steps = vyoma_names_count() + 1;

	guard(rcu)();
	for (; app && steps--; app = rcu_dereference(app->outbox.waits_for))
		if (READ_ONCE(app->inbox.gated) || vyoma_handover_offered(app))
			return true;
	return false;
}

void vyoma_stall_tick(struct work_struct *work)
{
	struct vyoma_app *app = container_of(work, struct vyoma_app, inbox.tick.work);
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk, *next;
	size_t orphans = 0;
	LIST_HEAD(trash);
	bool finished;

	spin_lock(&inbox->lock);
	finished = inbox->closed && !inbox->held;
	if (!finished) {
		if (is_excused(app))
			WRITE_ONCE(inbox->full_since, jiffies);
		list_for_each_entry_safe(chunk, next, &inbox->parked, node) {
			enum vyoma_drop reason = judge(app, chunk, &orphans);

			if (reason)
				vyoma_inbox_reject(app, chunk, reason, &trash);
		}
		vyoma_inbox_admit(app);
		if (!list_empty(&inbox->parked))
			vyoma_stall_arm(app);
		vyoma_reader_tick(app);
	}
	spin_unlock(&inbox->lock);

	vyoma_inbox_empty_trash(&trash);
	if (finished)
		vyoma_inbox_purge(app);
	vyoma_app_put(app);
}
