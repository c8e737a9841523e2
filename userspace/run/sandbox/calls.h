/* SPDX-License-Identifier: MIT */
/* The loader's answers to the system calls that a native app's filter holds up. */
#ifndef VYOMA_RUN_CALLS_H
#define VYOMA_RUN_CALLS_H

#include <poll.h>

#include "lib/base/spec.h"

#define CALLS_FDS 3

/* For the loader, once. @tell gets a sentence for the log of the present instance. */
void calls_prepare(const struct vyoma_spec *spec, void (*tell)(const char *sentence));

/* For an instance: gives the loader the @listener of its filter. */
void calls_hand_over(int listener);

/* The first says what to poll. The second returns whether the app has begun to listen on its port. */
void calls_poll_for(struct pollfd fds[CALLS_FDS]);
bool calls_answer(const struct pollfd fds[CALLS_FDS]);

#endif
