/* SPDX-License-Identifier: MIT */
/* The agent does its work by running vyomactl, so a fleet's command is checked as a local one is. */
#ifndef VYOMA_FLEET_VYOMACTL_H
#define VYOMA_FLEET_VYOMACTL_H

#include "lib/base/files.h"

struct child {
	pid_t pid;
	int ended; /* polls readable once it has */
	int out, err; /* files in memory */
};

/* It does not outlive the agent. */
int child_start(struct child *child, const char *const argv[]);

/* Waits for it until @deadline, and then kills it. A failure has its last sentence. */
int child_finish(struct child *child, int64_t deadline);

/* Reads the last whole lines of its output, up to @most bytes. Returns whether there were more. */
bool child_output(const struct child *child, struct vyoma_blob *text, size_t most);

void child_clear(struct child *child);

#endif
