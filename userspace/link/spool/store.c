// SPDX-License-Identifier: MIT

#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/files.h"
#include "link/spool/salvage.h"
#include "link/spool/spool.h"
#include "link/spool/store.h"

#define LOAD_ATTEMPTS 5
#define LOAD_BYTES (32 * 1024)

static struct database db;
static char *folder, *path;
static uint64_t limit, next_age;
static uint8_t changed[SPOOL_QUEUES_MAX / NBBY]; /* the queues whose extents the loop lacks */

/* What the transaction has done, which the job reports only once that is committed. */
static struct buffer evicting;
static size_t rows_pending;

void store_configure(const char *given_folder, uint64_t given_limit)
{
	free(folder);
	free(path);
	folder = vyoma_need(strdup(given_folder));
	path = vyoma_format("%s/spool.db", folder);
	limit = given_limit;
}

/* Each of these returns 1, or 0 if the queue has no such row. */
static int row_of(uint32_t queue, enum statement which, uint64_t seq, struct row *row)
{
	int found = database_row(&db, which, row_key(queue, seq), row);

	return found > 0 ? row->queue == queue : found;
}

static int first_row(uint32_t queue, struct row *row)
{
	return row_of(queue, SQL_ROW_FROM, 0, row);
}

static int last_row(uint32_t queue, struct row *row)
{
	return row_of(queue, SQL_ROW_UP_TO, SEQ_LAST, row);
}

/* The first row of the first queue from @queue on that has any. */
static int next_head(uint32_t queue, struct row *row)
{
	return queue < SPOOL_QUEUES_MAX ? database_row(&db, SQL_ROW_FROM, row_key(queue, 0), row) :
					  0;
}

static int describe(uint32_t queue, struct extent *extent)
{
	struct batch head;
	struct row row;
	int found = first_row(queue, &row);

	*extent = (struct extent){ queue };
	if (found <= 0)
		return found;
	head = row.batch;
	extent->oldest = batch_oldest(&head);
	found = last_row(queue, &row);
	if (found < 0)
		return found;
	if (!found || row.batch.first < head.first ||
	    row.batch.records_before < head.records_before)
		return vyoma_fail(EBADMSG, "%s is damaged (its rows are out of order)", path);
	extent->first = head.first;
	extent->head_end = batch_end(&head);
	extent->end = batch_end(&row.batch);
	extent->records = row.batch.records_before + row.batch.count - head.records_before;
	extent->bytes = row.batch.bytes_before + row.batch.records.len - head.bytes_before;
	next_age = MAX(next_age, row.batch.age + 1);
	return 0;
}

static int describe_changed(struct job *job)
{
	for (uint32_t queue = 0; queue < SPOOL_QUEUES_MAX; queue++) {
		struct extent extent;
		int err;

		if (!changed[queue / NBBY]) {
			queue += NBBY - 1 - queue % NBBY;
			continue;
		}
		if (!isset(changed, queue))
			continue;
		err = describe(queue, &extent);
		if (err)
			return err;
		LIST_ADD(&job->extents, extent);
		clrbit(changed, queue);
	}
	return 0;
}

static int describe_all(struct job *job)
{
	struct row row;
	int found;

	buffer_clear(&job->extents);
	for (uint32_t queue = 0; (found = next_head(queue, &row)) > 0; queue = row.queue + 1)
		setbit(changed, row.queue);
	return found ?: describe_changed(job);
}

static int commit(struct job *job)
{
	int err = database_commit(&db);

	if (err)
		return err;
	buffer_add(&job->evicted, buffer_data(&evicting), evicting.len);
	buffer_clear(&evicting);
	job->rows_written += rows_pending;
	rows_pending = 0;
	return 0;
}

static int commit_if_busy(struct job *job)
{
	return database_is_busy(&db) ? commit(job) ?: database_checkpoint(&db, false) : 0;
}

static int remove_released(struct job *job, const struct range *range)
{
	struct row row;
	int found;

	while ((found = first_row(range->queue, &row)) > 0 && batch_end(&row.batch) <= range->end) {
		int err = database_remove_row(&db, &row) ?: commit_if_busy(job);

		setbit(changed, range->queue);
		if (err)
			return err;
	}
	return MIN(found, 0);
}

