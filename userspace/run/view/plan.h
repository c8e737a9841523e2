/* SPDX-License-Identifier: MIT */
/* What an app's view should consist of, given the host as it is now. */
#ifndef VYOMA_PLAN_H
#define VYOMA_PLAN_H

#include "run/view/rules.h"

enum node_kind {
	NODE_FIXED, /* made once, with the namespace */
	NODE_FOLDER,
	NODE_LINK,
	NODE_TMPFS, /* covers a folder of the host, and has only the nodes below it */
	NODE_READ_ONLY, /* a private bind mount, without the mounts below its source */
	NODE_WRITABLE, /* a recursive bind mount that receives the host's later mounts */
	NODE_TEXT, /* a file of our own making, which covers the host's */
};

struct node {
	char *path; /* in the view; first, for path_compare() */
	enum node_kind kind;
	char *source; /* the host's path, or the text of a link or a file */
	struct statx st; /* of the source; for a tmpfs, only its mode */
	bool in_tmpfs; /* its entry is ours to make, and not one of the host's */
	bool granted;
	bool reachable; /* a socket that the app may connect to */
	bool anchored; /* the host's unmount of the source must take it along: see bind.c */

	/* For tree.c */
	bool placed;
	struct node *twin; /* the same node in the other plan, if it can stay as it is */
	uint64_t mount_id, anchor_id;
};

struct plan {
	struct node *nodes; /* sorted by path_compare() */
	size_t count;
};

/* A failure means that a granted folder is missing. The plan is whole but for that. */
int plan_make(struct plan *plan, const struct vyoma_spec *spec, const struct rules *rules,
	      const struct mounts *mounts);
void plan_clear(struct plan *plan);
struct node *plan_find(const struct plan *plan, const char *path);

#endif
