// SPDX-License-Identifier: GPL-2.0
/*
 * Cuts what an app writes into messages and plain output.
 *
 * Bytes are judged only after they are copied in, so no thread can change them
 * after the check. Plain output passes at once; a message is held until its
 * newline. A write that has to stop takes nothing of the line it stopped at.
 */

#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "file/pace.h"
#include "file/write.h"
#include "names/lifecycle.h"
#include "names/watchdog.h"
#include "record/drop.h"
#include "route/defer.h"
#include "route/route.h"

/* The longest message that can still turn out legal, with its CR and LF. */
#define MESSAGE_MAX (VYOMA_HEAD_MAX + VYOMA_TEXT_MAX + 2)

/* SEND returns when it has made this much plain output. */
#define PLAIN_BATCH SZ_32K

/* Not an error: stops a SEND so that its caller can pass plain output on. */
#define YIELD (-EINPROGRESS)

static __always_inline int wait_turn(struct vyoma_endpoint *ep, struct vyoma_write *write,
				     bool message)
{
	if (write->is_runner && write->plain &&
	    (message || write->plain >= PLAIN_BATCH || !vyoma_may_send(ep, false)))
		return YIELD;
	return vyoma_pace_wait(ep, message, write->nowait);
}

/* A handover has a deadline, so its state lines are exempt from the rate limit. */
static bool is_state(const struct vyoma_app *app, const struct vyoma_message *message)
{
	return vyoma_app_hands_over(app) && message->head.to == VYOMA_TO_SUPERVISOR;
}

/* Sends or drops @message, whose turn has come. On failure it has done neither. */
static __always_inline int send(struct vyoma_endpoint *ep, const struct vyoma_message *message)
{
	struct vyoma_app *app = ep->app;
	int err;

	lockdep_assert_held(&ep->write_lock);
	vyoma_names_active(app);

	/* Counted first: the answer can be here before the call returns. */
	WRITE_ONCE(app->lines_out, app->lines_out + 1);
	WRITE_ONCE(app->outbox.spoke, true);
	err = unlikely(ep->deferral) ? vyoma_defer(ep, message) : vyoma_route(ep, message);
	if (unlikely(err))
		WRITE_ONCE(app->lines_out, app->lines_out - 1);
	else if (unlikely(ep->interval_ns) && !is_state(app, message))
		vyoma_pace_charge(ep);
	return err;
}

/* Returns the offset of the first newline from @from on, or @len, and counts the CRs. */
static __always_inline size_t find_newline(const char *text, size_t len, size_t from, u32 *crs)
{
	for (;;) {
		from += vyoma_find_break(text + from, len - from);
		if (from == len || text[from] == '\n')
			return from;
		++*crs;
		from++;
	}
}

/* A runner's endpoint writes bare lines, all of them for its app. */
static __always_inline int parse_head(struct vyoma_endpoint *ep, const char *text, size_t len)
{
	struct vyoma_message *message = &ep->message;
	int head;

	if (unlikely(ep->app->role == VYOMA_ROLE_RUNNER)) {
		message->head.target = ep->partner->name;
		message->text = text;
		return 1;
	}
	head = ep->head_serves ? vyoma_head_repeats(&message->head, text, len) : 0;
	if (!head) {
		head = vyoma_head_parse(&message->head, text, len);
		ep->head_serves = head > 0 && message->head.to <= VYOMA_TO_TOPIC &&
				  !message->head.too_long;
	}
	if (head > 0)
		message->text = text + head;
	return head;
}

/* Takes the rest of a line that is no message, or as much as there is of it. */
static ssize_t take_rest(struct vyoma_endpoint *ep, struct vyoma_write *write, const char *text,
			 size_t len, enum vyoma_split_mode mode)
{
	u32 crs = 0;
	size_t end = find_newline(text, len, 0, &crs);
	bool whole = end < len;
	int err;

	if (mode == VYOMA_SPLIT_PLAIN) {
		err = wait_turn(ep, write, false) ?: vyoma_route_plain(ep, text, end + whole);
		if (err)
			return err;
		if (ep->partner)
			write->plain += end + whole;
	}
	ep->mode = whole ? VYOMA_SPLIT_HOLD : mode;
	return end + whole;
}

/*
 * Takes the line at @text, whose first @seen bytes have been scanned before.
 * Returns the bytes taken, or 0 to hold them all until more come.
 */
static __always_inline ssize_t take_line(struct vyoma_endpoint *ep, struct vyoma_write *write,
					 const char *text, size_t len, size_t seen)
{
	struct vyoma_message *message = &ep->message;
	u32 crs = seen ? ep->held_crs : 0;
	size_t end;
	int err;

	if (ep->mode != VYOMA_SPLIT_HOLD)
		return take_rest(ep, write, text, len, ep->mode);
	switch (parse_head(ep, text, len)) {
	case VYOMA_HEAD_PLAIN:
		return take_rest(ep, write, text, len, VYOMA_SPLIT_PLAIN);
	case VYOMA_HEAD_UNDECIDED:
		ep->held_crs = 0;
		return 0;
	}

	end = find_newline(text, len, max_t(size_t, seen, message->text - text), &crs);
	if (end == len && len < MESSAGE_MAX) {
		ep->held_crs = crs;
		return 0;
	}
	message->len = text + end - message->text;
	if (end < len && crs && text[end - 1] == '\r') {
		message->len--;
		crs--;
	}
	if (message->len > VYOMA_TEXT_MAX || message->head.too_long)
		message->flaw = VYOMA_DROP_TOO_LONG;
	else
		message->flaw = crs ? VYOMA_DROP_STRAY_CR : VYOMA_DROP_NONE;

	/* The buffer can go with a line that is the last in it, and fills most of it. */
	message->storage = NULL;
	if (unlikely(ep->large) && end + 1 == len && message->text[message->len] == '\n' &&
	    message->len >= ep->capacity / 2)
		message->storage = ep->large;

	err = wait_turn(ep, write, true) ?: send(ep, message);
	if (err)
		return err;
	if (end < len)
		return end + 1;
	ep->mode = VYOMA_SPLIT_DISCARD;
	return len;
}

