/* SPDX-License-Identifier: MIT */
/*
 * The one event loop. Everything in the link runs in it, and nothing in it may wait. The caller
 * owns each watch and timer, which start as zeroes but for their function and its data.
 */
#ifndef VYOMA_LINK_LOOP_H
#define VYOMA_LINK_LOOP_H

#include <poll.h>

#include "lib/base/util.h"

struct watch {
	void (*ready)(void *data, short revents);
	void *data;
	size_t slot; /* the loop's own */
};

/* Waits for poll()'s @events on @fd, in place of any earlier ones. 0 ends the watch. */
void loop_watch(struct watch *watch, int fd, short events);

struct timer {
	void (*fire)(void *data);
	void *data;
	int64_t at; /* the loop's own, as are the next two */
	struct timer *prev, *next;
};

/* Fires once, at @deadline on the clock of vyoma_now_ms(), in place of any earlier setting. */
void timer_set(struct timer *timer, int64_t deadline);

/* The same, unless it is set to fire by then already. */
void timer_by(struct timer *timer, int64_t deadline);

/* Fires before the loop next sleeps, and so gathers the work of one turn. */
static inline void timer_soon(struct timer *timer)
{
	timer_by(timer, 0);
}

void timer_cancel(struct timer *timer);

static inline bool timer_is_set(const struct timer *timer)
{
	return timer->next;
}

/* vyoma_now_ms(), as it was when the loop woke. */
int64_t loop_now(void);

/* Runs @work, which may wait, in a thread of its own, and then @done in the loop. */
void loop_offload(void (*work)(void *data), void (*done)(void *data), void *data);

/* Runs until loop_quit(). It can be run again after that. */
void loop_run(void);
void loop_quit(void);

#endif
