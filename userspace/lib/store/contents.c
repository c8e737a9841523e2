// SPDX-License-Identifier: MIT

#include <inttypes.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/store/contents.h"

#define FORMAT 1

void vyoma_contents_clear(struct vyoma_contents *contents)
{
	vyoma_blob_clear(&contents->text);
	vyoma_blob_clear(&contents->signature);
	while (contents->count)
		free(contents->files[--contents->count].path);
	free(contents->files);
	*contents = (struct vyoma_contents){};
}

int vyoma_contents_check_limits(size_t count, uint64_t size)
{
	if (count > VYOMA_PACKAGE_FILES_MAX)
		return vyoma_fail(
			E2BIG, "there are more than %d files, the limit for a package: pack fewer",
			VYOMA_PACKAGE_FILES_MAX);
	if (size > VYOMA_PACKAGE_BYTES_MAX)
		return vyoma_fail(
			E2BIG,
			"the files come to more than %d MiB, the limit for a package: pack less",
			VYOMA_PACKAGE_BYTES_MAX >> 20);
	return 0;
}

bool vyoma_contents_is_own(const char *path)
{
	return !strcmp(path, VYOMA_CONTENTS) || !strcmp(path, VYOMA_CONTENTS_SIGNATURE);
}

int vyoma_contents_add(struct vyoma_contents *contents, const char *path, uint64_t size)
{
	int err = vyoma_package_path_check(path) ?:
			  vyoma_contents_check_limits(contents->count + 1, contents->size + size);

	if (err)
		return err;
	contents->files = vyoma_need(
		reallocarray(contents->files, contents->count + 1, sizeof(*contents->files)));
	contents->files[contents->count++] =
		(struct vyoma_packed_file){ .path = vyoma_need(strdup(path)), .size = size };
	contents->size += size;
	return 0;
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct vyoma_packed_file *)a)->path,
		      ((const struct vyoma_packed_file *)b)->path);
}

void vyoma_contents_sort(struct vyoma_contents *contents)
{
	if (contents->count)
		qsort(contents->files, contents->count, sizeof(*contents->files), by_path);
}

struct vyoma_packed_file *vyoma_contents_find(const struct vyoma_contents *contents,
					      const char *path)
{
	struct vyoma_packed_file wanted = { .path = (char *)path };

	if (!contents->count)
		return NULL;
	return bsearch(&wanted, contents->files, contents->count, sizeof(wanted), by_path);
}

void vyoma_contents_write(struct vyoma_contents *contents)
{
	FILE *out = vyoma_need(open_memstream(&contents->text.data, &contents->text.len));

	fprintf(out, "vyoma-package %d\nname %s\nversion %s\n", FORMAT, contents->id.name.text,
		contents->id.version);
	for (size_t i = 0; i < contents->count; i++)
		fprintf(out, "%s %" PRIu64 " %s\n", contents->files[i].sha256,
			contents->files[i].size, contents->files[i].path);
	fclose(out);
	vyoma_need(contents->text.data);
}

static int malformed(unsigned int line)
{
	return vyoma_fail(EBADMSG, "line %u of " VYOMA_CONTENTS " is damaged: " VYOMA_GET_AGAIN,
			  line);
}

/* @text is what follows the line's first word. */
static int parse_line(struct vyoma_contents *contents, unsigned int line, const char *word,
		      char *text)
{
	static const char *const heads[] = { "vyoma-package", "name", "version" };
	uint64_t number;
	int err;

	if (!text || (line <= ARRAY_SIZE(heads) && strcmp(word, heads[line - 1]) != 0))
		return malformed(line);
	if (line == 2)
		return vyoma_parse_package_name(&contents->id.name, text);
	if (line == 3)
		return vyoma_parse_version(contents->id.version, text);
	if (vyoma_parse_number(&number, strsep(&text, " "), INT64_MAX))
		return malformed(line);
	if (line == 1 && number > FORMAT)
		return vyoma_fail(EPROTONOSUPPORT,
				  "the package is of format %" PRIu64
				  ", and this Vyoma reads format %d: upgrade Vyoma",
				  number, FORMAT);
	if (line == 1)
		return number == FORMAT && !text ? 0 : malformed(line);

	/* In strict order, no path can stand twice. */
	if (!text || strlen(word) != VYOMA_SHA256_TEXT - 1 ||
	    word[strspn(word, "0123456789abcdef")] || vyoma_contents_is_own(text) ||
	    (contents->count && strcmp(contents->files[contents->count - 1].path, text) >= 0))
		return malformed(line);
	err = vyoma_contents_add(contents, text, number);
	if (!err)
		memcpy(contents->files[contents->count - 1].sha256, word, VYOMA_SHA256_TEXT);
	return err;
}

int vyoma_contents_parse(struct vyoma_contents *contents)
{
	__cleanup(freep) char *copy = vyoma_need(strdup(contents->text.data));
	unsigned int line = 1;
	char *at = copy;

	for (char *end; (end = strchr(at, '\n')); at = end + 1, line++) {
		const char *word;
		int err;

		*end = '\0';
		word = strsep(&at, " ");
		err = parse_line(contents, line, word, at);
		if (err)
			return err;
	}
	if ((size_t)(at - copy) != contents->text.len || !contents->count)
		return malformed(line);
	if (!vyoma_contents_find(contents, VYOMA_MANIFEST))
		return vyoma_fail(EBADMSG,
				  "the package has no " VYOMA_MANIFEST ": " VYOMA_GET_AGAIN);
	return 0;
}

