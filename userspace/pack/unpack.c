// SPDX-License-Identifier: MIT
/*
 * From a .vpk file to a folder, in two passes. The first looks only for the list and its
 * signature. The second writes only what the verified list names, at the size it gives.
 *
 * zlib undoes the compression, since libarchive does not check gzip's CRC, and so that
 * every byte is counted, even those of headers that libarchive keeps to itself.
 */

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include "pack.h"

/* The files, and room for the list and for the headers of any tar. */
#define STREAM_MAX (VYOMA_PACKAGE_BYTES_MAX + (64 << 20))

/* libarchive keeps the map of a sparse file in memory, at twelve times its size, with no limit. */
#define HEADER_MAX (1 << 20)

struct reader {
	gzFile gzip;
	struct archive *archive;
	int error; /* of the stream, which says more than libarchive's */
	bool ended;
	uint64_t streamed;
	uint64_t header_end; /* while a header is read, how far it may reach */
	char block[1 << 16];

	size_t count; /* of files so far, and their size */
	uint64_t total;
	const char *path; /* of the file in hand, and its size */
	uint64_t size;
};

static la_ssize_t feed(struct archive *archive, void *data, const void **block)
{
	struct reader *reader = data;
	int len = gzread(reader->gzip, reader->block, sizeof(reader->block)), code;

	*block = reader->block;
	gzerror(reader->gzip, &code);
	reader->ended = len <= 0;
	reader->streamed += len > 0 ? len : 0;
	if (code == Z_ERRNO)
		reader->error = vyoma_fail(errno, "cannot read it: %m");
	else if (code == Z_BUF_ERROR && len <= 0)
		reader->error = vyoma_fail(ENODATA, "the file is truncated: copy it again");
	else if (len < 0)
		reader->error = vyoma_fail(EBADMSG, "the file is damaged: copy it again");
	else if (reader->streamed > STREAM_MAX)
		reader->error = vyoma_contents_check_limits(0, reader->streamed);
	else if (reader->header_end && reader->streamed > reader->header_end)
		reader->error =
			vyoma_fail(E2BIG, "a header in it has more than 1 MiB: " VYOMA_GET_AGAIN);
	return reader->error ? -1 : len;
}

static int broken(const struct reader *reader)
{
	if (reader->error)
		return reader->error;
	if (!reader->streamed)
		return vyoma_fail(ENODATA, "the file is empty: copy it again");
	if (!archive_format(reader->archive))
		return vyoma_fail(
			EBADMSG,
			"this is not a package, which is a tar file compressed by gzip: make one with 'vyomactl pack'");
	if (reader->ended)
		return vyoma_fail(ENODATA, "the file is truncated: copy it again");
	return vyoma_fail(EBADMSG, "the file is damaged: copy it again");
}

static void reader_close(struct reader *reader)
{
	archive_read_free(reader->archive);
	gzclose(reader->gzip);
}

static int reader_open(struct reader *reader, int fd)
{
	int copy = lseek(fd, 0, SEEK_SET) ? -1 : dup(fd);

	if (copy < 0)
		return vyoma_fail(errno, "cannot read it: %m");
	reader->gzip = vyoma_need(gzdopen(copy, "rb"));
	reader->archive = vyoma_need(archive_read_new());
	archive_read_support_format_tar(reader->archive);
	return archive_read_open(reader->archive, reader, NULL, feed, NULL) ? broken(reader) : 0;
}

static int check_kind(struct archive_entry *entry, const char *path)
{
	if (archive_entry_hardlink(entry) || archive_entry_filetype(entry) == AE_IFLNK)
		return vyoma_package_refuse(
			EBADMSG, path, "is a link, which a package cannot hold: " VYOMA_GET_AGAIN);
	if (archive_entry_filetype(entry) != AE_IFREG && archive_entry_filetype(entry) != AE_IFDIR)
		return vyoma_package_refuse(
			EBADMSG, path,
			"is a special file, which a package cannot hold: " VYOMA_GET_AGAIN);
	return 0;
}

/* Plain tar adds an entry for each folder. Nothing is made of it. */
static int check_folder(const char *path)
{
	size_t len = strlen(path);
	__cleanup(freep) char *bare =
		vyoma_need(strndup(path, len - (len > 1 && path[len - 1] == '/')));

	return *bare && strcmp(bare, ".") != 0 ? vyoma_package_path_check(bare) : 0;
}

static int next_header(struct reader *reader, struct archive_entry **entry)
{
	int result = reader->path ? archive_read_data_skip(reader->archive) : ARCHIVE_OK;

	if (result != ARCHIVE_OK)
		return ARCHIVE_FATAL;
	reader->header_end = reader->streamed + HEADER_MAX + sizeof(reader->block);
	result = archive_read_next_header(reader->archive, entry);
	reader->header_end = 0;
	return result;
}

/* At the end, the path is NULL. */
static int next_file(struct reader *reader)
{
	for (;;) {
		struct archive_entry *entry = NULL;
		int result = next_header(reader, &entry), err;

		reader->path = NULL;
		if (result == ARCHIVE_EOF)
			return 0;
		if ((result != ARCHIVE_OK && result != ARCHIVE_WARN) ||
		    archive_entry_size(entry) < 0)
			return broken(reader);
		reader->path = vyoma_package_path_trim(archive_entry_pathname(entry) ?: "");
		reader->size = archive_entry_size(entry);
		err = check_kind(entry, reader->path);
		if (!err && archive_entry_filetype(entry) == AE_IFDIR) {
			err = check_folder(reader->path);
			if (!err)
				continue;
		}
		if (!vyoma_contents_is_own(reader->path)) {
			reader->count++;
			reader->total += reader->size;
		}
		err = err ?: vyoma_package_path_check(reader->path);
		return err ?: vyoma_contents_check_limits(reader->count, reader->total);
	}
}

