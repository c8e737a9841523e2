// SPDX-License-Identifier: MIT
/*
 * A runner and the daemon can both write to one log. Each appends a batch of
 * whole lines under the file's lock, and rotates it under that lock too.
 */

#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/base/files.h"
#include "lib/base/log_file.h"
#include "lib/base/log_gap.h"

#define GAP_MAX (VYOMA_LOG_HEAD_MAX + 96)
#define LOCK_PATIENCE_MS 2000

char *vyoma_log_head(char *out, const char *tag)
{
	/* The C library's formatting costs more than all else that is done for a line. */
	static _Thread_local char date[sizeof("2026-01-31T23:59:59.")];
	static _Thread_local time_t second = -1;
	struct timespec now;
	unsigned int us;
	struct tm utc;

	clock_gettime(CLOCK_REALTIME, &now);
	if (now.tv_sec != second)
		strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%S.", gmtime_r(&now.tv_sec, &utc));
	second = now.tv_sec;
	out = mempcpy(out, date, sizeof(date) - 1);
	us = now.tv_nsec / 1000;
	for (int digit = 6; digit--; us /= 10)
		out[digit] = (char)('0' + us % 10);
	out = stpcpy(stpcpy(out + 6, "Z "), tag);
	*out = ' ';
	return out + 1;
}

static void close_file(struct vyoma_log_file *log)
{
	closep(&log->fd);
	log->fd = -1;
}

/* Makes the folder again if it has gone, and moves aside whatever is in the file's way. */
static int open_file(struct vyoma_log_file *log)
{
	const int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY;
	__cleanup(freep) char *folder = vyoma_need(strdup(log->path));
	struct stat st;

	if (lstat(log->path, &st) ? errno == EIO || errno == EUCLEAN : !S_ISREG(st.st_mode))
		vyoma_set_aside(log->path);
	log->end_checked = false;
	log->fd = open(log->path, flags, 0640);
	if (log->fd < 0 && errno == ENOENT && !vyoma_make_folders(dirname(folder), 0700))
		log->fd = open(log->path, flags, 0640);
	if (log->fd < 0 || fstat(log->fd, &st))
		return vyoma_cannot_write(log->path);
	log->device = st.st_dev;
	log->inode = st.st_ino;
	return 0;
}

static int rotate(const struct vyoma_log_file *log)
{
	__cleanup(freep) char *old = vyoma_format("%s" VYOMA_LOG_OLD, log->path);

	return vyoma_rename_file(log->path, old) ? vyoma_cannot_write(old) : 0;
}

/* A writer that was stopped can hold it for good. After a first wait, lines are lost at once. */
static int wait_for_lock(const struct vyoma_log_file *log)
{
	int64_t deadline = vyoma_deadline(log->in_gap ? 0 : LOCK_PATIENCE_MS);

	while (flock(log->fd, LOCK_EX | LOCK_NB)) {
		if (errno != EWOULDBLOCK)
			return vyoma_cannot_write(log->path);
		if (!vyoma_ms_until(deadline))
			return vyoma_fail(EBUSY, "another process keeps %s locked", log->path);
		usleep(2000);
	}
	return 0;
}

/* Locks the file that has the log's name now, and has room. Returns its size, or an error. */
static off_t lock(struct vyoma_log_file *log, size_t len)
{
	for (int tries = 0; tries < 8; tries++) {
		int err = log->fd < 0 ? open_file(log) : 0;
		struct stat named;

		err = err ?: wait_for_lock(log);
		if (err)
			return err;
		if (!stat(log->path, &named) && named.st_ino == log->inode &&
		    named.st_dev == log->device) {
			if (named.st_size + len <= log->half)
				return named.st_size;
			err = rotate(log);
			if (err)
				return err;
		}
		close_file(log);
	}
	return vyoma_fail(EAGAIN, "%s is replaced as fast as it is opened", log->path);
}

/* Appends all or nothing to the locked file of *@size bytes, so a full disk leaves no half line. */
static int append(struct vyoma_log_file *log, off_t *size, const char *text, size_t len)
{
	int err = vyoma_write_all(log->fd, text, len);

	if (!err) {
		*size += (off_t)len;
		return 0;
	}
	/* A bad block would fail every later write too. */
	if (ftruncate(log->fd, *size) || err == -EIO)
		rotate(log);
	errno = -err;
	return vyoma_cannot_write(log->path);
}

/* The gap's line gets the timestamp of the batch that follows it. */
static int append_gap(struct vyoma_log_file *log, off_t *size, const char *before, const char *what)
{
	char gap[GAP_MAX], *head = stpcpy(gap, before), *end = vyoma_log_head(head, VYOMA_LOG_OWN);

	if (log->time)
		memcpy(head, log->time, VYOMA_LOG_TIME_LEN);
	end += sprintf(end, "gap: %s\n", what);
	return append(log, size, gap, end - gap);
}

/* A power cut can leave half a line or zeroes, to which the next line must not be joined. */
static int mark_damaged_end(struct vyoma_log_file *log, off_t *size)
{
	char last = 0;
	int err = 0;

	if (!log->end_checked && *size &&
	    (pread(log->fd, &last, 1, *size - 1) != 1 || last != '\n'))
		err = append_gap(log, size, "\n", "the log breaks off here, as after a power cut");
	log->end_checked = !err;
	return err;
}

static int mark_lost_lines(struct vyoma_log_file *log, off_t *size)
{
	unsigned long shared = log->in_gap ? vyoma_gap_count(log->path) : 0;
	char what[80];
	int err;

	if (shared + log->lost) {
		snprintf(what, sizeof(what), "%lu lines were lost, as the log could not be written",
			 shared + log->lost);
		err = append_gap(log, size, "", what);
		if (err)
			return err;
	}
	if (log->in_gap)
		vyoma_gap_subtract(log->path, shared);
	log->lost = 0;
	log->in_gap = false;
	return 0;
}

void vyoma_log_file_write(struct vyoma_log_file *log, const char *text, size_t len,
			  unsigned long lines)
{
	off_t size;
	int err;

	if (!log->gap_checked)
		log->in_gap |= vyoma_gap_count(log->path) > 0;
	log->gap_checked = true;
	if (!len && !log->in_gap)
		return;
	log->time = len ? text : NULL;
	size = lock(log, len + 2 * (size_t)GAP_MAX);
	err = size < 0 ? (int)size : mark_damaged_end(log, &size);
	err = err ?: mark_lost_lines(log, &size);
	err = err ?: append(log, &size, text, len);
	if (!err) {
		flock(log->fd, LOCK_UN);
		return;
	}
	/* The next try begins afresh, in case another disk has taken this one's place. */
	close_file(log);
	log->in_gap = true;
	log->lost += lines;
	if (log->lost && vyoma_gap_add(log->path, log->lost))
		log->lost = 0;
}

void vyoma_log_file_free(struct vyoma_log_file *log)
{
	if (log->in_gap)
		vyoma_gap_save(log->path);
	closep(&log->fd);
	free(log->path);
	free(log);
}

void vyoma_log_remove(const char *path)
{
	static const char *const suffixes[] = { "", VYOMA_LOG_OLD, VYOMA_LOG_LOST, VYOMA_DAMAGED };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		__cleanup(freep) char *file = vyoma_format("%s%s", path, suffixes[i]);

		vyoma_remove_tree(file);
	}
}
