/* SPDX-License-Identifier: MIT */
/* Reading a TOML file against a table of its keys, with errors that say where and why. */
#ifndef VYOMA_CONFIG_H
#define VYOMA_CONFIG_H

#include "lib/base/files.h"
#include "lib/config/toml.h"

struct vyoma_config {
	char *path;
	char *folder; /* absolute */
	struct vyoma_toml root;
	struct vyoma_strings lacking; /* what it asks for that Vyoma does not have */
};

struct vyoma_key;

/* Stores @value in @field. A failure that has no place yet is given that of @value. */
#define VYOMA_READER(name)                                                    \
	int name(struct vyoma_config *config, const struct vyoma_toml *value, \
		 const struct vyoma_key *key, void *field)

/* A list of these ends with an empty one. */
struct vyoma_key {
	const char *name;
	VYOMA_READER((*read));
	size_t offset;
	uint64_t min, max; /* of a number; for a flag, max is its bit */
	const void *detail; /* a table's keys, or a choice's words */
};

/* The words of a choice. */
#define VYOMA_WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The errno of a failure whose sentence already says where. */
#define VYOMA_PLACED EBADMSG

/* Letter case is folded, and '-' reads as '_'. */
bool vyoma_same_word(const char *a, const char *b);

int vyoma_config_load(struct vyoma_config *config, const char *path);

/* The two halves of vyoma_config_load(). Paths in the file lead from @folder. */
int vyoma_config_read_text(struct vyoma_blob *text, const char *path);
int vyoma_config_parse(struct vyoma_config *config, const char *path, const char *folder,
		       const char *text, size_t len);

void vyoma_config_clear(struct vyoma_config *config);
int vyoma_config_read(struct vyoma_config *config, const struct vyoma_toml *table,
		      const struct vyoma_key *keys, void *target);
const struct vyoma_toml *vyoma_config_find(const struct vyoma_toml *table, const char *name);
int vyoma_config_blame(const struct vyoma_config *config, unsigned int line);
char *vyoma_config_path(const struct vyoma_config *config, const char *path);

int vyoma_expect(const struct vyoma_toml *value, enum vyoma_toml_type type, const char *what);
int vyoma_each_string(struct vyoma_config *config, const struct vyoma_toml *list,
		      int (*add)(void *target, const char *text), void *target);

/* Keeps the nearest of the words that it is shown. */
struct vyoma_nearest {
	const char *typed, *word;
	size_t distance;
};

void vyoma_nearest_try(struct vyoma_nearest *nearest, const char *word);

VYOMA_READER(vyoma_read_table);
VYOMA_READER(vyoma_read_bool);
VYOMA_READER(vyoma_read_flag);
VYOMA_READER(vyoma_read_choice);
VYOMA_READER(vyoma_read_u32);
VYOMA_READER(vyoma_read_size);
VYOMA_READER(vyoma_read_seconds);
VYOMA_READER(vyoma_read_string);
VYOMA_READER(vyoma_read_ignored);
VYOMA_READER(vyoma_read_lacking);

#endif
