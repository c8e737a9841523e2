// SPDX-License-Identifier: GPL-2.0
/* Schedules an inbox's tick, which stall.c carries out, and finds senders that wait in a cycle. */

#include "inbox/tick.h"

#define TICK (HZ / 8)

void vyoma_stall_arm(struct vyoma_app *app)
{
	lockdep_assert_held(&app->inbox.lock);
	/* The tick needs this lock to put its reference, so we can take that after queueing. */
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
	unsigned int steps = vyoma_app_count();
	struct vyoma_app *app = to;

	guard(rcu)();
	while (app && steps--) {
		if (!vyoma_older(READ_ONCE(app->inbox.full_since), age))
			return false;
		if (app == from)
			return true;
		if (!READ_ONCE(app->outbox.by_name) ||
		    !vyoma_older(READ_ONCE(app->outbox.since), age))
			return false;
		app = rcu_dereference(app->outbox.waits_for);
	}
	return false;
}
