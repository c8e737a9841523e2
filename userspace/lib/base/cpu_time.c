// SPDX-License-Identifier: MIT
/*
 * A cgroup's count of CPU time goes when the cgroup does, so the daemon carries it over in a file
 * under /run. The file names the last cgroup that it covers. So no reader counts that one twice,
 * though it may be there for a while yet.
 */

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "lib/base/cpu_time.h"
#include "lib/base/files.h"

#define FOLDER VYOMA_RUN_DIR "/cpu"
#define USAGE "usage_usec "

struct tally {
	uint64_t earlier; /* the time of those before the latest */
	uint64_t id, latest; /* its inode number, which rises with each new cgroup, and its time */
};

/* Through one descriptor, so that both are of the same cgroup. */
static bool read_cgroup(const char *cgroup, uint64_t *id, uint64_t *usec)
{
	__cleanup(closep) int folder = open(cgroup, O_PATH | O_DIRECTORY | O_CLOEXEC);
	__cleanup(closep) int fd = folder < 0 ? -1 :
						openat(folder, "cpu.stat", O_RDONLY | O_CLOEXEC);
	char text[64] = "";
	struct stat st;

	if (fd < 0 || fstat(folder, &st) || read(fd, text, sizeof(text) - 1) < 0 ||
	    strncmp(text, USAGE, strlen(USAGE)) != 0)
		return false;
	*id = st.st_ino;
	*usec = strtoull(text + strlen(USAGE), NULL, 10);
	return true;
}

/* Returns the saved tally, brought up to date with the cgroup @id. */
static struct tally tally_with(const char *cgroup, uint64_t id, uint64_t usec)
{
	__cleanup(freep) char *text = vyoma_read_line(FOLDER, basename(cgroup));
	struct tally tally = {};
	char *next = text;

	if (text) {
		tally.earlier = strtoull(next, &next, 10);
		tally.id = strtoull(next, &next, 10);
		tally.latest = strtoull(next, &next, 10);
	}
	if (id > tally.id)
		return (struct tally){ tally.earlier + tally.latest, id, usec };
	if (id == tally.id && usec > tally.latest)
		tally.latest = usec;
	return tally;
}

void vyoma_cpu_time_save(const char *cgroup)
{
	__cleanup(freep) char *text = NULL;
	struct tally tally;
	uint64_t id, usec;

	if (!read_cgroup(cgroup, &id, &usec))
		return;
	tally = tally_with(cgroup, id, usec);
	text = vyoma_format("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", tally.earlier, tally.id,
			    tally.latest);
	vyoma_make_folders(FOLDER, 0700);
	vyoma_file_replace(FOLDER, basename(cgroup), text);
}

/* The cgroup is read first: if it has gone, its time is in the file by then. */
uint64_t vyoma_cpu_time(const char *cgroup)
{
	uint64_t id = 0, usec = 0;
	struct tally tally;

	read_cgroup(cgroup, &id, &usec);
	tally = tally_with(cgroup, id, usec);
	return tally.earlier + tally.latest;
}
