/* SPDX-License-Identifier: MIT */
/* The paths at which an app's view differs from the host's files, or may. */
#ifndef VYOMA_RULES_H
#define VYOMA_RULES_H

#include "lib/base/spec.h"
#include "run/view/mounts.h"

enum rule_flag {
	RULE_MOUNT = 1 << 0, /* the host has a mount there */
	RULE_FIXED = 1 << 1, /* the sandbox has one of its own, such as /tmp */
	RULE_GRANT = 1 << 2, /* a granted folder goes there */
	RULE_HIDDEN = 1 << 3,
	RULE_HIDDEN_FILE = 1 << 4, /* as are its backups */
	RULE_FILTERED = 1 << 5, /* a folder with a hidden file */
	RULE_CONFIG = 1 << 6, /* the daemon's config folder */
	RULE_SHOWN = 1 << 7, /* even in a folder that is not */
	RULE_OWN = 1 << 8, /* the app's program, manifest or folder */
	RULE_WAY = 1 << 9, /* a folder or link that leads to one of those */
	RULE_SOCKET = 1 << 10, /* the app may connect to it */
	RULE_PASSWD = 1 << 11, /* this file and the next get a line for the app */
	RULE_GROUP = 1 << 12,
};

struct rule {
	char *path; /* first, for path_compare() */
	unsigned int flags;
};

struct grant {
	char *place; /* in the view */
	char *source; /* the real path on the host, or NULL */
};

struct rules {
	struct rule *items; /* sorted by path_compare() */
	size_t count;
	struct grant *grants; /* one for each of the spec's folders */
	size_t grant_count;
};

/* @manifest is the real path of the app's own if it is run by hand, and else NULL. */
void rules_gather(struct rules *rules, const struct vyoma_spec *spec, const char *manifest,
		  const struct mounts *mounts);
void rules_clear(struct rules *rules);

/* Returns the flags of @path itself. */
unsigned int rules_at(const struct rules *rules, const char *path);

/* Returns the first of the rules below @path, and sets *@end to the one after the last. */
const struct rule *rules_below(const struct rules *rules, const char *path,
			       const struct rule **end);

#endif
