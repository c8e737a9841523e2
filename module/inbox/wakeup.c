// SPDX-License-Identifier: GPL-2.0
/*
 * One wake-up for many lines.
 *
 * A reader that is woken on its sender's CPU preempts it, reads one line and
 * sleeps again, so most of a stream's cost is the scheduler's. Once that has
 * happened to a sender which then writes on, the next wake-up is put off until
 * the sender reads or polls, or a timer fires. The lines themselves are in the
 * inbox at once. A sender that has not been preempted makes no reader wait, and
 * one whose wake-ups were put off for single lines is left alone for a while.
 * No wake-up by or of a real-time task is put off.
 */

#include "inbox/wakeup.h"

/* The slack that Linux gives any timer. */
#define DELAY_NS (50 * NSEC_PER_USEC)

/* Many readers are dear to wake, so they wait for as long as their sender stays on the CPU. */
#define DELAY_EACH_NS (3 * NSEC_PER_USEC)
#define DELAY_MAX_NS NSEC_PER_MSEC

/* After a burst of this many lines to many readers, the next is put off from its first line. */
#define BURST_MIN 4

#define BACKOFF_MAX 63

/* The task cannot be freed meanwhile, since a spinlock holds RCU up, under PREEMPT_RT too. */
static int wake_sleeper(struct wait_queue_entry *entry, unsigned int mode, int sync, void *key)
{
	struct wait_queue_entry taken = { .private = xchg(&entry->private, NULL) };

	return taken.private && default_wake_function(&taken, mode, sync, key);
}

/*
 * Most inboxes have one reader, which sleeps in read(). It takes a place that stays on the queue,
 * and so is spared the queue's lock and list at each line.
 */
void vyoma_inbox_wake_init(struct vyoma_inbox *inbox)
{
	init_waitqueue_head(&inbox->readers);
	init_waitqueue_func_entry(&inbox->sleeper, wake_sleeper);
	__add_wait_queue(&inbox->readers, &inbox->sleeper);
}

static void wake_pending(struct vyoma_stream *stream)
{
	struct vyoma_app *app, *next;

	lockdep_assert_held(&stream->lock);
	llist_for_each_entry_safe(app, next, llist_del_all(&stream->pending), inbox.wakeup_node) {
		/* Fully ordered, so the readers see the line of a sender that found it pending. */
		(void)xchg(&app->inbox.waker, NULL);
		vyoma_inbox_wake(&app->inbox);
		vyoma_app_put(app);
	}
}

/*
 * The first reader to be woken may take the CPU from a sender that is throttled or starved, and the
 * rest must not wait for that. The lock keeps the sender on the CPU. Under PREEMPT_RT it does not,
 * but the timer still fires, waits for the lock, and so lends the sender its priority.
 */
void vyoma_wakeup_flush(struct vyoma_stream *stream)
{
	spin_lock_bh(&stream->lock);
	wake_pending(stream);
	spin_unlock_bh(&stream->lock);
}

static void start_timer(struct vyoma_stream *stream)
{
	hrtimer_start(&stream->timer, READ_ONCE(stream->delay_ns), HRTIMER_MODE_REL_PINNED_SOFT);
}

/* Never under PREEMPT_RT, where the timer runs in a thread and so cannot see who had the CPU. */
static bool can_wait_longer(struct vyoma_stream *stream)
{
	u32 until = READ_ONCE(stream->until);

	return until && current == READ_ONCE(stream->task) &&
	       (s32)(until - (u32)ktime_get_ns()) > (s32)READ_ONCE(stream->delay_ns);
}

static enum hrtimer_restart time_is_up(struct hrtimer *timer)
{
	struct vyoma_stream *stream = container_of(timer, struct vyoma_stream, timer);
	u8 backoff = READ_ONCE(stream->backoff);

