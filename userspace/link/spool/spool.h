/* SPDX-License-Identifier: MIT */
/*
 * The spool: queues of numbered records and a small table of values, in one database with one
 * size limit. Nothing here waits or fails for the disk. A change is made in memory, and all the
 * changes up to one moment reach the disk in one commit, within a second. A record that is released
 * before then never does. Documentation/link-spool.rst has the format.
 */
#ifndef VYOMA_LINK_SPOOL_H
#define VYOMA_LINK_SPOOL_H

#include "lib/base/util.h"

#define SPOOL_RECORD_MAX (68 * 1024)
#define SPOOL_QUEUES_MAX 16384
#define SPOOL_TOPICS "topics" /* the queue of the lines that go up */

/* Each calls back from the loop. All else here is for the time between the two. */
void spool_open(const char *folder, uint64_t limit, void (*opened)(void));
void spool_close(void (*closed)(void));

/* @behind is told when the source of records should pause for the disk, which is never for long. */
void spool_on_behind(void (*behind)(bool behind));

/*
 * A queue's numbers go up by one, from 1 in a new spool. They jump ahead after an unclean end. If
 * the spool cannot tell how far they had come, it begins a new series, which is a random number.
 * So a queue's name, a series and a number never stand for two different records.
 */
struct spool_record {
	uint64_t series;
	uint64_t seq;
	int64_t time_ms; /* when it was added, since 1970 */
	const char *data; /* until the next call for this queue, or the next turn of the loop */
	size_t len;
};

struct queue;

/* Finds or makes a queue, which lasts until the end. Returns NULL if there are too many. */
struct queue *spool_queue(const char *name);

/* Shows @visit each queue whose name begins with @prefix, and that has records. */
void spool_each_queue(const char *prefix, void (*visit)(struct queue *queue, const char *name));

/* @ready is called from the loop when queue_next() may have more, or the oldest were dropped. */
void queue_on_ready(struct queue *queue, void (*ready)(void *data), void *data);

/*
 * Adds a record of @head and then @text, and returns its number, which is higher than any in the
 * queue. The two are at most SPOOL_RECORD_MAX. A full spool makes room by dropping the oldest
 * records of all queues, and counts them.
 */
uint64_t queue_add(struct queue *queue, const void *head, size_t head_len, const void *text,
		   size_t len);

/* Reads the record at the cursor, and moves on. False at the end, and while the disk is read. */
bool queue_next(struct queue *queue, struct spool_record *record);

/* Moves the cursor to the first record numbered @seq or higher. 0 is the oldest. */
void queue_seek(struct queue *queue, uint64_t seq);

/* Forgets the records up to and including @seq. After an unclean end, some may be back. */
void queue_release(struct queue *queue, uint64_t seq);

/* No record below this number is left. For an empty queue, it is the next record's number. */
uint64_t queue_first(const struct queue *queue);

/* The next record's number. */
uint64_t queue_end(const struct queue *queue);

/* It is 0 only for an empty queue, and may be too high until a release has been committed. */
uint64_t queue_length(const struct queue *queue);

/* The series of the records that are added now. */
uint64_t spool_series(void);

/*
 * The values are text, and all are kept in memory. A NULL @value removes the key. What spool_get()
 * returns lasts until that key is set. A damaged spool may have lost any of them.
 */
const char *spool_get(const char *key);
void spool_set(const char *key, const char *value);
void spool_each_key(const char *prefix, void (*visit)(const char *key, const char *value));

/* The caller owns it. It starts as zeroes but for @committed and @data. */
struct spool_waiter {
	void (*committed)(void *data, bool durable);
	void *data;
	uint64_t commit; /* the spool's own, as is the next */
	struct spool_waiter *next;
};

/*
 * Calls back once, when every change so far has been committed, which it brings forward as far as
 * one commit a second allows. @durable is false if the disk failed; the changes then stay in memory
 * and are tried again. If @waiter is waiting already, nothing changes: to cover later changes,
 * ask again from the callback.
 */
void spool_after_commit(struct spool_waiter *waiter);

struct spool_state {
	uint64_t records, bytes;
	int64_t oldest_ms; /* on CLOCK_BOOTTIME, if there are records */
	const char *cause; /* a word, or NULL while the disk works */
	const char *detail;
};

void spool_state(struct spool_state *state);

#endif
