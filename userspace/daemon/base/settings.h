/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_BASE_SETTINGS_H
#define VYOMAD_BASE_SETTINGS_H

#include <err.h>

#include "lib/config/boot.h"

struct daemon {
	char *config, *state, *logs, *runner;
	const char *cgroup; /* which holds those of the apps */
	uint64_t log_size;
	int endpoint; /* not sealed, and so privileged */
	int supervisor;
	bool shutting_down;
	bool only_shut_down; /* it was started for that, and starts no app */
};

extern struct daemon vyomad;

/* For a failure of the library that the daemon cannot go on from. */
static inline int must(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", vyoma_error());
	return result;
}

static inline int64_t sooner(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

/* Whether an instance runs that a daemon has started: this one, or one before it. */
static inline bool runs_managed(const struct vyoma_status *status)
{
	return status->state != VYOMA_STATE_GONE && status->flags & VYOMA_APP_MANAGED;
}

/* In place of a name, for the link's data. An ordinary app can be named "link", but not this. */
#define LINK_DATA "@link"

char *data_path(const char *name);
char *data_path_for(const char *name, const struct vyoma_spec *spec);

#endif
