// SPDX-License-Identifier: MIT
/*
 * A native app sees the host's files, read-only and without what is private to others, and its
 * granted folders. The loader builds that view, and keeps it up to date for all instances:
 *
 *   mounts.c, watches.c   what the host has, and when that changes
 *   rules.c, plan.c       what the view should then consist of
 *   tree.c, bind.c        the changes that make it so, in the namespace of namespace.c
 */

#include <fcntl.h>
#include <poll.h>

#include "lib/base/problems.h"
#include "run/base/run.h"
#include "run/view/namespace.h"
#include "run/view/tree.h"
#include "run/view/view.h"
#include "run/view/watches.h"

#define RETRY_MS 5000
#define RECOVERED "its view of the host is complete again"

static struct {
	const struct vyoma_spec *spec; /* NULL for an app with no view */
	char *manifest;
	int mountinfo;
	struct plan plan;
	int held[2];
	char *trouble; /* why it does not follow the host */
	char *reported;
	int64_t retry; /* when, since no event will tell that the trouble is over */
	ino_t cgroup; /* the one that is in the view */
} view = { .mountinfo = -1, .held = { -1, -1 }, .retry = VYOMA_NEVER };

void view_set_manifest(char *path)
{
	view.manifest = path;
}

/* An app uses the disk that it runs from, even where its view of that has no anchor. */
static void hold_own_files(void)
{
	const char *paths[] = { view.spec->folder, view.spec->program };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		closep(&view.held[i]);
		view.held[i] = open(paths[i], O_PATH | O_CLOEXEC);
	}
}

static int note_trouble(int err)
{
	if (err) {
		free(view.trouble);
		view.trouble = vyoma_need(strdup(vyoma_error()));
	}
	return err;
}

/* Fails if the view is not as it should be. A missing watch is trouble, but no failure. */
static int update(const struct mounts *mounts)
{
	__cleanup(rules_clear) struct rules rules = {};
	__cleanup(plan_clear) struct plan old = view.plan;
	int missing, unwatched, err;

	watches_begin();
	rules_gather(&rules, view.spec, view.manifest, mounts);
	missing = note_trouble(plan_make(&view.plan, view.spec, &rules, mounts));
	unwatched = note_trouble(watches_end());
	hold_own_files();
	err = note_trouble(tree_update(&old, &view.plan, mounts));
	view.retry = err || unwatched ? vyoma_deadline(RETRY_MS) : VYOMA_NEVER;
	return err ?: missing;
}

static void make_absolute(char **path)
{
	__cleanup(freep) char *cwd = NULL, *relative = NULL;

	if (**path == '/')
		return;
	cwd = getcwd(NULL, 0);
	relative = *path;
	*path = vyoma_format("%s/%s", cwd ?: "", relative);
}

static int create(const struct vyoma_spec *spec)
{
	__cleanup(mounts_clear) struct mounts mounts = {};
	int err;

	view.mountinfo = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
	if (view.mountinfo < 0)
		return note_trouble(
			vyoma_fail(errno, "cannot read the host's mounts: mount /proc"));
	err = note_trouble(mounts_read(&mounts, view.mountinfo) ?: namespace_create(spec, &mounts));
	namespace_use_host();
	return err ?: update(&mounts);
}

static ino_t cgroup_inode(void)
{
	struct stat st;

	return view.spec->cgroup && !stat(view.spec->cgroup, &st) ? st.st_ino : 0;
}

void view_create(struct vyoma_spec *spec)
{
	__cleanup(closep) int cwd = -1;

	if (!spec->native || !spec->uid)
		return;
	view.spec = spec;
	view.cgroup = cgroup_inode();
	for (size_t i = 0; i < spec->dir_count; i++)
		make_absolute(&spec->dirs[i].host);
	cwd = open(".", O_PATH | O_CLOEXEC);
	umask(022);
	if (create(spec)) {
		require(VYOMA_FEATURE_MOUNT_NS);
		require(VYOMA_FEATURE_TMPFS);
		errx(EXIT_RUNNER, "%s", view.trouble);
	}
	if (cwd >= 0 && fchdir(cwd))
		warn("cannot return to the working folder");
	/* A runner that was killed can have left one. */
	vyoma_problem_set(VYOMA_PROBLEM_VIEW, spec->name.text, NULL);
}

static void follow(void)
{
	__cleanup(mounts_clear) struct mounts mounts = {};

	free(view.trouble);
	view.trouble = NULL;
	if (note_trouble(mounts_read(&mounts, view.mountinfo)))
		view.retry = vyoma_deadline(RETRY_MS);
	else
		update(&mounts);
}

int64_t view_poll_for(struct pollfd fds[VIEW_FDS])
{
	fds[0] = (struct pollfd){ .fd = view.mountinfo, .events = POLLPRI };
	fds[1] = (struct pollfd){ .fd = watches_fd(), .events = POLLIN };
	return view.retry;
}

void view_follow(const struct pollfd fds[VIEW_FDS])
{
	if (fds[0].revents)
		tree_close_anchors(&view.plan);
	if ((fds[1].revents && watches_fired()) || fds[0].revents || !vyoma_ms_until(view.retry))
		follow();
}

const char *view_news(void)
{
	__cleanup(freep) char *text = NULL;

	if (view.trouble)
		text = vyoma_format("its view of the host is incomplete: %s", view.trouble);
	if (!strcmp(text ?: "", view.reported ?: ""))
		return NULL;
	vyoma_problem_set(VYOMA_PROBLEM_VIEW, view.spec->name.text, text);
	free(view.reported);
	view.reported = text ? vyoma_need(strdup(text)) : NULL;
	return view.reported ?: RECOVERED;
}

bool view_reset(void)
{
	struct pollfd fds[VIEW_FDS];
	ino_t cgroup;

	if (!view.spec)
		return true;
	view_poll_for(fds);
	if (poll(fds, VIEW_FDS, 0) > 0)
		view_follow(fds);
	/* No watch tells that the daemon has made the cgroup anew. */
	cgroup = cgroup_inode();
	if (cgroup != view.cgroup)
		follow();
	view.cgroup = cgroup;
	return !view.trouble && !namespace_reset(view.spec);
}

void view_enter(const struct vyoma_spec *spec)
{
	namespace_use_view();
	if (chdir(spec->folder))
		err(EXIT_RUNNER, "cannot put %s into the sandbox", spec->folder);
}
