/* SPDX-License-Identifier: MIT */
/* Copies of the apps' logs for the box's syslog daemon. A log is known by its @path. */
#ifndef VYOMA_LOG_SYSLOG_H
#define VYOMA_LOG_SYSLOG_H

#include "lib/base/util.h"

/* The switch is a file, so that it reaches every runner at once, and outlasts the daemon. */
int vyoma_syslog_set(bool on);
bool vyoma_syslog_is_on(void);

/* Queues whole lines of "TIME TAG text", or counts them as lost. It never waits for syslog. */
void vyoma_syslog_add(const char *path, const char *lines, size_t len);

/* Has syslog told of the lines that it has missed, once it has all that is queued now. */
void vyoma_syslog_mark_gap(const char *path);
bool vyoma_syslog_is_idle(void);

/* Before an exit: waits until @deadline while syslog takes lines, and counts the rest as lost. */
void vyoma_syslog_finish(int64_t deadline);

#endif
