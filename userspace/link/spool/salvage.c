// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <libgen.h>

#include "lib/base/files.h"
#include "link/spool/salvage.h"

/* The copy has this behind its name until it is whole. It is there from the first step on. */
#define UNFINISHED ".new"

struct copy {
	struct database from, *to;
	bool any;
	struct row last; /* as it was in the old file */
	uint64_t records, bytes; /* of its queue, in the new */
	uint64_t lost, uncommitted;
	int error; /* of the new file, after which rows are only counted */
};

static void copy_entry(const char *key, const char *value, void *db)
{
	if (strcmp(key, CLEAN_KEY) != 0)
		database_set(db, key, value);
}

static void commit(struct copy *copy)
{
	copy->error = copy->error ?: database_commit(copy->to);
	if (copy->error) {
		database_roll_back(copy->to);
		copy->lost += copy->uncommitted;
	}
	copy->uncommitted = 0;
}

static void copy_row(struct copy *copy, struct row row)
{
	const struct batch *last = &copy->last.batch;
	uint64_t expected = last->records_before + last->count;
	int err;

	if (!copy->any || row.queue != copy->last.queue)
		copy->records = copy->bytes = 0;
	else if (row.batch.first < batch_end(last))
		return;
	else if (row.batch.records_before > expected)
		copy->lost += row.batch.records_before - expected;
	copy->any = true;
	copy->last = row;
	err = copy->error ?: database_make_room(copy->to, row.batch.records.len);
	if (err == -EFBIG || err == -ENOSPC) {
		copy->lost += row.batch.count;
		return;
	}
	row.batch.records_before = copy->records;
	row.batch.bytes_before = copy->bytes;
	copy->records += row.batch.count;
	copy->bytes += row.batch.records.len;
	copy->uncommitted += row.batch.count;
	copy->error = err ?: database_add_row(copy->to, row.queue, &row.batch);
	if (!copy->error && database_is_busy(copy->to)) {
		commit(copy);
		copy->error = copy->error ?: database_checkpoint(copy->to, false);
	}
}

/* Returns a key from which rows can be found again, after the bad page that @key leads to. */
static int64_t skip_damage(struct database *db, int64_t key)
{
	int64_t bad = key, good = key;
	struct row row;

	for (int64_t step = 1; database_row(db, SQL_ROW_FROM, good, &row) < 0 && row.key < 0;) {
		bad = good;
		if (step > (INT64_MAX - key) / 2)
			return -1;
		good = key + step;
		step *= 2;
	}
	while (good - bad > 1) {
		int64_t middle = bad + (good - bad) / 2;

		if (database_row(db, SQL_ROW_FROM, middle, &row) < 0 && row.key < 0)
			bad = middle;
		else
			good = middle;
	}
	return good > key ? good : -1;
}

static void copy_rows(struct copy *copy)
{
	struct row row;

	for (int64_t key = 0; key >= 0 && key < INT64_MAX;) {
		int found = database_row(&copy->from, SQL_ROW_FROM, key, &row);

		if (!found || row.key == INT64_MAX)
			return;
		if (found > 0)
			copy_row(copy, row);
		/* A key that is itself damaged could lead past rows that are whole. */
		if (found < 0 && row.key >= 0 && copy->any && row.queue == copy->last.queue &&
		    key < row_key(row.queue, batch_end(&copy->last.batch)))
			row.key = row_key(row.queue, batch_end(&copy->last.batch));
		key = row.key < 0 ? skip_damage(&copy->from, key) : row.key + 1;
	}
}

static char *log_of(const char *path)
{
	return vyoma_format("%s-wal", path);
}

static void sync_folder_of(const char *path)
{
	__cleanup(freep) char *copy = vyoma_need(strdup(path));

	vyoma_sync(dirname(copy));
}

/* The log goes first, so a database that has its new name has its log with it. */
static int move_database(const char *from, const char *to)
{
	__cleanup(freep) char *from_log = log_of(from);
	__cleanup(freep) char *to_log = log_of(to);

	if ((rename(from_log, to_log) && errno != ENOENT) || rename(from, to))
		return vyoma_cannot_write(to);
	sync_folder_of(to);
	return 0;
}

static void remove_database(const char *path)
{
	__cleanup(freep) char *log = log_of(path);

	unlink(log);
	vyoma_remove_tree(path);
}

bool salvage_is_unfinished(const char *path)
{
	__cleanup(freep) char *fresh = vyoma_format("%s" UNFINISHED, path);

	return !access(fresh, F_OK);
}

/* Leaves @fresh empty, and the damaged file at @aside, however far an earlier attempt has come. */
static int begin(const char *path, const char *aside, const char *fresh)
{
	__cleanup(freep) char *fresh_log = log_of(fresh);
	__cleanup(closep) int fd = -1;

	if (!salvage_is_unfinished(path))
		remove_database(aside);
	unlink(fresh_log);
	fd = open(fresh, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (fd < 0)
		return vyoma_cannot_write(fresh);
	sync_folder_of(fresh);
	return access(path, F_OK) ? 0 : move_database(path, aside);
}

int salvage(struct database *db, const char *path, uint64_t limit, uint64_t *lost)
{
	__cleanup(freep) char *aside = vyoma_format("%s" VYOMA_DAMAGED, path);
	__cleanup(freep) char *fresh = vyoma_format("%s" UNFINISHED, path);
	struct copy copy = { .to = db };
	int err;

	database_close(db);
	err = begin(path, aside, fresh);
	if (err)
		return err;
	err = copy.error = database_open(db, fresh, limit);
	if (!database_open_damaged(&copy.from, aside)) {
		if (!err)
			database_entries(&copy.from, copy_entry, db);
		copy_rows(&copy);
	}
	database_close(&copy.from);
	if (!err) {
		commit(&copy);
		if (database_checkpoint(db, true) && database_sync(db))
			copy.error = -EIO;
	}
	database_close(db);
	/* A full disk is no reason to do without a spool. After any other fault, a restart goes on. */
	if (copy.error && copy.error != -ENOSPC)
		return copy.error;
	*lost += copy.lost;
	if (err) {
		remove_database(fresh);
		return err;
	}
	return move_database(fresh, path) ?: database_open(db, path, limit);
}
