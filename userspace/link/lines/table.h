/* SPDX-License-Identifier: MIT */
/* Trees of tsearch(), whose items begin with their key: a string, or a uint64_t. */
#ifndef VYOMA_LINK_TABLE_H
#define VYOMA_LINK_TABLE_H

#include <search.h>

#include "lib/base/util.h"

struct table {
	int (*compare)(const void *a, const void *b);
	void *root;
	size_t count;
};

static inline int by_name(const void *a, const void *b)
{
	return strcmp(a, b);
}

static inline int by_number(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static inline void *table_find(const struct table *table, const void *key)
{
	void **node = tfind(key, &table->root, table->compare);

	return node ? *node : NULL;
}

static inline void table_add(struct table *table, void *item)
{
	vyoma_need(tsearch(item, &table->root, table->compare));
	table->count++;
}

static inline void table_remove(struct table *table, void *item)
{
	tdelete(item, &table->root, table->compare);
	table->count--;
}

#endif
