// SPDX-License-Identifier: MIT
/* Stretches the deadline of each test by $VYOMA_SLOWDOWN. */

#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "slowdown.h"

int slowdown(void)
{
	const char *text = getenv("VYOMA_SLOWDOWN");

	return text ? (int)strtol(text, NULL, 10) : 1;
}

/* Replaces the C library's, since the harness has no other way to be told of a slow kernel. */
unsigned int alarm(unsigned int secs)
{
	struct itimerval timer = { .it_value.tv_sec = (time_t)secs * slowdown() }, old = {};

	setitimer(ITIMER_REAL, &timer, &old);
	return old.it_value.tv_sec;
}
