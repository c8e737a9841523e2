// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <libgen.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <zlib.h>

#include "lib/base/files.h"
#include "link/spool/database.h"
#include "link/spool/spool.h"

#define FORMAT_VERSION 1
#define APPLICATION_ID 0x56794c6b /* "VyLk" */
#define LOG_FRAME (DATABASE_PAGE + 24)
#define GROWTH (64 * 1024)
#define SLACK (8 * DATABASE_PAGE) /* for the inner pages that one row can add */

static const char *const texts[SQL_COUNT] = {
	[SQL_BEGIN] = "BEGIN",
	[SQL_COMMIT] = "COMMIT",
	[SQL_ROW_FROM] = "SELECT id FROM batches WHERE id >= ? ORDER BY id LIMIT 1",
	[SQL_ROW_UP_TO] = "SELECT id FROM batches WHERE id <= ? ORDER BY id DESC LIMIT 1",
	[SQL_ROW_DATA] = "SELECT data FROM batches WHERE id = ?",
	[SQL_ROW_ADD] = "INSERT OR REPLACE INTO batches VALUES (?, ?)",
	[SQL_ROW_REMOVE] = "DELETE FROM batches WHERE id = ?",
	[SQL_ENTRY_SET] = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)",
	[SQL_ENTRY_REMOVE] = "DELETE FROM entries WHERE key = ?",
	[SQL_ENTRIES] = "SELECT key, value, crc FROM entries",
};

static int damaged(const struct database *db, const char *how)
{
	return vyoma_fail(EBADMSG, "%s is damaged (%s)", db->path, how);
}

static int check(const struct database *db, int result)
{
	int error = sqlite3_system_errno(db->sqlite);

	switch (result & 0xff) {
	case SQLITE_OK:
	case SQLITE_ROW:
	case SQLITE_DONE:
		return 0;
	case SQLITE_ERROR: /* our statements are right, so its tables are not */
	case SQLITE_CORRUPT:
	case SQLITE_NOTADB:
	case SQLITE_TOOBIG:
	case SQLITE_CONSTRAINT:
		return damaged(db, sqlite3_errstr(result));
	case SQLITE_FULL:
		error = ENOSPC;
		break;
	case SQLITE_IOERR:
	case SQLITE_CANTOPEN:
		break;
	default:
		error = 0;
	}
	if (error == ENOSPC || error == EDQUOT || error == EFBIG)
		return vyoma_fail(ENOSPC, "the disk of %s is full: make room on it", db->path);
	return vyoma_fail(EIO, "cannot use %s (%s): check the disk, and then restart the link",
			  db->path, error ? strerror(error) : sqlite3_errstr(result));
}

static int execute(struct database *db, const char *sql)
{
	return check(db, sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL));
}

static int ask(struct database *db, const char *sql, int64_t *answer)
{
	sqlite3_stmt *statement;
	int err = check(db, sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL));

	err = err ?: check(db, sqlite3_step(statement));
	*answer = err ? 0 : sqlite3_column_int64(statement, 0);
	sqlite3_finalize(statement);
	return err;
}

/* A row that is still being read would hold up a commit's checkpoint. */
static void finish_reading(struct database *db)
{
	sqlite3_reset(db->statements[SQL_ROW_DATA]);
}

static int prepare(struct database *db, enum statement which, sqlite3_stmt **statement)
{
	int err = 0;

	finish_reading(db);
	if (!db->statements[which])
		err = check(db, sqlite3_prepare_v2(db->sqlite, texts[which], -1,
						   &db->statements[which], NULL));
	*statement = db->statements[which];
	return err;
}

static int run(struct database *db, sqlite3_stmt *statement)
{
	int err = check(db, sqlite3_step(statement));

	sqlite3_reset(statement);
	return err;
}

static int prepare_change(struct database *db, enum statement which, sqlite3_stmt **statement)
{
	int err = 0;

	if (sqlite3_get_autocommit(db->sqlite))
		err = prepare(db, SQL_BEGIN, statement) ?: run(db, *statement);
	return err ?: prepare(db, which, statement);
}

static int note_log(void *data, sqlite3 *sqlite, const char *name, int frames)
{
	struct database *db = data;

	db->log_size = (int64_t)frames * LOG_FRAME;
	db->unsynced = true;
	return SQLITE_OK;
}