	guard(spinlock)(&stream->lock);
	if (llist_empty(&stream->pending))
		return HRTIMER_NORESTART;
	if (can_wait_longer(stream)) {
		start_timer(stream);
		return HRTIMER_NORESTART;
	}
	backoff = READ_ONCE(stream->paid) ? 0 : min(2 * backoff + 1, BACKOFF_MAX);
	WRITE_ONCE(stream->backoff, backoff);
	WRITE_ONCE(stream->skip, backoff);
	wake_pending(stream);
	return HRTIMER_NORESTART;
}

void vyoma_stream_init(struct vyoma_stream *stream)
{
	spin_lock_init(&stream->lock);
	hrtimer_setup(&stream->timer, time_is_up, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
}

void vyoma_stream_exit(struct vyoma_stream *stream)
{
	hrtimer_cancel(&stream->timer);
	vyoma_wakeup_flush(stream);
}

/* Returns @stream if the wake-ups for the next line of a run can wait, and otherwise NULL. */
struct vyoma_stream *vyoma_wakeup_should_defer(struct vyoma_stream *stream)
{
	bool slept = stream->sleeps != (u32)current->nvcsw;
	bool preempted = stream->preemptions != (u32)current->nivcsw;
	u8 skip;

	vyoma_stream_note_task(stream);
	if (slept)
		return NULL;
	if (llist_empty(&stream->pending)) {
		if (!preempted)
			return NULL;
		skip = READ_ONCE(stream->skip);
		if (skip) {
			WRITE_ONCE(stream->skip, skip - 1);
			return NULL;
		}
		WRITE_ONCE(stream->delay_ns, DELAY_NS);
	} else {
		WRITE_ONCE(stream->paid, true);
	}
	return stream;
}

/* The same for any line to several @readers. Sets *@runs if more are likely to follow it at once. */
struct vyoma_stream *vyoma_wakeup_to_many(struct vyoma_stream *stream, unsigned int readers,
					  bool *runs)
{
	bool defers;

	if (vyoma_stream_continues(stream, stream) && stream->sleeps == (u32)current->nvcsw) {
		*runs = true;
		defers = vyoma_wakeup_should_defer(stream);
	} else {
		*runs = defers = stream->burst >= BURST_MIN;
		stream->burst = 0;
		vyoma_stream_note_task(stream);
	}
	if (!defers)
		return NULL;
	stream->burst += stream->burst < BURST_MIN;
	if (llist_empty(&stream->pending)) {
		WRITE_ONCE(stream->task, current);
		WRITE_ONCE(stream->delay_ns,
			   clamp_t(u32, readers * DELAY_EACH_NS, DELAY_NS, DELAY_MAX_NS));
		WRITE_ONCE(stream->until, readers > 1 ? ktime_get_ns() + DELAY_MAX_NS : 0);
	}
	return stream;
}

/* Under PREEMPT_RT the timer runs at the lowest real-time priority, so such a sender can starve it. */
static bool is_urgent(const struct vyoma_inbox *inbox)
{
	const struct task_struct *sleeper;

	guard(rcu)();
	sleeper = READ_ONCE(inbox->sleeper.private);
	return vyoma_task_is_rt(current) || READ_ONCE(inbox->polled_by_rt) ||
	       (sleeper && vyoma_task_is_rt(sleeper));
}

/* After the barrier in vyoma_inbox_has_sleeper(), a flush that we do not see will see our line. */
void vyoma_wakeup_defer(struct vyoma_stream *stream, struct vyoma_app *to)
{
	if (READ_ONCE(to->inbox.waker) == stream)
		return;
	spin_lock_bh(&stream->lock);
	/* Another sender that has the reader on its list may be in no hurry. */
	if (is_urgent(&to->inbox) || cmpxchg(&to->inbox.waker, NULL, stream)) {
		vyoma_inbox_wake(&to->inbox);
	} else if (llist_add(&vyoma_app_get(to)->inbox.wakeup_node, &stream->pending)) {
		WRITE_ONCE(stream->paid, false);
		start_timer(stream);
	}
	spin_unlock_bh(&stream->lock);
}
