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

#include "inbox/call.h"
#include "inbox/inbox.h"
#include "inbox/queue.h"
#include "inbox/tick.h"
#include "record/drop.h"

/* Room beyond the inbox's size that only Vyoma's own lines may use. */
#define SYSTEM_RESERVE SZ_64K

/* No line is charged more, with its head and its chunk. */
#define LINE_COST_MAX (VYOMA_TEXT_MAX + 1024U)

static_assert(sizeof(struct vyoma_chunk) <= VYOMA_CHUNK_COST);

/* An empty inbox takes any line, however small the inbox. */
static bool fits(const struct vyoma_inbox *inbox, size_t len)
{
	return !inbox->used || inbox->used + VYOMA_CHUNK_COST + len <= inbox->size + inbox->exempt;
}

static void park(struct vyoma_app *to, struct vyoma_chunk *chunk)
{
	struct vyoma_outbox *outbox = &chunk->sender->outbox;

	lockdep_assert_held(&to->inbox.lock);
	list_add_tail(&chunk->node, &to->inbox.parked);
	chunk->parked = true;
	atomic_inc(&outbox->parked);
	WRITE_ONCE(outbox->since, jiffies);
	WRITE_ONCE(outbox->by_name, vyoma_kind_in(chunk->kind, VYOMA_BY_NAME));
	outbox->stall_reported = false;
	rcu_assign_pointer(outbox->waits_for, to);
	vyoma_stall_begin(to);
}

static void unpark(struct vyoma_app *to, struct vyoma_chunk *chunk)
{
	struct vyoma_outbox *outbox = &chunk->sender->outbox;

	lockdep_assert_held(&to->inbox.lock);
	if (list_is_first(&chunk->node, &to->inbox.parked))
		to->inbox.remote_had_turn = false;
	list_del(&chunk->node);
	chunk->parked = false;
	/* A broadcast may have parked a line elsewhere since. */
	(void)unrcu_pointer(cmpxchg(&outbox->waits_for, RCU_INITIALIZER(to), NULL));
	if (atomic_dec_and_test(&outbox->parked))
		vyoma_outbox_wake(chunk->sender);
}

/* Lets in as many parked lines as now fit. An inbox that has any follows no log. */
void vyoma_inbox_admit(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk, *next;

	lockdep_assert_held(&inbox->lock);
	list_for_each_entry_safe(chunk, next, &inbox->parked, node) {
		if (!fits(inbox, chunk->len))
			break;
		unpark(app, chunk);
		vyoma_inbox_insert(inbox, chunk, &inbox->queue);
		vyoma_inbox_notify(app, NULL);
	}
}

static void dequeue(struct vyoma_inbox *inbox, struct vyoma_chunk *chunk)
{
	if (chunk->final && list_is_first(&chunk->node, &inbox->queue)) {
		WRITE_ONCE(inbox->input, VYOMA_INPUT_CUT);
		wake_up_interruptible_all(&inbox->readers);
	} else if (chunk->final) {
		vyoma_chunk_mark_final(list_prev_entry(chunk, node));
	}
	chunk->final = false;
	list_del_init(&chunk->node);
	inbox->used -= VYOMA_CHUNK_COST + chunk->len;
}

/* Drops a queued or parked chunk. It is counted first, so that its sender wakes to the news. */
void vyoma_inbox_remove(struct vyoma_app *app, struct vyoma_chunk *chunk, enum vyoma_drop reason)
{
	lockdep_assert_held(&app->inbox.lock);
	/* Vyoma's own lines go only if their reader is dead, or has taken them back. */
	if (chunk->sender && chunk->len)
		vyoma_drop(chunk->sender, app, reason, chunk->lines);
	if (chunk->parked)
		unpark(app, chunk);
	else
		dequeue(&app->inbox, chunk);
	if (chunk->kind == VYOMA_KIND_TIMER)
		chunk->timer = NULL;
	else if (chunk->handling == VYOMA_HANDLE_OWNER && chunk->call)
		vyoma_call_dropped(app, chunk, reason);
	vyoma_chunk_put(chunk);
}

