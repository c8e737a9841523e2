// SPDX-License-Identifier: MIT
/*
 * Each event wakes the loader, so a watch asks for as little as it can: a folder on the way is
 * watched only for being moved, and new entries only where one is awaited.
 */

#include <fcntl.h>
#include <limits.h>
#include <sys/inotify.h>
#include <sys/prctl.h>

#include "lib/base/inotify.h"
#include "lib/base/users.h"
#include "run/base/run.h"
#include "run/view/mounts.h"
#include "run/view/watches.h"

#define ITSELF (IN_MOVE_SELF | IN_DELETE_SELF)
#define REPLACED (IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO)
#define LINKS_MAX 40

struct watch {
	int wd;
	uint32_t mask;
	char *folder;
	char *name; /* of the entry that matters; NULL for any */
};

struct watches {
	struct watch *items;
	size_t count;
};

static struct watches current, previous;
static int inotify = -1;
static int last_errno;

int watches_fd(void)
{
	return inotify;
}

/*
 * A user may have 128 instances, and root is no exception. An instance and its watches count
 * against the effective user that makes it, so each loader borrows an id that nobody else has.
 */
static void open_instance(void)
{
	int dumpable = prctl(PR_GET_DUMPABLE);
	bool borrowed = !seteuid(FIRST_WATCH_UID + getpid());

	inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	last_errno = inotify < 0 ? errno : 0;
	if (borrowed && seteuid(0))
		abort();
	/* The change of user has cleared these two. */
	prctl(PR_SET_DUMPABLE, dumpable);
	parent_bind();
}

void watches_begin(void)
{
	previous = current;
	current = (struct watches){};
	last_errno = 0;
	if (inotify < 0)
		open_instance();
}

static bool in_use(int wd)
{
	for (size_t i = 0; i < current.count; i++)
		if (current.items[i].wd == wd)
			return true;
	return false;
}

int watches_end(void)
{
	for (size_t i = 0; i < previous.count; i++) {
		if (!in_use(previous.items[i].wd))
			inotify_rm_watch(inotify, previous.items[i].wd);
		free(previous.items[i].folder);
		free(previous.items[i].name);
	}
	free(previous.items);
	if (!last_errno)
		return 0;
	if (vyoma_feature_check(VYOMA_FEATURE_INOTIFY, NULL))
		return -ENOSYS;
	return vyoma_fail(
		last_errno,
		"cannot watch the host's files: %s: raise the limits in /proc/sys/fs/inotify",
		strerror(last_errno));
}

/* Returns whether @folder is a folder, and is now watched. */
static bool add(const char *folder, const char *name, uint32_t mask)
{
	struct watch *watch;
	int wd;

	/* Cgroups come and go all the time, and the daemon's list tells of those that matter. */
	if (inotify < 0 || path_in(folder, "/sys"))
		return false;
	for (watch = current.items; watch < current.items + current.count; watch++)
		if ((watch->mask & mask) == mask && !strcmp(watch->folder, folder) &&
		    (!watch->name || (name && !strcmp(watch->name, name))))
			return true;
	wd = inotify_add_watch(inotify, path_or_root(folder),
			       mask | IN_MASK_ADD | IN_ONLYDIR | IN_DONT_FOLLOW);
	if (wd < 0) {
		if (errno == ENOSPC || errno == ENOMEM)
			last_errno = errno;
		return false;
	}
	current.items = vyoma_need(reallocarray(current.items, current.count + 1, sizeof(*watch)));
	current.items[current.count++] = (struct watch){ wd, mask, vyoma_need(strdup(folder)),
							 name ? vyoma_need(strdup(name)) : NULL };
	return true;
}

static bool add_entry(const char *path, uint32_t mask)
{
	__cleanup(freep) char *folder = path_parent(path);

	return *path && add(folder, basename(path), mask);
}

void watch_entries(const char *folder)
{
	add(folder, NULL, REPLACED | IN_CREATE);
}

/* The watch comes before the look, so that no change falls between them. */
static int watch_and_stat(const char *path, struct statx *st)
{
	__cleanup(freep) char *folder = path_parent(path);

	add_entry(path, REPLACED);
	if (!path_stat(AT_FDCWD, path, st))
		return 0;
	/* The folder may be empty now. While it is in use, only its parent tells of its removal. */
	if (add_entry(path, IN_CREATE))
		add_entry(folder, REPLACED);
	return path_stat(AT_FDCWD, path, st);
}

static void replace(char **text, char *fresh)
{
	free(*text);
	*text = fresh;
}

char *watch_path(const char *path, void (*passed)(const char *path))
{
	__cleanup(freep) char *todo = vyoma_need(strdup(path));
	char *real = vyoma_need(strdup("")), *rest = todo, *name, target[PATH_MAX];
	struct statx st;
	int links = 0;
	ssize_t len;

	while ((name = strsep(&rest, "/"))) {
		if (!*name || !strcmp(name, "."))
			continue;
		if (!strcmp(name, "..")) {
			replace(&real, path_parent(real));
			continue;
		}
		replace(&real, vyoma_format("%s/%s", real, name));
		if (passed)
			passed(real);
		if ((rest && rest[strspn(rest, "/.")] && add(real, "", ITSELF)) ||
		    watch_and_stat(real, &st) || !S_ISLNK(st.stx_mode))
			continue;
		/* With a link in a writable folder, an app could steer a grant to any other. */
		len = readlink(real, target, sizeof(target));
		if (len <= 0 || ++links > LINKS_MAX || is_app_user(st.stx_uid)) {
			free(real);
			return NULL;
		}
		replace(&real, *target == '/' ? vyoma_need(strdup("")) : path_parent(real));
		replace(&todo, vyoma_format("%.*s/%s", (int)len, target, rest ?: ""));
		rest = todo;
	}
	return real;
}

static bool matters(const struct inotify_event *event)
{
	const struct watch *watch;

	for (watch = current.items; watch < current.items + current.count; watch++)
		if (watch->wd == event->wd &&
		    (!event->len || !watch->name || !strcmp(watch->name, event->name)))
			return true;
	return event->mask & IN_Q_OVERFLOW;
}

bool watches_fired(void)
{
	_Alignas(struct inotify_event) char buf[4096];
	struct inotify_event *event = NULL;
	ssize_t len = read(inotify, buf, sizeof(buf));
	bool fired = false;

	while ((event = vyoma_inotify_next(buf, len, event)))
		fired |= matters(event);
	return fired;
}
