// SPDX-License-Identifier: MIT
/*
 * The app runs during an update. So a new part is built out of its sight, with all that is hidden
 * in it already covered, and then takes its place in one step.
 */

#include <fcntl.h>
#include <sys/mount.h>

#include "run/view/bind.h"
#include "run/view/namespace.h"
#include "run/view/tree.h"

#define STAGE "/.vyoma-new"

/* A node and those below it. */
struct branch {
	struct node *first, *end;
	const char *path; /* where the first is now, which is not its own path while it is built */
};

static struct branch branch_at(const struct plan *plan, struct node *first)
{
	struct branch branch = { first, first + 1, first->path };

	while (branch.end < plan->nodes + plan->count && path_in(branch.end->path, first->path))
		branch.end++;
	return branch;
}

static char *path_of(const struct branch *branch, const struct node *node)
{
	return vyoma_format("%s%s", branch->path, path_in(node->path, branch->first->path));
}

static uint64_t mount_id_of(int fd)
{
	struct statx st;

	return path_stat(fd, "", &st) ? 0 : st.stx_mnt_id;
}

static bool is_bind(const struct node *node)
{
	return node->kind == NODE_READ_ONLY || node->kind == NODE_WRITABLE;
}

/*
 * umount2() would cut the mounts below loose, and an app that has the folder open could then see
 * what they hide. They stay connected when a mount point is removed.
 */
static void unmount(const char *path)
{
	static const char trash[] = "/.vyoma-old", entry[] = "/.vyoma-old/entry";
	bool moved = !bind_make_entry(trash, S_IFDIR | 0700);
	struct statx st;

	while (moved) {
		__cleanup(closep) int top = namespace_open_view(path);

		moved = top >= 0 && !path_stat(top, "", &st) &&
			st.stx_attributes & STATX_ATTR_MOUNT_ROOT &&
			!bind_make_entry(entry, st.stx_mode) && !bind_attach(top, entry);
		bind_remove_entry(entry);
	}
	bind_remove_entry(trash);
}

static void remove_node(struct node *node, const char *path)
{
	if (node->placed && node->in_tmpfs)
		bind_remove_entry(path);
	else if (node->placed)
		unmount(path);
	node->placed = false;
}

/* A tmpfs that covers a folder stays on it, and goes with the mount that has the folder. */
static void remove_below(const struct branch *branch)
{
	for (struct node *node = branch->end - 1; node > branch->first; node--) {
		__cleanup(freep) char *path = path_of(branch, node);

		if (node->kind == NODE_TMPFS)
			node->placed = false;
		remove_node(node, path);
	}
}

/* The place of one grant may have to be made in another. */
static int make_place(const char *path)
{
	__cleanup(closep) int fd = namespace_open_view(path);
	__cleanup(freep) char *parent = path_parent(path);

	if (fd >= 0 || errno != ENOENT)
		return fd < 0 ? -1 : 0;
	return make_place(parent) ?: bind_make_entry(path, S_IFDIR | 0755);
}

static int attach(const struct node *node, int tree, const char *path)
{
	if (!node->granted || !make_place(path))
		return bind_attach(tree, path);
	errno = ENOTDIR;
	return -1;
}

static int new_mount(const struct node *node, const struct mounts *mounts)
{
	if (is_bind(node))
		return bind_clone(node, mounts);
	return node->kind == NODE_TEXT ? bind_text(node) : namespace_new_tmpfs(node->st.stx_mode);
}

/* Returns the lowest mount of the node, by which it can be moved; or -1. */
static int build_mount(struct node *node, const char *path, bool make_entry,
		       const struct mounts *mounts)
{
	int anchor = node->anchored ? bind_anchor(node, mounts) : -1;
	int tree = new_mount(node, mounts);
	bool made = tree >= 0 && (!make_entry || !bind_make_entry(path, node->st.stx_mode));
	int saved;

	if (made && (anchor < 0 || !attach(node, anchor, path)) && !attach(node, tree, path)) {
		node->mount_id = mount_id_of(tree);
		if (anchor < 0)
			return tree;
		node->anchor_id = mount_id_of(anchor);
		close(tree);
		return anchor;
	}
	saved = errno;
	closep(&anchor);
	closep(&tree);
	if (made && make_entry)
		bind_remove_entry(path);
	errno = saved;
	return -1;
}