static void note_eviction(struct range range)
{
	struct range *last = (struct range *)buffer_room(&evicting, sizeof(range)) - !!evicting.len;

	if (evicting.len && last->queue == range.queue && last->end == range.first)
		last->end = range.end;
	else
		LIST_ADD(&evicting, range);
}

/* Returns 1, or 0 if there is no row at all. */
static int evict_oldest(void)
{
	struct row row, oldest = { .key = -1 };
	struct range range;
	int found;

	for (uint32_t queue = 0; (found = next_head(queue, &row)) > 0; queue = row.queue + 1)
		if (oldest.key < 0 || row.batch.age < oldest.batch.age)
			oldest = row;
	if (found < 0 || oldest.key < 0)
		return found;
	range = (struct range){ oldest.queue, oldest.batch.first, batch_end(&oldest.batch) };
	note_eviction(range);
	setbit(changed, oldest.queue);
	return database_remove_row(&db, &oldest) ?: 1;
}

static int make_room(struct job *job, size_t bytes)
{
	for (;;) {
		int full = database_make_room(&db, bytes), err;

		if (full != -EFBIG && full != -ENOSPC)
			return full;
		if (full == -ENOSPC && !job->disk_full)
			snprintf(job->detail, sizeof(job->detail), "%s", vyoma_error());
		job->disk_full |= full == -ENOSPC;
		err = evict_oldest();
		if (err <= 0)
			return err ?: full;
		err = commit_if_busy(job);
		if (err)
			return err;
	}
}

static int add_row(struct job *job, const struct new_row *fresh)
{
	struct batch batch = fresh->batch;
	int err = commit_if_busy(job) ?: make_room(job, batch.records.len);
	struct row last = {};

	err = err ?: last_row(fresh->queue, &last);
	if (err < 0)
		return err;
	batch.age = next_age++;
	batch.records_before = err ? last.batch.records_before + last.batch.count : 0;
	batch.bytes_before = err ? last.batch.bytes_before + last.batch.records.len : 0;
	setbit(changed, fresh->queue);
	rows_pending++;
	return database_add_row(&db, fresh->queue, &batch);
}

static int set_entries(const struct buffer *entries)
{
	const struct stored_entry *entry;
	int err = 0;

	LIST_EACH(entry, entries)
		err = err ?: database_set(&db, entry->key, entry->value);
	return err;
}

static int run_commit(struct job *job)
{
	const struct range *range;
	const struct new_row *row;
	size_t index = 0;
	struct row any;
	int err = 0;

	/* The last commit then begins the log anew, and the next start has little of it to read. */
	if (job->closing)
		database_checkpoint(&db, true);
	LIST_EACH(range, &job->released)
		err = err ?: remove_released(job, range);
	err = err ?: set_entries(&job->own_entries);
	LIST_EACH(row, &job->rows)
		if (index++ >= job->rows_written + rows_pending)
			err = err ?: add_row(job, row);
	err = err ?: set_entries(&job->entries);
	err = err ?: commit(job);
	if (err)
		return err;
	/* The log still has all, so a checkpoint that fails is no reason to fail the commit. */
	if (database_checkpoint(&db, job->checkpoint) == -EBADMSG)
		return -EBADMSG;
	if (job->released.len && !next_head(0, &any))
		database_shrink(&db);
	job->still_full = db.cannot_grow;
	return job->sync ? database_sync(&db) : 0;
}

static int run_load(struct job *job)
{
	uint32_t queue = job->wanted.queue;
	uint64_t seq = job->wanted.first;
	struct row row;
	int found = row_of(queue, SQL_ROW_UP_TO, seq, &row);

	if (!found || (found > 0 && batch_end(&row.batch) <= seq))
		found = row_of(queue, SQL_ROW_FROM, seq, &row);
	for (size_t bytes = 0; found > 0;) {
		struct new_row copy = { queue, row.batch };

		copy.batch.records = (struct buffer){};
		buffer_add(&copy.batch.records, buffer_data(&row.batch.records),
			   row.batch.records.len);
		LIST_ADD(&job->rows, copy);
		bytes += copy.batch.records.len + 2 * sizeof(copy);
		if (bytes >= LOAD_BYTES)
			break;
		found = row_of(queue, SQL_ROW_FROM, batch_end(&copy.batch), &row);
	}
	if (!found && !job->rows.len && !job->salvaged)
		return vyoma_fail(EBADMSG, "%s is damaged (rows are missing)", path);
	return MIN(found, 0);
}

