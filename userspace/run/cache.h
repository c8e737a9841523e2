/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_CACHE_H
#define VYOMA_CACHE_H

#include "wasmtime.h"

#define CACHE_KEY_SIZE 65

void cache_key(char key[CACHE_KEY_SIZE], const void *wasm, size_t len);
int cache_get(const char *key);
int cache_put(const char *key, int code);

#endif
