// SPDX-License-Identifier: GPL-2.0
/*
 * What time does to a waiting line: stuck readers, deadlocks and stall events.
 * An inbox ticks only while something waits, so an idle one costs no wake-up.
 */

#include "inbox/close.h"
#include "inbox/queue.h"
#include "inbox/stall.h"
#include "inbox/take.h"
#include "inbox/tick.h"
#include "record/events.h"

#define STALL_AFTER (10 * HZ)

/* @orphans sums the parked lines of dead senders, which nothing else bounds. */
static enum vyoma_drop judge(struct vyoma_app *app, struct vyoma_chunk *chunk, size_t *orphans)
{
	struct vyoma_app *sender = chunk->sender;
	struct vyoma_outbox *outbox = &sender->outbox;

	if (vyoma_inbox_keeps_for_driver(&app->inbox, chunk->kind))
		return VYOMA_DROP_NONE;
	if (app->inbox.held) {
		app->inbox.stuck = vyoma_older(app->inbox.full_since, VYOMA_PATIENCE);
		return app->inbox.stuck || !vyoma_kind_in(chunk->kind, VYOMA_HELD) ?
			       vyoma_held_drop(chunk->kind) :
			       VYOMA_DROP_NONE;
	}
	if (vyoma_kind_in(chunk->kind, VYOMA_BEST_EFFORT) &&
	    vyoma_older(app->inbox.full_since, VYOMA_PATIENCE)) {
		app->inbox.stuck = true;
		return VYOMA_DROP_STUCK;
	}
	if (READ_ONCE(sender->inbox.closed)) {
		if (*orphans > app->inbox.size)
			return VYOMA_DROP_FULL;
		*orphans += VYOMA_CHUNK_COST + chunk->len;
		return VYOMA_DROP_NONE;
	}
	if (!vyoma_kind_in(chunk->kind, VYOMA_BY_NAME) ||
	    !vyoma_older(outbox->since, VYOMA_PATIENCE))
		return VYOMA_DROP_NONE;

	/* A sender can be part of a cycle only if a line is waiting at its own inbox. */
	if (READ_ONCE(sender->inbox.full) && vyoma_stall_cycle(app, sender, VYOMA_PATIENCE)) {
		app->inbox.deadlocked = true;
		return VYOMA_DROP_DEADLOCK;
	}
	if (!outbox->stall_reported && vyoma_older(outbox->since, STALL_AFTER)) {
		outbox->stall_reported = true;
		if (sender->role == VYOMA_ROLE_APP && app->role == VYOMA_ROLE_APP)
			vyoma_event_stall(sender, app);
	}
	return VYOMA_DROP_NONE;
}

/* The two sides of a handover are not slow, and neither is an app that is held up by them. */
static bool waits_for_handover(struct vyoma_app *app)
{
	unsigned int steps = vyoma_app_count() + 1;

	guard(rcu)();
	for (; app && steps--; app = rcu_dereference(app->outbox.waits_for))
		if (READ_ONCE(app->inbox.gated) || vyoma_app_hands_over(app))
			return true;
	return false;
}

static void tick(struct work_struct *work)
{
	struct vyoma_app *app = container_of(work, struct vyoma_app, inbox.tick.work);
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk, *next;
	size_t orphans = 0;
	bool finished;

	spin_lock(&inbox->lock);
	finished = inbox->closed && !inbox->held;
	if (!finished) {
		if (waits_for_handover(app))
			WRITE_ONCE(inbox->full_since, jiffies);
		list_for_each_entry_safe(chunk, next, &inbox->parked, node) {
			enum vyoma_drop reason = judge(app, chunk, &orphans);

			if (reason)
				vyoma_inbox_remove(app, chunk, reason);
		}
		vyoma_inbox_admit(app);
		if (!list_empty(&inbox->parked))
			vyoma_stall_arm(app);
		vyoma_inbox_wake_at_end(app);
	}
	spin_unlock(&inbox->lock);

	if (finished)
		vyoma_inbox_purge(app);
	vyoma_app_put(app);
}

void vyoma_inbox_init(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;

	spin_lock_init(&inbox->lock);
	INIT_LIST_HEAD(&inbox->queue);
	INIT_LIST_HEAD(&inbox->parked);
	INIT_DELAYED_WORK(&inbox->tick, tick);
	vyoma_inbox_wake_init(inbox);
	init_waitqueue_head(&app->outbox.writers);
}
