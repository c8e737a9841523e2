// SPDX-License-Identifier: GPL-2.0
/*
 * An app's timers. One that repeats starts again when its line is read, and not when it fires:
 * so it has at most one line waiting, and an app that does not read costs the box no interrupts.
 */

#include <linux/slab.h>

#include "inbox/queue.h"
#include "inbox/timer.h"

#define TAG_AT (sizeof(VYOMA_LINE_TIMER) - 1)

/* Whoever takes it off its inbox's list, under that lock, frees it. */
struct vyoma_timer {
	struct hlist_node node;
	struct vyoma_app *app; /* its endpoint cancels its timers before it lets go */
	struct vyoma_chunk *line; /* used again for each time; holds a reference */
	u32 period_ms; /* 0 if it fires once */
	u8 tag_len;
	struct hrtimer hrtimer;
	struct work_struct work; /* an inbox cannot be locked in an interrupt */
};

static enum hrtimer_restart time_is_up(struct hrtimer *hrtimer)
{
	queue_work(vyoma_workqueue, &container_of(hrtimer, struct vyoma_timer, hrtimer)->work);
	return HRTIMER_NORESTART;
}

/* Moves on by whole periods, and so does not drift. */
static void start_again(struct vyoma_timer *timer)
{
	hrtimer_forward_now(&timer->hrtimer, ms_to_ktime(timer->period_ms));
	hrtimer_start_expires(&timer->hrtimer, HRTIMER_MODE_ABS_SOFT);
}

/* Once the lock is given up, a reader may free the timer. */
static void fire(struct work_struct *work)
{
	struct vyoma_timer *timer = container_of(work, struct vyoma_timer, work);
	struct vyoma_chunk *line = timer->line;
	struct vyoma_app *app = timer->app;

	guard(inbox)(app);
	if (hlist_unhashed(&timer->node) || app->inbox.closed || vyoma_inbox_stopping(&app->inbox))
		return;
	/* The line of the last time is only partly read. */
	if (refcount_read(&line->refs) > 1) {
		start_again(timer);
		return;
	}
	refcount_inc(&line->refs);
	line->timer = timer;
	line->next = line->data;
	line->len = TAG_AT + timer->tag_len + 1;
	line->lines = 1;
	line->begun = false;
	vyoma_inbox_insert(&app->inbox, line, &app->inbox.queue);
	vyoma_inbox_notify(app, NULL);
}

static void timer_free(struct vyoma_timer *timer)
{
	vyoma_chunk_put(timer->line);
	kfree(timer);
}

/* @app begins to read the @line of a timer. */
void vyoma_timer_read(struct vyoma_app *app, struct vyoma_chunk *line)
{
	struct vyoma_timer *timer = line->timer;

	lockdep_assert_held(&app->inbox.lock);
	line->timer = NULL;
	if (timer->period_ms) {
		start_again(timer);
	} else {
		hlist_del(&timer->node);
		timer_free(timer);
	}
}

/* Returns the timer with @tag, or any if that is NULL. It counts those that it passes. */
static struct vyoma_timer *find(struct vyoma_app *app, const char *tag, size_t len,
				unsigned int *count)
{
	struct vyoma_timer *timer;

	lockdep_assert_held(&app->inbox.lock);
	hlist_for_each_entry(timer, &app->inbox.timers, node) {
		if (!tag ||
		    (timer->tag_len == len && !memcmp(timer->line->data + TAG_AT, tag, len)))
			return timer;
		++*count;
	}
	return NULL;
}

/* Ends a timer, as find() picks it. If there is none it returns false, and has counted all. */
static bool cancel(struct vyoma_app *app, const char *tag, size_t len, unsigned int *count)
{
	struct vyoma_timer *timer;

	scoped_guard(inbox, app) {
		timer = find(app, tag, len, count);
		if (!timer)
			return false;
		hlist_del_init(&timer->node);
		if (timer->line->timer) {
			vyoma_inbox_remove(app, timer->line, VYOMA_DROP_NONE);
			app->inbox.lines--;
			vyoma_inbox_admit(app);
		}
	}
	hrtimer_cancel(&timer->hrtimer);
	cancel_work_sync(&timer->work);
	timer_free(timer);
	return true;
}

void vyoma_timer_cancel(struct vyoma_app *app, const char *tag, size_t len)
{
	/* The timer may have been all that kept the input from ending. */
	if (cancel(app, tag, len, &(unsigned int){ 0 }) && READ_ONCE(app->inbox.input))
		wake_up_interruptible_all(&app->inbox.readers);
}

void vyoma_timers_cancel(struct vyoma_app *app)
{
	while (cancel(app, NULL, 0, &(unsigned int){ 0 }))
		cond_resched();
}

unsigned int vyoma_timers_count(struct vyoma_app *app)
{
	unsigned int count = 0;

	guard(spinlock)(&app->inbox.lock);
	find(app, "", 0, &count);
	return count;
}

/* Replaces any timer with the same tag. If it fails, that one goes on. */
int vyoma_timer_set(struct vyoma_app *app, const char *tag, size_t len, u32 ms, bool repeats)
{
	struct vyoma_timer *timer = kzalloc(sizeof(*timer), GFP_KERNEL_ACCOUNT);
	unsigned int count = 0;

	if (timer)
		timer->line = vyoma_chunk_alloc(NULL, VYOMA_KIND_TIMER, TAG_AT + len + 1,
						GFP_KERNEL_ACCOUNT);
	if (!timer || !timer->line) {
		kfree(timer);
		return -ENOMEM;
	}
	if (!cancel(app, tag, len, &count) && count >= VYOMA_TIMERS_MAX) {
		timer_free(timer);
		return -ENOSPC;
	}
	vyoma_chunk_add(timer->line, VYOMA_LINE_TIMER, TAG_AT);
	vyoma_chunk_end_line(timer->line, tag, len);
	timer->line->handling = VYOMA_HANDLE_OWNER;
	timer->app = app;
	timer->period_ms = repeats ? ms : 0;
	timer->tag_len = len;
	INIT_WORK(&timer->work, fire);
	hrtimer_setup(&timer->hrtimer, time_is_up, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);

	guard(spinlock)(&app->inbox.lock);
	hlist_add_head(&timer->node, &app->inbox.timers);
	hrtimer_start(&timer->hrtimer, ktime_add_ms(ktime_get(), ms), HRTIMER_MODE_ABS_SOFT);
	return 0;
}
