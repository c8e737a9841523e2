// SPDX-License-Identifier: MIT
/* An app's cgroups: its limits, and the way to end all that an instance has started. */

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "daemon/base/cgroup.h"
#include "daemon/base/settings.h"
#include "lib/base/cpu_time.h"
#include "lib/base/features.h"

#define TASKS_MAX 4096

/* No app can have this name. */
#define RUNNERS "@runners"

static char *runners; /* the cgroup of that name */
static bool is_delegated;

/* Which of the limits the kernel can enforce. The apps run without the others. */
static bool limits_memory, limits_cpu, limits_tasks;

static bool has_own_process(const char *path)
{
	/* Only the root, which has no type, may have both processes and children with limits. */
	__cleanup(freep) char *type = vyoma_read_line(path, "cgroup.type");
	__cleanup(freep) char *processes = type ? vyoma_read_line(path, "cgroup.procs") : NULL;

	return processes && *processes;
}

/* Gives the children of @path each controller that it has itself. */
static int enable_controllers(const char *path)
{
	static const char *const controllers[] = { "+memory", "+cpu", "+pids" };

	/* The kernel would enable the last two, and then let no process into a child. */
	if (has_own_process(path))
		return vyoma_fail(EBUSY, "%s has a process of its own", path);
	for (size_t i = 0; i < ARRAY_SIZE(controllers); i++) {
		int err = vyoma_write_file(path, "cgroup.subtree_control", controllers[i]);

		/* EINVAL if the kernel lacks it, and ENOENT if only this cgroup does. */
		if (err && err != -EINVAL && err != -ENOENT)
			return err;
	}
	return 0;
}

static int take_delegated(const char *path)
{
	__cleanup(freep) char *controllers = vyoma_read_line(path, "cgroup.controllers");

	vyomad.cgroup = path;
	is_delegated = true;
	if (!controllers)
		return vyoma_fail(ENOENT, "%s is no cgroup", path);
	return enable_controllers(path) ?: vyoma_make_folders(runners, 0755);
}

static int take_top(void)
{
	int err = enable_controllers(VYOMA_CGROUP_TOP);

	err = err ?: vyoma_make_folders(VYOMA_CGROUP_DIR, 0755);
	return err ?: enable_controllers(VYOMA_CGROUP_DIR);
}

/* With a @delegated cgroup, the cgroups above it belong to the init, and are left alone. */
void cgroup_init(const char *delegated)
{
	runners = vyoma_format("%s/" RUNNERS, delegated ?: VYOMA_CGROUP_DIR);
	if (delegated ? take_delegated(delegated) : take_top())
		errx(EXIT_FAILURE,
		     "%s: give --cgroup a cgroup that may be written to, and has no process of its own",
		     vyoma_error());
	limits_memory = !vyoma_feature_check(VYOMA_FEATURE_MEMORY, vyomad.cgroup);
	limits_cpu = !vyoma_feature_check(VYOMA_FEATURE_CPU, vyomad.cgroup);
	limits_tasks = !vyoma_feature_check(VYOMA_FEATURE_PIDS, vyomad.cgroup);
}

/*
 * Returns the cgroup that a runner is to move to, to be freed; or NULL if it can stay in ours. It
 * moves if the init has delegated our cgroup, since the init then signals every process in it. It
 * also moves if its app has a cpu limit, so that it has a cgroup outside that limit.
 */
char *cgroup_for_runner(const struct vyoma_spec *spec)
{
	if (!is_delegated && !spec->cpu_percent)
		return NULL;
	vyoma_make_folders(runners, 0755);
	return vyoma_need(strdup(runners));
}

/* Returns the cgroup that an app's process is in, to be freed; or NULL before it has entered one. */
static char *cgroup_of_app(pid_t pid)
{
	char *path = vyoma_cgroup_of(pid);
	size_t len = strlen(vyomad.cgroup);

	if (path && !strncmp(path, vyomad.cgroup, len) && path[len] == '/' &&
	    strcmp(path, runners) != 0)
		return path;
	free(path);
	return NULL;
}