static int doubled(const struct reader *reader)
{
	return vyoma_package_refuse(EBADMSG, reader->path,
				    "is in the archive twice: " VYOMA_GET_AGAIN);
}

static int read_bytes(struct reader *reader, struct vyoma_blob *bytes, size_t max)
{
	if (bytes->data)
		return doubled(reader);
	if (reader->size > max)
		return vyoma_package_refuse(EBADMSG, reader->path,
					    "is larger than any package has it: " VYOMA_GET_AGAIN);
	bytes->data = vyoma_need(calloc(1, reader->size + 1));
	bytes->len = reader->size;
	if (archive_read_data(reader->archive, bytes->data, bytes->len) != (la_ssize_t)bytes->len)
		return broken(reader);
	return 0;
}

/* Reads on to gzip's CRC. */
static int drain(struct reader *reader)
{
	const void *block;

	while (!reader->ended && !reader->error)
		feed(reader->archive, reader, &block);
	return reader->error;
}

/* They come first, unless the package was put together again by hand. */
static int find_list(struct vyoma_contents *contents, int fd)
{
	__cleanup(reader_close) struct reader reader = {};
	int err = reader_open(&reader, fd);
	bool nested = false;

	while (!err && !(contents->text.data && contents->signature.data)) {
		err = next_file(&reader);
		if (err || !reader.path)
			break;
		nested |= !strcmp(strrchr(reader.path, '/') ?: "", "/" VYOMA_CONTENTS);
		if (!strcmp(reader.path, VYOMA_CONTENTS))
			err = read_bytes(&reader, &contents->text, VYOMA_CONTENTS_MAX);
		else if (!strcmp(reader.path, VYOMA_CONTENTS_SIGNATURE))
			err = read_bytes(&reader, &contents->signature, VYOMA_KEY_FILE_MAX);
	}
	if (err || (contents->text.data && contents->signature.data))
		return err;
	if (drain(&reader))
		return reader.error;
	if (nested && !contents->text.data)
		return vyoma_fail(
			EBADMSG,
			"the files are inside a folder of the archive: run tar from within that folder");
	return vyoma_fail(EBADMSG,
			  "it is not signed, for it has no %s: make it with 'vyomactl pack'",
			  contents->text.data ? VYOMA_CONTENTS_SIGNATURE : VYOMA_CONTENTS);
}

static int copy_file(struct reader *reader, const char *folder)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", folder, reader->path);
	__cleanup(closep) int fd = -1;
	char block[1 << 16];
	la_ssize_t len;

	for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(path, 0755) && errno != EEXIST)
			return vyoma_cannot_write(path);
	}
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0)
		return errno == EEXIST ? doubled(reader) : vyoma_cannot_write(path);
	/* A sparse entry's map can reach past the size that its header gives. */
	for (uint64_t left = reader->size; left; left -= len) {
		len = archive_read_data(reader->archive, block,
					left < sizeof(block) ? left : sizeof(block));
		if (len <= 0)
			return broken(reader);
		if (vyoma_write_all(fd, block, len))
			return vyoma_cannot_write(path);
	}
	return 0;
}

static int check_listed(const struct reader *reader, const struct vyoma_contents *contents)
{
	const struct vyoma_packed_file *file = vyoma_contents_find(contents, reader->path);
	uint64_t size = contents->signature.len;

	if (file)
		size = file->size;
	else if (!strcmp(reader->path, VYOMA_CONTENTS))
		size = contents->text.len;
	else if (!vyoma_contents_is_own(reader->path))
		return vyoma_package_refuse(EBADMSG, reader->path,
					    "is not in the signed list: " VYOMA_GET_AGAIN);
	if (reader->size != size)
		return vyoma_package_refuse(EBADMSG, reader->path,
					    "has changed since it was signed: " VYOMA_GET_AGAIN);
	return 0;
}

static int copy_files(const struct vyoma_contents *contents, int fd, const char *folder)
{
	__cleanup(reader_close) struct reader reader = {};
	int err = reader_open(&reader, fd);

	while (!err) {
		err = next_file(&reader);
		if (err || !reader.path)
			break;
		err = check_listed(&reader, contents) ?: copy_file(&reader, folder);
	}
	return err ?: drain(&reader);
}

int unpack(const char *file, const char *config, const char *folder, struct vyoma_package_id *id)
{
	__cleanup(vyoma_contents_clear) struct vyoma_contents contents = {};
	__cleanup(closep) int fd = vyoma_file_open(file);
	struct stat st;
	int err = 0;

	if (fd < 0)
		return fd;
	/* gzip can go on for any length without giving a byte. */
	if (!fstat(fd, &st) && st.st_size > STREAM_MAX)
		err = vyoma_contents_check_limits(0, st.st_size);
	err = err ?: find_list(&contents, fd) ?: vyoma_contents_parse(&contents);
	if (!err && (config || folder))
		err = vyoma_contents_verify(&contents, config);
	if (!err && folder)
		err = copy_files(&contents, fd, folder);
	*id = contents.id;
	return err ? vyoma_fail(-err, "%s: %s", file, vyoma_error()) : 0;
}
