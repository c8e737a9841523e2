// SPDX-License-Identifier: MIT
/* The host's root may be read-only and have no /data, so the view's root is a tmpfs. */

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "lib/base/files.h"
#include "run/base/run.h"
#include "run/view/namespace.h"

struct side {
	int namespace, root;
};

static struct side host, view;
static bool in_view;

/* The file systems in which the app may make files that are to go with it. */
static struct scratch {
	const char *path;
	dev_t device;
} scratches[] = { { "/tmp" }, { "/run" }, { "/dev/shm" } };

void namespace_use_view(void)
{
	if (!in_view && setns(view.namespace, CLONE_NEWNS))
		err(EXIT_RUNNER, "cannot enter the sandbox");
	in_view = true;
}

/* We may have been started in a chroot, which setns() forgets. */
void namespace_use_host(void)
{
	if (in_view && (setns(host.namespace, CLONE_NEWNS) || fchdir(host.root) || chroot(".")))
		err(EXIT_RUNNER, "cannot leave the sandbox");
	in_view = false;
}

static int open_in(const struct side *side, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, side->root, *path ? path + 1 : ".", &how, sizeof(how));
}

int namespace_open_view(const char *path)
{
	return open_in(&view, path);
}

int namespace_open_host(const char *path)
{
	return open_in(&host, path);
}

int namespace_new_tmpfs(mode_t mode)
{
	__cleanup(closep) int context = fsopen("tmpfs", FSOPEN_CLOEXEC);
	char octal[8];

	snprintf(octal, sizeof(octal), "%o", mode & 07777);
	if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "mode", octal, 0) ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID);
}

/* A copy of the host's mounts would keep its disks in use, even where no path leads to it. */
static int drop_host_mounts(const struct mounts *mounts)
{
	if (!syscall(SYS_pivot_root, ".", "."))
		return umount2(".", MNT_DETACH);
	/* An initramfs cannot be unmounted. It stays under the new root, with nothing on it. */
	for (const struct mount *mount = mounts->items; mount < mounts->end; mount++)
		while (*mount->point && !umount2(mount->point, MNT_DETACH | UMOUNT_NOFOLLOW))
			;
	return chroot(".");
}

static int mount_new(const char *type, const char *target, unsigned long flags, const char *options)
{
	return mkdir(target, 0755) ?:
				     mount(type, target, type, MS_NOSUID | MS_NODEV | flags, options);
}

static int mount_scratches(const struct vyoma_spec *spec)
{
	char options[80] = "mode=1777";
	struct stat st;

	/* Files here are memory that no cgroup would limit. An inode takes about 1 KiB. */
	if (spec->no_memory_controller)
		snprintf(options, sizeof(options), "mode=1777,size=%" PRIu64 ",nr_inodes=%" PRIu64,
			 spec->memory, spec->memory >> 10);
	for (size_t i = 0; i < ARRAY_SIZE(scratches); i++) {
		if (mount_new("tmpfs", scratches[i].path, 0, options) ||
		    stat(scratches[i].path, &st))
			return -1;
		scratches[i].device = st.st_dev;
	}
	return 0;
}

/* A pseudo-terminal's memory is not charged to the app, hence the limit. */
static int mount_terminals(void)
{
	if (mkdir("/dev/pts", 0755) || symlink("pts/ptmx", "/dev/ptmx"))
		return -1;
	/* A kernel can be built without them. */
	if (mount("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=666,max=256"))
		return errno == ENODEV ? 0 : -1;
	return 0;
}

static int make_stdio(const struct vyoma_spec *spec, dev_t broker)
{
	/* It is for a child on a pseudo-terminal. An app that is run by hand has its user's terminal. */
	if (spec->log && (mknod("/dev/tty", S_IFCHR, makedev(5, 0)) || chmod("/dev/tty", 0666)))
		return -1;
	return mknod(NAMESPACE_STDIO, S_IFCHR | 0600, broker) ||
	       chown(NAMESPACE_STDIO, spec->uid, spec->uid) ||
	       symlink("/proc/self/fd", "/dev/fd") || symlink("fd/0", "/dev/stdin") ||
	       symlink("fd/1", "/dev/stdout") || symlink("fd/2", "/dev/stderr");
}

