// SPDX-License-Identifier: GPL-2.0
/*
 * A set of patterns, as a tree of their levels. Finding those that match a topic follows only the
 * topic's own levels and the wildcards beside them. The owner of a tree does the locking.
 */

#include <linux/slab.h>
#include <linux/vyoma_topic.h>

#include "core/tree.h"

/* Inline, since levels are too short to pay for a call of memcmp(). */
static __always_inline int compare(const char *level, size_t len, const struct vyoma_node *node)
{
	size_t i;

	if (len != node->len)
		return len - node->len;
	for (i = 0; i < len; i++)
		if (level[i] != node->level[i])
			return level[i] - node->level[i];
	return 0;
}

static __always_inline struct vyoma_node *find_child(const struct vyoma_node *parent,
						     const char *level, size_t len)
{
	struct rb_node *at = parent->children.rb_node;

	while (at) {
		struct vyoma_node *child = rb_entry(at, struct vyoma_node, sibling);
		int order = compare(level, len, child);

		if (!order)
			return child;
		at = order < 0 ? at->rb_left : at->rb_right;
	}
	return NULL;
}

static bool before(struct rb_node *a, const struct rb_node *b)
{
	const struct vyoma_node *node = rb_entry(a, struct vyoma_node, sibling);

	return compare(node->level, node->len, rb_entry(b, struct vyoma_node, sibling)) < 0;
}

static void set_shortcut(struct vyoma_node *child, struct vyoma_node *value)
{
	if (child->level[0] == '+')
		child->parent->any_one = value;
	else if (child->level[0] == '#')
		child->parent->any_more = value;
}

static void add_child(struct vyoma_node *parent, struct vyoma_node *child)
{
	child->parent = parent;
	rb_add(&child->sibling, &parent->children, before);
	set_shortcut(child, child);
}

static struct vyoma_node *only_child(const struct vyoma_node *node)
{
	return rb_entry_safe(node->children.rb_node, struct vyoma_node, sibling);
}

/* Frees @root and all under it. The recursion is as deep as a pattern has levels. */
void vyoma_tree_free(struct vyoma_node *root)
{
	struct vyoma_node *child, *next;

	if (!root)
		return;
	rbtree_postorder_for_each_entry_safe(child, next, &root->children, sibling)
		vyoma_tree_free(child);
	kfree(root);
}

/*
 * Makes a tree of one legal @pattern, or of none if that is empty, and returns its root.
 * That is all the memory which adding the pattern to another tree can take.
 */
struct vyoma_node *vyoma_tree_branch(const char *pattern)
{
	struct vyoma_node *root = kzalloc(sizeof(*root), GFP_KERNEL_ACCOUNT), *last = root;

	while (root && *pattern) {
		size_t len = vyoma_level_len(pattern);
		struct vyoma_node *node =
			kzalloc(struct_size(node, level, len), GFP_KERNEL_ACCOUNT);

		if (!node) {
			vyoma_tree_free(root);
			return NULL;
		}
		node->len = len;
		memcpy(node->level, pattern, len);
		add_child(last, node);
		last = node;
		pattern += len + !!pattern[len];
	}
	return root;
}

/* Adds the pattern of @branch, which it uses up, and returns the pattern's node. */
struct vyoma_node *vyoma_tree_graft(struct vyoma_node *root, struct vyoma_node *branch)
{
	struct vyoma_node *node = root, *next, *same;

	for (;;) {
		next = only_child(branch);
		kfree(branch);
		same = next ? find_child(node, next->level, next->len) : NULL;
		if (!same)
			break;
		node = same;
		branch = next;
	}
	if (next)
		add_child(node, next);
	for (; next; next = only_child(next))
		node = next;
	return node;
}

/* Frees @node and the levels above it, as far as no other subscription needs them. */
void vyoma_tree_prune(struct vyoma_node *node)
{
	while (node->parent && hlist_empty(&node->subscriptions) && !only_child(node)) {
		struct vyoma_node *parent = node->parent;

		set_shortcut(node, NULL);
		rb_erase(&node->sibling, &parent->children);
		kfree(node);
		node = parent;
	}
}

static void match(const struct vyoma_node *node, const char *text, const char *end,
		  vyoma_visitor *visit, void *data)
{
	while (node) {
		const char *after = text;

		if (node->any_more)
			visit(node->any_more, data);
		if (text > end) {
			visit(node, data);
			return;
		}
		if (*text == '#' || !only_child(node))
			return;
		while (after < end && *after != '/')
			after++;
		if (node->any_one)
			match(node->any_one, after + 1, end, visit, data);
		node = *text == '+' ? NULL : find_child(node, text, after - text);
		text = after + 1;
	}
}

/* Visits each pattern that covers @text, which is a legal topic or pattern, as folded. */
void vyoma_tree_match(const struct vyoma_node *root, const char *text, size_t len,
		      vyoma_visitor *visit, void *data)
{
	match(root, text, text + len, visit, data);
}

static void add_uses(const struct vyoma_node *node, void *uses)
{
	*(unsigned int *)uses |= node->uses;
}

/* What a tree of grants allows for @text. */
unsigned int vyoma_tree_uses(const struct vyoma_node *root, const char *text, size_t len)
{
	unsigned int uses = 0;

	vyoma_tree_match(root, text, len, add_uses, &uses);
	return uses;
}
