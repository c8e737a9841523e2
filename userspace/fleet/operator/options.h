/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_FLEET_OPTIONS_H
#define VYOMA_FLEET_OPTIONS_H

#include "lib/base/util.h"

/* Some box is offline, and all else went well. */
#define EXIT_OFFLINE 3

/* One command line, parsed. */
struct options {
	char **args;
	int arg_count;
	const char *config;
	int64_t timeout_ms;
	bool json, allow_downgrade, retry;
	uint32_t lines, wave;
	const char *since;
	struct vyoma_strings only, except; /* boxes */
};

#endif
