/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_LOGS_H
#define VYOMACTL_VIEW_LOGS_H

#include "ctl/view/request.h"

/* The logs of @names, which all differ; or with none, those of every app. */
struct logs *logs_new(const struct vyoma_strings *names, bool json);

/* Opens those that are there now, at the last @count of their lines that are no older than @since. */
void logs_open(struct logs *logs, const char *since, size_t count);
bool logs_has(const struct logs *logs, const char *name);

/* Prints up to @most lines. */
void logs_print(struct logs *logs, size_t most);

/* Passes over what is in one of them already. */
void logs_skip(struct logs *logs, const char *name);

/* Prints what is added to them, until @other polls readable. */
void logs_follow(struct logs *logs, int other, int64_t deadline);

#endif
