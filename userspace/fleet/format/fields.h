/* SPDX-License-Identifier: MIT */
/* What the fleet's JSON objects have in common. Whatever is read here may come from anyone. */
#ifndef VYOMA_FLEET_FIELDS_H
#define VYOMA_FLEET_FIELDS_H

#include <jansson.h>
#include <linux/vyoma_fleet.h>

#include "lib/config/package.h"

/* Fails unless the text is an object of our version. The caller frees *@object either way. */
int object_parse(json_t **object, const char *text, size_t len);

/* Adds the version to @object, which it frees, and returns one line of ASCII, to be freed. */
char *object_write(json_t *object);

/* Whether @text is lower-case hex that fills a string of @size bytes. */
bool is_hex(const char *text, size_t size);
void id_random(char id[VYOMA_FLEET_ID_SIZE]);

/* Each of these fails with a sentence that names the member @key. */
int field_wrong(const char *key);
int field_hex(char *out, size_t size, const json_t *object, const char *key);
int field_text(char *out, size_t size, const json_t *object, const char *key);
int field_number(uint32_t *out, uint32_t max, const json_t *object, const char *key);
int field_bool(bool *out, const json_t *object, const char *key);
int field_version(char out[VYOMA_VERSION_SIZE], const json_t *object, const char *key);

/* Finds the member among @words, which end with NULL, and returns its index. */
int field_word(const char *const *words, const json_t *object, const char *key);

/* Copies as much of a sentence as fits, with no character cut in two and none unsafe. */
void sentence_copy(char *out, size_t size, const char *text);

#endif
