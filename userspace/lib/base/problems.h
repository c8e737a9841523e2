/* SPDX-License-Identifier: MIT */
/*
 * What runs degraded just now, for "vyomactl status". Each problem is one sentence in a file
 * under /run, so that it can be told while no disk works, and while no daemon runs.
 */
#ifndef VYOMA_PROBLEMS_H
#define VYOMA_PROBLEMS_H

#include "lib/base/util.h"

/* An app, or the box, has at most one problem of each kind. */
enum vyoma_problem {
	VYOMA_PROBLEM_CONFIG,
	VYOMA_PROBLEM_STATE,
	VYOMA_PROBLEM_STATE_DAMAGE,
	VYOMA_PROBLEM_STORE,
	VYOMA_PROBLEM_STORE_DAMAGE,
	VYOMA_PROBLEM_START,
	VYOMA_PROBLEM_DATA,
	VYOMA_PROBLEM_DISK_FULL,
	VYOMA_PROBLEM_LOG,
	VYOMA_PROBLEM_SYSLOG,
	VYOMA_PROBLEM_CACHE,
	VYOMA_PROBLEM_VIEW,
	VYOMA_PROBLEM_NO_MEMORY_LIMIT, /* these three are what the kernel lacks */
	VYOMA_PROBLEM_NO_CPU_LIMIT,
	VYOMA_PROBLEM_NO_INOTIFY,
	VYOMA_PROBLEM_KINDS,
};

/* In place of an app's name, for a problem that concerns them all. */
#define VYOMA_BOX "@box"

/* Returns the folder that has a file for each name with this kind of problem, to be freed. */
char *vyoma_problem_folder(enum vyoma_problem kind);

/* A NULL @text ends the problem. Returns whether that changed what "status" says. */
bool vyoma_problem_set(enum vyoma_problem kind, const char *name, const char *text);

/* Returns the sentence, to be freed; or NULL. */
char *vyoma_problem_get(enum vyoma_problem kind, const char *name);

/* Adds the sentences of all the problems of @name to @list. */
void vyoma_problems_of(const char *name, struct vyoma_strings *list);

/* Adds the names that have this kind of problem to @names. */
void vyoma_problem_names(enum vyoma_problem kind, struct vyoma_strings *names);

#endif
