/* SPDX-License-Identifier: MIT */
/* Whole files and whole folders, and making them outlast a power cut. */
#ifndef VYOMA_FILES_H
#define VYOMA_FILES_H

#include <fts.h>

#include "lib/base/paths.h"

/* Bytes that it owns, with a NUL after them. */
struct vyoma_blob {
	char *data;
	size_t len;
};

void vyoma_blob_clear(struct vyoma_blob *bytes);

/* Opens a regular file for reading, and returns its descriptor. A FIFO does not make it wait. */
int vyoma_file_open(const char *path);

/* Fails with -EFBIG if the file has more than @max bytes. */
int vyoma_file_read(struct vyoma_blob *bytes, const char *path, size_t max);

/* A power cut leaves the old file or the new, and perhaps "@file.new". One writer at a time. */
int vyoma_file_replace(const char *folder, const char *file, const char *text);

/* The second copy of a file that a box cannot do without. */
#define VYOMA_COPY ".copy"

/* The same as vyoma_file_replace(), for the file and then its copy, which may have to go instead. */
int vyoma_file_replace_both(const char *folder, const char *file, const char *text);

/* Whether the file holds just this text. */
bool vyoma_file_has(const char *folder, const char *file, const char *text);

/* Renames what is damaged to "@path.damaged", in place of any earlier one. */
#define VYOMA_DAMAGED ".damaged"
int vyoma_set_aside(const char *path);

/* As rename(), but a folder that a repair of the disk has left in the way is set aside. */
int vyoma_rename_file(const char *from, const char *to);

/* The failure of a write to @path, by errno. */
int vyoma_cannot_write(const char *path);

/* fsync() of a file or a folder. */
int vyoma_sync(const char *path);

/*
 * Shows @visit all that is under @folder, a folder before what it holds, with the path from
 * @folder. Links are not followed. @visit returns 0, an error, or VYOMA_WALK_SKIP.
 */
#define VYOMA_WALK_SKIP 1
int vyoma_walk(const char *folder,
	       int (*visit)(const struct _ftsent *entry, const char *path, void *data), void *data);

/* As "chown -R" to that user and group, unless the folder is theirs already. Fails as libc does. */
int vyoma_give_tree(const char *path, uid_t owner);

/* Makes an app's /data at the absolute @path, unless it is there and the app's. */
int vyoma_data_make(const char *path, uid_t owner);

/* As "rm -rf", within one file system. No change to the tree meanwhile leads it outside. */
int vyoma_remove_tree(const char *path);

#endif
