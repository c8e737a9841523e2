// SPDX-License-Identifier: GPL-2.0
/*
 * The bounded queue of lines that an app has yet to read.
 *
 * A line that finds no room is parked, and the reader lets parked lines in as
 * it makes room. The line waits, rather than a task: so turns are fair, and
 * blocking, polling, signalled and dead senders all follow the same rules.
 */

#include <linux/poll.h>
#include <linux/sizes.h>

#include "inbox/inbox.h"
#include "inbox/tick.h"
#include "inbox/wakeup.h"
#include "record/drop.h"

/* Room beyond the inbox's size that only Vyoma's own lines may use. */
#define SYSTEM_RESERVE SZ_64K

static_assert(sizeof(struct vyoma_chunk) <= VYOMA_CHUNK_COST);

/* An empty inbox takes any line, however small the inbox. */
static bool fits(const struct vyoma_inbox *inbox, size_t len)
{
	return !inbox->used ||
	       inbox->used + VYOMA_CHUNK_COST + len <= inbox->size + inbox->state_bytes;
}

/*
 * Whether a line of this kind now belongs to a newer holder of the name, or to a newer driver. A
 * broadcast never does.
 */
static bool passed_on(const struct vyoma_inbox *inbox, enum vyoma_kind kind)
{
	u8 moved = READ_ONCE(inbox->moved);

	if (kind == VYOMA_KIND_DEVICE)
		return !READ_ONCE(inbox->driving);
	if (kind == VYOMA_KIND_NAMED)
		return moved;
	return kind == VYOMA_KIND_BEST_EFFORT && moved == VYOMA_MOVED_ALL;
}

static __always_inline bool refuses(const struct vyoma_inbox *inbox, enum vyoma_kind kind)
{
	if (likely(!inbox->closed && !inbox->moved) || vyoma_inbox_keeps_for_driver(inbox, kind))
		return false;
	return passed_on(inbox, kind) ||
	       (inbox->closed && !(inbox->held && kind == VYOMA_KIND_NAMED));
}

static __always_inline void wake_readers(struct vyoma_app *app, struct vyoma_stream *stream)
{
	struct vyoma_inbox *inbox = &app->inbox;

	if (!wq_has_sleeper(&inbox->readers))
		return;
	if (stream && READ_ONCE(inbox->used) < inbox->size / 8)
		vyoma_wakeup_defer(stream, app);
	else
		vyoma_inbox_wake(inbox);
}

static __always_inline void enqueue(struct vyoma_inbox *inbox, struct vyoma_chunk *chunk)
{
	lockdep_assert_held(&inbox->lock);
	list_add_tail(&chunk->node, &inbox->queue);
	inbox->used += VYOMA_CHUNK_COST + chunk->len;
	inbox->lines++;
	inbox->idle = false;
}

static void park(struct vyoma_app *to, struct vyoma_chunk *chunk)
{
	struct vyoma_outbox *outbox = &chunk->sender->outbox;

	lockdep_assert_held(&to->inbox.lock);
	list_add_tail(&chunk->node, &to->inbox.parked);
	atomic_inc(&outbox->parked);
	WRITE_ONCE(outbox->since, jiffies);
	WRITE_ONCE(outbox->by_name, chunk->kind == VYOMA_KIND_NAMED);
	outbox->stall_reported = false;
	rcu_assign_pointer(outbox->waits_for, to);
	vyoma_stall_begin(to);
}

static void unpark(struct vyoma_app *to, struct vyoma_chunk *chunk)
{
	struct vyoma_outbox *outbox = &chunk->sender->outbox;

	lockdep_assert_held(&to->inbox.lock);
	list_del(&chunk->node);
	/* A broadcast may have parked a line elsewhere since. */
	(void)unrcu_pointer(cmpxchg(&outbox->waits_for, RCU_INITIALIZER(to), NULL));
	if (atomic_dec_and_test(&outbox->parked))
		wake_up_interruptible_poll(&outbox->writers, EPOLLOUT | EPOLLWRNORM);
}

/* Lets in as many parked lines as now fit. */
void vyoma_inbox_admit(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk, *next;

	lockdep_assert_held(&inbox->lock);
	list_for_each_entry_safe(chunk, next, &inbox->parked, node) {
		if (!fits(inbox, chunk->len))
			break;
		unpark(app, chunk);
		enqueue(inbox, chunk);
		wake_readers(app, NULL);
	}
}

/* Drops a parked line. It is counted first, so that the sender wakes to the news. */
void vyoma_inbox_reject(struct vyoma_app *app, struct vyoma_chunk *chunk, enum vyoma_drop reason,
			struct list_head *trash)
{
	vyoma_drop(chunk->sender, app, reason, 1);
	unpark(app, chunk);
	list_add(&chunk->node, trash);
}

