/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_CODE_H
#define VYOMA_CODE_H

#include "run/code/cache.h"

/* A WebAssembly file, in memory. These functions exit on any error. */
struct code {
	const struct vyoma_spec *spec;
	const char *path;
	const char *arch; /* ours, unless it is precompiled for another */
	int fd;
	unsigned char *wasm;
	size_t len, size; /* read so far, and in all */
	struct cache_key tuned, portable; /* once it has all been read */
};

/* Whether the file is a Linux program. It is not if it cannot be read. */
bool code_is_native(const char *path);

void code_open(struct code *code, const struct vyoma_spec *spec);

/* Without @may_compile, it returns NULL if the file has to be compiled, and can be called again. */
struct wasm_app *code_load(struct code *code, bool may_compile);

/* Fills the cache for @arch, or if that is NULL for our own. */
void code_precompile(struct code *code, const char *arch);
void code_close(struct code *code);

#endif
