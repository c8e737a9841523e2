/* SPDX-License-Identifier: MIT */
/* The life cycle of an app, as pure data. unit.c carries it out. */
#ifndef VYOMAD_LIFE_H
#define VYOMAD_LIFE_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/config/boot.h"

enum life_state {
	STOPPED,
	WAITING, /* for the apps that it comes after */
	LAUNCHING, /* an instance has been asked for, and has yet to take the name */
	CANCELLING, /* the same, but it is to stop as soon as it has */
	STARTING, /* running, and not ready */
	READY,
	DRAINING, /* its input has been ended */
	TERMINATING, /* and a native app has had SIGTERM */
	KILLING,
	CLEARING, /* until what it started has gone, and its runner unless that is to stay */
	BACKOFF,
	STATE_COUNT,
};

enum life_event {
	ON_BOOT, /* start in its turn */
	ON_START, /* start now */
	ON_RETRY, /* start after the backoff */
	ON_STOP,
	ON_NAMED,
	ON_READY,
	ON_DRAINED,
	ON_DIED,
	ON_CLEARED,
	ON_TIMEOUT,
	EVENT_COUNT,
};

enum life_action {
	IGNORE, /* and stay in the same state */
	DO_NOTHING,
	DO_RESERVE,
	DO_LAUNCH,
	DO_CANCEL,
	DO_ABORT,
	DO_RUN,
	DO_DRAIN,
	DO_HASTEN,
	DO_TERMINATE,
	DO_KILL,
	DO_BURY,
	DO_CLEAR,
	DO_SETTLE,
	DO_BACK_OFF,
	ACTION_COUNT,
};

struct life_step {
	enum life_action action;
	enum life_state next;
};

extern const struct life_step life_table[STATE_COUNT][EVENT_COUNT];

/* A run this long wipes out the failures before it. */
#define LIFE_STABLE_MS 10000

const char *life_state_word(enum life_state state);
bool life_restarts(enum vyoma_restart policy, const struct vyoma_death *death);
int64_t life_backoff_ms(unsigned int failures);

#endif
