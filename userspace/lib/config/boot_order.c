// SPDX-License-Identifier: MIT
/* Puts each row after those that it waits for, and leaves out those that never could start. */

#include <jansson.h>

#include "lib/config/boot_parts.h"

/* A suggestion compares a name with every row's, so only the first few unknown names get one. */
#define SUGGESTIONS_MAX 3

/* A longer cycle is cut short, so that the sentence keeps its end. */
#define CYCLE_SHOWN 5

enum mark {
	UNSEEN,
	ON_PATH,
	PLACED,
	LEFT_OUT
};

struct node {
	struct vyoma_row *row;
	enum mark mark;
	size_t followed; /* how many of its "after" the walk has been along */
	struct node *parent, *child; /* its neighbours on the path */
	struct node *skip; /* above it on the path; all between the two are left out */
};

/* A depth-first walk along "after". It does not recurse, as a chain can have every row in it. */
struct sorter {
	struct vyoma_boot *boot;
	bool all_named; /* no row was left out before its name was known */
	struct node *nodes;
	json_t *indexes; /* of the nodes, by name */
	unsigned int suggestions;
	struct vyoma_row **sorted;
	size_t sorted_count;
};

static void complain(struct sorter *sorter, const struct node *node)
{
	vyoma_config_blame(&(struct vyoma_config){ .path = node->row->file }, node->row->line);
	vyoma_strings_add(&sorter->boot->problems, vyoma_error());
}

/* The path leads from @first down to @last, which waits for @first. */
static void report_cycle(struct sorter *sorter, struct node *first, struct node *last)
{
	const struct node *shown = first;

	vyoma_set_error("'after' goes round in a cycle, ");
	for (int count = 0; shown && count < CYCLE_SHOWN; count++, shown = shown->child)
		vyoma_set_error("%s%s -> ", vyoma_error(), shown->row->spec.name.text);
	vyoma_set_error("%s%s%s: remove one of these", vyoma_error(), shown ? "... -> " : "",
			first->row->spec.name.text);
	complain(sorter, first);

	for (struct node *node = last, *next; first->mark == ON_PATH; node = next) {
		next = node->skip;
		node->mark = LEFT_OUT;
		node->skip = first->skip;
	}
}

static void report_unknown(struct sorter *sorter, struct node *node, const char *name)
{
	struct vyoma_nearest nearest = { .typed = name };

	if (sorter->suggestions++ < SUGGESTIONS_MAX) {
		for (size_t i = 0; i < sorter->boot->row_count; i++)
			if (!sorter->boot->rows[i]->match.pattern)
				vyoma_nearest_try(&nearest, sorter->boot->rows[i]->spec.name.text);
	}
	if (nearest.word)
		vyoma_set_error("'after' names %s, which no row has: did you mean '%s'?", name,
				nearest.word);
	else
		vyoma_set_error("'after' names %s, which no row has: correct or remove it", name);
	node->mark = LEFT_OUT;
	complain(sorter, node);
}

/* Follows the next name in the "after" of @node. Returns where the walk goes on. */
static struct node *follow(struct sorter *sorter, struct node *node)
{
	const char *name = node->row->after.items[node->followed++];
	json_t *index = json_object_get(sorter->indexes, name);
	struct node *other = &sorter->nodes[json_integer_value(index)];

	if (!index) {
		if (sorter->all_named)
			report_unknown(sorter, node, name);
	} else if (other->mark == ON_PATH) {
		report_cycle(sorter, other, node);
	} else if (other->mark == UNSEEN) {
		other->mark = ON_PATH;
		other->parent = other->skip = node;
		node->child = other;
		return other;
	}
	return node;
}

static void place(struct sorter *sorter, struct node *node)
{
	node->mark = ON_PATH;
	while (node) {
		node->child = NULL;
		if (node->followed < node->row->after.count) {
			node = follow(sorter, node);
			continue;
		}
		if (node->mark == ON_PATH) {
			node->mark = PLACED;
			sorter->sorted[sorter->sorted_count++] = node->row;
		}
		node = node->parent;
	}
}

void vyoma_boot_leave_out(struct vyoma_boot *boot, struct vyoma_row *row)
{
	if (row->package.len)
		vyoma_strings_add(&boot->packages, row->package.text);
	if (row->manifest)
		vyoma_strings_add(&boot->manifests, row->manifest);
	vyoma_row_put(row);
}

void vyoma_boot_sort(struct vyoma_boot *boot)
{
	size_t count = boot->row_count;
	__cleanup(freep) struct node *nodes = vyoma_need(calloc(count + 1, sizeof(*nodes)));
	json_auto_t *indexes = vyoma_need(json_object());
	struct sorter sorter = {
		.boot = boot,
		.all_named = !boot->problems.count,
		.nodes = nodes,
		.indexes = indexes,
		.sorted = vyoma_need(calloc(count + 1, sizeof(struct vyoma_row *))),
	};

	if (count)
		qsort(boot->rows, count, sizeof(struct vyoma_row *), vyoma_row_compare);
	for (size_t i = 0; i < count; i++) {
		nodes[i].row = boot->rows[i];
		json_object_set_new(indexes, vyoma_row_name(boot->rows[i]),
				    json_integer((json_int_t)i));
	}
	for (size_t i = 0; i < count; i++)
		if (nodes[i].mark == UNSEEN)
			place(&sorter, &nodes[i]);
	for (size_t i = 0; i < count; i++)
		if (nodes[i].mark == LEFT_OUT)
			vyoma_boot_leave_out(boot, boot->rows[i]);
	free(boot->rows);
	boot->rows = sorter.sorted;
	boot->row_count = sorter.sorted_count;
}
