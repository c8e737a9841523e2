/* SPDX-License-Identifier: MIT */
/* The link's end of the FIFOs to the agent, which checks commands outside the sandbox. */
#ifndef VYOMA_LINK_FLEET_AGENT_H
#define VYOMA_LINK_FLEET_AGENT_H

#include <linux/vyoma_fleet.h>

#include "lib/base/util.h"

/* The package of a command that the agent has found sound. */
struct parcel {
	char command[VYOMA_FLEET_ID_SIZE];
	char rollout[VYOMA_FLEET_ID_SIZE];
	char sha256[VYOMA_FLEET_HASH_SIZE];
	uint32_t size;
};

/* In place of a verdict, when none has come in time. */
#define AGENT_SILENT 0

/* @judged gets an enum vyoma_fleet_verdict. What the agent has for the broker is published. */
void agent_start(const char *run_dir, void (*judged)(char verdict, const struct parcel *parcel));

/* One request is under way at a time. */
bool agent_is_free(void);
void agent_ask(enum vyoma_fleet_step step, const char *command, size_t len, bool retained);

#endif
