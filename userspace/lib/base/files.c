// SPDX-License-Identifier: MIT

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "lib/base/files.h"
#include "lib/base/text.h"

/* A path can hold a part that came from a package. */
static int cannot(const char *verb, const char *path, const char *advice)
{
	int code = errno;
	__cleanup(freep) char *shown = vyoma_escape(path, strlen(path));

	return vyoma_fail(code, "cannot %s %s: %s%s", verb, shown, strerror(code), advice);
}

int vyoma_cannot_write(const char *path)
{
	bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;

	return cannot("write", path, full ? ": make room on that disk, and try again" : "");
}

void vyoma_blob_clear(struct vyoma_blob *bytes)
{
	/* Some are secret keys. */
	if (bytes->data)
		explicit_bzero(bytes->data, bytes->len);
	free(bytes->data);
	*bytes = (struct vyoma_blob){};
}

int vyoma_file_open(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat st;

	if (fd < 0)
		return cannot("open", path, errno == ENOENT ? ": check the path" : "");
	if (!fstat(fd, &st) && S_ISREG(st.st_mode))
		return fd;
	close(fd);
	return vyoma_fail(EINVAL, "%s is not an ordinary file: check the path", path);
}

int vyoma_file_read(struct vyoma_blob *bytes, const char *path, size_t max)
{
	__cleanup(closep) int fd = vyoma_file_open(path);
	char limit[VYOMA_SIZE_TEXT];
	struct stat st;
	ssize_t len;

	if (fd < 0)
		return fd;
	if (fstat(fd, &st))
		return cannot("read", path, "");
	if ((uint64_t)st.st_size > max)
		return vyoma_fail(EFBIG, "%s is larger than %s: check that it is the right file",
				  path, vyoma_size_text(limit, max));
	bytes->data = vyoma_need(calloc(1, st.st_size + 1));
	len = read(fd, bytes->data, st.st_size);
	if (len < 0)
		return cannot("read", path, "");
	bytes->len = len;
	return 0;
}

int vyoma_sync(const char *path)
{
	__cleanup(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 || fsync(fd) ? vyoma_cannot_write(path) : 0;
}

int vyoma_rename_file(const char *from, const char *to)
{
	if (!rename(from, to))
		return 0;
	return errno == EISDIR && !vyoma_set_aside(to) ? rename(from, to) : -1;
}

int vyoma_file_replace(const char *folder, const char *file, const char *text)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", folder, file);
	__cleanup(freep) char *fresh = vyoma_format("%s.new", path);
	__cleanup(closep) int fd = -1;
	int err;

	/* Whatever a power cut or a repair of the disk has left under that name. */
	if (unlink(fresh) && errno == EISDIR)
		vyoma_remove_tree(fresh);
	fd = open(fresh, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd >= 0 && !vyoma_write_all(fd, text, strlen(text)) && !fsync(fd) &&
	    !vyoma_rename_file(fresh, path))
		return vyoma_sync(folder);
	err = vyoma_cannot_write(path);
	unlink(fresh);
	return err;
}

int vyoma_file_replace_both(const char *folder, const char *file, const char *text)
{
	__cleanup(freep) char *copy = vyoma_format("%s/%s" VYOMA_COPY, folder, file);
	int err = vyoma_file_replace(folder, file, text);

	/* No copy is better than one that is out of date. */
	if (!err && vyoma_file_replace(folder, basename(copy), text))
		unlink(copy);
	return err;
}

bool vyoma_file_has(const char *folder, const char *file, const char *text)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", folder, file);
	__cleanup(vyoma_blob_clear) struct vyoma_blob bytes = {};
	size_t len = strlen(text);

	return !vyoma_file_read(&bytes, path, len) && bytes.data && bytes.len == len &&
	       !memcmp(bytes.data, text, len);
}

int vyoma_set_aside(const char *path)
{
	__cleanup(freep) char *aside = vyoma_format("%s" VYOMA_DAMAGED, path);

	vyoma_remove_tree(aside);
	return rename(path, aside) ? cannot("move", path, "") : 0;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

int vyoma_walk(const char *folder, int (*visit)(const FTSENT *entry, const char *path, void *data),
	       void *data)
{
	/* With the dot, a link to the folder is followed, and slashes at its end do no harm. */
	__cleanup(freep) char *top = vyoma_format("%s/.", folder);
	FTS *tree =
		vyoma_need(fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, by_name));
	FTSENT *entry;
	int err = 0;

	while (err >= 0 && (entry = fts_read(tree))) {
		errno = entry->fts_errno;
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
		    entry->fts_info == FTS_NS) {
			err = cannot("read", entry->fts_level ? entry->fts_path : folder, "");
		} else if (entry->fts_level && entry->fts_info != FTS_DP) {
			err = visit(entry, entry->fts_path + strlen(top) + 1, data);
			if (err == VYOMA_WALK_SKIP)
				fts_set(tree, entry, FTS_SKIP);
		}
	}
	/* At the true end, fts_read() clears errno. */
	if (err >= 0)
		err = errno ? cannot("read", folder, "") : 0;
	fts_close(tree);
	return err;
}