/* With an exclusive lock, SQLite needs no shared memory. Closing leaves the log its room. */
static int attach(struct database *db, const char *path, int flags)
{
	int err;

	*db = (struct database){ .path = vyoma_need(strdup(path)), .file = -1, .log = -1 };
	err = sqlite3_open_v2(path, &db->sqlite, flags | SQLITE_OPEN_NOMUTEX, NULL);
	if (err)
		return check(db, err);
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_limit(db->sqlite, SQLITE_LIMIT_LENGTH, 16 << 20);
	sqlite3_wal_hook(db->sqlite, note_log, db);
	return execute(db, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA cell_size_check = ON");
}

int database_open_damaged(struct database *db, const char *path)
{
	/* That makes SQLite read on in a file that is shorter than its header says. */
	return attach(db, path, SQLITE_OPEN_READWRITE) ?:
		       execute(db, "PRAGMA writable_schema = ON; PRAGMA query_only = ON;"
				   "PRAGMA cache_size = 64");
}

static int create_tables(struct database *db)
{
	__cleanup(freep) char *sql = vyoma_format(
		"PRAGMA page_size = %d; PRAGMA journal_mode = WAL; BEGIN;"
		"CREATE TABLE batches (id INTEGER PRIMARY KEY, data BLOB);"
		"CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT, crc INTEGER) WITHOUT ROWID;"
		"PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
		DATABASE_PAGE, APPLICATION_ID, FORMAT_VERSION);

	return execute(db, sql);
}

static int check_format(struct database *db)
{
	int64_t id, version, tables;
	int err = ask(db, "PRAGMA application_id", &id);

	err = err ?: ask(db, "PRAGMA user_version", &version);
	if (err)
		return err;
	if (id == APPLICATION_ID && version > FORMAT_VERSION && version <= UINT8_MAX)
		return vyoma_fail(EPROTO,
				  "%s is of a newer Vyoma, so lines wait in memory only: "
				  "upgrade Vyoma, or move that file away",
				  db->path);
	if (id == APPLICATION_ID && version == FORMAT_VERSION)
		return execute(db, "PRAGMA journal_mode = WAL");
	err = ask(db, "SELECT count(*) FROM sqlite_schema", &tables);
	return err ?: id || version || tables ? damaged(db, "it is no spool") : create_tables(db);
}

/* Takes blocks for the first @size bytes, so that a full disk cannot fail a write to them. */
static bool reserve(int fd, int64_t from, int64_t size)
{
	return !fallocate(fd, FALLOC_FL_KEEP_SIZE, from, size - from) ||
	       (errno != ENOSPC && errno != EDQUOT && errno != EFBIG);
}

static int64_t log_max_for(uint64_t room)
{
	return (int64_t)MIN(MAX(room / 16, 32 << 10), 1 << 20);
}

/* A log that is just short of a checkpoint must hold one more transaction. */
static int64_t log_room(int64_t log_max)
{
	return log_max * 7 / 4 + BATCH_FULL + SPOOL_RECORD_MAX;
}

int database_open(struct database *db, const char *path, uint64_t limit)
{
	__cleanup(freep) char *log = vyoma_format("%s-wal", path);
	int err = attach(db, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	struct statvfs disk;
	struct stat st;

	/* We sync the log ourselves, so that a commit which only makes room in memory need not. */
	err = err   ?:
		      execute(db, "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
				  "PRAGMA cache_size = 96; PRAGMA temp_store = MEMORY");
	err = err ?: check_format(db);
	if (err)
		return err;
	db->file = open(path, O_RDWR | O_CLOEXEC);
	db->log = open(log, O_RDWR | O_CLOEXEC);
	db->log_max = log_max_for(limit);
	db->capacity = MAX((int64_t)limit - log_room(db->log_max), 128 << 10);
	/* On a disk that is nearly full, a shorter log leaves the file some room. */
	if (!fstatvfs(db->log, &disk) && !fstat(db->log, &st) &&
	    st.st_blocks * 512 < log_room(db->log_max))
		db->log_max = log_max_for(MIN(limit, (uint64_t)disk.f_bavail * disk.f_frsize));
	reserve(db->log, 0, log_room(db->log_max));
	vyoma_sync(dirname(log));
	return 0;
}

void database_close(struct database *db)
{
	if (!db->path)
		return;
	for (size_t i = 0; i < SQL_COUNT; i++)
		sqlite3_finalize(db->statements[i]);
	sqlite3_close(db->sqlite);
	closep(&db->file);
	closep(&db->log);
	free(db->path);
	*db = (struct database){};
}

static int find_key(struct database *db, enum statement which, int64_t key, int64_t *found)
{
	sqlite3_stmt *statement;
	int err = prepare(db, which, &statement), result;

	if (err)
		return err;
	sqlite3_bind_int64(statement, 1, key);
	result = sqlite3_step(statement);
	err = check(db, result);
	*found = result == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : -1;
	sqlite3_reset(statement);
	if (result != SQLITE_ROW)
		return err;
	if (*found >= 0 && (which == SQL_ROW_FROM ? *found >= key : *found <= key))
		return 1;
	*found = -1;
	return damaged(db, "its rows are out of order");
}

int database_row(struct database *db, enum statement which, int64_t key, struct row *row)
{
	sqlite3_stmt *statement;
	const void *data;
	int err;

	row->key = -1;
	err = find_key(db, which, key, &row->key);
	if (err <= 0)
		return err;
	row->queue = row->key >> SEQ_BITS;
	err = prepare(db, SQL_ROW_DATA, &statement);
	if (err)
		return err;
	sqlite3_bind_int64(statement, 1, row->key);
	err = check(db, sqlite3_step(statement));
	if (err)
		return err;
	data = sqlite3_column_blob(statement, 0);
	if (!data || !batch_decode(&row->batch, data, sqlite3_column_bytes(statement, 0)) ||
	    row_key(row->queue, row->batch.first) != row->key)
		return damaged(db, "a batch fails its check");
	return 1;
}

static int64_t entry_sum(const char *key, const char *value)
{
	return (int64_t)crc32_z(crc32_z(0, (const Bytef *)key, strlen(key) + 1),
				(const Bytef *)value, strlen(value));
}

int database_entries(struct database *db, void (*visit)(const char *key, const char *value, void *),
		     void *data)
{
	sqlite3_stmt *statement;
	int err = prepare(db, SQL_ENTRIES, &statement), result;

	if (err)
		return err;
	while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
		const char *key = (const char *)sqlite3_column_text(statement, 0);
		const char *value = (const char *)sqlite3_column_text(statement, 1);

		if (key && value && entry_sum(key, value) == sqlite3_column_int64(statement, 2))
			visit(key, value, data);
		else
			err = damaged(db, "an entry fails its check");
	}
	err = err ?: check(db, result);
	sqlite3_reset(statement);
	return err;
}

int database_add_row(struct database *db, uint32_t queue, const struct batch *batch)
{
	__cleanup(buffer_clear) struct buffer data = {};
	sqlite3_stmt *statement;
	int err;

	/* The batch may be the row that was last read. */
	batch_encode(batch, &data);
	err = prepare_change(db, SQL_ROW_ADD, &statement);
	if (err)
		return err;
	sqlite3_bind_int64(statement, 1, row_key(queue, batch->first));
	sqlite3_bind_blob64(statement, 2, buffer_data(&data), data.len, SQLITE_STATIC);
	db->pending += (int64_t)data.len + DATABASE_PAGE;
	return run(db, statement);
}

int database_remove_row(struct database *db, const struct row *row)
{
	sqlite3_stmt *statement;
	int err = prepare_change(db, SQL_ROW_REMOVE, &statement);

	if (err)
		return err;
	sqlite3_bind_int64(statement, 1, row->key);
	db->pending += (int64_t)MIN(row->batch.records.len + 64, DATABASE_PAGE);
	err = run(db, statement);
	return err ?: sqlite3_changes(db->sqlite) ? 0 : damaged(db, "a row cannot be removed");
}

int database_set(struct database *db, const char *key, const char *value)
{
	sqlite3_stmt *statement;
	int err = prepare_change(db, value ? SQL_ENTRY_SET : SQL_ENTRY_REMOVE, &statement);

	if (err)
		return err;
	sqlite3_bind_text(statement, 1, key, -1, SQLITE_STATIC);
	if (value) {
		sqlite3_bind_text(statement, 2, value, -1, SQLITE_STATIC);
		sqlite3_bind_int64(statement, 3, entry_sum(key, value));
	}
	return run(db, statement);
}

int database_make_room(struct database *db, size_t bytes)
{
	int64_t pages, unused, needed, size;
	int err = ask(db, "PRAGMA page_count", &pages);

	err = err ?: ask(db, "PRAGMA freelist_count", &unused);
	if (err)
		return err;
	needed = (pages - unused) * DATABASE_PAGE + (int64_t)(bytes + bytes / 64) + SLACK;
	if (needed > db->capacity)
		return vyoma_fail(EFBIG, "%s has no room within its limit: raise spool", db->path);
	db->reserved = MAX(db->reserved, pages * DATABASE_PAGE);
	if (needed <= db->reserved)
		return 0;
	size = MIN(needed + GROWTH, db->capacity);
	db->cannot_grow = !reserve(db->file, db->reserved, size);
	if (db->cannot_grow)
		return check(db, SQLITE_FULL);
	db->reserved = size;
	return 0;
}

int database_commit(struct database *db)
{
	sqlite3_stmt *statement;

	db->pending = 0;
	if (sqlite3_get_autocommit(db->sqlite))
		return 0;
	return prepare(db, SQL_COMMIT, &statement) ?: run(db, statement);
}

void database_roll_back(struct database *db)
{
	finish_reading(db);
	sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL);
	db->pending = 0;
}

int database_sync(struct database *db)
{
	if (db->unsynced && fdatasync(db->log))
		return vyoma_cannot_write(db->path);
	db->unsynced = false;
	return 0;
}

int database_checkpoint(struct database *db, bool anyway)
{
	int err;

	if (!anyway && db->log_size < db->log_max)
		return 0;
	finish_reading(db);
	err = check(db, sqlite3_wal_checkpoint(db->sqlite, NULL));
	if (err)
		return err;
	/* It has synced both files, and cut the file back to its pages. */
	db->log_size = db->reserved = 0;
	db->unsynced = false;
	return 0;
}

void database_shrink(struct database *db)
{
	int64_t pages;

	db->cannot_grow = false;
	finish_reading(db);
	if (!ask(db, "PRAGMA page_count", &pages) && pages * DATABASE_PAGE > db->capacity + SLACK &&
	    !execute(db, "VACUUM"))
		database_checkpoint(db, true);
}
