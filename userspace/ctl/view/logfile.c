// SPDX-License-Identifier: MIT
/* Reads one app's log, while it is being written and rotated. */

#include <fcntl.h>
#include <sys/stat.h>

#include "ctl/view/logfile.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/base/text.h"
#include "lib/config/boot.h"

/* The time, and the space after it. */
#define HEAD_LEN (VYOMA_LOG_TIME_LEN + 1)

/* More than any few lines that are worth showing in a status. */
#define TAIL_BYTES 16384

/* Between the places at which a large file is probed for a time. By default a file is no larger. */
#define PROBE_STEP (2 << 20)

const char *logfile_folder(void)
{
	return access(VYOMA_RUN_DIR "/logs", F_OK) ? VYOMA_LOGS_DIR : VYOMA_RUN_DIR "/logs";
}

/* Returns NULL for anything but a regular file, so that a FIFO in its place blocks no reader. */
static FILE *logfile_open(const char *path)
{
	int fd = vyoma_file_open(path);

	return fd < 0 ? NULL : vyoma_need(fdopen(fd, "r"));
}

static bool is_same(FILE *file, const char *path)
{
	struct stat held, named;

	return file && !fstat(fileno(file), &held) && !stat(path, &named) &&
	       held.st_ino == named.st_ino;
}

/* Goes on from a file that has been rotated: to the older of the two, unless that is it. */
static bool next_file(struct logfile *log)
{
	__cleanup(freep) char *old = vyoma_format("%s" VYOMA_LOG_OLD, log->path);
	FILE *next = is_same(log->file, old) ? NULL : logfile_open(old);

	next = next ?: logfile_open(log->path);
	if (!next)
		return false;
	if (log->file)
		fclose(log->file);
	log->file = next;
	return true;
}

static bool has_time(const char *line, size_t len)
{
	/* The lowest that each byte can be, and how far above that. */
	static const char lowest[] = "0000-00-00T00:00:00.000000Z ";
	static const char range[] = "9999099099099099099099999900";
	unsigned char wrong = 0;

	if (len < HEAD_LEN)
		return false;
	/* Two overlapping halves and no early exit, so that the compiler compares 16 at once. */
	for (size_t half = 0; half <= HEAD_LEN - 16; half += HEAD_LEN - 16)
		for (size_t at = 0; at < 16; at++)
			wrong |= (unsigned char)(line[half + at] - lowest[half + at]) >
				 (unsigned char)(range[half + at] - '0');
	return !wrong;
}

static bool is_before(const char *line, const char *time)
{
	return time && strncmp(line, time, VYOMA_LOG_TIME_LEN) < 0;
}

/* Whether a writer could have made this line: a time, and then text that is safe to show. */
static bool is_sound(const char *line, size_t len)
{
	return has_time(line, len) && vyoma_is_printable(line + HEAD_LEN, len - HEAD_LEN);
}

/* In place of a run of damaged lines, with the time of the line before them. */
static void make_gap_line(struct logfile *log)
{
	free(log->line);
	log->line = vyoma_format("%s " VYOMA_LOG_OWN " gap: the log is damaged here",
				 log->time[0] ? log->time : "1970-01-01T00:00:00.000000Z");
	log->capacity = strlen(log->line) + 1;
}

/* A line that is still being written is left for later. */
static bool read_line(struct logfile *log)
{
	ssize_t len;

	if (!log->file)
		return false;
	clearerr_unlocked(log->file);
	while ((len = getline(&log->line, &log->capacity, log->file)) > 0) {
		bool was_damaged = log->damaged;

		if (log->line[len - 1] != '\n') {
			fseek(log->file, -len, SEEK_CUR);
			break;
		}
		log->line[len - 1] = '\0';
		log->damaged = !is_sound(log->line, len - 1);
		if (!log->damaged)
			memcpy(log->time, log->line, VYOMA_LOG_TIME_LEN);
		else if (was_damaged)
			continue;
		else
			make_gap_line(log);
		if (!is_before(log->line, log->since))
			return true;
	}
	return false;
}

void logfile_advance(struct logfile *log)
{
	do {
		log->has_line = read_line(log);
		if (log->has_line || is_same(log->file, log->path))
			return;
		/* More may have been written between that read and the rotation. */
		log->has_line = read_line(log);
	} while (!log->has_line && next_file(log));
}

struct logfile logfile_of(const char *name)
{
	return (struct logfile){ .path = vyoma_name_path(logfile_folder(), name,
							 VYOMA_LOG_SUFFIX) };
}

static off_t size_of(FILE *file)
{
	struct stat st;

	return fstat(fileno(file), &st) ? 0 : st.st_size;
}

/* Goes to the first line that begins at @offset or later, and forgets the lines before. */
static void enter(struct logfile *log, off_t offset)
{
	log->time[0] = '\0';
	log->damaged = false;
	fseeko(log->file, offset - !!offset, SEEK_SET);
	for (int byte = offset ? 0 : '\n'; byte != '\n' && byte != EOF;)
		byte = getc_unlocked(log->file);
}

/*
 * Returns where to begin looking for a line that is recent enough. A clock can be set back, as on
 * a box that has no battery for it. Bisecting could then leap over recent lines, so this probes
 * from the start, and stops at the first sign of that.
 */
