// SPDX-License-Identifier: MIT

#include <search.h>

#include "link/spool/spool.h"
#include "link/spool/values.h"

#define PREFIX "value/"

struct value {
	char *key; /* first, so that a pointer to a key can be looked up */
	char *text; /* NULL until its removal has been saved */
	bool dirty;
	struct value *next_dirty;
};

static void *tree;
static struct value *dirty;
static void (*on_change)(void);

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct value *find(const char *key)
{
	struct value **node = tfind(&key, &tree, compare);

	return node ? *node : NULL;
}

static struct value *find_or_add(const char *key)
{
	struct value *value = find(key);

	if (value)
		return value;
	value = vyoma_need(calloc(1, sizeof(*value)));
	value->key = vyoma_need(strdup(key));
	vyoma_need(tsearch(value, &tree, compare));
	return value;
}

static void mark(struct value *value)
{
	if (value->dirty)
		return;
	value->dirty = true;
	value->next_dirty = dirty;
	dirty = value;
}

const char *spool_get(const char *key)
{
	const struct value *value = find(key);

	return value ? value->text : NULL;
}

void spool_set(const char *key, const char *text)
{
	const char *old = spool_get(key);
	struct value *value;
	char *copy;

	if (old && text ? !strcmp(old, text) : old == text)
		return;
	value = find_or_add(key);
	copy = text ? vyoma_need(strdup(text)) : NULL;
	free(value->text);
	value->text = copy;
	mark(value);
	on_change();
}

static void list_key(const void *node, VISIT order, void *keys)
{
	if (order == postorder || order == leaf)
		vyoma_strings_add(keys, (*(struct value *const *)node)->key);
}

void spool_each_key(const char *prefix, void (*visit)(const char *key, const char *value))
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings keys = {};

	/* From a copy, since @visit may set values. */
	twalk_r(tree, list_key, &keys);
	for (size_t i = 0; i < keys.count; i++)
		if (!strncmp(keys.items[i], prefix, strlen(prefix)) && spool_get(keys.items[i]))
			visit(keys.items[i], spool_get(keys.items[i]));
}

void values_start(void (*changed)(void))
{
	on_change = changed;
}

void values_restore(const struct stored_entry *entry)
{
	struct value *value;

	if (strncmp(entry->key, PREFIX, strlen(PREFIX)) != 0)
		return;
	value = find_or_add(entry->key + strlen(PREFIX));
	free(value->text);
	value->text = vyoma_need(strdup(entry->value));
}

bool values_are_dirty(void)
{
	return dirty;
}

void values_save(struct job *job)
{
	while (dirty) {
		struct value *value = dirty;
		struct stored_entry entry = { vyoma_format(PREFIX "%s", value->key),
					      value->text ? vyoma_need(strdup(value->text)) :
							    NULL };

		LIST_ADD(&job->entries, entry);
		dirty = value->next_dirty;
		value->dirty = false;
		if (value->text)
			continue;
		tdelete(value, &tree, compare);
		free(value->key);
		free(value);
	}
}

void values_unsave(const struct job *job)
{
	const struct stored_entry *entry;

	LIST_EACH(entry, &job->entries)
		if (!strncmp(entry->key, PREFIX, strlen(PREFIX)))
			mark(find_or_add(entry->key + strlen(PREFIX)));
}

static void mark_node(const void *node, VISIT order, int depth)
{
	mark(*(struct value *const *)node);
}

void values_unsave_all(void)
{
	twalk(tree, mark_node);
}