static int make_dev(const struct vyoma_spec *spec)
{
	static const struct {
		const char *path;
		unsigned int minor;
	} nodes[] = { { "/dev/null", 3 },
		      { "/dev/zero", 5 },
		      { "/dev/full", 7 },
		      { "/dev/random", 8 },
		      { "/dev/urandom", 9 } };

	if (mkdir("/dev", 0755))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
		if (mknod(nodes[i].path, S_IFCHR, makedev(1, nodes[i].minor)) ||
		    chmod(nodes[i].path, 0666))
			return -1;
	return mount_terminals() ?: mount_scratches(spec);
}

/* A node of the app's own for the same device, so that the host's keeps its owner. */
static int give_node(const struct vyoma_spec *spec, const struct stat *node)
{
	__cleanup(freep) char *folder = path_parent(spec->link.node);

	vyoma_make_folders(folder, 0755);
	unlink(spec->link.node);
	return mknod(spec->link.node, (node->st_mode & S_IFMT) | 0600, node->st_rdev) ?:
		       chown(spec->link.node, spec->uid, spec->uid);
}

static int open_namespace(void)
{
	return open("/proc/thread-self/ns/mnt", O_RDONLY | O_CLOEXEC);
}

static int make_root(const struct mounts *mounts)
{
	host = (struct side){ open_namespace(), open("/", O_PATH | O_CLOEXEC) };
	if (host.namespace < 0 || host.root < 0 || unshare(CLONE_NEWNS))
		return -1;
	in_view = true;
	view = (struct side){ open_namespace(), namespace_new_tmpfs(0755) };
	if (view.namespace < 0 || view.root < 0 || setns(view.namespace, CLONE_NEWNS) ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    move_mount(view.root, "", AT_FDCWD, "/", MOVE_MOUNT_F_EMPTY_PATH) || fchdir(view.root))
		return -1;
	return drop_host_mounts(mounts);
}

static bool has_node(const struct vyoma_spec *spec)
{
	return spec->link.mode == VYOMA_MODE_NODE && spec->link.node;
}

int namespace_create(const struct vyoma_spec *spec, const struct mounts *mounts)
{
	struct stat node = {}, broker;

	if (stat("/dev/vyoma", &broker))
		return vyoma_fail(errno, "cannot find /dev/vyoma: %m");
	if (has_node(spec) && stat(spec->link.node, &node))
		return vyoma_fail(errno, "cannot put %s into the sandbox: %m", spec->link.node);
	if (make_root(mounts) || make_dev(spec) || make_stdio(spec, broker.st_rdev) ||
	    (has_node(spec) && give_node(spec, &node)) ||
	    mount_new("proc", "/proc", MS_NOEXEC, "hidepid=invisible"))
		return vyoma_fail(errno, "cannot make the sandbox's mount namespace: %m");
	return 0;
}

/* A granted folder can be in this place, or below it, so this enters no other file system. */
static int remove_files_of(uid_t owner, const char *folder, dev_t device)
{
	DIR *listing = opendir(folder);
	struct dirent *entry;
	int err = listing ? 0 : -1;
	struct stat st;

	while (!err && (entry = readdir(listing))) {
		__cleanup(freep) char *path = NULL;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
		    fstatat(dirfd(listing), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) ||
		    st.st_dev != device || st.st_uid != owner)
			continue;
		path = vyoma_format("%s/%s", folder, entry->d_name);
		err = vyoma_remove_tree(path);
	}
	if (listing)
		closedir(listing);
	return err;
}

int namespace_reset(const struct vyoma_spec *spec)
{
	struct stat node = {};
	int err = has_node(spec) ? stat(spec->link.node, &node) : 0;

	namespace_use_view();
	if (!err && has_node(spec))
		err = give_node(spec, &node);
	err = err ?: chmod(NAMESPACE_STDIO, 0600);
	for (size_t i = 0; i < ARRAY_SIZE(scratches); i++)
		err = err ?: remove_files_of(spec->uid, scratches[i].path, scratches[i].device);
	namespace_use_host();
	return err;
}
