/* SPDX-License-Identifier: MIT */
/* What a site allows a package, and narrowing the package's requests to that. */
#ifndef VYOMA_GRANTS_H
#define VYOMA_GRANTS_H

#include "lib/base/spec.h"
#include "lib/config/config.h"

/* What an app under the daemon gets if it names no limit. */
#define VYOMA_MEMORY_DEFAULT (512 << 20)

/* Zeroed, it grants nothing. */
struct vyoma_grants {
	struct vyoma_spec allowed; /* only its capabilities and limits */
	bool no_stdio, no_handover; /* these need no grant, but can be set to false */
	bool limits_retain; /* it has that key; otherwise publish is the only bound */
};

/*
 * Reads grants/PUBLISHER/NAME.toml in the folder @config; with no such file, nothing is
 * granted. Here and below, @grants starts zeroed, and needs clearing either way.
 */
int vyoma_grants_load(struct vyoma_grants *grants, const char *config,
		      const struct vyoma_name *name);

/* Whether @key is one of [capabilities], or "capabilities" itself. "limits" is not. */
bool vyoma_grants_is_key(const char *key);

/* Reads those keys of a row, and its "limits" as ceilings. It passes over all others. */
int vyoma_grants_read(struct vyoma_grants *grants, struct vyoma_config *config,
		      const struct vyoma_toml *table);

/* Narrows @spec, and adds to @denied a short text, safe to print, for each thing that it lost. */
void vyoma_grants_apply(const struct vyoma_grants *grants, struct vyoma_spec *spec,
			struct vyoma_strings *denied);

void vyoma_grants_clear(struct vyoma_grants *grants);

#endif