/* An app has two, so that its versions can run side by side in a handover. */
char *cgroup_path(const char *name, bool second)
{
	return vyoma_name_path(vyomad.cgroup, name, second ? "~" : "");
}

bool cgroup_holds(const struct cgroup *cgroup, pid_t pid)
{
	__cleanup(freep) char *path = cgroup_of_app(pid);
	size_t len = strlen(cgroup->path);

	return path && !strncmp(path, cgroup->path, len) && (!path[len] || path[len] == '/');
}

static void each_process(const char *path, void (*visit)(const char *pid, const void *data),
			 const void *data)
{
	__cleanup(freep) char *list = vyoma_format("%s/cgroup.procs", path);
	FILE *file = fopen(list, "re");
	char pid[16];

	if (!file)
		return;
	while (fgets(pid, sizeof(pid), file))
		visit(pid, data);
	fclose(file);
}

static void set_file_size(const char *pid, const void *limit)
{
	prlimit((pid_t)strtol(pid, NULL, 10), RLIMIT_FSIZE, limit, NULL);
}

/* Sets RLIMIT_FSIZE for the app @pid, and for all that it has started. */
void cgroup_limit_file_size(pid_t pid, uint64_t bytes)
{
	__cleanup(freep) char *path = cgroup_of_app(pid);

	if (path)
		each_process(path, set_file_size, &(struct rlimit){ bytes, bytes });
}

static void move_to_runners(const char *pid, const void *unused)
{
	vyoma_make_folders(runners, 0755);
	vyoma_write_file(runners, "cgroup.procs", pid);
}

/* What it has counted of CPU time outlives it, for "vyomactl metrics". */
static int remove_outer(const char *path)
{
	vyoma_cpu_time_save(path);
	return rmdir(path);
}

/* Returns whether it is gone. A runner in it is let out, to finish the log. */
static bool remove_cgroup(const char *path)
{
	__cleanup(freep) char *app = NULL, *runner = NULL;

	if (!remove_outer(path) || errno == ENOENT)
		return true;
	app = vyoma_format("%s/" VYOMA_CGROUP_APP, path);
	runner = vyoma_format("%s/" VYOMA_CGROUP_RUNNER, path);
	each_process(runner, move_to_runners, NULL);
	if (!rmdir(runner) || errno == ENOENT)
		rmdir(app);
	return !remove_outer(path);
}

/*
 * The runner writes the app's log, and that must count against a cpu limit. But it must not
 * die with the app, so each gets a cgroup of its own under the one that has the limit.
 */
static int share_cpu_limit(const char *outer, uint32_t percent)
{
	__cleanup(freep) char *cpu = vyoma_format("%u 100000", percent * 1000);
	__cleanup(freep) char *runner = vyoma_format("%s/" VYOMA_CGROUP_RUNNER, outer);
	int err = vyoma_make_folders(runner, 0755);

	err = err ?: vyoma_write_file(outer, "cpu.max", cpu);
	return err ?: enable_controllers(outer);
}

/*
 * The module takes any OOM kill that a cgroup has counted for the cause of its app's death. With
 * no memory controller none is counted, and the cgroup only has to be there.
 */
static bool has_no_oom_kill(const char *path)
{
	__cleanup(freep) char *events =
		vyoma_read_line(path, limits_memory ? "memory.events" : "cgroup.events");

	return events && (!limits_memory || strstr(events, "oom_kill 0"));
}

static int limit_memory(const struct vyoma_spec *spec)
{
	__cleanup(freep) char *memory = vyoma_format("%llu", (unsigned long long)spec->memory);

	/* Otherwise swap would stretch the limit. The file is there only if there can be any. */
	vyoma_write_file(spec->cgroup, "memory.swap.max", "0");
	/* With the second, an app that has lost a child to the OOM killer does not seem to run on. */
	return vyoma_write_file(spec->cgroup, "memory.max", memory) ?:
		       vyoma_write_file(spec->cgroup, "memory.oom.group", "1");
}

