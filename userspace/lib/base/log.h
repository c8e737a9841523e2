/* SPDX-License-Identifier: MIT */
/* Writing a log: lines of "TIME TAG text", in a file and one older file. */
#ifndef VYOMA_LIB_LOG_H
#define VYOMA_LIB_LOG_H

#include "lib/base/util.h"

#define VYOMA_LOG_SUFFIX ".log"
#define VYOMA_LOG_OLD ".1" /* after that */
#define VYOMA_LOG_LOST ".lost" /* likewise: a count of lost lines */
#define VYOMA_LOG_AUDIT "@audit" /* no app can have this name */

/* The tag of what Vyoma itself says in a log. The others are the levels. */
#define VYOMA_LOG_OWN "vyoma"

/* TIME is UTC, as in 2026-01-31T23:59:59.123456Z, and so sorts as text. */
#define VYOMA_LOG_TIME_LEN 27

/* Returns how much of the UTF-8 @text fits in @most bytes, with no character cut in two. */
static inline size_t vyoma_log_piece(const char *text, size_t len, size_t most)
{
	size_t piece = len < most ? len : most;

	while (piece < len && (text[piece] & 0xc0) == 0x80)
		piece--;
	return piece;
}

struct vyoma_log;

/*
 * The two files together stay within @size. A thread writes them, so a process that forks must
 * not log in the child. With @waits, the caller is slowed to the pace of a disk that still works.
 */
struct vyoma_log *vyoma_log_new(const char *path, uint64_t size, bool waits);
void vyoma_log_free(struct vyoma_log *log);

/* Logging never fails: what cannot be written is counted, told in "status", and marked later. */
void vyoma_log_line(struct vyoma_log *log, const char *tag, const char *text, size_t len);
__printf(2, 3) void vyoma_log_note(struct vyoma_log *log, const char *format, ...);
void vyoma_log_flush(struct vyoma_log *log);

/* The bytes of all logs that wait to be written. */
size_t vyoma_log_backlog(void);

/* Waits until what has been flushed is written. Returns false if the disk has stalled instead. */
bool vyoma_log_sync(void);
bool vyoma_log_sync_until(int64_t deadline);

/*
 * For a process that is about to exit. What a stalled disk or a slow syslog daemon has not taken in
 * this time is counted as lost. Returns false if the writer is still stuck.
 */
#define VYOMA_LOG_FINISH_MS 3000
bool vyoma_log_finish(void);

/* Removes all the files of a log. */
void vyoma_log_remove(const char *path);

/* One note, from someone who does not keep the log open. With no @text, it only marks any gap. */
void vyoma_log_once(const char *path, uint64_t size, const char *text);

#endif
