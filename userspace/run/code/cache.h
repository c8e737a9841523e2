/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_CACHE_H
#define VYOMA_CACHE_H

#include "run/code/wasmtime.h"

#define CACHE_HASH_SIZE 32
#define CACHE_NAME_SIZE (2 * CACHE_HASH_SIZE + 1)

struct cache_key {
	unsigned char hash[CACHE_HASH_SIZE];
	char name[CACHE_NAME_SIZE];
	const char *arch; /* the code is for any CPU of it; or NULL, and for this CPU alone */
};

void cache_keys(struct cache_key *tuned, struct cache_key *portable, const char *arch,
		const void *wasm, size_t len);

/* Whether there is such an entry, damaged or not. */
bool cache_has(const struct cache_key *key);

/* Returns whether the entry is intact. Unless @out is negative, it also copies the code there. */
bool cache_read(const struct cache_key *key, int out);

int cache_write(const struct cache_key *key, int code);

#endif
