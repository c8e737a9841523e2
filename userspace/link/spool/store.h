/* SPDX-License-Identifier: MIT */
/*
 * The spool's work on the disk, as jobs for a thread. The loop fills in a job and leaves it alone
 * until it is done, and runs one at a time. Each list is a buffer of the struct that it names.
 */
#ifndef VYOMA_LINK_STORE_H
#define VYOMA_LINK_STORE_H

#include "link/spool/batch.h"

#define LIST_ADD(list, item) buffer_add(list, &(item), sizeof(item))
#define LIST_EACH(item, list)                                                           \
	for (size_t offset_ = 0;                                                        \
	     offset_ < (list)->len && ((item) = (void *)(buffer_data(list) + offset_)); \
	     offset_ += sizeof(*(item)))

/* It owns its strings. A NULL value removes the entry. */
struct stored_entry {
	char *key, *value;
};

struct new_row {
	uint32_t queue;
	struct batch batch;
};

/* The records of a queue from @first up to, but without, @end. */
struct range {
	uint32_t queue;
	uint64_t first, end;
};

/* What the disk has of a queue. */
struct extent {
	uint32_t queue;
	uint64_t first, end, records, bytes;
	uint64_t head_end; /* of its first batch */
	struct stamp oldest;
};

enum job_kind {
	JOB_OPEN,
	JOB_COMMIT,
	JOB_LOAD,
};

struct job {
	enum job_kind kind;

	/* A commit makes its changes in this order. A large one is several transactions. */
	struct buffer released; /* struct range */
	struct buffer own_entries; /* struct stored_entry */
	struct buffer rows; /* struct new_row; what a load finds is here too, and is the job's */
	struct buffer entries; /* struct stored_entry; so is what an open finds */
	bool sync, checkpoint, closing;
	struct range wanted; /* by a load */

	int error;
	char detail[256];
	size_t rows_written; /* even if it failed */
	struct buffer evicted; /* struct range */
	struct buffer extents; /* struct extent, of the queues that have changed */
	bool disk_full; /* that, and not the limit, was the reason to evict */
	bool still_full; /* though what was evicted earlier may have left room for this commit */
	bool is_new; /* the file has just been made */
	bool salvaged; /* so @extents are all that there are */
	uint64_t lost;
	bool gave_up; /* no later job can succeed */
};

void store_configure(const char *folder, uint64_t limit);
void store_run(struct job *job);
void job_clear(struct job *job);

#endif