static void add_entry(const char *key, const char *value, void *list)
{
	struct stored_entry entry = { vyoma_need(strdup(key)), vyoma_need(strdup(value)) };

	LIST_ADD(list, entry);
}

static void clear_entries(struct buffer *list)
{
	struct stored_entry *entry;

	LIST_EACH(entry, list) {
		free(entry->key);
		free(entry->value);
	}
	buffer_clear(list);
}

static void clear_loaded(struct job *job)
{
	struct new_row *row;

	LIST_EACH(row, &job->rows)
		buffer_clear(&row->batch.records);
	buffer_clear(&job->rows);
}

static int run_kind(struct job *job)
{
	int err;

	if (job->kind == JOB_LOAD)
		return run_load(job);
	if (job->kind == JOB_OPEN) {
		clear_entries(&job->entries);
		return database_entries(&db, add_entry, &job->entries) ?: describe_all(job);
	}
	err = run_commit(job);
	if (err) {
		database_roll_back(&db);
		buffer_clear(&evicting);
		rows_pending = 0;
	}
	/* The next attempt then has all of the log's room. */
	if (err == -ENOSPC && db.log_size && database_checkpoint(&db, true))
		vyoma_set_error("the disk of %s is full: make room on it", path);
	return err == -EBADMSG ? err : describe_changed(job) ?: err;
}

/* A file that could not be made is removed, so that a later job can try again. */
static int finish_making(int err)
{
	__cleanup(freep) char *log = vyoma_format("%s-wal", path);

	if (err) {
		database_close(&db);
		unlink(path);
		unlink(log);
	}
	return err;
}

static int open_file(struct job *job)
{
	struct stat st;
	int err;

	if (salvage_is_unfinished(path))
		return vyoma_fail(EBADMSG, "%s is damaged (its salvage was cut short)", path);
	if (stat(path, &st) ? errno == ENOENT : !st.st_size) {
		vyoma_make_folders(folder, 0700);
		err = finish_making(database_open(&db, path, limit));
		job->is_new = !err;
		return err;
	}
	if (job->kind != JOB_OPEN)
		return vyoma_fail(EIO, "cannot use %s: check it, and then restart the link", path);
	return database_open(&db, path, limit);
}

static int recover(struct job *job)
{
	int err;

	snprintf(job->detail, sizeof(job->detail), "%s", vyoma_error());
	job->salvaged = job->is_new = true;
	buffer_clear(&job->extents);
	if (job->kind == JOB_LOAD)
		clear_loaded(job);
	err = salvage(&db, path, limit, &job->lost);
	if (err) {
		database_close(&db);
		return err;
	}
	return describe_all(job) ?: run_kind(job);
}

void store_run(struct job *job)
{
	static int failed_loads;
	int err = db.path ? 0 : open_file(job);

	err = err ?: run_kind(job);
	if (job->kind == JOB_LOAD)
		failed_loads = err && !job->rows.len ? failed_loads + 1 : 0;
	/* A sector that cannot be read would hold up all that lies behind it. */
	if (err == -EBADMSG || (err && job->kind == JOB_LOAD && failed_loads >= LOAD_ATTEMPTS))
		err = recover(job);
	if (err && job->kind == JOB_OPEN)
		database_close(&db);
	/* Records that are numbered without knowing the file must never be mixed with its own. */
	job->gave_up = !db.path && (!access(path, F_OK) || salvage_is_unfinished(path));
	job->error = err;
	if (err)
		snprintf(job->detail, sizeof(job->detail), "%s", vyoma_error());
	if (job->closing)
		database_close(&db);
}

void job_clear(struct job *job)
{
	if (job->kind == JOB_LOAD)
		clear_loaded(job);
	clear_entries(&job->own_entries);
	clear_entries(&job->entries);
	buffer_clear(&job->released);
	buffer_clear(&job->rows);
	buffer_clear(&job->evicted);
	buffer_clear(&job->extents);
	*job = (struct job){};
}
