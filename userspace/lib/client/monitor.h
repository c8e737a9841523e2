/* SPDX-License-Identifier: MIT */
/* How a monitor and the audit show a copy of a message. */
#ifndef VYOMA_LIB_MONITOR_H
#define VYOMA_LIB_MONITOR_H

#include "lib/base/util.h"

/* Returns NULL for a message that is no part of a call. */
const char *vyoma_step_word(enum vyoma_step step);

/* Returns what goes before its text, to be freed: "a -> b: " or "a -> b (call 7): ". */
char *vyoma_seen_head(const struct vyoma_seen *seen);

#endif
