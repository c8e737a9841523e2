/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_LOGFILE_H
#define VYOMACTL_VIEW_LOGFILE_H

#include "ctl/view/request.h"
#include "lib/base/log.h"

/* How many lines of its log are shown for an app that has failed. */
#define LAST_WORDS 10

struct logfile {
	char *path;
	const char *since; /* lines from before this time are passed over; or NULL */
	FILE *file; /* NULL until there is one */
	char *line; /* without its newline */
	size_t capacity;
	char time[VYOMA_LOG_TIME_LEN + 1]; /* of the last sound line */
	bool damaged; /* the last line was */
	bool has_line;
};

const char *logfile_folder(void);
struct logfile logfile_of(const char *name);

/*
 * Opens the log a little before its last @count lines, and returns how many lines lie ahead.
 * SIZE_MAX opens it at its first line, and counts none.
 */
size_t logfile_seek(struct logfile *log, size_t count);
void logfile_seek_end(struct logfile *log);

/* Reads the next line, if there is one yet. It begins in the older file. */
void logfile_advance(struct logfile *log);

/* Adds the last @count lines of an app's log to @lines, as "TAG text". */
void logfile_tail(const char *name, size_t count, struct vyoma_strings *lines);

#endif
