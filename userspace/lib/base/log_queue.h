/* SPDX-License-Identifier: MIT */
/* For log.c: the batches that wait for this process's writer thread. */
#ifndef VYOMA_LOG_QUEUE_H
#define VYOMA_LOG_QUEUE_H

#include "lib/base/log_file.h"

struct vyoma_log_batch {
	struct vyoma_log_batch *next;
	struct vyoma_log_file *file; /* only the writer touches it, but for its path */
	bool after_gap;
	bool is_last; /* the file is freed after it */
	unsigned long lines;
	size_t len;
	char text[];
};

/* Returns whether there is room for a batch. With @wait, false only if the disk has stalled. */
bool vyoma_log_queue_room(bool wait);

/* Takes over @batch. */
void vyoma_log_queue_add(struct vyoma_log_batch *batch);

/* Counts lines that will never be queued, or never leave the queue. */
void vyoma_log_queue_lose(const struct vyoma_log_file *file, unsigned long lines);

#endif
