/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_WHEN_H
#define VYOMACTL_VIEW_WHEN_H

#include <time.h>

#include "lib/base/log.h"

/* Writes the time that @text means at @now as a log has it, so that the two compare as text. */
int when_parse(char out[VYOMA_LOG_TIME_LEN + 1], const char *text, const struct timespec *now);

#endif
