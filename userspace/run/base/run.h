/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_RUN_H
#define VYOMA_RUN_H

#include <err.h>
#include <signal.h>

#include "lib/base/features.h"
#include "lib/base/paths.h"
#include "lib/base/spec.h"

#define EXIT_RUNNER 125
#define EXIT_TRAP 134

/* Those that a runner passes on to its app. */
extern const int forwarded_signals[6];

struct run {
	struct vyoma_spec spec;
	bool precompile;
	const char *target; /* the architecture to precompile for; NULL for ours */
	bool standalone; /* it has no endpoint: @endpoint and @runner are the ends of a pipe */
	bool moves_to_cgroup; /* each instance does, as it cannot be born there */
	int endpoint; /* the app's */
	int runner; /* our end of it: plain output out, input in; -1 where a parent has it */
	sigset_t mask; /* the signals that were blocked when we began, which the app inherits */
};

/* Any failure of the library is the end of the runner. */
static inline int must(int result)
{
	if (result < 0)
		errx(EXIT_RUNNER, "%s", vyoma_error());
	return result;
}

/* For when a call has failed: if the kernel's lack of @feature is why, ends the runner with that. */
static inline void require(enum vyoma_feature feature)
{
	must(vyoma_feature_check(feature, NULL));
}

/* Blocks forwarded_signals, and returns a signalfd on which to read them. */
int forwarded_signals_fd(void);

/* Tells the watchdog, if there is one, that the app has written to stderr. */
void watchdog_feed(const struct run *run);

/*
 * As fork(), but the child dies with us. So does one that it starts with CLONE_PARENT, if that
 * calls parent_bind(). Either must call that again after a change of user.
 */
pid_t parent_fork(void);
void parent_bind(void);

#endif
