// SPDX-License-Identifier: MIT
/*
 * Keeps room for logs and upgrades on a disk that apps can write to. Quotas need the help of
 * the file system, so the room is a file. When the disk is full, the app that has filled it
 * loses the right to write, and then most of the file is given up.
 */

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "daemon/base/blocking.h"
#include "daemon/base/cgroup.h"
#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/site/reserve.h"
#include "daemon/unit/list.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/client/endpoint.h"

#define FOLDER ".reserve"
#define BASE_BYTES (32 << 20)

/* A disk can run out of inodes too, so the folder also has this many empty files. */
#define SPARE_FILES 64

/* The disk of the state folder, or of the logs. */
struct disk {
	const char *folder;
	dev_t device;
	char *reserve, *blocks; /* the folder, and the file in it that takes the room */
	int64_t wanted, held, free; /* bytes */
	int64_t low; /* with less than this free, it counts as full */
	bool full;
};

struct tally {
	dev_t device;
	uid_t owner;
	int64_t bytes;
};

static int add_file(const FTSENT *entry, const char *path, void *data)
{
	const struct stat *st = entry->fts_statp;
	struct tally *tally = data;

	if (st->st_dev != tally->device && S_ISDIR(st->st_mode))
		return VYOMA_WALK_SKIP;
	/* An empty file counts as a block, for the inode that it takes. */
	if (st->st_uid == tally->owner)
		tally->bytes += st->st_blocks ? st->st_blocks * 512 : 4096;
	return 0;
}

static bool is_on(const char *path, const struct disk *disk)
{
	struct stat st;

	return !stat(path, &st) && st.st_dev == disk->device;
}

/* Adds to @folders those on the disk that the app can write to. */
static void list_writable(const struct unit *unit, const struct disk *disk,
			  struct vyoma_strings *folders)
{
	const struct vyoma_spec *spec = &unit->spec;

	if (vyoma_spec_lacks_data(spec) && is_on(vyomad.state, disk)) {
		__cleanup(freep) char *data = data_path_for(unit->name, spec);

		vyoma_strings_add(folders, data);
	}
	for (size_t i = 0; i < spec->dir_count; i++)
		if (!spec->dirs[i].read_only && is_on(spec->dirs[i].host, disk))
			vyoma_strings_add(folders, spec->dirs[i].host);
}

static int64_t bytes_of(const struct unit *unit, const struct disk *disk)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings folders = {};
	struct tally tally = { disk->device, state_uid(unit->name) };

	list_writable(unit, disk, &folders);
	for (size_t i = 0; i < folders.count; i++)
		BLOCKING(vyoma_walk(folders.items[i], add_file, &tally));
	return tally.bytes;
}

static bool has_writer(const struct disk *disk)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings folders = {};

	for (size_t i = 0; i < units.count && !folders.count; i++)
		list_writable(units.items[i], disk, &folders);
	return folders.count;
}

/* Enough for a further version of each package, less what the file system keeps for root itself. */
static bool measure(struct disk *disk)
{
	__cleanup(freep) char *store = vyoma_format("%s/packages", vyomad.state);
	struct tally packages = { .device = disk->device };
	int64_t eighth, for_root;
	struct statvfs fs;
	struct stat st;

	if (statvfs(disk->folder, &fs) || fs.f_flag & ST_RDONLY || !fs.f_blocks)
		return false;
	if (is_on(store, disk))
		vyoma_walk(store, add_file, &packages);
	eighth = (int64_t)(fs.f_blocks * fs.f_frsize / 8);
	for_root = (int64_t)((fs.f_bfree - fs.f_bavail) * fs.f_frsize);
	disk->wanted = sooner(eighth, BASE_BYTES + 2 * packages.bytes);
	disk->low = disk->wanted / 8;
	disk->wanted = disk->wanted > for_root ? disk->wanted - for_root : 0;
	disk->held = stat(disk->blocks, &st) ? 0 : st.st_size;
	disk->free = (int64_t)(fs.f_bavail * fs.f_frsize);
	disk->full = disk->free + for_root < disk->low || (fs.f_files && fs.f_favail < 8);
	return true;
}

static void each_spare_file(const struct disk *disk, bool make)
{
	for (int i = 0; i < SPARE_FILES; i++) {
		__cleanup(freep) char *path = vyoma_format("%s/%d", disk->reserve, i);

		if (make ? mknod(path, S_IFREG | 0600, 0) && errno != EEXIST : unlink(path))
			break;
	}
}

