/* SPDX-License-Identifier: MIT */
/* The signed list of a package's files, and holding a folder against it. */
#ifndef VYOMA_CONTENTS_H
#define VYOMA_CONTENTS_H

#include "lib/base/spec.h"
#include "lib/config/package.h"
#include "lib/store/minisign.h"

#define VYOMA_MANIFEST "vyoma.toml"
#define VYOMA_CONTENTS "vyoma.contents"
#define VYOMA_CONTENTS_SIGNATURE VYOMA_CONTENTS ".minisig"

#define VYOMA_PACKAGE_BYTES_MAX (256 << 20)
#define VYOMA_PACKAGE_FILES_MAX 10000
#define VYOMA_CONTENTS_MAX (4 << 20) /* holds the most files with the longest paths */

#define VYOMA_SHA256_TEXT (2 * crypto_hash_sha256_BYTES + 1)

struct vyoma_packed_file {
	char *path;
	uint64_t size;
	char sha256[VYOMA_SHA256_TEXT];
};

struct vyoma_contents {
	struct vyoma_blob text, signature; /* the two files */
	struct vyoma_package_id id;
	struct vyoma_packed_file *files; /* sorted by path; without those two */
	size_t count;
	uint64_t size;
};

void vyoma_contents_clear(struct vyoma_contents *contents);

/* Fails if so many files, or bytes, are more than a package may hold. */
int vyoma_contents_check_limits(size_t count, uint64_t size);

/* Whether @path is that of the list or of its signature. */
bool vyoma_contents_is_own(const char *path);

/* For making a list: add each file, set each sha256 and the id, and write the text. */
int vyoma_contents_add(struct vyoma_contents *contents, const char *path, uint64_t size);
void vyoma_contents_sort(struct vyoma_contents *contents);
void vyoma_contents_write(struct vyoma_contents *contents);

/* Fills in the rest from the text. None of it can be trusted before it is verified. */
int vyoma_contents_parse(struct vyoma_contents *contents);

/* Reads the list, which it parses, and the signature from an unpacked package. */
int vyoma_contents_load(struct vyoma_contents *contents, const char *folder);

/* Against keys/PUBLISHER.pub in the folder @config. Fails with -ENOKEY if there is none. */
int vyoma_contents_verify(const struct vyoma_contents *contents, const char *config);

struct vyoma_packed_file *vyoma_contents_find(const struct vyoma_contents *contents,
					      const char *path);

/* Hashes the file @path of @folder, and passes its bytes to @copy, unless that is NULL. */
int vyoma_hash_file(char sha256[VYOMA_SHA256_TEXT], const char *folder, const char *path,
		    int (*copy)(void *target, const void *data, size_t len), void *target);

/* Fails unless @folder holds just the listed files, as they are listed. */
int vyoma_contents_check_folder(const struct vyoma_contents *contents, const char *folder);
int vyoma_contents_check_file(const struct vyoma_packed_file *file, const char *folder);

/* Holds the manifest in @spec against the list, and sets the sha256 of its WebAssembly. */
int vyoma_contents_bind(const struct vyoma_contents *contents, struct vyoma_spec *spec);

#endif
