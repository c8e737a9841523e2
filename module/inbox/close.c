// SPDX-License-Identifier: GPL-2.0
/* Lines that will not be read: because their inbox closes, or because their sender takes them back. */

#include <linux/vyoma_text.h>

#include "inbox/call.h"
#include "inbox/close.h"
#include "inbox/queue.h"
#include "inbox/tick.h"
#include "record/drop.h"

/* @app may not have got to all the lines of its last read. */
void vyoma_inbox_drop_buffered(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;
	u32 lines = xchg(&inbox->buffered, 0);

	lockdep_assert_held(&inbox->lock);
	if (lines && !inbox->closed)
		vyoma_drop(inbox->buffered_from, app, VYOMA_DROP_BUFFERED, lines);
}

/* @app has crashed or been killed. */
void vyoma_inbox_crashed(struct vyoma_app *app)
{
	guard(spinlock)(&app->inbox.lock);
	vyoma_inbox_drop_buffered(app);
}

/* The tick does the purge, so this is safe in atomic context. */
void vyoma_inbox_shut(struct vyoma_app *app, enum vyoma_drop reason)
{
	struct vyoma_inbox *inbox = &app->inbox;

	if (!inbox->closed)
		vyoma_stall_now(app);
	if (inbox->closed != VYOMA_DROP_NOT_RUNNING)
		WRITE_ONCE(inbox->closed, reason);
	vyoma_calls_fail(app, reason == VYOMA_DROP_NOT_RUNNING ? VYOMA_FAILED_DIED :
								 vyoma_drop_word(reason));
}

/* Ends reading and writing. Safe in atomic context. */
void vyoma_inbox_close(struct vyoma_app *app, enum vyoma_drop reason)
{
	scoped_guard(inbox, app)
		vyoma_inbox_shut(app, reason);
	wake_up_interruptible_all(&app->inbox.readers);
	wake_up_interruptible_all(&app->outbox.writers);
}

/* Purges a closed inbox now, so that its drops are on record when the app is reaped. */
void vyoma_inbox_abandon(struct vyoma_app *app)
{
	scoped_guard(spinlock, &app->inbox.lock)
		if (app->inbox.held)
			return;
	/* The _sync() form would make a concurrent vyoma_stall_now() leak its reference. */
	if (cancel_delayed_work(&app->inbox.tick))
		vyoma_app_put(app);
	flush_work(&app->inbox.tick.work);
	vyoma_inbox_purge(app);
}

/* Moves what no driver is to get to @unread. Calls and timers are let go of under the lock. */
static void take_unread(struct vyoma_app *app, struct list_head *unread)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk, *next;
	u32 used = 0;

	list_for_each_entry_safe(chunk, next, &inbox->queue, node) {
		if (chunk->handling == VYOMA_HANDLE_OWNER)
			vyoma_inbox_remove(app, chunk, VYOMA_DROP_UNREAD);
		else if (vyoma_inbox_keeps_for_driver(inbox, chunk->kind))
			used += VYOMA_CHUNK_COST + chunk->len;
		else
			list_move_tail(&chunk->node, unread);
	}
	inbox->used = used;
	inbox->exempt = 0;
}

/* Empties a closed inbox of all that no driver is to get. That ends the cycles of references. */
void vyoma_inbox_purge(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk, *next;
	LIST_HEAD(unread);

	scoped_guard(inbox, app) {
		list_for_each_entry_safe(chunk, next, &inbox->parked, node)
			if (!vyoma_inbox_keeps_for_driver(inbox, chunk->kind))
				vyoma_inbox_remove(app, chunk, inbox->closed);
		take_unread(app, &unread);
		vyoma_inbox_admit(app);
		vyoma_chunk_put(inbox->spare);
		inbox->spare = NULL;
		vyoma_app_put(inbox->buffered_from);
		inbox->buffered_from = NULL;
		vyoma_app_put(rcu_replace_pointer(inbox->reply_to, NULL, true));
	}
	list_for_each_entry_safe(chunk, next, &unread, node) {
		/* Answers and notices to a dead app are of no loss to anyone. */
		if (chunk->sender && chunk->len)
			vyoma_drop(chunk->sender, app, VYOMA_DROP_UNREAD, chunk->lines);
		vyoma_chunk_put(chunk);
		cond_resched();
	}
}

/* Takes back the line of a sender that has given up waiting. */
void vyoma_inbox_withdraw(struct vyoma_app *sender)
{
	struct vyoma_app *to = vyoma_app_follow(&sender->outbox.waits_for);
	struct vyoma_chunk *chunk, *next;

	if (!to)
		return;
	scoped_guard(inbox, to) {
		list_for_each_entry_safe(chunk, next, &to->inbox.parked, node)
			if (chunk->sender == sender)
				vyoma_inbox_remove(to, chunk, VYOMA_DROP_FULL);
		vyoma_inbox_admit(to);
	}
	vyoma_app_put(to);
}

/* Returns false if the call has moved on to another instance. */
static bool expire_at(struct vyoma_app *callee, struct vyoma_call *call)
{
	guard(inbox)(callee);
	if (rcu_access_pointer(call->callee) != callee)
		return false;
	if (vyoma_call_goes_on(call))
		return true;
	if (call->request) {
		vyoma_inbox_remove(callee, call->request, VYOMA_DROP_TIMEOUT);
		vyoma_inbox_admit(callee);
	} else {
		vyoma_call_leave(callee, call);
		vyoma_call_fail(call, vyoma_drop_word(VYOMA_DROP_TIMEOUT));
	}
	return true;
}

/* Fails @call if it is still with its callee and its time is up, and withdraws its line. */
void vyoma_inbox_expire(struct vyoma_call *call)
{
	struct vyoma_app *callee;
	bool done = false;

	while (!done && (callee = vyoma_app_follow(&call->callee))) {
		done = expire_at(callee, call);
		vyoma_app_put(callee);
	}
}