static int make_link(const struct node *node, const char *path)
{
	__cleanup(freep) char *parent = path_parent(path);
	__cleanup(closep) int folder = namespace_open_view(parent);

	return folder < 0 ? -1 : symlinkat(node->source, folder, basename(path));
}

static int blame(const struct node *node)
{
	if (node->granted && !node->in_tmpfs && errno == ENOTDIR)
		return vyoma_fail(
			errno,
			"cannot make %s in the sandbox: choose a place that exists, or a new one directly under /",
			node->path);
	/*
	 * The host has changed since the plan, and another follows; or it does not let this be
	 * bound; or the app has a file of that name in its /tmp.
	 */
	if (!node->granted && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP ||
			       (node->kind != NODE_TMPFS && (errno == EINVAL || errno == EEXIST))))
		return 0;
	return vyoma_fail(errno, "cannot put %s into the sandbox: %m", node->path);
}

/* Sets *@lowest to the lowest mount of the first node, if it has one. */
static int build(const struct branch *branch, const struct mounts *mounts, int *lowest)
{
	const char *failed = NULL;
	int err = 0;

	for (struct node *node = branch->first; node < branch->end; node++) {
		__cleanup(freep) char *path = path_of(branch, node);
		bool staged = node == branch->first && branch->path != node->path;
		int mount = -1;

		if (failed && path_in(node->path, failed))
			continue;
		if (node->kind == NODE_FIXED) {
			node->placed = true;
		} else if (node->kind == NODE_FOLDER) {
			node->placed = !bind_make_entry(path, node->st.stx_mode);
		} else if (node->kind == NODE_LINK) {
			node->placed = !make_link(node, path);
		} else {
			mount = build_mount(node, path, node->in_tmpfs || staged, mounts);
			node->placed = mount >= 0;
		}
		if (!node->placed) {
			int cause = blame(node);

			/* Remove the whole branch rather than leave one that shows hidden files. */
			if (cause && node->kind == NODE_TMPFS) {
				branch->first->placed = false;
				return cause;
			}
			err = cause ?: err;
			failed = node->path;
		}
		if (node == branch->first)
			*lowest = mount;
		else
			closep(&mount);
	}
	return err;
}

/* What was at @to ends up at @from. This too needs us outside the namespace. */
static int rename_entry(const char *from, const char *to, bool exchange)
{
	__cleanup(freep) char *stage = path_parent(from), *parent = path_parent(to);
	__cleanup(closep) int source = namespace_open_view(stage);
	__cleanup(closep) int target = namespace_open_view(parent);

	namespace_use_host();
	return renameat2(source, basename(from), target, basename(to),
			 exchange ? RENAME_EXCHANGE : RENAME_NOREPLACE);
}

/* @old is the node that has the same path now, if any. Those below it have been removed. */
static int replace(struct branch *branch, struct node *old, const struct mounts *mounts)
{
	struct node *node = branch->first;
	__cleanup(freep) char *parent = path_parent(node->in_tmpfs ? node->path : "");
	__cleanup(freep) char *stage = vyoma_format("%s" STAGE, parent);
	__cleanup(freep) char *entry = vyoma_format("%s/entry", stage);
	__cleanup(closep) int lowest = -1;
	bool exchange = old && old->placed && old->in_tmpfs && node->in_tmpfs;
	int err;

	if (bind_make_entry(stage, S_IFDIR | 0700))
		return vyoma_fail(errno, "cannot make %s in the sandbox: %m", stage);
	branch->path = entry;
	err = build(branch, mounts, &lowest);
	if (old && !(exchange && node->placed))
		remove_node(old, old->path);
	if (node->placed && (node->in_tmpfs ? rename_entry(entry, node->path, exchange) :
					      attach(node, lowest, node->path))) {
		err = blame(node) ?: err;
		node->placed = false;
	}
	if (!node->placed)
		remove_below(branch);
	bind_remove_entry(entry);
	bind_remove_entry(stage);
	return err;
}

