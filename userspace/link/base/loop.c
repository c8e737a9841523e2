// SPDX-License-Identifier: MIT

#include <err.h>
#include <fcntl.h>

#include "link/base/loop.h"

/* Timers that keep setting each other must not keep the descriptors waiting. */
#define TIMERS_IN_A_TURN 64

struct offload {
	void (*work)(void *data), (*done)(void *data);
	void *data;
	pthread_t thread;
};

static struct pollfd *fds;
static struct watch **watches;
static size_t slots;
static struct timer timers = { .prev = &timers, .next = &timers }; /* the earliest is first */
static int64_t now;
static bool quitting;
static int finished[2] = { -1, -1 }; /* a pipe, on which each thread sends its struct offload */

static size_t free_slot(void)
{
	for (size_t i = 0; i < slots; i++)
		if (!watches[i])
			return i;
	fds = vyoma_need(reallocarray(fds, slots + 1, sizeof(*fds)));
	watches = vyoma_need(reallocarray(watches, slots + 1, sizeof(void *)));
	fds[slots].revents = 0;
	return slots++;
}

void loop_watch(struct watch *watch, int fd, short events)
{
	size_t i;

	if (!watch->slot && !events)
		return;
	i = watch->slot ? watch->slot - 1 : free_slot();
	watch->slot = events ? i + 1 : 0;
	watches[i] = events ? watch : NULL;
	fds[i].fd = events ? fd : -1;
	fds[i].events = events;
	if (!events)
		fds[i].revents = 0;
}

void timer_cancel(struct timer *timer)
{
	if (!timer->next)
		return;
	timer->prev->next = timer->next;
	timer->next->prev = timer->prev;
	timer->prev = timer->next = NULL;
}

void timer_set(struct timer *timer, int64_t deadline)
{
	struct timer *before = &timers;

	timer_cancel(timer);
	if (deadline == VYOMA_NEVER)
		return;
	/* Nearly every timer belongs at one of the two ends. */
	if (deadline <= now) {
		while (before->next != &timers && before->next->at <= deadline)
			before = before->next;
	} else {
		before = timers.prev;
		while (before != &timers && before->at > deadline)
			before = before->prev;
	}
	timer->at = deadline;
	timer->prev = before;
	timer->next = before->next;
	before->next->prev = timer;
	before->next = timer;
}

void timer_by(struct timer *timer, int64_t deadline)
{
	if (!timer->next || timer->at > deadline)
		timer_set(timer, deadline);
}

int64_t loop_now(void)
{
	return now ?: vyoma_now_ms();
}

static void *run_offload(void *data)
{
	struct offload *job = data;

	job->work(job->data);
	vyoma_write_all(finished[1], &data, sizeof(data));
	return NULL;
}

static void finish_offload(void *data, short revents)
{
	struct offload *job;

	if (read(finished[0], &job, sizeof(void *)) != sizeof(void *))
		return;
	pthread_join(job->thread, NULL);
	job->done(job->data);
	free(job);
}

void loop_offload(void (*work)(void *data), void (*done)(void *data), void *data)
{
	static struct watch watch = { finish_offload };
	struct offload *job = vyoma_need(malloc(sizeof(*job)));

	if (finished[0] < 0 && pipe2(finished, O_CLOEXEC | O_NONBLOCK))
		err(125, "cannot make a pipe");
	loop_watch(&watch, finished[0], POLLIN);
	*job = (struct offload){ work, done, data };
	job->thread = vyoma_thread_start(run_offload, job);
}

/* Returns how long poll() may then sleep. */
static int fire_timers(void)
{
	for (int i = 0; i < TIMERS_IN_A_TURN && !quitting; i++) {
		struct timer *timer = timers.next;

		if (timer == &timers)
			return -1;
		if (timer->at > now)
			return vyoma_ms_until(timer->at);
		timer_cancel(timer);
		timer->fire(timer->data);
	}
	return 0;
}

void loop_run(void)
{
	now = vyoma_now_ms();
	while (!quitting) {
		/* First, since a timer can add a watch, and so move the array. */
		int ms = fire_timers();
		int ready = poll(fds, slots, ms);

		now = vyoma_now_ms();
		for (size_t i = 0; ready > 0 && i < slots && !quitting; i++)
			if (fds[i].revents)
				watches[i]->ready(watches[i]->data, fds[i].revents);
	}
	quitting = false;
	now = 0;
}

void loop_quit(void)
{
	quitting = true;
}
