// SPDX-License-Identifier: MIT
/*
 * The count is the first word of the log's problem in "status", which all its writers share.
 * On the disk it is saved in a symbolic link, which takes no block, and so fits when that is full.
 */

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "lib/base/log.h"
#include "lib/base/log_gap.h"
#include "lib/base/paths.h"
#include "lib/base/problems.h"
#include "lib/base/text.h"

#define COUNT_SIZE 24

static char *problem_path(enum vyoma_problem kind, const char *path)
{
	__cleanup(freep) char *folder = vyoma_problem_folder(kind);
	const char *file = basename(path);

	return vyoma_format("%s/%.*s", folder, (int)strcspn(file, "."), file);
}

static unsigned long saved_count(const char *path)
{
	__cleanup(freep) char *link = vyoma_format("%s" VYOMA_LOG_LOST, path);
	char count[COUNT_SIZE] = "";

	return readlink(link, count, sizeof(count) - 1) > 0 ? strtoul(count, NULL, 10) : 0;
}

/*
 * @fd is the problem's file. If that is empty or missing, the count is from before a reboot,
 * and is beside the log at @path, if that is given.
 */
static unsigned long read_count(int fd, const char *path)
{
	char count[COUNT_SIZE] = "";

	if (pread(fd, count, sizeof(count) - 1, 0) > 0)
		return strtoul(count, NULL, 10);
	return path ? saved_count(path) : 0;
}

unsigned long vyoma_gap_count(const char *path)
{
	__cleanup(freep) char *problem = problem_path(VYOMA_PROBLEM_LOG, path);
	__cleanup(closep) int fd = open(problem, O_RDONLY | O_CLOEXEC);

	return read_count(fd, path);
}

/* Another writer may remove the file while we wait for its lock. */
static int open_locked(const char *problem)
{
	__cleanup(freep) char *folder =
		vyoma_need(strndup(problem, strrchr(problem, '/') - problem));

	if (access(folder, F_OK))
		vyoma_make_folders(folder, 0700);
	for (;;) {
		int fd = open(problem, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
		struct stat st;

		if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) || fstat(fd, &st) ||
		    st.st_nlink)
			return fd;
		close(fd);
	}
}

static bool write_count(int fd, unsigned long count, const char *fate, const char *why)
{
	__cleanup(freep) char *text =
		vyoma_format("%lu lines of the log have %s so far: %s", count, fate, why);
	ssize_t len = pwrite(fd, text, strlen(text), 0);

	return len > 0 && !ftruncate(fd, len);
}

bool vyoma_gap_add(const char *path, unsigned long lines)
{
	__cleanup(freep) char *why = vyoma_escape(vyoma_error(), strlen(vyoma_error()));
	__cleanup(freep) char *problem = problem_path(VYOMA_PROBLEM_LOG, path);
	__cleanup(closep) int fd = open_locked(problem);

	return write_count(fd, read_count(fd, path) + lines, "been lost", why);
}

void vyoma_gap_subtract(const char *path, unsigned long lines)
{
	__cleanup(freep) char *link = vyoma_format("%s" VYOMA_LOG_LOST, path);
	__cleanup(freep) char *problem = problem_path(VYOMA_PROBLEM_LOG, path);
	__cleanup(closep) int fd = -1;
	unsigned long count;

	/* The daemon would take the making of this file for a new failure. */
	if (!lines && access(problem, F_OK))
		return;
	fd = open_locked(problem);
	count = read_count(fd, path);
	/* On a frozen disk even a failing unlink() waits, and others need this lock. */
	if (saved_count(path))
		unlink(link);
	if (count > lines)
		write_count(fd, count - lines, "been lost", "they are about to be marked");
	else
		unlink(problem);
}

void vyoma_gap_save(const char *path)
{
	__cleanup(freep) char *link = vyoma_format("%s" VYOMA_LOG_LOST, path);
	unsigned long count = vyoma_gap_count(path);
	char text[COUNT_SIZE];

	if (count == saved_count(path))
		return;
	snprintf(text, sizeof(text), "%lu", count);
	unlink(link);
	if (symlink(text, link))
		vyoma_set_error("cannot save the count of lost lines in %s: %m", link);
}

void vyoma_syslog_gap_add(const char *path, unsigned long lines)
{
	__cleanup(freep) char *why = vyoma_need(strdup(vyoma_error()));
	__cleanup(freep) char *problem = problem_path(VYOMA_PROBLEM_SYSLOG, path);
	__cleanup(closep) int fd = open_locked(problem);

	write_count(fd, read_count(fd, NULL) + lines, "missed syslog", why);
}

/* It tells under the lock, so that two processes do not both tell of the same lines. */
int vyoma_syslog_gap_tell(const char *path, int (*tell)(unsigned long lines, const void *data),
			  const void *data)
{
	__cleanup(freep) char *problem = problem_path(VYOMA_PROBLEM_SYSLOG, path);
	__cleanup(closep) int fd = access(problem, F_OK) ? -1 : open_locked(problem);
	unsigned long count = read_count(fd, NULL);
	int err = !count ? 0 : tell ? tell(count, data) : -EAGAIN;

	if (fd >= 0 && !err)
		unlink(problem);
	return err;
}