int vyoma_contents_load(struct vyoma_contents *contents, const char *folder)
{
	__cleanup(freep) char *list = vyoma_format("%s/" VYOMA_CONTENTS, folder);
	__cleanup(freep) char *signature = vyoma_format("%s/" VYOMA_CONTENTS_SIGNATURE, folder);

	return vyoma_file_read(&contents->text, list, VYOMA_CONTENTS_MAX) ?:
		       vyoma_contents_parse(contents)			  ?:
		       vyoma_file_read(&contents->signature, signature, VYOMA_KEY_FILE_MAX);
}

int vyoma_contents_verify(const struct vyoma_contents *contents, const char *config)
{
	const char *name = contents->id.name.text;
	int len = (int)strcspn(name, "/");
	__cleanup(freep) char *key = vyoma_format("%s/keys/%.*s.pub", config, len, name);
	int err = vyoma_verify(&contents->text, contents->signature.data, key);

	if (err == -ENOENT)
		return vyoma_fail(
			ENOKEY, "unknown publisher '%.*s': to trust it, copy its public key to %s",
			len, name, key);
	return err;
}

int vyoma_hash_file(char sha256[VYOMA_SHA256_TEXT], const char *folder, const char *path,
		    int (*copy)(void *target, const void *data, size_t len), void *target)
{
	__cleanup(freep) char *full = vyoma_format("%s/%s", folder, path);
	__cleanup(closep) int fd = vyoma_file_open(full);
	uint8_t block[1 << 16], digest[crypto_hash_sha256_BYTES];
	crypto_hash_sha256_state state;
	ssize_t len;

	if (fd < 0)
		return fd;
	crypto_hash_sha256_init(&state);
	while ((len = read(fd, block, sizeof(block))) > 0) {
		int err = copy ? copy(target, block, len) : 0;

		if (err)
			return err;
		crypto_hash_sha256_update(&state, block, len);
	}
	if (len < 0)
		return vyoma_package_refuse(errno, path, "cannot be read: check the disk");
	crypto_hash_sha256_final(&state, digest);
	sodium_bin2hex(sha256, VYOMA_SHA256_TEXT, digest, sizeof(digest));
	return 0;
}

static int check_entry(const FTSENT *entry, const char *path, void *contents)
{
	mode_t mode = entry->fts_statp->st_mode, needed = S_ISDIR(mode) ? 0005 : 0004;

	if (!S_ISDIR(mode) && !S_ISREG(mode))
		return vyoma_package_refuse(EBADMSG, path, "is a link or a special file");
	if (S_ISREG(mode) && !vyoma_contents_is_own(path) && !vyoma_contents_find(contents, path))
		return vyoma_package_refuse(EBADMSG, path, "is not in the signed list");
	if ((mode & needed) != needed)
		return vyoma_package_refuse(EBADMSG, path, "has a mode that keeps the app out");
	return 0;
}

int vyoma_contents_check_file(const struct vyoma_packed_file *file, const char *folder)
{
	__cleanup(freep) char *full = vyoma_format("%s/%s", folder, file->path);
	char sha256[VYOMA_SHA256_TEXT] = "";
	struct stat st;
	int err = 0;

	if (lstat(full, &st) || !S_ISREG(st.st_mode))
		return vyoma_package_refuse(EBADMSG, file->path, "is missing");
	if ((uint64_t)st.st_size == file->size)
		err = vyoma_hash_file(sha256, folder, file->path, NULL, NULL);
	if (!err && strcmp(sha256, file->sha256) != 0)
		return vyoma_package_refuse(EBADMSG, file->path, "has changed since it was signed");
	return err;
}

int vyoma_contents_check_folder(const struct vyoma_contents *contents, const char *folder)
{
	int err = vyoma_walk(folder, check_entry, (void *)contents);

	for (size_t i = 0; !err && i < contents->count; i++)
		err = vyoma_contents_check_file(&contents->files[i], folder);
	return err;
}

int vyoma_contents_bind(const struct vyoma_contents *contents, struct vyoma_spec *spec)
{
	const char *path = vyoma_package_path_trim(spec->program + strlen(spec->folder) + 1);
	const struct vyoma_packed_file *wasm = vyoma_contents_find(contents, path);
	const struct vyoma_package_id *id = &contents->id;

	if (strcmp(spec->name.text, id->name.text) != 0 || strcmp(spec->version, id->version) != 0)
		return vyoma_fail(EBADMSG,
				  "the manifest is of %s %s, but the list of %s %s: pack it again",
				  spec->name.text, spec->version, id->name.text, id->version);
	if (!wasm)
		return vyoma_package_refuse(EBADMSG, path,
					    "is the app's wasm, but is not packed: rename it");
	if (spec->sha256 && strcasecmp(spec->sha256, wasm->sha256) != 0)
		return vyoma_package_refuse(
			EBADMSG, path,
			"does not match wasm_sha256: remove that key, which a package does not need");
	free(spec->sha256);
	spec->sha256 = vyoma_need(strdup(wasm->sha256));
	return 0;
}
