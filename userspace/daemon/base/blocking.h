/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_BASE_BLOCKING_H
#define VYOMAD_BASE_BLOCKING_H

#include "lib/base/util.h"

/*
 * Evaluates a @call that may wait for a disk, or take long. Meanwhile the stand-in thread keeps
 * the apps alive, so the call must use nothing of a unit, and nothing of the state.
 */
#define BLOCKING(call)                                \
	({                                            \
		blocking_begin();                     \
		__auto_type blocking_result = (call); \
		blocking_end();                       \
		blocking_result;                      \
	})

void blocking_begin(void);
void blocking_end(void);

/* Whether the stand-in has been at work since the last call, and so may have moved a deadline. */
bool blocking_was_covered(void);

/* Until this is called, BLOCKING does nothing. */
void blocking_start_stand_in(void *(*work)(void *unused));

/* For the stand-in: returns with the daemon's lock, once the main thread is in such a call. */
void blocking_await_turn(void);

/* Gives the lock up. Returns a descriptor that polls readable once the turn is over. */
int blocking_yield(void);

#endif
