/* SPDX-License-Identifier: MIT */
/* For log.c and log_queue.c: the files of one log. These calls wait for the disk. */
#ifndef VYOMA_LOG_FILE_H
#define VYOMA_LOG_FILE_H

#include "lib/base/log.h"

#define VYOMA_LOG_HEAD_MAX (VYOMA_LOG_TIME_LEN + 16)

struct vyoma_log_file {
	char *path;
	uint64_t half; /* the size of each file */
	int fd;
	dev_t device; /* of the file that is open */
	ino_t inode;
	const char *time; /* of the first line that is being written, if there is one */
	bool in_gap; /* lines have been lost, and that may not be marked yet */
	unsigned long lost; /* those of them that could not be added to the shared count */
	bool gap_checked;
	bool end_checked; /* of the file that is open */
};

/* Writes "TIME TAG ", and returns the end of that. */
char *vyoma_log_head(char *out, const char *tag);

/* Appends whole lines, or counts them as lost. With none, it only marks any gap. */
void vyoma_log_file_write(struct vyoma_log_file *log, const char *text, size_t len,
			  unsigned long lines);
void vyoma_log_file_free(struct vyoma_log_file *log);

#endif
