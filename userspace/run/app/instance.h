/* SPDX-License-Identifier: MIT */
/* One instance of a daemon's app, as its runner has it: its endpoint, its output and its end. */
#ifndef VYOMA_RUN_INSTANCE_H
#define VYOMA_RUN_INSTANCE_H

#include <poll.h>

#include "run/app/logger.h"
#include "run/base/run.h"

#define INSTANCE_FDS 3

struct instance {
	struct run *run; /* which has its endpoint; NULL while there is no instance */
	struct logger *logger;
	int errors[2]; /* the pipe that is its stderr */
	pid_t pid; /* 0 until the loader has forked it */
	int pidfd;
};

void instance_open(struct instance *instance, struct run *run, struct logger *logger);
void instance_forked(struct instance *instance, pid_t pid);

/* The first says what to poll. The second logs its output, and returns whether it has exited. */
void instance_poll_for(const struct instance *instance, struct pollfd fds[INSTANCE_FDS]);
bool instance_follow(struct instance *instance, const struct pollfd fds[INSTANCE_FDS]);

/* For one that has exited: whether it was killed before it could take its name. */
bool instance_was_killed_unnamed(const struct instance *instance);

/* Logs its last words, and returns its status as waitpid() has it. */
int instance_close(struct instance *instance);

#endif
