/* SPDX-License-Identifier: MIT */
/* What vyomad has told the agent, and the agent's two ways out: the link, and the link's log. */
#ifndef VYOMA_FLEET_AGENT_BASE_H
#define VYOMA_FLEET_AGENT_BASE_H

#include "lib/base/util.h"

struct agent {
	const char *box;
	const char *key; /* the path of fleet_key */
	const char *state; /* the daemon's folder */
	const char *spool; /* the link's folder, in which nothing can be trusted */
	const char *log;
	uint64_t log_size;
};

extern struct agent agent;

/* Sends the link "@word @text". It is lost if the link takes nothing for some seconds. */
void tell_link(const char *word, const char *text);

__printf(1, 2) void tell_log(const char *format, ...);

#endif
