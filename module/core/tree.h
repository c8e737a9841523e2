/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_CORE_TREE_H
#define VYOMA_CORE_TREE_H

#include <linux/list.h>
#include <linux/rbtree.h>

/* One level of a pattern. The path from a root, which has no level, spells the pattern. */
struct vyoma_node {
	struct vyoma_node *parent;
	struct rb_node sibling;
	struct rb_root children;
	struct vyoma_node *any_one, *any_more; /* those of the children that are "+" and "#" */
	struct hlist_head subscriptions; /* in the tree of all subscriptions */
	u8 uses; /* in an app's tree of grants: VYOMA_GRANT_* */
	u8 len;
	char level[];
};

typedef void vyoma_visitor(const struct vyoma_node *node, void *data);

struct vyoma_node *vyoma_tree_branch(const char *pattern);
struct vyoma_node *vyoma_tree_graft(struct vyoma_node *root, struct vyoma_node *branch);
void vyoma_tree_prune(struct vyoma_node *node);
void vyoma_tree_free(struct vyoma_node *root);
void vyoma_tree_match(const struct vyoma_node *root, const char *text, size_t len,
		      vyoma_visitor *visit, void *data);
unsigned int vyoma_tree_uses(const struct vyoma_node *root, const char *text, size_t len);

#endif