/* As deep as a path can reach. */
#define DEPTH_MAX (PATH_MAX / 2)

struct level {
	struct level *outer;
	const char *name; /* in the outer folder; the top one has its whole path */
	struct stat st;
	struct dirent **entries;
	int count, next, depth;
};

/* Only the innermost folder is open, so a deep tree cannot use up the descriptors. */
struct descent {
	struct level *level;
	int fd;
	int (*act)(int folder, const char *name);
};

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static void drop_level(struct descent *descent)
{
	struct level *level = descent->level;

	descent->level = level->outer;
	for (int i = 0; i < level->count; i++)
		free(level->entries[i]);
	free(level->entries);
	free(level);
}

/* This and the next two return 0, or a negative errno. */
static int act_on(const struct descent *descent, const char *name)
{
	int folder = descent->level ? descent->fd : AT_FDCWD;

	return descent->act(folder, name) && errno != ENOENT ? -errno : 0;
}

/* Enters @name if it is a folder that can be read, on the same file system. Else acts on it. */
static int enter(struct descent *descent, const char *name)
{
	struct level *outer = descent->level;
	struct level level = {
		.outer = outer, .name = name, .count = -1, .depth = outer ? outer->depth + 1 : 0
	};
	int fd = openat(outer ? descent->fd : AT_FDCWD, name,
			O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (level.depth > DEPTH_MAX) {
		closep(&fd);
		return -ENAMETOOLONG;
	}
	if (fd >= 0 && !fstat(fd, &level.st) && (!outer || level.st.st_dev == outer->st.st_dev))
		level.count = scandirat(fd, ".", &level.entries, is_child, NULL);
	if (level.count < 0) {
		closep(&fd);
		return act_on(descent, name);
	}
	descent->level = memcpy(vyoma_need(malloc(sizeof(level))), &level, sizeof(level));
	closep(&descent->fd);
	descent->fd = fd;
	return 0;
}

/* Goes up, and acts on the folder that it has left. If that has moved, ".." could be anywhere. */
static int leave(struct descent *descent)
{
	const struct level *outer = descent->level->outer;
	const char *name = descent->level->name;
	struct stat st;
	int fd;

	drop_level(descent);
	if (!outer)
		return act_on(descent, name);
	fd = openat(descent->fd, "..", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	close(descent->fd);
	descent->fd = fd;
	if (fstat(fd, &st))
		return -errno;
	if (st.st_dev != outer->st.st_dev || st.st_ino != outer->st.st_ino)
		return -EBUSY;
	return act_on(descent, name);
}

/*
 * Calls @act on all in @path and then on that, within one file system. Both fail as libc does.
 * It goes by descriptors: the tree's owner may be running, and swap a folder for a symbolic link.
 */
static int each_file(const char *path, int (*act)(int folder, const char *name))
{
	struct descent descent = { .fd = -1, .act = act };
	int error = enter(&descent, path);

	while (!error && descent.level) {
		struct level *level = descent.level;

		if (level->next < level->count)
			error = enter(&descent, level->entries[level->next++]->d_name);
		else
			error = leave(&descent);
	}
	while (descent.level)
		drop_level(&descent);
	closep(&descent.fd);
	errno = -error;
	return error ? -1 : 0;
}

static _Thread_local uid_t new_owner;

static int give(int folder, const char *name)
{
	return fchownat(folder, name, new_owner, new_owner, AT_SYMLINK_NOFOLLOW);
}

/* The folder itself is changed last, so a job that was cut short is taken up again. */
int vyoma_give_tree(const char *path, uid_t owner)
{
	struct stat st;

	new_owner = owner;
	return stat(path, &st) ?: st.st_uid == owner ? 0 : each_file(path, give);
}

static int remove_at(int folder, const char *name)
{
	if (!unlinkat(folder, name, 0))
		return 0;
	return errno == EISDIR ? unlinkat(folder, name, AT_REMOVEDIR) : -1;
}

int vyoma_remove_tree(const char *path)
{
	return each_file(path, remove_at) ? cannot("remove", path, "") : 0;
}

/* A repair of the disk can leave a file where a folder was. */
static int make_folder(const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return vyoma_make_folders(path, 0700);
	return S_ISDIR(st.st_mode) ? 0 : vyoma_set_aside(path) ?: vyoma_make_folders(path, 0700);
}

/* The folder may have come back from a backup, or from another box. */
int vyoma_data_make(const char *path, uid_t owner)
{
	__cleanup(freep) char *all = vyoma_need(strndup(path, strrchr(path, '/') - path));
	int err = make_folder(all) ?: make_folder(path);

	if (!err && vyoma_give_tree(path, owner))
		return vyoma_fail(errno, "cannot give %s to its app: %m", path);
	return err;
}
