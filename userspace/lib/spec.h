/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_SPEC_H
#define VYOMA_SPEC_H

#include <linux/vyoma_line.h>

#include "util.h"

/* A folder of the host that a WASI app sees. */
struct vyoma_dir {
	char *host;
	char *guest;
	bool read_only;
};

#define VYOMA_ANY_CORE UINT32_MAX

/* All that there is to say about how one app runs. It owns its strings. */
struct vyoma_spec {
	struct vyoma_name name;
	char *program;
	bool native;
	struct vyoma_strings args;
	struct vyoma_strings env; /* KEY=VALUE */
	struct vyoma_dir *dirs;
	size_t dir_count;

	uint32_t flags; /* VYOMA_APP_* */
	struct vyoma_strings peers; /* folded */
	char reply_prefix[VYOMA_PREFIX_SIZE];
	bool network;

	uint64_t memory; /* 0 for any */
	uint32_t inbox;
	uint32_t rate;
	uint32_t core;
};

int vyoma_spec_add_peer(struct vyoma_spec *spec, const char *text);
int vyoma_spec_add_env(struct vyoma_spec *spec, const char *text);
int vyoma_spec_add_dir(struct vyoma_spec *spec, const char *text);
void vyoma_spec_clear(struct vyoma_spec *spec);

#endif
