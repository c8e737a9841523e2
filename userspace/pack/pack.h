/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_PACK_H
#define VYOMA_PACK_H

#include "lib/store/contents.h"

/* Writes @prefix.key and @prefix.pub, or neither. */
int secret_generate(const char *prefix, bool with_password);

/* Loads a key, and asks for its password if it has one. */
int secret_open(struct vyoma_secret_key *key, const char *path);

/* Returns the text of a .minisig file, to be freed. */
char *secret_sign(const struct vyoma_secret_key *key, const struct vyoma_blob *message,
		  const char *comment);

/* Whether this file holds a secret key, of minisign or in PEM. */
bool secret_is_in(const char *path);

int pack(const char *folder, const char *key_path, const char *out);

/*
 * Checks the signature; then, unless @folder is NULL, fills that. It hashes no file. With neither
 * @config nor @folder, it only reads the id.
 */
int unpack(const char *file, const char *config, const char *folder, struct vyoma_package_id *id);

#endif
