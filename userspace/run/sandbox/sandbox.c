// SPDX-License-Identifier: MIT
/* The steps into the sandbox, in the order that root has to take them. */

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "run/base/run.h"
#include "run/sandbox/calls.h"
#include "run/sandbox/filter.h"
#include "run/sandbox/preopen.h"
#include "run/sandbox/sandbox.h"
#include "run/sandbox/user.h"
#include "run/view/view.h"

void sandbox_pin(const struct vyoma_spec *spec)
{
	cpu_set_t set;

	if (!spec->pinned)
		return;
	CPU_ZERO(&set);
	CPU_SET(spec->core, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		errx(EXIT_RUNNER, "CPU %u is not available: choose one from 0 to %ld", spec->core,
		     sysconf(_SC_NPROCESSORS_ONLN) - 1);
}

void sandbox_check(const struct vyoma_spec *spec)
{
	for (size_t i = 0; i < spec->dir_count; i++) {
		struct stat st;

		if (stat(spec->dirs[i].host, &st) || !S_ISDIR(st.st_mode))
			errx(EXIT_RUNNER, "%s is not a folder: make it first", spec->dirs[i].host);
	}
}

/* Root opens it, since the app's user may not be allowed to enter the folders above it. */
static void open_dirs(struct vyoma_spec *spec)
{
	for (size_t i = 0; i < spec->dir_count; i++)
		spec->dirs[i].host = vyoma_format("/proc/self/fd/%d", preopen_pin(i));
}

/* The app joins the group of each folder that it is given, unless that is root's, or its own choice. */
static size_t groups_of_dirs(const struct vyoma_spec *spec, gid_t *groups)
{
	size_t count = 0;
	struct stat st;

	for (size_t i = 0; i < spec->dir_count; i++)
		if (!stat(spec->dirs[i].host, &st) && st.st_gid && st.st_uid != spec->uid)
			groups[count++] = st.st_gid;
	return count;
}

/* The app's user is its alone, so this counts the same tasks as its cgroup would. */
static void limit_tasks(rlim_t most)
{
	struct rlimit tasks;

	getrlimit(RLIMIT_NPROC, &tasks);
	tasks = (struct rlimit){ MIN(tasks.rlim_cur, most), MIN(tasks.rlim_max, most) };
	if (setrlimit(RLIMIT_NPROC, &tasks))
		err(EXIT_RUNNER, "cannot limit the app's tasks");
}

static void enter_ipc_namespace(void)
{
	if (filter_denies_ipc() || !unshare(CLONE_NEWIPC))
		return;
	err(EXIT_RUNNER, "cannot make an IPC namespace%s",
	    errno == ENOSPC ? ", so raise the sysctl user.max_ipc_namespaces" : "");
}

void sandbox_enter(struct vyoma_spec *spec)
{
	__cleanup(freep) gid_t *groups = NULL;
	size_t group_count;
	int listener;

	if (!spec->uid)
		return;
	groups = vyoma_need(calloc(spec->dir_count + 1, sizeof(*groups)));
	group_count = groups_of_dirs(spec, groups);
	umask(022);
	/* The daemon can set this limit at any time, and a write is then to fail, not to kill. */
	signal(SIGXFSZ, SIG_IGN);
	if (spec->writes_blocked)
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){});
	if (spec->user_tasks)
		limit_tasks(spec->user_tasks);
	if (spec->native) {
		enter_ipc_namespace();
		view_enter(spec);
	} else {
		open_dirs(spec);
	}
	user_enter(spec, groups, group_count);
	parent_bind();

	for (const struct vyoma_dir *dir = spec->dirs; dir < spec->dirs + spec->dir_count; dir++) {
		__cleanup(freep) char *inside = vyoma_format("/%s", dir->guest);

		/* A disk that has gone read-only keeps no app down. */
		if (access(spec->native ? inside : dir->host,
			   R_OK | X_OK | (dir->read_only ? 0 : W_OK)) &&
		    errno != EROFS)
			errx(EXIT_RUNNER,
			     "the app may not %s the folder that it sees as %s: run 'chown %u' on it, or give it a group that may",
			     dir->read_only ? "read" : "write to", dir->guest, spec->uid);
	}
	listener = filter_enter(spec);
	if (listener >= 0)
		calls_hand_over(listener);
}