/* Frees chunks, which cannot be done under the lock. */
void vyoma_inbox_empty_trash(struct list_head *trash)
{
	struct vyoma_chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, trash, node)
		vyoma_chunk_put(chunk);
}

static void drop_oldest(struct vyoma_app *app, size_t len, struct list_head *trash)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, &inbox->queue, node) {
		if (fits(inbox, len))
			break;
		if (chunk->begun || !vyoma_kind_is_droppable(chunk->kind))
			continue;
		inbox->used -= VYOMA_CHUNK_COST + chunk->len;
		vyoma_drop(chunk->sender, app, VYOMA_DROP_OLDEST, chunk->lines);
		list_move(&chunk->node, trash);
	}
}

/* Queues or parks @chunk, or says why not. */
static enum vyoma_drop place(struct vyoma_app *to, struct vyoma_chunk *chunk,
			     struct list_head *trash)
{
	struct vyoma_inbox *inbox = &to->inbox;

	if (refuses(inbox, chunk->kind))
		return inbox->closed ?: VYOMA_DROP_NOT_RUNNING;
	if (chunk->kind == VYOMA_KIND_BEST_EFFORT && inbox->stuck)
		return VYOMA_DROP_STUCK;

	if (chunk->kind == VYOMA_KIND_SYSTEM) {
		/* The bound has slack, since one long line can overfill an inbox. */
		if (inbox->used >=
		    max(inbox->size, 2U * VYOMA_TEXT_MAX) + SYSTEM_RESERVE + inbox->state_bytes)
			return VYOMA_DROP_FULL;
	} else if (to->flags & VYOMA_APP_DROP_OLDEST && vyoma_kind_is_droppable(chunk->kind)) {
		drop_oldest(to, chunk->len, trash);
	} else if (!list_empty(&inbox->parked) || !fits(inbox, chunk->len)) {
		if (inbox->held && inbox->stuck && chunk->kind == VYOMA_KIND_NAMED)
			return VYOMA_DROP_NOT_RUNNING;
		if (inbox->deadlocked && chunk->kind == VYOMA_KIND_NAMED &&
		    vyoma_stall_cycle(to, chunk->sender, 0))
			return VYOMA_DROP_DEADLOCK;
		park(to, chunk);
		return VYOMA_DROP_NONE;
	}
	enqueue(inbox, chunk);
	return VYOMA_DROP_NONE;
}

static __always_inline bool has_room(const struct vyoma_inbox *inbox, enum vyoma_kind kind,
				     size_t size)
{
	return inbox->used + size <= inbox->size && !refuses(inbox, kind) && !inbox->stuck &&
	       list_empty(&inbox->parked);
}

/* Joined to a reply, a broadcast would pass for one when the name changes hands. */
static __always_inline bool continues(const struct vyoma_chunk *last, const struct vyoma_line *line,
				      size_t size)
{
	const struct vyoma_chunk *text = line->shared;

	return last->sender == line->sender && last->kind == line->kind && last->shared == text &&
	       (!text || last->next + last->len + size == text->data + text->len);
}

/*
 * Adds @line to the newest chunk, or to the spare one, if it can. If not, @capacity is
 * what the next one should hold: it doubles while one sender streams.
 */
static __always_inline bool append(struct vyoma_inbox *inbox, const struct vyoma_line *line,
				   bool show_sender, size_t *capacity)
{
	size_t size = vyoma_line_size(line, show_sender);
	struct vyoma_chunk *last;

	guard(spinlock)(&inbox->lock);
	if (list_empty(&inbox->queue)) {
		last = inbox->spare;
		if (!last || line->shared)
			return false;
		*capacity = VYOMA_CHUNK_SMALL;
		if (last->room < size || !has_room(inbox, line->kind, size))
			return false;
		if (last->sender != line->sender) {
			vyoma_app_put(last->sender);
			last->sender = vyoma_app_get(line->sender);
		}
		last->kind = line->kind;
		inbox->spare = NULL;
		enqueue(inbox, last);
	} else {
		last = list_last_entry(&inbox->queue, struct vyoma_chunk, node);
		if (!continues(last, line, size))
			return false;
		if (last->room < size || !has_room(inbox, line->kind, size)) {
			*capacity = min3(2 * (last->len + size), VYOMA_CHUNK_MAX,
					 (size_t)inbox->size / 8);
			return false;
		}
		inbox->lines++;
	}
	inbox->used += size;
	vyoma_chunk_append(last, line, show_sender);
	return true;
}

