// SPDX-License-Identifier: MIT
/*
 * A mount that propagates from the host keeps its flags, so it would arrive writable. Hence only
 * writable folders are slaves of the host's mounts, and all else is private.
 *
 * But a private bind mount would keep a disk in use after the host has unmounted it. An unmount
 * propagates to whatever is mounted on the same mount point in a slave of the parent mount. So a
 * disk's bind mount sits on an "anchor": a slave bind mount of just that covered mount point. The
 * host's umount() then removes it at once, or fails with EBUSY if the app is using it.
 */

#include <fcntl.h>
#include <sys/mount.h>

#include "run/view/bind.h"
#include "run/view/namespace.h"

#define SAFE (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)
#define SEALED (SAFE | MOUNT_ATTR_RDONLY)

/* Closed to the app. */
#define SCRATCH "/.vyoma-anchor"

int bind_attach(int tree, const char *path)
{
	__cleanup(closep) int target = namespace_open_view(path);

	namespace_use_view();
	if (target < 0)
		return -1;
	return move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

static int open_parent(const char *path)
{
	__cleanup(freep) char *parent = path_parent(path);

	return namespace_open_view(parent);
}

int bind_make_entry(const char *path, mode_t mode)
{
	__cleanup(closep) int folder = open_parent(path);

	if (folder < 0)
		return -1;
	return S_ISDIR(mode) ? mkdirat(folder, basename(path), mode & 0777) :
			       mknodat(folder, basename(path), S_IFREG, 0);
}

/* The kernel lets a mount point be removed only from outside its namespace. */
int bind_remove_entry(const char *path)
{
	__cleanup(closep) int folder = open_parent(path);

	namespace_use_host();
	if (!unlinkat(folder, basename(path), AT_REMOVEDIR))
		return 0;
	return unlinkat(folder, basename(path), 0);
}

static int set_flags(int tree, unsigned int recursive, struct mount_attr attr)
{
	return mount_setattr(tree, "", AT_EMPTY_PATH | recursive, &attr, sizeof(attr));
}

/* Takes over @source. */
static int clone_tree(int source, unsigned int recursive, uint64_t flags, uint64_t propagation)
{
	struct mount_attr attr = { .attr_set = flags, .propagation = propagation };
	__cleanup(closep) int from = source;
	int tree;

	if (from < 0)
		return -1;
	tree = open_tree(from, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | recursive);
	if (tree < 0 || !set_flags(tree, recursive, attr))
		return tree;
	close(tree);
	return -1;
}

/* A mount needs a file that has a name, so this one stays in the view's /dev. */
int bind_text(const struct node *node)
{
	__cleanup(freep) char *path = vyoma_format("/dev/.%s", basename(node->path));
	__cleanup(closep) int file = -1;

	namespace_use_view();
	unlink(path);
	file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (file < 0 || vyoma_write_all(file, node->source, strlen(node->source)))
		return -1;
	return clone_tree(namespace_open_view(path), 0, SEALED, MS_PRIVATE);
}

/* The module lets an app reach a socket that is mounted "nosymfollow", so no other may be. */
static int clone_socket(const struct node *node)
{
	int tree = clone_tree(namespace_open_host(node->source), 0, SEALED | MOUNT_ATTR_NOSYMFOLLOW,
			      MS_PRIVATE);
	struct mount_attr unmarked = { .attr_clr = MOUNT_ATTR_NOSYMFOLLOW };

	if (tree < 0 || node->reachable || !set_flags(tree, 0, unmarked))
		return tree;
	close(tree);
	return -1;
}

int bind_clone(const struct node *node, const struct mounts *mounts)
{
	const struct mount *mount;

	namespace_use_host();
	if (S_ISSOCK(node->st.stx_mode))
		return clone_socket(node);
	if (node->kind == NODE_READ_ONLY)
		return clone_tree(namespace_open_host(node->source), 0, SEALED, MS_PRIVATE);
	for (mount = mounts->items; mount < mounts->end; mount++)
		if (mount->id == node->st.stx_mnt_id || path_in(mount->point, node->source))
			mounts_share(mounts, mount);
	return clone_tree(namespace_open_host(node->source), AT_RECURSIVE, SAFE, MS_SLAVE);
}

/*
 * No path on the host leads to a covered mount point, but one does in a copy of its folder that
 * lacks the mount. Where one mount covers another, the copy has both, and loses the upper.
 */
int bind_anchor(const struct node *node, const struct mounts *mounts)
{
	const struct mount *mount = mounts_find(mounts, node->st.stx_mnt_id);
	const struct mount *parent = mount ? mounts_find(mounts, mount->parent) : NULL;
	__cleanup(freep) char *folder = NULL, *covered = NULL;
	__cleanup(closep) int copy = -1;
	int anchor = -1;
	bool stacked;

	if (!parent)
		return -1;
	stacked = !strcmp(mount->point, parent->point);
	folder = path_parent(mount->point);
	covered = vyoma_format(SCRATCH "/copy/%s", basename(mount->point));
	namespace_use_host();
	mounts_share(mounts, parent);
	copy = clone_tree(namespace_open_host(folder), stacked ? AT_RECURSIVE : 0, SEALED,
			  MS_SLAVE);
	if (copy >= 0 && !bind_make_entry(SCRATCH, S_IFDIR | 0700) &&
	    !bind_make_entry(SCRATCH "/copy", S_IFDIR) && !bind_attach(copy, SCRATCH "/copy") &&
	    (!stacked || !umount2(covered, MNT_DETACH | UMOUNT_NOFOLLOW)))
		anchor = clone_tree(namespace_open_view(covered), 0, SEALED, MS_SLAVE);
	bind_remove_entry(SCRATCH "/copy");
	bind_remove_entry(SCRATCH);
	return anchor;
}

static bool same_file(const struct statx *a, const struct statx *b)
{
	return a->stx_ino == b->stx_ino && a->stx_dev_major == b->stx_dev_major &&
	       a->stx_dev_minor == b->stx_dev_minor;
}

/* Returns the root of the topmost mount at @path, or -1 if there is none. */
static int open_mount(const char *path, struct statx *st)
{
	int fd = namespace_open_view(path);

	if (fd < 0 || (!path_stat(fd, "", st) && st->stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return fd;
	close(fd);
	return -1;
}

/* Returns whether the mount is now read-only and private, as it is unless it came by propagation. */
static bool seal(const struct node *node, int mount)
{
	if (!node->anchored || node->kind != NODE_READ_ONLY)
		return true;
	namespace_use_view();
	return !set_flags(mount, 0,
			  (struct mount_attr){ .attr_set = SEALED, .propagation = MS_PRIVATE });
}

/* A mount that has reached the view by propagation is kept, since the app may be using it. */
bool bind_is_current(const struct node *node, const struct node *old)
{
	struct statx st;
	__cleanup(closep) int mount = open_mount(node->path, &st);

	return mount >= 0 && same_file(&st, &node->st) && st.stx_mnt_id != old->anchor_id &&
	       seal(old, mount);
}

void bind_close_anchor(const struct node *node)
{
	struct statx st;
	__cleanup(closep) int mount = open_mount(node->path, &st);

	if (mount >= 0)
		seal(node, mount);
}

static void copy_flags(const struct mount *mount, const char *source, const char *path)
{
	uint64_t read_only = mount->read_only ? MOUNT_ATTR_RDONLY : 0;
	struct statx theirs, ours;
	__cleanup(closep) int fd = open_mount(path, &ours);

	namespace_use_host();
	if (fd < 0 || path_stat(AT_FDCWD, source, &theirs) || theirs.stx_mnt_id != mount->id ||
	    !same_file(&theirs, &ours))
		return;
	namespace_use_view();
	set_flags(fd, 0,
		  (struct mount_attr){ .attr_set = SAFE | read_only,
				       .attr_clr = MOUNT_ATTR_RDONLY & ~read_only });
}

/* A remount does not propagate. A place that has a node of its own is another grant's. */
void bind_refresh(const struct node *node, const struct plan *plan, const struct mounts *mounts)
{
	const struct mount *mount;

	for (mount = mounts->items; mount < mounts->end; mount++) {
		const char *rest = path_in(mount->point, node->source);
		__cleanup(freep) char *path = vyoma_format("%s%s", node->path, rest ?: "");

		if (mount->id == node->st.stx_mnt_id)
			copy_flags(mount, node->source, node->path);
		else if (rest && !plan_find(plan, path))
			copy_flags(mount, mount->point, path);
	}
}
