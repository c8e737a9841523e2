// SPDX-License-Identifier: MIT
/*
 * A runner and the daemon can both write to one log. Each appends a batch of
 * whole lines under the file's lock, and rotates it under that lock too.
 */

#include <fcntl.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "log.h"
#include "text.h"

#define BATCH_MAX (320 << 10) /* the longest message, all of it escaped */
#define HEAD_MAX (VYOMA_LOG_TIME_LEN + 16)

struct vyoma_log {
	char *path;
	uint64_t half; /* the size of each file */
	int fd;
	char *batch;
	size_t len, capacity;
	unsigned long lines; /* in the batch */
	unsigned long lost;
};

/* A count of lost lines waits for the next writer in a symlink, which takes no block of the disk. */
static void pass_on_losses(struct vyoma_log *log, bool take)
{
	__cleanup(freep) char *link = vyoma_format("%s.lost", log->path);
	char count[24] = "";

	if (readlink(link, count, sizeof(count) - 1) > 0 && !unlink(link))
		log->lost += strtoul(count, NULL, 10);
	snprintf(count, sizeof(count), "%lu", log->lost);
	if (!take && !symlink(count, link))
		log->lost = 0;
}

struct vyoma_log *vyoma_log_new(const char *path, uint64_t size)
{
	struct vyoma_log *log = vyoma_need(calloc(1, sizeof(*log)));

	log->path = vyoma_need(strdup(path));
	log->half = size / 2;
	log->fd = -1;
	log->capacity = log->half / 2 < BATCH_MAX ? log->half / 2 : BATCH_MAX;
	log->batch = vyoma_need(malloc(log->capacity));
	pass_on_losses(log, true);
	return log;
}

void vyoma_log_free(struct vyoma_log *log)
{
	if (!log)
		return;
	vyoma_log_flush(log);
	if (log->lost)
		pass_on_losses(log, false);
	closep(&log->fd);
	free(log->batch);
	free(log->path);
	free(log);
}

static char *put_head(char *out, const char *tag)
{
	struct timespec now;
	struct tm utc;

	clock_gettime(CLOCK_REALTIME, &now);
	out += strftime(out, HEAD_MAX, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &utc));
	return out + sprintf(out, ".%06ldZ %s ", now.tv_nsec / 1000, tag);
}

/* Locks the file that has the log's name now, and has room. Returns its size, or -1. */
static off_t lock(struct vyoma_log *log, size_t len)
{
	for (int tries = 0; tries < 8; tries++) {
		struct stat held, named;

		if (log->fd < 0)
			log->fd = open(log->path,
				       O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
				       0640);
		if (log->fd < 0 || flock(log->fd, LOCK_EX) || fstat(log->fd, &held))
			return -1;
		if (!stat(log->path, &named) && named.st_ino == held.st_ino) {
			__cleanup(freep) char *old = NULL;

			if (held.st_size + len <= log->half)
				return held.st_size;
			old = vyoma_format("%s" VYOMA_LOG_OLD, log->path);
			rename(log->path, old);
		}
		close(log->fd);
		log->fd = -1;
	}
	return -1;
}

/* All or nothing, so that a full disk leaves no half line. */
static bool append(struct vyoma_log *log, const char *text, size_t len)
{
	off_t size = lock(log, len);
	bool done = size >= 0 && !vyoma_write_all(log->fd, text, len);

	if (size >= 0 && !done && ftruncate(log->fd, size))
		log->lost++;
	flock(log->fd, LOCK_UN);
	return done;
}

void vyoma_log_flush(struct vyoma_log *log)
{
	if (log->lost) {
		char gap[HEAD_MAX + 80], *end = put_head(gap, VYOMA_LOG_OWN);

		end += sprintf(end, "gap: %lu lines were lost, as the log could not be written\n",
			       log->lost);
		/* Its time is that of the batch which it goes before. */
		if (log->len)
			memcpy(gap, log->batch, VYOMA_LOG_TIME_LEN);
		if (append(log, gap, end - gap))
			log->lost = 0;
	}
	if (log->len && (log->lost || !append(log, log->batch, log->len)))
		log->lost += log->lines;
	log->len = log->lines = 0;
}

/* A line that is too long for a small log is split. */
void vyoma_log_line(struct vyoma_log *log, const char *tag, const char *text, size_t len)
{
	__cleanup(freep) char *shown = vyoma_escape(text, len);
	size_t left = strlen(shown), most = log->capacity - HEAD_MAX;
	const char *rest = shown;

	do {
		size_t piece = left < most ? left : most;
		char *end;

		while ((rest[piece] & 0xc0) == 0x80)
			piece--;
		if (log->len + HEAD_MAX + piece > log->capacity)
			vyoma_log_flush(log);
		end = mempcpy(put_head(log->batch + log->len, tag), rest, piece);
		*end++ = '\n';
		log->len = end - log->batch;
		log->lines++;
		rest += piece;
		left -= piece;
	} while (left);
}

void vyoma_log_note(struct vyoma_log *log, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	vyoma_log_line(log, VYOMA_LOG_OWN, text, strlen(text));
	vyoma_log_flush(log);
}

void vyoma_log_once(const char *path, uint64_t size, const char *text)
{
	struct vyoma_log *log = vyoma_log_new(path, size);

	vyoma_log_note(log, "%s", text);
	vyoma_log_free(log);
}
