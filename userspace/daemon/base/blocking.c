// SPDX-License-Identifier: MIT
/*
 * The daemon's one lock. The main thread holds it at all times, even while it polls, except in a
 * call that is marked BLOCKING. So the two threads never run the daemon's own code at once.
 */

#include <sys/eventfd.h>

#include "daemon/base/blocking.h"
#include "daemon/base/settings.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t began = PTHREAD_COND_INITIALIZER;
static bool is_blocked, was_covered, stand_in_polls;
static int ended = -1; /* an eventfd, once there is a stand-in */
static _Thread_local bool is_main;

void blocking_begin(void)
{
	if (!is_main)
		return;
	is_blocked = true;
	pthread_mutex_unlock(&lock);
	pthread_cond_signal(&began);
}

void blocking_end(void)
{
	int saved = errno;

	if (!is_main)
		return;
	pthread_mutex_lock(&lock);
	is_blocked = false;
	if (stand_in_polls)
		eventfd_write(ended, 1);
	errno = saved;
}

bool blocking_was_covered(void)
{
	bool was = was_covered;

	was_covered = false;
	return was;
}

void blocking_start_stand_in(void *(*work)(void *unused))
{
	ended = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (ended < 0)
		err(EXIT_FAILURE, "cannot make an eventfd");
	pthread_mutex_lock(&lock);
	is_main = true;
	vyoma_thread_start(work, NULL);
}

void blocking_await_turn(void)
{
	pthread_mutex_lock(&lock);
	stand_in_polls = false;
	eventfd_read(ended, &(eventfd_t){ 0 });
	while (!is_blocked)
		pthread_cond_wait(&began, &lock);
	was_covered = true;
}

int blocking_yield(void)
{
	stand_in_polls = true;
	pthread_mutex_unlock(&lock);
	return ended;
}
