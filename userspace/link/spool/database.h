/* SPDX-License-Identifier: MIT */
/*
 * The spool's file: its tables, its transactions and its room on the disk. Every call may wait, and
 * is for one thread at a time. A failure is a negative errno and a sentence: -EBADMSG for damage,
 * -ENOSPC for a full disk, and -EPROTO for a newer format.
 */
#ifndef VYOMA_LINK_DATABASE_H
#define VYOMA_LINK_DATABASE_H

#include <sqlite3.h>

#include "link/spool/batch.h"

#define DATABASE_PAGE 1024

enum statement {
	SQL_BEGIN,
	SQL_COMMIT,
	SQL_ROW_FROM,
	SQL_ROW_UP_TO,
	SQL_ROW_DATA,
	SQL_ROW_ADD,
	SQL_ROW_REMOVE,
	SQL_ENTRY_SET,
	SQL_ENTRY_REMOVE,
	SQL_ENTRIES,
	SQL_COUNT,
};

struct database {
	sqlite3 *sqlite;
	struct sqlite3_stmt *statements[SQL_COUNT];
	char *path;
	int file, log; /* the same files as SQLite has open, to reserve room and to sync */
	int64_t capacity, reserved; /* of the file */
	int64_t log_max, log_size;
	int64_t pending; /* about how much this transaction has written */
	bool unsynced;
	bool cannot_grow; /* its disk was full at the last attempt, and it has not been emptied since */
};

/* Opens or makes it, to take @limit bytes with its log. It needs closing even if this fails. */
int database_open(struct database *db, const char *path, uint64_t limit);

/* Opens it for what can still be read, and changes nothing. */
int database_open_damaged(struct database *db, const char *path);
void database_close(struct database *db);

/* A row's key is its queue and the number of its first record. */
static inline int64_t row_key(uint32_t queue, uint64_t seq)
{
	return (int64_t)((uint64_t)queue << SEQ_BITS | seq);
}

#define SEQ_LAST ((UINT64_C(1) << SEQ_BITS) - 1)

struct row {
	int64_t key; /* set even if the rest is damaged, or else -1 */
	uint32_t queue;
	struct batch batch; /* its records last until the next call */
};

/* Finds the nearest row with SQL_ROW_FROM or SQL_ROW_UP_TO. Returns 1, or 0 if there is none. */
int database_row(struct database *db, enum statement which, int64_t key, struct row *row);

/* Shows @visit each entry that is undamaged, and then fails if any was not. */
int database_entries(struct database *db, void (*visit)(const char *key, const char *value, void *),
		     void *data);

/* Each of these begins a transaction if none is under way. A NULL @value removes the entry. */
int database_add_row(struct database *db, uint32_t queue, const struct batch *batch);
int database_remove_row(struct database *db, const struct row *row);
int database_set(struct database *db, const char *key, const char *value);

/* Returns 0 if @bytes more fit, -EFBIG if the limit forbids that, and -ENOSPC if the disk does. */
int database_make_room(struct database *db, size_t bytes);

/* Whether the transaction must be committed before it grows, for the log to have room. */
static inline bool database_is_busy(const struct database *db)
{
	return db->pending > db->log_max / 2;
}

int database_commit(struct database *db);
void database_roll_back(struct database *db);
int database_sync(struct database *db);

/* Moves the log into the file: if it is long, or @anyway. */
int database_checkpoint(struct database *db, bool anyway);

/* For one with no rows: gives back what it has beyond a limit that has been lowered. */
void database_shrink(struct database *db);

#endif
