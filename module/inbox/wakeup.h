/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_INBOX_WAKEUP_H
#define VYOMA_INBOX_WAKEUP_H

#include <linux/sched.h>

#include "core/endpoint.h"

void vyoma_stream_init(struct vyoma_stream *stream);
void vyoma_stream_exit(struct vyoma_stream *stream);
struct vyoma_stream *vyoma_wakeup_should_defer(struct vyoma_stream *stream);
struct vyoma_stream *vyoma_wakeup_to_many(struct vyoma_stream *stream, unsigned int readers,
					  bool *runs);
void vyoma_wakeup_defer(struct vyoma_stream *stream, struct vyoma_app *to);
void vyoma_wakeup_flush(struct vyoma_stream *stream);

void vyoma_inbox_wake_init(struct vyoma_inbox *inbox);

/* SCHED_FIFO, SCHED_RR or SCHED_DEADLINE. The kernel's own test changed its name in 6.12. */
static inline bool vyoma_task_is_rt(const struct task_struct *task)
{
	return READ_ONCE(task->normal_prio) < MAX_RT_PRIO;
}

/* Whether the readers' queue has more than its own entry: a poll, an epoll set or a second thread. */
static inline bool vyoma_inbox_is_polled(const struct vyoma_inbox *inbox)
{
	return READ_ONCE(inbox->readers.head.next) != READ_ONCE(inbox->readers.head.prev);
}

static inline bool vyoma_inbox_has_sleeper(const struct vyoma_inbox *inbox)
{
	/* Either we see a reader that is about to sleep, or it sees our line. */
	smp_mb();
	return READ_ONCE(inbox->sleeper.private) || vyoma_inbox_is_polled(inbox);
}

/* The sender most often reads next, and so gives up its CPU. */
static inline void vyoma_inbox_wake(struct vyoma_inbox *inbox)
{
	if (unlikely(READ_ONCE(inbox->timed)) && !READ_ONCE(inbox->woken_at))
		WRITE_ONCE(inbox->woken_at, ktime_get_ns());
	wake_up_interruptible_sync_poll(&inbox->readers, EPOLLIN | EPOLLRDNORM);
}

/* Those who poll are on the readers' queue alone, which spares each poll() a second entry. */
static inline void vyoma_outbox_wake(struct vyoma_app *app)
{
	wake_up_interruptible_poll(&app->outbox.writers, EPOLLOUT | EPOLLWRNORM);
	wake_up_interruptible_poll(&app->inbox.readers, EPOLLOUT | EPOLLWRNORM);
}

static inline void vyoma_stream_note_task(struct vyoma_stream *stream)
{
	stream->sleeps = current->nvcsw;
	stream->preemptions = current->nivcsw;
}

/* Notes a line to @target, and returns whether the one before it went there too. */
static inline bool vyoma_stream_continues(struct vyoma_stream *stream, const void *target)
{
	if (READ_ONCE(stream->target) == target)
		return true;
	WRITE_ONCE(stream->target, target);
	vyoma_stream_note_task(stream);
	return false;
}

/* Returns @stream if the wake-up for a line to one app can wait, and otherwise NULL. */
static inline struct vyoma_stream *vyoma_stream_to(struct vyoma_stream *stream,
						   const struct vyoma_app *to)
{
	if (!vyoma_stream_continues(stream, to))
		return NULL;
	WRITE_ONCE(stream->until, 0);
	return vyoma_wakeup_should_defer(stream);
}

/* The sender reads or polls, and so may be waiting for an answer. */
static inline void vyoma_stream_end(struct vyoma_stream *stream)
{
	WRITE_ONCE(stream->target, NULL);
	if (unlikely(!llist_empty(&stream->pending)))
		vyoma_wakeup_flush(stream);
}

#endif