static void drop_oldest(struct vyoma_app *app, size_t len)
{
	struct vyoma_chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, &app->inbox.queue, node) {
		if (fits(&app->inbox, len))
			break;
		if (!chunk->begun && vyoma_kind_in(chunk->kind, VYOMA_DROPPABLE))
			vyoma_inbox_remove(app, chunk, VYOMA_DROP_OLDEST);
	}
}

/*
 * It has slack for what can overfill an inbox: one long line from this box, one from another, and
 * the failures of calls.
 */
static size_t system_limit(struct vyoma_app *app)
{
	return max(app->inbox.size, LINE_COST_MAX) + LINE_COST_MAX + SYSTEM_RESERVE +
	       app->inbox.exempt +
	       atomic_read(vyoma_app_calls(app)) *
		       (VYOMA_CHUNK_COST + VYOMA_FAILURE_SIZE(VYOMA_TAG_MAX));
}

/* Says why a line must not wait for room, if it must not. */
static enum vyoma_drop cannot_wait(struct vyoma_app *to, const struct vyoma_chunk *chunk)
{
	if (to->inbox.held && to->inbox.stuck && vyoma_kind_in(chunk->kind, VYOMA_HELD))
		return vyoma_held_drop(chunk->kind);
	if (to->inbox.deadlocked && vyoma_kind_in(chunk->kind, VYOMA_BY_NAME) &&
	    vyoma_stall_cycle(to, chunk->sender, 0))
		return VYOMA_DROP_DEADLOCK;
	return VYOMA_DROP_NONE;
}

/*
 * Queues or parks @chunk, in an inbox that has caught up. If it does neither, it returns the
 * reason for a drop, or -ESTALE because the name that the line is for has just moved on.
 */
int vyoma_inbox_accept(struct vyoma_app *to, struct vyoma_chunk *chunk)
{
	struct vyoma_inbox *inbox = &to->inbox;
	enum vyoma_kind kind = chunk->kind;
	bool waits = false;
	int reason;

	if (vyoma_inbox_refuses(inbox, kind))
		return vyoma_inbox_passed_on(inbox, kind) ? -ESTALE : inbox->closed;
	if (unlikely(inbox->stuck) && !inbox->held && vyoma_kind_in(kind, VYOMA_BEST_EFFORT))
		return VYOMA_DROP_STUCK;
	if (!list_empty(&inbox->parked) && chunk->sender &&
	    chunk->sender->role == VYOMA_ROLE_REMOTE)
		inbox->remote_had_turn = true;

	if (!chunk->sender) {
		/* The failure of a call that was taken needs no bound: there are only so many. */
		if (!(kind == VYOMA_KIND_FAILURE && chunk->call) && inbox->used >= system_limit(to))
			return VYOMA_DROP_FULL;
	} else if (to->flags & VYOMA_APP_DROP_OLDEST && vyoma_kind_in(kind, VYOMA_DROPPABLE)) {
		drop_oldest(to, chunk->len);
	} else if ((!list_empty(&inbox->parked) || !fits(inbox, chunk->len)) &&
		   chunk->sender->role != VYOMA_ROLE_REMOTE) {
		reason = cannot_wait(to, chunk);
		if (reason)
			return reason;
		waits = true;
	}
	if (kind == VYOMA_KIND_CALL)
		vyoma_call_arrive(to, chunk);
	if (unlikely(waits))
		park(to, chunk);
	else
		vyoma_inbox_insert(inbox, chunk, &inbox->queue);
	return 0;
}

/* The same with no lock held, and with a wake-up. Unless it returns 0, @chunk is still ours. */
int vyoma_inbox_place(struct vyoma_app *to, struct vyoma_chunk *chunk, struct vyoma_stream *stream)
{
	int ret;

	vyoma_inbox_lock(to);
	ret = vyoma_inbox_accept(to, chunk);
	spin_unlock(&to->inbox.lock);
	if (!ret)
		vyoma_inbox_notify(to, stream);
	return ret;
}

