/* SPDX-License-Identifier: MIT */
/* inotify watches on the host's paths that the view was planned from. */
#ifndef VYOMA_WATCHES_H
#define VYOMA_WATCHES_H

#include "lib/base/util.h"

/* Returns the inotify instance, or -1. */
int watches_fd(void);

/* Each plan is made between these two. The second drops the watches that it had no use for. */
void watches_begin(void);
int watches_end(void);

/* Watches for any entry of @folder to come or go. */
void watch_entries(const char *folder);

/*
 * As realpath(), but what is missing is no error, and it watches for the answer to change.
 * @passed, if any, is told each real path on the way. It fails at a link that an app has made.
 */
char *watch_path(const char *path, void (*passed)(const char *path));

/* Reads the events that wait. Returns whether one calls for a new plan. */
bool watches_fired(void);

#endif