static void hold(const struct disk *disk, int64_t bytes)
{
	__cleanup(closep) int fd = -1;

	if (bytes <= disk->held && !access(disk->reserve, F_OK))
		return;
	blocking_begin();
	mkdir(disk->reserve, 0700);
	fd = open(disk->blocks, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (bytes > disk->held)
		fallocate(fd, 0, 0, bytes);
	each_spare_file(disk, true);
	blocking_end();
}

/* A quarter stays, in case a second app fills the disk. */
static void release(const struct disk *disk)
{
	blocking_begin();
	each_spare_file(disk, false);
	if (disk->free < disk->low && disk->held && truncate(disk->blocks, disk->held / 4))
		warn("cannot shrink %s", disk->blocks);
	blocking_end();
}

/* With a limit of 0 each write to a file fails, while reading and deleting still work. */
static void limit_file_size(const char *name, uint64_t bytes)
{
	struct vyoma_status status;

	if (!vyoma_endpoint_status(vyomad.endpoint, name, &status) && runs_managed(&status))
		cgroup_limit_file_size((pid_t)status.pid, bytes);
}

/* Blocks the writes of the app that uses most of the disk, if that is more than a reserve. */
static void block_largest(const struct disk *disk)
{
	__cleanup(freep) char *problem = NULL;
	struct unit *unit, *largest = NULL;
	int64_t most = 8 * disk->low;
	char size[VYOMA_SIZE_TEXT];

	for_each_unit(unit) {
		/* The link's spool has a bound of its own, and must be written to in order to shrink. */
		bool exempt = problem_blocks_writes(unit->name) || vyoma_row_is_link(unit->row);
		int64_t bytes = exempt ? 0 : bytes_of(unit, disk);

		if (bytes > most) {
			most = bytes;
			largest = unit;
		}
	}
	if (!largest)
		return;
	problem = vyoma_format(
		"it has filled the disk of %s with %s, and cannot write to files until some are deleted",
		disk->folder, vyoma_size_text(size, most));
	problem_report(VYOMA_PROBLEM_DISK_FULL, largest->name, problem);
	limit_file_size(largest->name, 0);
}

/* Returns whether the disk has room, and its reserve. With @was_full, it takes all or nothing. */
static bool tend(struct disk *disk, bool was_full)
{
	int64_t spare;

	if (!has_writer(disk)) {
		if (!access(disk->reserve, F_OK))
			BLOCKING(vyoma_remove_tree(disk->reserve));
		return true;
	}
	if (!BLOCKING(measure(disk)))
		return true;
	if (disk->full) {
		/* Adding up files is slow, and of use only while there is a reserve to release. */
		if (!was_full || disk->held > 4096) {
			block_largest(disk);
			release(disk);
		}
		return false;
	}
	spare = disk->free - 2 * disk->low;
	if (was_full && spare < disk->wanted - disk->held)
		return false;
	hold(disk, sooner(disk->wanted, disk->held + spare));
	return true;
}

static bool tend_folder(const char *folder, dev_t device, bool was_full)
{
	__cleanup(freep) char *reserve = vyoma_format("%s/" FOLDER, folder);
	__cleanup(freep) char *blocks = vyoma_format("%s/blocks", reserve);
	__cleanup(freep) char *problem = NULL;

	if (tend(&(struct disk){ folder, device, reserve, blocks }, was_full))
		return true;
	problem = vyoma_format("the disk of %s is full: delete what is not needed", folder);
	problem_report(VYOMA_PROBLEM_DISK_FULL, VYOMA_BOX, problem);
	return false;
}

/* Returns whether all is well. */
bool reserve_tend(void)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings blocked = {};
	struct stat state = {}, logs = {};
	bool well = true;

	vyoma_problem_names(VYOMA_PROBLEM_DISK_FULL, &blocked);
	if (!stat(vyomad.state, &state))
		well = tend_folder(vyomad.state, state.st_dev, blocked.count);
	if (!stat(vyomad.logs, &logs) && logs.st_dev != state.st_dev)
		well &= tend_folder(vyomad.logs, logs.st_dev, blocked.count);
	for (size_t i = 0; i < blocked.count; i++) {
		/* Again while it lasts, since an instance may have been starting at the time. */
		if (strcmp(blocked.items[i], VYOMA_BOX) != 0)
			limit_file_size(blocked.items[i], well ? RLIM_INFINITY : 0);
		if (well)
			vyoma_problem_set(VYOMA_PROBLEM_DISK_FULL, blocked.items[i], NULL);
	}
	return well;
}
