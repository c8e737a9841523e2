// SPDX-License-Identifier: GPL-2.0
/*
 * Moves lines from one instance's inbox to the next one's: after a restart, or in a handover.
 *
 * An inbox is "held" while it has no live reader: that of a reserved name, or of an app
 * between restarts. It is closed to all but lines sent by name, calls and topic lines, which it
 * keeps for the name's next holder. In the same way, a dead driver's inbox keeps its device's lines
 * for the next driver.
 *
 * Two inbox locks are taken only here, the old holder's first, and under vyoma_names_lock.
 */

#include "inbox/call.h"
#include "inbox/close.h"
#include "inbox/queue.h"
#include "inbox/tick.h"
#include "inbox/transfer.h"
#include "inbox/view.h"
#include "record/drop.h"

static void lock_second(struct vyoma_app *app) __acquires(&app->inbox.lock)
{
	spin_lock_nested(&app->inbox.lock, SINGLE_DEPTH_NESTING);
	vyoma_inbox_catch_up(&app->inbox);
}

/* Comes just before the inbox is closed. */
void vyoma_hold_begin(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;

	guard(inbox)(app);
	if (inbox->closed)
		return;
	inbox->held = true;
	inbox->stuck = false;
	inbox->deadlocked = false;
	WRITE_ONCE(inbox->full_since, jiffies);
}

static void let_go(struct vyoma_app *app)
{
	lockdep_assert_held(&app->inbox.lock);
	app->inbox.held = false;
	vyoma_stall_now(app);
}

/* Stops holding the inbox. Its lines are then dropped. */
void vyoma_hold_end(struct vyoma_app *app)
{
	guard(inbox)(app);
	if (app->inbox.held)
		let_go(app);
}

/* Half a line is worse than none, so the rest of one that the dead app began is skipped. */
static void skip_torn_line(struct vyoma_app *old, struct vyoma_chunk *chunk)
{
	size_t rest = vyoma_find_break(chunk->next, chunk->len) + 1;

	chunk->next += rest;
	chunk->len -= rest;
	chunk->lines--;
	old->inbox.used -= rest;
	vyoma_drop(chunk->sender, old, VYOMA_DROP_UNREAD, 1);
}

/* A call that the old instance has begun to read has been made, and is not made again. */
static bool moves(const struct vyoma_chunk *chunk, unsigned int kinds)
{
	return vyoma_kind_in(chunk->kind, kinds) && (chunk->kind != VYOMA_KIND_CALL || chunk->call);
}

static void adopt(struct vyoma_chunk *chunk, const struct vyoma_app *old, struct vyoma_app *new)
{
	if (chunk->kind == VYOMA_KIND_CALL) {
		rcu_assign_pointer(chunk->call->callee, new);
	} else if (chunk->kind == VYOMA_KIND_TOPIC) {
		chunk->handling = VYOMA_HANDLE_GRANT;
		chunk->room = 0;
	} else if ((old->flags ^ new->flags) & VYOMA_APP_SHOW_SENDER &&
		   vyoma_kind_in(chunk->kind, VYOMA_MESSAGES)) {
		chunk->handling = chunk->handling ? VYOMA_HANDLE_NOTHING : VYOMA_HANDLE_PREFIX;
		chunk->room = 0;
	}
}

/* Moves unread lines to @before in the queue of @new. @old is closed, or has no reader at work. */
static void move_queue(struct vyoma_app *old, struct vyoma_app *new, unsigned int kinds,
		       struct list_head *before)
{
	struct vyoma_chunk *chunk, *next;

	lockdep_assert_held(&old->inbox.lock);
	lockdep_assert_held(&new->inbox.lock);
	list_for_each_entry_safe(chunk, next, &old->inbox.queue, node) {
		if (!moves(chunk, kinds))
			continue;
		if (chunk->torn)
			skip_torn_line(old, chunk);
		chunk->begun = chunk->torn = chunk->final = false;
		if (chunk->kind == VYOMA_KIND_TOPIC)
			old->inbox.used -= vyoma_inbox_screen(new, chunk);
		if (!chunk->len) {
			vyoma_inbox_remove(old, chunk, VYOMA_DROP_NONE);
			continue;
		}
		adopt(chunk, old, new);
		list_del(&chunk->node);
		old->inbox.used -= VYOMA_CHUNK_COST + chunk->len;
		old->inbox.lines -= chunk->lines;
		vyoma_inbox_insert(&new->inbox, chunk, before);
	}
}

