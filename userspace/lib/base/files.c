// SPDX-License-Identifier: MIT

#include <fcntl.h>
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

/* Not nftw(), whose FTW_MOUNT takes each file of an overlay for another file system. */
int vyoma_each_file(const char *path, int (*act)(const char *path))
{
	FTS *tree = vyoma_need(fts_open((char *[]){ (char *)path, NULL },
					FTS_PHYSICAL | FTS_XDEV | FTS_NOCHDIR, NULL));
	FTSENT *entry;
	int error = 0;

	while (!error && (entry = fts_read(tree)))
		if (entry->fts_info != FTS_D && act(entry->fts_accpath) && errno != ENOENT)
			error = errno;
	error = error ?: errno;
	fts_close(tree);
	errno = error;
	return error ? -1 : 0;
}

static _Thread_local uid_t new_owner;

static int give(const char *path)
{
	return lchown(path, new_owner, new_owner);
}

/* The folder itself is changed last, so a job that was cut short is taken up again. */
int vyoma_give_tree(const char *path, uid_t owner)
{
	struct stat st;

	new_owner = owner;
	return stat(path, &st) ?: st.st_uid == owner ? 0 : vyoma_each_file(path, give);
}

int vyoma_remove_tree(const char *path)
{
	return vyoma_each_file(path, remove) ? cannot("remove", path, "") : 0;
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
