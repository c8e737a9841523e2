// SPDX-License-Identifier: MIT

#include <ctype.h>
#include <inttypes.h>
#include <libgen.h>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/config/config.h"

#define FILE_MAX (4 << 20)
#define WORD_MAX 160

/* toml++ recurses once for each part of a dotted key, and sets that no limit. */
#define DOTS_MAX 1000

/* Puts the file and line before the sentence of the failure in hand. */
int vyoma_config_blame(const struct vyoma_config *config, unsigned int line)
{
	__cleanup(freep) char *why = vyoma_escape(vyoma_error(), strlen(vyoma_error()));

	return vyoma_fail(VYOMA_PLACED, "%s:%u: %s", config->path, line ?: 1, why);
}

static int check_text(const struct vyoma_config *config, const char *text, size_t len)
{
	unsigned int line = 1, dots = 0;
	bool quoted = false;

	for (size_t i = 0; i < len; i++) {
		line += text[i] == '\n';
		dots += text[i] == '.';
		/* A comma ends a key, unless a part of that is in quotes. */
		if (text[i] == '.' && !quoted) {
			char next = text[i + 1 + strspn(text + i + 1, " \t")];

			quoted = next == '"' || next == '\'';
		}
		quoted &= text[i] != '\n';
		if (text[i] == '\n' || (text[i] == ',' && !quoted))
			dots = 0;
		if (!text[i])
			vyoma_set_error("this is UTF-16, or no text at all: save it as UTF-8");
		else if (dots > DOTS_MAX)
			vyoma_set_error("more than %d dots in a row of text: split the line",
					DOTS_MAX);
		else
			continue;
		return vyoma_config_blame(config, line);
	}
	return 0;
}

int vyoma_config_read_text(struct vyoma_blob *text, const char *path)
{
	return vyoma_file_read(text, path, FILE_MAX);
}

int vyoma_config_parse(struct vyoma_config *config, const char *path, const char *folder,
		       const char *text, size_t len)
{
	int err;

	*config = (struct vyoma_config){};
	config->path = vyoma_need(strdup(path));
	config->folder = realpath(folder, NULL);
	if (!config->folder)
		return vyoma_fail(errno, "cannot find the folder of %s: %m", path);

	err = check_text(config, text, len);
	if (err)
		return err;
	vyoma_toml_parse(&config->root, text, len);
	if (config->root.type != VYOMA_TOML_ERROR)
		return 0;
	vyoma_set_error("this is not TOML (%s): %s", config->root.text,
			strcasestr(config->root.text, "utf-8") ?
				"save the file as UTF-8" :
				"write one key = value to a line, with text in \"quotes\"");
	return vyoma_config_blame(config, config->root.line);
}

/* @config needs clearing whether or not this fails. */
int vyoma_config_load(struct vyoma_config *config, const char *path)
{
	__cleanup(freep) char *copy = vyoma_need(strdup(path));
	__cleanup(vyoma_blob_clear) struct vyoma_blob text = {};

	*config = (struct vyoma_config){};
	return vyoma_config_read_text(&text, path) ?:
		       vyoma_config_parse(config, path, dirname(copy), text.data, text.len);
}

void vyoma_config_clear(struct vyoma_config *config)
{
	free(config->path);
	free(config->folder);
	vyoma_toml_clear(&config->root);
	vyoma_strings_clear(&config->lacking);
}

/* Returns @path, taken from the file's folder, to be freed. */
char *vyoma_config_path(const struct vyoma_config *config, const char *path)
{
	return path[0] == '/' ? vyoma_need(strdup(path)) :
				vyoma_format("%s/%s", config->folder, path);
}

static int fold(char c)
{
	return c == '-' ? '_' : tolower((unsigned char)c);
}

bool vyoma_same_word(const char *a, const char *b)
{
	while (*a && fold(*a) == fold(*b))
		a++, b++;
	return !*a && !*b;
}

/* The number of letters to add, remove or change. */
static size_t distance(const char *a, const char *b)
{
	size_t row[WORD_MAX + 1], len = strnlen(b, WORD_MAX);

	for (size_t j = 0; j <= len; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < WORD_MAX; i++) {
		size_t corner = row[0]++;

		for (size_t j = 1; j <= len; j++) {
			size_t changed = corner + (fold(a[i]) != fold(b[j - 1]));
			size_t added = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;

			corner = row[j];
			row[j] = changed < added ? changed : added;
		}
	}
	return row[len];
}

void vyoma_nearest_try(struct vyoma_nearest *nearest, const char *word)
{
	size_t apart = distance(nearest->typed, word);

	if (!nearest->word || apart < nearest->distance) {
		nearest->word = word;
		nearest->distance = apart;
	}
}

const struct vyoma_toml *vyoma_config_find(const struct vyoma_toml *table, const char *name)
{
	for (size_t i = 0; table && i < table->count; i++)
		if (vyoma_same_word(table->items[i].key, name))
			return &table->items[i];
	return NULL;
}

static const struct vyoma_key *find_key(const struct vyoma_key *keys, const char *name)
{
	for (; keys->name; keys++)
		if (vyoma_same_word(keys->name, name))
			return keys;
	return NULL;
}