/* Moves the held bytes to a buffer of @capacity. */
static int resize(struct vyoma_endpoint *ep, size_t capacity)
{
	struct vyoma_chunk *large = NULL;

	if (capacity > sizeof(ep->small)) {
		large = vyoma_chunk_grow(NULL, capacity);
		if (!large)
			return -ENOMEM;
	}
	ep->buf = memcpy(large ? large->data : ep->small, ep->buf, ep->held);
	vyoma_chunk_put(ep->large);
	ep->large = large;
	ep->capacity = capacity;
	return 0;
}

/* Copies in one buffer's worth and takes its lines, adding the new bytes to *@taken. */
static int take_window(struct vyoma_endpoint *ep, struct iov_iter *from, struct vyoma_write *write,
		       size_t *taken)
{
	size_t held = ep->held, at = 0, len;
	ssize_t ret;

	if (unlikely(held == ep->capacity)) {
		/* A C library writes a long line as its buffer, then the bulk, then less than a buffer. */
		len = held + iov_iter_count(from);
		len = held > *taken ? len + held : max(len, 2 * held);
		ret = resize(ep, min_t(size_t, len, MESSAGE_MAX));
		if (ret)
			return ret;
	}
	/* Bounded right here, so spared the costly look-up of hardened usercopy. */
	len = held + _copy_from_iter(ep->buf + held, ep->capacity - held, from);
	if (len == held)
		return -EFAULT;

	do {
		ret = take_line(ep, write, ep->buf + at, len - at, at ? 0 : held);
		if (ret <= 0)
			break;
		at += ret;
		/*
		 * One window can hold thousands of broadcasts or commands. Lines sent by name
		 * are cheap, so a kill does not cut a short write of them in two.
		 */
		if (at < len && unlikely(fatal_signal_pending(current)) &&
		    ep->message.head.to != VYOMA_TO_NAME)
			ret = -EPIPE;
	} while (ret > 0 && at < len);

	if (unlikely(ret < 0)) {
		if (at) {
			*taken += at - held;
			ep->held = 0;
		}
		return ret;
	}
	*taken += len - held;
	ep->held = len - at;
	if (ep->held && at)
		memmove(ep->buf, ep->buf + at, ep->held);
	else if (unlikely(ep->large) && ep->large->sender && !ep->held)
		resize(ep, sizeof(ep->small));
	return 0;
}

static int lock_writer(struct vyoma_endpoint *ep, bool nowait)
{
	if (likely(mutex_trylock(&ep->write_lock)))
		return 0;
	/* Its holder may be asleep until there is room. */
	if (nowait && !vyoma_may_send(ep, true))
		return -EAGAIN;
	return mutex_lock_interruptible(&ep->write_lock) ? -ERESTARTSYS : 0;
}

ssize_t vyoma_write(struct vyoma_endpoint *ep, struct iov_iter *from, struct vyoma_write *write)
{
	size_t taken = 0, unfinished;
	u32 held_crs;
	int err;

	if (unlikely(!vyoma_endpoint_sealed(ep)))
		return -ENOTCONN;
	vyoma_watchdog_feed(ep);
	err = lock_writer(ep, write->nowait);
	if (err)
		return err;

	held_crs = ep->held_crs;
	if (unlikely(vyoma_endpoint_broken(ep)))
		err = -EPIPE;
	while (!err && iov_iter_count(from)) {
		err = take_window(ep, from, write, &taken);
		if (likely(!iov_iter_count(from)) || err)
			break;
		/* A long write must not outlast its app, or keep it from being killed. */
		if (vyoma_endpoint_broken(ep) || fatal_signal_pending(current))
			err = -EPIPE;
		vyoma_watchdog_feed(ep);
		cond_resched();
	}
	if (unlikely(err)) {
		/* Give back our unfinished line, or the next writer's would be joined to it. */
		unfinished = min_t(size_t, ep->held, taken);
		ep->held -= unfinished;
		ep->held_crs = held_crs;
		taken -= unfinished;
	}
	if (unlikely(ep->large) && ep->held < sizeof(ep->small))
		resize(ep, sizeof(ep->small));

	/* As on a pipe, return only when all has room. A signal leaves the line parked. */
	if (!err && !write->nowait && !(write->is_runner && write->plain))
		vyoma_pace_wait(ep, false, false);

	mutex_unlock(&ep->write_lock);
	return taken ?: err;
}

/* Settles an unfinished last line. The caller holds write_lock, or the last reference. */
void vyoma_write_finish(struct vyoma_endpoint *ep)
{
	if (ep->held && parse_head(ep, ep->buf, ep->held) > 0)
		vyoma_drop_unrouted(ep->app, ep->message.head.target.text, VYOMA_DROP_UNTERMINATED);
	else if (ep->held && vyoma_route_plain(ep, ep->buf, ep->held))
		vyoma_drop_unrouted(ep->app, VYOMA_RUNNER_NAME, VYOMA_DROP_NO_MEMORY);
	ep->held = 0;
	ep->mode = VYOMA_SPLIT_HOLD;
	if (ep->large)
		resize(ep, sizeof(ep->small));
}
