/* SPDX-License-Identifier: MIT */
/* Reading logs. */
#ifndef VYOMA_LOGS_H
#define VYOMA_LOGS_H

#include "ctl.h"

/* Adds the last @count lines of an app's log to @lines, as "TAG text". */
void logs_tail(const char *name, size_t count, struct vyoma_strings *lines);

/* Prints what is added to the logs of @names, or of all, until @other polls readable. */
struct logs;

struct logs *logs_new(const struct vyoma_strings *names, bool json);
void logs_skip(struct logs *logs);
void logs_follow(struct logs *logs, int other, int64_t deadline);

#endif