static int unknown_key(const struct vyoma_key *keys, const char *name)
{
	struct vyoma_nearest nearest = { .typed = name };

	for (; keys->name; keys++) {
		if (keys->read == vyoma_read_table && find_key(keys->detail, name))
			return vyoma_fail(EINVAL, "'%s' does not belong here: put it under [%s]",
					  name, keys->name);
		if (keys->read != vyoma_read_lacking)
			vyoma_nearest_try(&nearest, keys->name);
	}
	return vyoma_fail(EINVAL, "unknown key '%.100s': did you mean '%s'?", name, nearest.word);
}

int vyoma_config_read(struct vyoma_config *config, const struct vyoma_toml *table,
		      const struct vyoma_key *keys, void *target)
{
	for (const struct vyoma_toml *value = table->items; value < table->items + table->count;
	     value++) {
		const struct vyoma_key *key = find_key(keys, value->key);
		int err;

		if (!key)
			err = unknown_key(keys, value->key);
		else if (vyoma_config_find(table, key->name) != value)
			err = vyoma_fail(EINVAL, "%s is given twice: remove one", key->name);
		else
			err = key->read(config, value, key, (char *)target + key->offset);
		if (err)
			return err == -VYOMA_PLACED ? err : vyoma_config_blame(config, value->line);
	}
	return 0;
}

int vyoma_expect(const struct vyoma_toml *value, enum vyoma_toml_type type, const char *what)
{
	return value->type == type ? 0 : vyoma_fail(EINVAL, "%s must be %s", value->key, what);
}

/* A whole number in decimal counts as text. */
int vyoma_each_string(struct vyoma_config *config, const struct vyoma_toml *list,
		      int (*add)(void *target, const char *text), void *target)
{
	static const char what[] = "a list of strings, like [\"a\", \"b\"]";
	int err = vyoma_expect(list, VYOMA_TOML_ARRAY, what);

	for (size_t i = 0; !err && i < list->count; i++) {
		const struct vyoma_toml *item = &list->items[i];

		if (item->type != VYOMA_TOML_INTEGER || item->other_base)
			err = vyoma_expect(item, VYOMA_TOML_STRING, what);
		if (err || add(target, item->text))
			return vyoma_config_blame(config, item->line);
	}
	return err;
}

VYOMA_READER(vyoma_read_table)
{
	return vyoma_expect(value, VYOMA_TOML_TABLE, "a table, with keys of its own") ?:
		       vyoma_config_read(config, value, key->detail, field);
}

VYOMA_READER(vyoma_read_bool)
{
	*(bool *)field = value->number != 0;
	return vyoma_expect(value, VYOMA_TOML_BOOLEAN, "true or false, with no quotes");
}

VYOMA_READER(vyoma_read_flag)
{
	bool set;
	int err = vyoma_read_bool(config, value, key, &set);

	*(uint32_t *)field = (*(uint32_t *)field & ~key->max) | (set ? key->max : 0);
	return err;
}

/* Stores the word's index; or, if the key has a bit, sets that for all but the first word. */
VYOMA_READER(vyoma_read_choice)
{
	const char *const *words = key->detail;
	struct vyoma_nearest nearest = { .typed = value->text ?: "" };
	uint32_t *result = field;
	char all[128] = "";

	for (uint32_t i = 0; words[i]; i++) {
		if (vyoma_same_word(words[i], nearest.typed)) {
			*result = key->max ? (*result & ~key->max) | (i ? key->max : 0) : i;
			return 0;
		}
		vyoma_nearest_try(&nearest, words[i]);
		snprintf(all + strlen(all), sizeof(all) - strlen(all), "%s\"%s\"",
			 !i	      ? "" :
			 words[i + 1] ? ", " :
					" or ",
			 words[i]);
	}
	return vyoma_fail(EINVAL, "%s must be %s: did you mean \"%s\"?", key->name, all,
			  nearest.word);
}

VYOMA_READER(vyoma_read_u32)
{
	if (value->type != VYOMA_TOML_INTEGER || value->number < (double)key->min ||
	    value->number > (double)key->max)
		return vyoma_fail(EINVAL,
				  "%s must be a whole number from %" PRIu64 " to %" PRIu64
				  ", with no quotes",
				  key->name, key->min, key->max);
	*(uint32_t *)field = (uint32_t)value->number;
	return 0;
}

VYOMA_READER(vyoma_read_size)
{
	char min[VYOMA_SIZE_TEXT], max[VYOMA_SIZE_TEXT];
	uint64_t *bytes = field;
	int err = vyoma_parse_size(bytes, value->text ?: "");

	if (!err && (*bytes < key->min || *bytes > key->max))
		return vyoma_fail(EINVAL, "%s must be from \"%s\" to \"%s\"", key->name,
				  vyoma_size_text(min, key->min), vyoma_size_text(max, key->max));
	return err;
}

/* Stores milliseconds. */
VYOMA_READER(vyoma_read_seconds)
{
	return vyoma_parse_seconds(field, value->text ?: "");
}

VYOMA_READER(vyoma_read_string)
{
	int err = vyoma_expect(value, VYOMA_TOML_STRING, "text in quotes");

	if (!err) {
		free(*(char **)field);
		*(char **)field = vyoma_need(strdup(value->text));
	}
	return err;
}

VYOMA_READER(vyoma_read_ignored)
{
	return 0;
}

VYOMA_READER(vyoma_read_lacking)
{
	if (value->type != VYOMA_TOML_BOOLEAN || value->number != 0)
		vyoma_strings_add(&config->lacking, key->name);
	return 0;
}