static off_t skip_old_lines(struct logfile *log)
{
	char before[VYOMA_LOG_TIME_LEN + 1] = "";
	off_t at = 0;

	for (;; at += PROBE_STEP) {
		ssize_t len;

		enter(log, at);
		len = getline(&log->line, &log->capacity, log->file);
		if (len < 0 || !has_time(log->line, len) || !is_before(log->line, log->since) ||
		    is_before(log->line, before))
			return at ? at - PROBE_STEP : 0;
		memcpy(before, log->line, VYOMA_LOG_TIME_LEN);
	}
}

/* Returns the offset after the old lines at @at, or of a very long one among them. */
static off_t pass_old_lines(const struct logfile *log, off_t at)
{
	static char block[65536];
	const char *line, *end;

	do {
		ssize_t len = pread(fileno(log->file), block, sizeof(block), at);

		if (len <= 0)
			break;
		line = block;
		while ((end = memchr(line, '\n', block + len - line)) &&
		       is_before(line, log->since))
			line = end + 1;
		at += line - block;
	} while (!end && line != block);
	return at;
}

/* Returns the offset of the file's first line that is recent enough, or else of its end. */
static off_t find_since(struct logfile *log)
{
	ssize_t len;
	off_t at;

	/* Reading ahead of each probe would fetch much of the file after all. */
	posix_fadvise(fileno(log->file), 0, 0, POSIX_FADV_RANDOM);
	enter(log, skip_old_lines(log));
	posix_fadvise(fileno(log->file), 0, 0, POSIX_FADV_NORMAL);
	at = pass_old_lines(log, ftello(log->file));
	fseeko(log->file, at, SEEK_SET);
	while ((len = getline(&log->line, &log->capacity, log->file)) > 0 &&
	       log->line[len - 1] == '\n' &&
	       (is_before(log->line, log->since) || !has_time(log->line, len)))
		at += len;
	return at;
}

static size_t count_to_end(struct logfile *log)
{
	size_t count = 0;

	while (read_line(log))
		count++;
	return count;
}

/* Guesses how many bytes hold over @count lines, if the last @back have only @found. */
static off_t further_back(off_t back, size_t found, size_t count, off_t size)
{
	/* With a margin, so that each look is longer than the last by at least that share. */
	double guess = (double)back * 1.25 * ((double)count + 2) / ((double)found + 1);

	return guess < (double)size ? (off_t)guess : size;
}

/*
 * Finds a place in the file with more than @count lines after it, or else its first line, and
 * leaves that in *@start. Returns how many lines it has counted from there.
 */
static size_t find_last(struct logfile *log, size_t count, off_t *start)
{
	off_t size = size_of(log->file), first = log->since ? find_since(log) : 0;

	*start = first;
	if (count == SIZE_MAX)
		return 0;
	/* The first look is a short one, to learn how long the lines are. */
	for (off_t back = 4096;;) {
		size_t found;

		*start = size - back > first ? size - back : first;
		enter(log, *start);
		found = count_to_end(log);
		if (found > count || *start == first)
			return found;
		back = further_back(back, found, count, size);
	}
}

/* The same, going on into @old if need be. It keeps the file to begin in, and closes the other. */
static size_t find_last_of_both(struct logfile *log, FILE *old, size_t count, off_t *start)
{
	size_t found = find_last(log, count, start), older = 0;
	FILE *newer = log->file;
	off_t old_start = size_of(old);

	log->file = old;
	if (found <= count)
		older = find_last(log, count - found, &old_start);
	log->file = newer;
	if (old_start >= size_of(old)) {
		fclose(old);
		return found;
	}
	/* Counted again as it will be read: damage on both sides of the seam is one line. */
	rewind(newer);
	found = count == SIZE_MAX ? 0 : older + count_to_end(log);
	fclose(newer);
	log->file = old;
	*start = old_start;
	return found;
}

size_t logfile_seek(struct logfile *log, size_t count)
{
	__cleanup(freep) char *old_path = vyoma_format("%s" VYOMA_LOG_OLD, log->path);
	FILE *newer = logfile_open(log->path), *old = logfile_open(old_path);
	size_t found;
	off_t start;

	/* After a rotation between the two opens, they are one file. */
	if (old && is_same(newer, old_path)) {
		fclose(old);
		old = NULL;
	}
	log->file = newer ?: old;
	if (!log->file)
		return 0;
	found = newer && old ? find_last_of_both(log, old, count, &start) :
			       find_last(log, count, &start);
	enter(log, start);
	return found;
}

void logfile_seek_end(struct logfile *log)
{
	log->file = logfile_open(log->path);
	if (log->file)
		fseek(log->file, 0, SEEK_END);
}

/* Returns whether the file is long, and so has been entered near its end. */
static bool open_near_end(struct logfile *log, const char *path)
{
	log->file = logfile_open(path);
	if (!log->file || size_of(log->file) <= TAIL_BYTES)
		return false;
	enter(log, size_of(log->file) - TAIL_BYTES);
	return true;
}

void logfile_tail(const char *name, size_t count, struct vyoma_strings *lines)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings all = {};
	struct logfile log = logfile_of(name);
	__cleanup(freep) char *old = vyoma_format("%s" VYOMA_LOG_OLD, log.path);

	if (!open_near_end(&log, log.path)) {
		if (log.file)
			fclose(log.file);
		open_near_end(&log, old);
	}
	for (logfile_advance(&log); log.has_line; logfile_advance(&log))
		vyoma_strings_add(&all, log.line + VYOMA_LOG_TIME_LEN + 1);
	for (size_t i = all.count > count ? all.count - count : 0; i < all.count; i++)
		vyoma_strings_add(lines, all.items[i]);
	if (log.file)
		fclose(log.file);
	free(log.line);
	free(log.path);
}