/* Makes those who wait for room at @old wait at @new. */
static void move_parked(struct vyoma_app *old, struct vyoma_app *new, unsigned int kinds)
{
	struct vyoma_chunk *chunk, *next;

	lockdep_assert_held(&old->inbox.lock);
	lockdep_assert_held(&new->inbox.lock);
	list_for_each_entry_safe(chunk, next, &old->inbox.parked, node) {
		if (!moves(chunk, kinds))
			continue;
		if (chunk->kind == VYOMA_KIND_TOPIC &&
		    !vyoma_topics_may_hear(new->topics, chunk->next)) {
			vyoma_inbox_remove(old, chunk, VYOMA_DROP_DENIED);
			continue;
		}
		adopt(chunk, old, new);
		list_move_tail(&chunk->node, &new->inbox.parked);
		rcu_assign_pointer(chunk->sender->outbox.waits_for, new);
		vyoma_stall_begin(new);
	}
	vyoma_inbox_admit(new);
}

/* @new is about to take the name. A sender that still finds @old looks again. */
void vyoma_hold_pass(struct vyoma_app *old, struct vyoma_app *new)
{
	guard(inbox)(old);
	if (!old->inbox.held)
		return;
	/* An ordinary app can bear the link's name, and neither must read what was for the other. */
	if (new->flags & VYOMA_APP_STDIO && !((old->flags ^ new->flags) & VYOMA_APP_LINK)) {
		lock_second(new);
		move_queue(old, new, VYOMA_FOR_NAME, &new->inbox.queue);
		move_parked(old, new, VYOMA_FOR_NAME);
		spin_unlock(&new->inbox.lock);
	}
	WRITE_ONCE(old->inbox.moved, VYOMA_MOVED_NAME);
	let_go(old);
}

/* @app is the first driver of a new device's end. */
void vyoma_inbox_drive(struct vyoma_app *app)
{
	guard(inbox)(app);
	WRITE_ONCE(app->inbox.driving, true);
}

static void move_count(struct vyoma_app *app)
{
	lockdep_assert_held(&app->inbox.lock);
	if (!app->entry)
		return;
	/* It is negative if lines that the name has counted already have moved to a new driver. */
	app->entry->lines_in += (long)app->inbox.lines;
	WRITE_ONCE(app->inbox.lines, 0);
}

/* Adds the lines that a dead @app was sent to its name's count. */
void vyoma_transfer_count(struct vyoma_app *app)
{
	guard(inbox)(app);
	move_count(app);
}

/* Turns the lines of the device's @end to @new, with those that the dead @old has left unread. */
void vyoma_transfer_device(struct vyoma_app *end, struct vyoma_app *old, struct vyoma_app *new)
{
	vyoma_inbox_lock(old);
	lock_second(new);
	WRITE_ONCE(new->inbox.driving, true);
	move_queue(old, new, VYOMA_KINDS(DEVICE), &new->inbox.queue);
	move_parked(old, new, VYOMA_KINDS(DEVICE));
	rcu_assign_pointer(end->driver, vyoma_app_get(new));
	WRITE_ONCE(old->inbox.driving, false);
	move_count(old);
	vyoma_stall_now(old);
	spin_unlock(&new->inbox.lock);
	spin_unlock(&old->inbox.lock);
	vyoma_app_put(old);
}

/* The device's @end is being closed. The lines that wait for a next driver go at the next purge. */
void vyoma_transfer_device_end(struct vyoma_app *end, struct vyoma_app *driver)
{
	RCU_INIT_POINTER(end->driver, NULL);
	scoped_guard(inbox, driver) {
		WRITE_ONCE(driver->inbox.driving, false);
		if (driver->inbox.closed) {
			move_count(driver);
			vyoma_stall_now(driver);
		}
	}
	vyoma_app_put(driver);
}

