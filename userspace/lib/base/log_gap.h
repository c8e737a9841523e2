/* SPDX-License-Identifier: MIT */
/* The count of lines that the log at @path has lost, and has not marked yet. */
#ifndef VYOMA_LOG_GAP_H
#define VYOMA_LOG_GAP_H

#include "lib/base/util.h"

unsigned long vyoma_gap_count(const char *path);

/* Adds @lines, which were lost for the reason in vyoma_error(). Returns whether it could. */
bool vyoma_gap_add(const char *path, unsigned long lines);

/* Lowers the count of lost lines by those that have now been marked in the log. */
void vyoma_gap_subtract(const char *path, unsigned long lines);

/* Notes the count beside the log, if the disk allows, so that it outlasts a reboot. */
void vyoma_gap_save(const char *path);

/* The same as vyoma_gap_add(), for the count of lines that syslog has missed. @lines may be 0. */
void vyoma_syslog_gap_add(const char *path, unsigned long lines);

/*
 * Hands that count to @tell, which must not wait, and ends the problem unless @tell fails. A count
 * of 0 needs no telling, and is the only one that ends if @tell is NULL.
 */
int vyoma_syslog_gap_tell(const char *path, int (*tell)(unsigned long lines, const void *data),
			  const void *data);

#endif
