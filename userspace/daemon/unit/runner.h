/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_UNIT_RUNNER_H
#define VYOMAD_UNIT_RUNNER_H

#include "daemon/base/cgroup.h"

struct unit;

/* A place for one instance of an app at a time: a cgroup, and the vyoma-run that forks into it. */
struct runner {
	struct unit *unit;
	struct cgroup cgroup;
	int channel; /* -1 while there is no process */
	pid_t pid;
	uint32_t serial; /* of the last start */
	bool busy; /* it has an instance, or is starting one, or is quitting */
	bool quitting;
	int status; /* of the last instance, if that never took its name */
	int64_t waited_since; /* or 0 */
};

void runners_init(void);

/* It polls readable when a runner, or a cgroup that is waited for, has news. */
int runners_fd(void);

/* Reads one such event. Returns its runner, or NULL if there is no event. */
struct runner *runners_read(void);

void runner_init(struct runner *runner, struct unit *unit, const char *name, bool second);
void runner_clear(struct runner *runner);

/* Connects to one that an earlier daemon has left. Returns whether there is a process. */
bool runner_adopt(struct runner *runner);

/* Whether an earlier daemon has left one under this name. */
bool runner_is_left(const char *name);

/* Has it start an instance, and starts the process first if need be. It completes @spec. */
int runner_start(struct runner *runner, struct vyoma_spec *spec);

/* Logs @text after all that the runner has logged. Returns false if it cannot. */
bool runner_note(const struct runner *runner, const char *text);
void runner_kill(const struct runner *runner);

/* Has the process end with its instance, so that the next start gets a new one. */
void runner_quit(struct runner *runner);

/*
 * These two are called again at the runner's news, and at least each RUNNER_RECHECK_MS, until
 * they return true. Then the instance has gone with all that it started; and for the second, so
 * have the process and the cgroup.
 */
#define RUNNER_RECHECK_MS 1000
bool runner_settle(struct runner *runner);
bool runner_dismiss(struct runner *runner);

#endif