/* The same as vyoma_inbox_post(), in a new chunk. */
static noinline int post_anew(struct vyoma_app *to, const struct vyoma_line *line, bool show_sender,
			      size_t capacity)
{
	struct vyoma_inbox *inbox = &to->inbox;
	struct vyoma_chunk *chunk;
	enum vyoma_drop reason;
	LIST_HEAD(trash);

	/* A view of shared text allocates no room for it, so it can have the largest capacity. */
	chunk = vyoma_chunk_new(line, show_sender, line->shared ? inbox->size / 8 : capacity);
	if (!chunk)
		return -ENOMEM;
	spin_lock(&inbox->lock);
	reason = place(to, chunk, &trash);
	spin_unlock(&inbox->lock);

	if (unlikely(reason)) {
		vyoma_chunk_put(chunk);
		if (passed_on(inbox, line->kind))
			return -ESTALE;
		vyoma_drop(line->sender, to, reason, 1);
		return 0;
	}
	wake_readers(to, line->stream);
	if (unlikely(!list_empty(&trash)))
		vyoma_inbox_empty_trash(&trash);
	return 0;
}

/*
 * Queues, parks or drops @line. It does none if it fails: for want of memory, or
 * with -ESTALE because the name that the line is for has just moved on.
 */
int vyoma_inbox_post(struct vyoma_app *to, const struct vyoma_line *line)
{
	bool show_sender = to->flags & VYOMA_APP_SHOW_SENDER && vyoma_kind_is_message(line->kind);
	size_t capacity = 0;

	if (!append(&to->inbox, line, show_sender, &capacity))
		return post_anew(to, line, show_sender, capacity);
	wake_readers(to, line->stream);
	return 0;
}

/* Gives @to one of Vyoma's own lines. With GFP_ATOMIC, @len must be small. */
void vyoma_inbox_tell(struct vyoma_app *to, const char *text, size_t len, gfp_t gfp)
{
	struct vyoma_line line = {
		.kind = VYOMA_KIND_SYSTEM, .gfp = gfp, .text = text, .len = len
	};

	if (vyoma_inbox_post(to, &line))
		vyoma_drop(NULL, to, VYOMA_DROP_NO_MEMORY, 1);
}

/* @app may not have got to all the lines of its last read. */
void vyoma_inbox_drop_buffered(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_app *sender = app->runner;
	u32 lines;

	lockdep_assert_held(&inbox->lock);
	lines = xchg(&inbox->buffered, 0);
	if (inbox->buffered_messages)
		sender = rcu_dereference_protected(inbox->reply_to, lockdep_is_held(&inbox->lock));
	if (lines && !inbox->closed)
		vyoma_drop(sender, app, VYOMA_DROP_BUFFERED, lines);
}

/* @app has crashed or been killed. */
void vyoma_inbox_crashed(struct vyoma_app *app)
{
	guard(spinlock)(&app->inbox.lock);
	vyoma_inbox_drop_buffered(app);
}

/* Ends reading and writing. Safe in atomic context, since the tick does the purge. */
void vyoma_inbox_close(struct vyoma_app *app, enum vyoma_drop reason)
{
	struct vyoma_inbox *inbox = &app->inbox;

	scoped_guard(spinlock, &inbox->lock) {
		if (!inbox->closed)
			vyoma_stall_now(app);
		if (inbox->closed != VYOMA_DROP_NOT_RUNNING)
			WRITE_ONCE(inbox->closed, reason);
	}
	wake_up_interruptible_all(&inbox->readers);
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

static void keep_device_lines(struct vyoma_app *app, struct list_head *unread)
{
	struct vyoma_chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, unread, node) {
		if (chunk->kind != VYOMA_KIND_DEVICE)
			continue;
		list_move_tail(&chunk->node, &app->inbox.queue);
		app->inbox.used += VYOMA_CHUNK_COST + chunk->len;
	}
	vyoma_inbox_admit(app);
}

/* Empties a closed inbox of all that no driver is to get. That ends the cycles of references. */
void vyoma_inbox_purge(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk, *next;
	struct vyoma_app *reply_to;
	LIST_HEAD(unread);
	LIST_HEAD(trash);

	scoped_guard(spinlock, &inbox->lock) {
		list_for_each_entry_safe(chunk, next, &inbox->parked, node)
			if (!vyoma_inbox_keeps_for_driver(inbox, chunk->kind))
				vyoma_inbox_reject(app, chunk, inbox->closed, &trash);
		list_splice_init(&inbox->queue, &unread);
		inbox->used = 0;
		if (inbox->driving)
			keep_device_lines(app, &unread);
		if (inbox->spare)
			list_add(&inbox->spare->node, &trash);
		inbox->spare = NULL;
		reply_to = rcu_replace_pointer(inbox->reply_to, NULL, true);
	}
	vyoma_app_put(reply_to);
	vyoma_inbox_empty_trash(&trash);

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
	LIST_HEAD(trash);

	if (!to)
		return;
	scoped_guard(spinlock, &to->inbox.lock) {
		list_for_each_entry_safe(chunk, next, &to->inbox.parked, node)
			if (chunk->sender == sender)
				vyoma_inbox_reject(to, chunk, VYOMA_DROP_FULL, &trash);
		vyoma_inbox_admit(to);
	}
	vyoma_inbox_empty_trash(&trash);
	vyoma_app_put(to);
}