/*
 * A line from another box never waits here, so its sender asks first. Returns 0, or the reason for
 * a drop, or -EAGAIN. Lines that do wait take all room as it comes, so it cannot hope for any. It
 * takes turns with them instead, and may overfill the inbox.
 */
int vyoma_inbox_can_take(struct vyoma_app *to)
{
	struct vyoma_inbox *inbox = &to->inbox;
	u32 limit = inbox->size;

	guard(inbox)(to);
	if (vyoma_inbox_refuses(inbox, VYOMA_KIND_NAMED))
		return vyoma_inbox_passed_on(inbox, VYOMA_KIND_NAMED) ? -ESTALE : inbox->closed;
	if (!list_empty(&inbox->parked)) {
		if (inbox->remote_had_turn)
			return -EAGAIN;
		/* Their long lines can keep a small inbox overfull. */
		limit = max(limit, LINE_COST_MAX);
	}
	if (to->flags & VYOMA_APP_DROP_OLDEST || inbox->used <= limit + inbox->exempt)
		return 0;
	return -EAGAIN;
}

/* Returns an empty chunk for a line of @size that shares it with none: the spare of @to, if it can. */
struct vyoma_chunk *vyoma_inbox_chunk(struct vyoma_app *to, struct vyoma_app *sender,
				      enum vyoma_kind kind, size_t size)
{
	struct vyoma_chunk *chunk = NULL;

	spin_lock(&to->inbox.lock);
	if (to->inbox.spare && to->inbox.spare->room >= size)
		swap(chunk, to->inbox.spare);
	else if (to->inbox.spare)
		size = max(size, VYOMA_CHUNK_SMALL);
	spin_unlock(&to->inbox.lock);
	if (!chunk)
		return vyoma_chunk_alloc(sender, kind, size, GFP_KERNEL_ACCOUNT);
	vyoma_chunk_assign(chunk, sender, kind);
	return chunk;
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
		if (!last)
			return false;
		*capacity = VYOMA_CHUNK_SMALL;
		if (last->room < size || !vyoma_inbox_has_room(inbox, line->kind, size))
			return false;
		vyoma_chunk_assign(last, line->sender, line->kind);
		inbox->spare = NULL;
		vyoma_inbox_insert(inbox, last, &inbox->queue);
	} else {
		/* A view has no room, so one that follows its log is never added to here. */
		last = list_last_entry(&inbox->queue, struct vyoma_chunk, node);
		if (last->sender != line->sender || last->kind != line->kind)
			return false;
		if (last->room < size || !vyoma_inbox_has_room(inbox, line->kind, size)) {
			*capacity = min3(2 * (last->len + size), VYOMA_CHUNK_MAX,
					 (size_t)inbox->size / 8);
			return false;
		}
	}
	inbox->lines++;
	inbox->used += size;
	vyoma_chunk_append(last, line, show_sender);
	return true;
}

/* The same as vyoma_inbox_post(), in a new chunk. */
static noinline int post_anew(struct vyoma_app *to, const struct vyoma_line *line, bool show_sender,
			      size_t capacity)
{
	struct vyoma_chunk *chunk = vyoma_chunk_new(line, show_sender, capacity);
	int ret;

	if (!chunk)
		return -ENOMEM;
	ret = vyoma_inbox_place(to, chunk, line->stream);
	if (likely(!ret))
		return 0;
	vyoma_chunk_put(chunk);
	if (ret > 0)
		vyoma_drop(line->sender, to, ret, 1);
	return min(ret, 0);
}

/*
 * Queues, parks or drops @line. It does none if it fails: for want of memory, or
 * with -ESTALE because the name that the line is for has just moved on.
 */
int vyoma_inbox_post(struct vyoma_app *to, const struct vyoma_line *line)
{
	bool show_sender = to->flags & VYOMA_APP_SHOW_SENDER &&
			   vyoma_kind_in(line->kind, VYOMA_MESSAGES);
	size_t capacity = 0;

	if (!append(&to->inbox, line, show_sender, &capacity))
		return post_anew(to, line, show_sender, capacity);
	vyoma_inbox_notify(to, line->stream);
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