static bool can_stay(const struct node *node, const struct node *old)
{
	__cleanup(closep) int fd = -1;

	if (!old || !old->placed || old->kind != node->kind || old->in_tmpfs != node->in_tmpfs)
		return false;
	if (is_bind(node))
		return node->reachable == old->reachable && bind_is_current(node, old);
	if (strcmp(node->source, old->source) != 0)
		return false;
	if (node->kind != NODE_TMPFS && node->kind != NODE_TEXT)
		return true;
	fd = namespace_open_view(node->path);
	return mount_id_of(fd) == old->mount_id;
}

/* Nothing stays that is below a node which comes or goes. */
static void unpair_below_changes(const struct plan *plan)
{
	const char *changed = NULL;

	for (struct node *node = plan->nodes; node < plan->nodes + plan->count; node++) {
		if (!changed || !path_in(node->path, changed)) {
			changed = node->twin ? NULL : node->path;
		} else if (node->twin) {
			node->twin->twin = NULL;
			node->twin = NULL;
		}
	}
}

static void pair(struct plan *old, struct plan *plan)
{
	for (size_t i = 0; i < old->count; i++)
		old->nodes[i].twin = NULL;
	for (struct node *node = plan->nodes; node < plan->nodes + plan->count; node++) {
		struct node *twin = plan_find(old, node->path);

		if (can_stay(node, twin)) {
			node->twin = twin;
			twin->twin = node;
		}
	}
	unpair_below_changes(old);
	unpair_below_changes(plan);
}

static void keep(struct node *node)
{
	node->placed = true;
	node->anchored = node->twin->anchored;
	node->mount_id = node->twin->mount_id;
	node->anchor_id = node->twin->anchor_id;
	if (!is_bind(node) && node->st.stx_mode != node->twin->st.stx_mode) {
		namespace_use_view();
		chmod(node->path, node->st.stx_mode & 0777);
	}
}

/* Whether the plan puts a new mount above @path. */
static bool gets_covered(const struct plan *plan, const char *path)
{
	for (const struct node *node = plan->nodes; node < plan->nodes + plan->count; node++)
		if (!node->twin && path_in(path, node->path))
			return true;
	return false;
}

static void remove_stale(const struct plan *old, const struct plan *plan)
{
	for (struct node *node = old->nodes; node < old->nodes + old->count; node++) {
		struct branch branch;

		if (node->twin)
			continue;
		branch = branch_at(old, node);
		remove_below(&branch);
		if (!plan_find(plan, node->path) &&
		    !(node->kind == NODE_TMPFS && gets_covered(plan, node->path)))
			remove_node(node, node->path);
		node = branch.end - 1;
	}
}

int tree_update(struct plan *old, struct plan *plan, const struct mounts *mounts)
{
	int err = 0;

	pair(old, plan);
	remove_stale(old, plan);
	for (struct node *node = plan->nodes; node < plan->nodes + plan->count; node++) {
		__cleanup(closep) int lowest = -1;
		struct branch branch;

		if (node->twin) {
			keep(node);
			if (node->kind == NODE_WRITABLE)
				bind_refresh(node, plan, mounts);
			continue;
		}
		branch = branch_at(plan, node);
		err = (old->count ? replace(&branch, plan_find(old, node->path), mounts) : build(&branch, mounts, &lowest)) ?:
			      err;
		node = branch.end - 1;
	}
	namespace_use_host();
	return err;
}

void tree_close_anchors(const struct plan *plan)
{
	for (const struct node *node = plan->nodes; node < plan->nodes + plan->count; node++)
		if (node->placed && node->anchored)
			bind_close_anchor(node);
	namespace_use_host();
}
