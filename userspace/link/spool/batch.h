/* SPDX-License-Identifier: MIT */
/* Records of one queue with numbers in a row, which are one row of the database. */
#ifndef VYOMA_LINK_BATCH_H
#define VYOMA_LINK_BATCH_H

#include "link/base/buffer.h"

#define BATCH_FULL (16 * 1024) /* it takes no more records beyond this */
#define SEQ_BITS 49

/* A moment, on a clock that no one can set, and what the date was thought to be. */
struct stamp {
	uint64_t boot; /* which boot of the box */
	int64_t ms; /* since then */
	int64_t boot_time_ms; /* when that was, since 1970 */
};

struct batch {
	uint64_t series, first, count;
	struct stamp stamp; /* each record has its own distance from this */

	/* The store's: the order of all batches, and running totals of the queue's earlier ones. */
	uint64_t age, records_before, bytes_before;

	struct buffer records;
};

struct batch_record {
	int64_t ms; /* as in a stamp */
	const char *data;
	size_t len;
};

static inline uint64_t batch_end(const struct batch *batch)
{
	return batch->first + batch->count;
}

void batch_add(struct batch *batch, int64_t ms, const void *head, size_t head_len, const void *text,
	       size_t len);

/* Reads the record that begins at @offset, and returns the offset of the next. */
size_t batch_read(const struct batch *batch, size_t offset, struct batch_record *record);

/* The stamp of its first record. */
struct stamp batch_oldest(const struct batch *batch);

void batch_encode(const struct batch *batch, struct buffer *out);

/* Returns whether @data is a whole and undamaged batch. @batch then points into it. */
bool batch_decode(struct batch *batch, const void *data, size_t len);

#endif
