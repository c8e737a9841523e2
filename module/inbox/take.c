// SPDX-License-Identifier: GPL-2.0
/* Taking lines out of an inbox: one sender's at a time, until the input ends. */

#include <linux/poll.h>

#include "inbox/call.h"
#include "inbox/queue.h"
#include "inbox/take.h"
#include "inbox/tick.h"
#include "inbox/timer.h"
#include "inbox/view.h"
#include "record/supervisor.h"

/* What follows the cut is left for a successor, except for the outcomes of the app's own calls. */
static noinline struct vyoma_chunk *first_after_cut(struct vyoma_inbox *inbox)
{
	struct vyoma_chunk *chunk;

	list_for_each_entry(chunk, &inbox->queue, node)
		if (vyoma_kind_in(chunk->kind, VYOMA_OUTCOMES))
			return chunk;
	return NULL;
}

static __always_inline struct vyoma_chunk *first(struct vyoma_inbox *inbox)
{
	lockdep_assert_held(&inbox->lock);
	if (inbox->closed || inbox->gated)
		return NULL;
	if (unlikely(inbox->input == VYOMA_INPUT_CUT))
		return first_after_cut(inbox);
	return list_first_entry_or_null(&inbox->queue, struct vyoma_chunk, node);
}

/*
 * Whether a reader that finds the inbox empty is at the end of its input. An
 * app that has sent something may have an answer coming, and is given time.
 */
static bool at_end(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;

	lockdep_assert_held(&inbox->lock);
	if (inbox->closed)
		return true;
	if (likely(inbox->input == VYOMA_INPUT_OPEN) || inbox->gated)
		return false;
	if (vyoma_inbox_stopping(inbox)) {
		if (!atomic_read(vyoma_app_calls(app)) || inbox->moved == VYOMA_MOVED_ALL)
			return true;
	} else if (!READ_ONCE(app->lines_out) || app->role == VYOMA_ROLE_RUNNER) {
		return true;
	} else if (atomic_read(vyoma_app_calls(app)) || !hlist_empty(&inbox->timers)) {
		return false;
	} else if (!inbox->idle || READ_ONCE(app->outbox.spoke)) {
		WRITE_ONCE(app->outbox.spoke, false);
		inbox->idle = true;
		inbox->idle_since = jiffies;
	}
	if (jiffies - inbox->idle_since >= VYOMA_PATIENCE)
		return true;
	vyoma_stall_arm(app);
	return false;
}

void vyoma_inbox_wake_at_end(struct vyoma_app *app)
{
	if ((app->inbox.idle || vyoma_inbox_stopping(&app->inbox)) && at_end(app))
		wake_up_interruptible_all(&app->inbox.readers);
}

void vyoma_inbox_end(struct vyoma_app *app)
{
	scoped_guard(spinlock, &app->inbox.lock)
		if (app->inbox.input == VYOMA_INPUT_OPEN)
			WRITE_ONCE(app->inbox.input, VYOMA_INPUT_ENDING);
	wake_up_interruptible_all(&app->inbox.readers);
}

/* If lines can wait for a successor, the app reads only what is there now, and so is soon done. */
void vyoma_inbox_stop(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;

	scoped_guard(inbox, app) {
		bool holds = READ_ONCE(app->holds);
		bool empty = list_empty(&inbox->queue);

		if (vyoma_inbox_stopping(inbox))
			return;
		if (holds && !empty)
			vyoma_chunk_mark_final(
				list_last_entry(&inbox->queue, struct vyoma_chunk, node));
		inbox->idle_since = jiffies;
		WRITE_ONCE(inbox->input, holds && empty ? VYOMA_INPUT_CUT : VYOMA_INPUT_STOPPING);
	}
	wake_up_interruptible_all(&inbox->readers);
}

static void note_progress(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;

	inbox->stuck = false;
	inbox->deadlocked = false;
	WRITE_ONCE(inbox->full_since, jiffies);
	vyoma_inbox_admit(app);
	inbox->full = !list_empty(&inbox->parked);
}

/*
 * Marks @len bytes of @chunk, in which @lines end, as read, and takes over the reader's
 * reference to it. Returns a reference, to this chunk or another, to be put once unlocked.
 */
