/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_FLEET_AGENT_H
#define VYOMA_FLEET_AGENT_H

#define AGENT_ARGS 6

/* Takes BOX KEY STATE SPOOL LOG LOG_SIZE, and returns the exit status. */
int agent_run(char **args);

#endif