/* Gives one of the handover's chunks to @app, in the place @before. */
static void give(struct vyoma_app *app, struct vyoma_chunk **chunk, struct list_head *before)
{
	vyoma_inbox_insert(&app->inbox, *chunk, before);
	*chunk = NULL;
}

/* Puts @state, if there is any, and "done" first in the heir's inbox. Returns what follows them. */
static struct list_head *greet(struct vyoma_app *heir, struct vyoma_handover_lines *lines,
			       struct vyoma_chunk *state)
{
	struct list_head *place = heir->inbox.queue.next;

	if (heir->inbox.closed)
		return place;
	if (!list_empty(&heir->inbox.queue) && list_entry(place, struct vyoma_chunk, node)->begun)
		place = place->next;
	if (state) {
		vyoma_chunk_share(lines->view, state, state->len, state->lines);
		vyoma_inbox_insert_exempt(&heir->inbox, lines->view, place);
		lines->view = NULL;
	}
	give(heir, &lines->done, place);
	return place;
}

/* For an heir that has found its name free, and so has nobody to wait for. */
void vyoma_transfer_state(struct vyoma_app *heir, struct vyoma_handover_lines *lines,
			  struct vyoma_chunk *state)
{
	guard(inbox)(heir);
	greet(heir, lines, state);
}

/* Makes the offer, and gates the heir's inbox. Returns false if either app is on its way out. */
bool vyoma_transfer_begin(struct vyoma_app *old, struct vyoma_app *heir,
			  struct vyoma_handover_lines *lines)
{
	bool possible;

	vyoma_inbox_lock(old);
	lock_second(heir);
	possible = !old->inbox.closed && !vyoma_inbox_stopping(&old->inbox) && !heir->inbox.closed;
	if (possible) {
		WRITE_ONCE(heir->inbox.gated, true);
		WRITE_ONCE(old->inbox.moved, VYOMA_MOVED_NAME);
		old->inbox.stuck = false;
		give(old, &lines->offer, &old->inbox.queue);
		move_parked(old, heir, VYOMA_FOR_NAME);
	}
	spin_unlock(&heir->inbox.lock);
	spin_unlock(&old->inbox.lock);
	return possible;
}

/* Opens the gate. The old version's readers are kept out by force, or else by the caller. */
void vyoma_transfer_finish(struct vyoma_app *old, struct vyoma_app *heir,
			   struct vyoma_handover_lines *lines, struct vyoma_chunk *state,
			   bool by_force)
{
	struct list_head *place;

	vyoma_inbox_lock(old);
	lock_second(heir);
	if (by_force && !old->inbox.closed) {
		if (!READ_ONCE(old->gone))
			vyoma_inbox_drop_buffered(old);
		vyoma_inbox_shut(old, VYOMA_DROP_NOT_RUNNING);
	}
	if (!heir->inbox.closed)
		vyoma_calls_move(old, heir);
	place = greet(heir, lines, state);
	if (!heir->inbox.closed || heir->inbox.held) {
		move_queue(old, heir, VYOMA_FOR_NAME | VYOMA_FOR_ASKER, place);
		move_parked(old, heir, VYOMA_FOR_NAME | VYOMA_FOR_ASKER);
	}
	WRITE_ONCE(old->inbox.moved, VYOMA_MOVED_ALL);
	WRITE_ONCE(old->inbox.input, VYOMA_INPUT_CUT);
	WRITE_ONCE(heir->inbox.kept_due, true);
	WRITE_ONCE(heir->inbox.gated, false);
	WRITE_ONCE(heir->inbox.full_since, jiffies);
	spin_unlock(&heir->inbox.lock);
	spin_unlock(&old->inbox.lock);

	wake_up_interruptible_all(&old->inbox.readers);
	wake_up_interruptible_all(&heir->inbox.readers);
}

/* Returns true once, after the gate of @heir has opened. */
bool vyoma_transfer_take_due(struct vyoma_app *heir)
{
	guard(spinlock)(&heir->inbox.lock);
	if (!heir->inbox.kept_due)
		return false;
	WRITE_ONCE(heir->inbox.kept_due, false);
	return true;
}