static struct vyoma_chunk *consume(struct vyoma_app *app, struct vyoma_chunk *chunk, size_t len,
				   unsigned int lines)
{
	struct vyoma_inbox *inbox = &app->inbox;

	if (vyoma_kind_in(chunk->kind, VYOMA_MESSAGES))
		vyoma_inbox_set_reply(inbox, chunk->sender, 0);
	chunk->next += len;
	chunk->len -= len;
	chunk->lines -= lines;
	inbox->used -= len;
	if (unlikely(chunk->shared) && chunk->kind == VYOMA_KIND_SYSTEM)
		inbox->exempt -= len + (chunk->len ? 0 : VYOMA_CHUNK_COST);
	chunk->torn = false;
	if (unlikely(inbox->following) && list_is_last(&chunk->node, &inbox->queue) && !chunk->len)
		vyoma_inbox_unfollow(inbox);
	if (chunk->len) {
		chunk->torn = chunk->next[-1] != '\n';
		if (unlikely(chunk->handling == VYOMA_HANDLE_GRANT) && !chunk->torn)
			inbox->used -= vyoma_inbox_screen(app, chunk);
	}
	if (!chunk->len) {
		if (unlikely(chunk->final))
			WRITE_ONCE(inbox->input, VYOMA_INPUT_CUT);
		list_del_init(&chunk->node);
		refcount_dec(&chunk->refs);
		inbox->used -= VYOMA_CHUNK_COST;
		/*
		 * So a conversation allocates nothing once it is under way. But a reader
		 * of the name's last holder may still be copying from it.
		 */
		if (refcount_read(&chunk->refs) == 1 && vyoma_chunk_rewind(chunk))
			swap(chunk, inbox->spare);
	}
	if (unlikely(inbox->full))
		note_progress(app);
	return chunk;
}

/*
 * Writes the first line of @chunk out again, with the prefix that @app wants, and puts
 * that before the rest. It unlocks the inbox, and returns 0 or -ENOMEM.
 */
static noinline int reprefix(struct vyoma_app *app, struct vyoma_chunk *chunk)
	__releases(&app->inbox.lock)
{
	bool show_sender = app->flags & VYOMA_APP_SHOW_SENDER;
	size_t head = show_sender ? 0 : chunk->sender->name.len + 3, size;
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_line line = { .sender = chunk->sender,
				   .kind = chunk->kind,
				   .gfp = GFP_KERNEL_ACCOUNT,
				   .text = chunk->next + head,
				   .len = chunk->len - head };
	struct vyoma_chunk *copy;
	int err;

	refcount_inc(&chunk->refs);
	chunk->begun = true;
	spin_unlock(&inbox->lock);
	line.len = vyoma_find_break(line.text, line.len);
	size = head + line.len + 1;
	copy = vyoma_chunk_new(&line, show_sender, 0);
	err = copy ? 0 : -ENOMEM;

	spin_lock(&inbox->lock);
	if (copy && !inbox->closed) {
		copy->begun = true;
		list_add_tail(&copy->node, &chunk->node);
		inbox->used += VYOMA_CHUNK_COST + copy->len - size;
		chunk->next += size;
		chunk->len -= size;
		chunk->lines--;
		if (!chunk->len) {
			copy->final = chunk->final;
			list_del(&chunk->node);
			refcount_dec(&chunk->refs);
			inbox->used -= VYOMA_CHUNK_COST;
		}
		copy = NULL;
	}
	spin_unlock(&inbox->lock);
	vyoma_chunk_put(copy);
	vyoma_chunk_put(chunk);
	return err;
}

/*
 * Lines that can wait for a successor are read one at a time. Otherwise the app's C library
 * would read ahead, and a crash would take those lines with it. The link would gain nothing by
 * that, since it commits lines to disk in groups.
 */
static __always_inline bool reads_singly(const struct vyoma_app *app,
					 const struct vyoma_chunk *chunk)
{
	return unlikely(chunk->handling || chunk->kind == VYOMA_KIND_DEVICE) ||
	       (unlikely(READ_ONCE(app->holds)) && !(app->flags & VYOMA_APP_LINK) &&
		vyoma_kind_in(chunk->kind, VYOMA_MESSAGES | VYOMA_KINDS(TOPIC)));
}

/* The bytes up to the end of the first line. */
static size_t first_line_size(const struct vyoma_chunk *chunk)
{
	return chunk->lines == 1 ? chunk->len : vyoma_find_break(chunk->next, chunk->len) + 1;
}

static noinline unsigned int count_newlines(const char *text, size_t len)
{
	unsigned int count = 0;
	size_t at;

	for (at = vyoma_find_break(text, len); at < len;
	     at += 1 + vyoma_find_break(text + at + 1, len - at - 1))
		count += text[at] == '\n';
	return count;
}