static int make(const char *outer, const struct vyoma_spec *spec)
{
	__cleanup(freep) char *tasks = vyoma_format("%d", TASKS_MAX);
	/* A daemon that was killed can have left one, with a process that is still dying in it. */
	bool stays = !remove_cgroup(outer);
	int err = 0;

	if (stays && !has_no_oom_kill(outer))
		return vyoma_fail(EBUSY, "%s still holds what the OOM killer has ended", outer);
	if (spec->cpu_percent)
		err = share_cpu_limit(outer, spec->cpu_percent);
	else if (stays)
		vyoma_write_file(outer, "cpu.max", "max");
	err = err ?: vyoma_make_folders(spec->cgroup, 0755);
	if (!err && limits_memory)
		err = limit_memory(spec);
	if (!err && limits_tasks)
		err = vyoma_write_file(spec->cgroup, "pids.max", tasks);
	return err;
}

/*
 * Applies the limits of @spec, and sets spec->cgroup to the cgroup that the app is to enter. It
 * also tells the runner there of the limits that are left to it.
 */
int cgroup_prepare(struct cgroup *cgroup, struct vyoma_spec *spec)
{
	int err = 0;

	if (!limits_cpu)
		spec->cpu_percent = 0;
	spec->no_memory_controller = !limits_memory;
	spec->user_tasks = limits_tasks ? 0 : TASKS_MAX;
	spec->cgroup =
		vyoma_format(spec->cpu_percent ? "%s/" VYOMA_CGROUP_APP : "%s", cgroup->path);
	if (!cgroup->is_reusable || cgroup->memory != spec->memory ||
	    cgroup->cpu_percent != spec->cpu_percent || !has_no_oom_kill(spec->cgroup))
		err = make(cgroup->path, spec);
	cgroup->is_gone = false;
	cgroup->is_reusable = !err;
	cgroup->memory = spec->memory;
	cgroup->cpu_percent = spec->cpu_percent;
	return err;
}

/* Opens a file of the cgroup that the app itself is in. */
static int open_inner(const struct cgroup *cgroup, const char *file, int flags)
{
	__cleanup(freep) char *inner =
		vyoma_format("%s/" VYOMA_CGROUP_APP "/%s", cgroup->path, file);
	__cleanup(freep) char *outer = vyoma_format("%s/%s", cgroup->path, file);
	int fd = cgroup->is_reusable && !cgroup->cpu_percent ? -1 : open(inner, flags | O_CLOEXEC);

	return fd < 0 ? open(outer, flags | O_CLOEXEC) : fd;
}

/* Kills what is left in it. Returns whether it is empty; if not, its events will poll when it is. */
bool cgroup_empty(struct cgroup *cgroup)
{
	__cleanup(closep) int killer = -1;
	char events[64] = "";

	if (cgroup->events < 0 && !cgroup->is_gone)
		cgroup->events = open_inner(cgroup, "cgroup.events", O_RDONLY);
	if (pread(cgroup->events, events, sizeof(events) - 1, 0) < 0 ||
	    strcmp(events, "populated 0\nfrozen 0\n") != 0)
		cgroup->is_reusable = false;
	if (!strstr(events, "populated 1")) {
		closep(&cgroup->events);
		cgroup->events = -1;
		return true;
	}
	killer = open_inner(cgroup, "cgroup.kill", O_WRONLY);
	vyoma_write_all(killer, "1", 1);
	return false;
}

/* Returns whether it is gone. */
bool cgroup_remove(struct cgroup *cgroup)
{
	cgroup->is_reusable = false;
	cgroup->is_gone = cgroup->is_gone || remove_cgroup(cgroup->path);
	return cgroup->is_gone;
}