/* From here on the line can no longer be withdrawn. */
static void tell_owner(struct vyoma_app *app, struct vyoma_chunk *chunk)
{
	if (chunk->kind == VYOMA_KIND_TIMER && chunk->timer)
		vyoma_timer_read(app, chunk);
	else if (chunk->call)
		vyoma_call_read(app, chunk);
}

static void note_buffered(struct vyoma_inbox *inbox, struct vyoma_app *sender, unsigned int lines)
{
	WRITE_ONCE(inbox->buffered, lines);
	if (inbox->buffered_from != sender) {
		vyoma_app_put(inbox->buffered_from);
		inbox->buffered_from = vyoma_app_get(sender);
	}
}

/* Returns the bytes copied, 0 at the end of input, or -EAGAIN. */
ssize_t vyoma_inbox_take(struct vyoma_app *app, struct iov_iter *to, bool *plain)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk, *done = NULL;
	unsigned int lines, all_lines = 0;
	struct vyoma_app *sender;
	size_t len, copied;
	bool single;
	const char *text;
	ssize_t total = 0;

	spin_lock(&inbox->lock);
	chunk = first(inbox);
	if (!chunk) {
		total = at_end(app) ? 0 : -EAGAIN;
		spin_unlock(&inbox->lock);
		return total;
	}
	if (unlikely(chunk->handling)) {
		if (chunk->handling == VYOMA_HANDLE_PREFIX)
			return reprefix(app, chunk) ?: vyoma_inbox_take(app, to, plain);
		if (chunk->handling == VYOMA_HANDLE_OWNER)
			tell_owner(app, chunk);
	}
	sender = chunk->sender;
	single = reads_singly(app, chunk);
	*plain = chunk->kind == VYOMA_KIND_PLAIN;
	do {
		/*
		 * While we copy unlocked, the reference keeps a purge from freeing it, and the mark
		 * keeps drop-oldest off it.
		 */
		refcount_inc(&chunk->refs);
		chunk->begun = true;
		text = chunk->next;
		len = single ? first_line_size(chunk) : chunk->len;
		lines = single ? 1 : chunk->lines;
		spin_unlock(&inbox->lock);

		if (unlikely(done))
			vyoma_chunk_put(done);
		/* Bounded by the chunk, so spared the costly look-up of hardened usercopy. */
		copied = _copy_to_iter(text, len, to);
		total += copied;
		if (unlikely(copied < len))
			lines = lines > 1 ? count_newlines(text, copied) : 0;
		all_lines += lines;

		spin_lock(&inbox->lock);
		done = copied && !inbox->closed ? consume(app, chunk, copied, lines) : chunk;
		chunk = first(inbox);
	} while (chunk && chunk->sender == sender && copied == len && iov_iter_count(to) &&
		 !chunk->handling && !single);
	WRITE_ONCE(inbox->buffered, 0);
	/* The chunk that was read last, as "done" or as the spare, still holds the sender. */
	if (unlikely(all_lines > 1) && sender && !inbox->closed)
		note_buffered(inbox, sender, all_lines - 1);
	spin_unlock(&inbox->lock);

	if (done)
		vyoma_chunk_put(done);
	return total ?: -EFAULT;
}

__poll_t vyoma_inbox_poll(struct vyoma_app *app)
{
	guard(spinlock)(&app->inbox.lock);
	if (first(&app->inbox))
		return EPOLLIN | EPOLLRDNORM;
	/* Not EPOLLHUP, which would tell a writer on the same file to stop. */
	return at_end(app) ? EPOLLIN | EPOLLRDNORM | EPOLLRDHUP : 0;
}

/* Bytes that the next read is sure to find. */
int vyoma_inbox_available(struct vyoma_app *app)
{
	struct vyoma_chunk *chunk;

	guard(inbox)(app);
	chunk = first(&app->inbox);
	if (!chunk || chunk->handling == VYOMA_HANDLE_PREFIX)
		return !!chunk;
	return reads_singly(app, chunk) ? first_line_size(chunk) : chunk->len;
}

/* A read has returned the end of input. The daemon hears of that once, if it asked for it. */
void vyoma_inbox_note_end(struct vyoma_app *app)
{
	scoped_guard(spinlock, &app->inbox.lock) {
		if (!vyoma_inbox_stopping(&app->inbox) || app->inbox.end_seen)
			return;
		app->inbox.end_seen = true;
	}
	vyoma_supervisor_tell(app, VYOMA_FRAME_CHANGE);
}
