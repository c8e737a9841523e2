// SPDX-License-Identifier: MIT
/* A cgroup for each instance: its limits, and the way to end all that it started. */

#include <sys/stat.h>

#include "daemon.h"

#define CONTROLLERS "+memory +cpu +pids"
#define TASKS_MAX "4096"

void cgroup_init(void)
{
	if (vyoma_write_file(VYOMA_CGROUP_TOP, "cgroup.subtree_control", CONTROLLERS) ||
	    vyoma_make_folders(VYOMA_CGROUP_DIR, 0755) ||
	    vyoma_write_file(VYOMA_CGROUP_DIR, "cgroup.subtree_control", CONTROLLERS))
		errx(EXIT_FAILURE,
		     "%s: mount cgroup2 on " VYOMA_CGROUP_TOP
		     ", with the memory, cpu and pids controllers",
		     vyoma_error());
}

char *cgroup_path(const char *name)
{
	return vyoma_name_path(VYOMA_CGROUP_DIR, name, "");
}

int cgroup_prepare(const char *path, const struct vyoma_spec *spec)
{
	__cleanup(freep) char *memory = vyoma_format("%llu", (unsigned long long)spec->memory);
	__cleanup(freep) char *cpu = vyoma_format("%u 100000", spec->cpu_percent * 1000);
	int err;

	/* A daemon that was killed can have left one, with limits that no longer hold. */
	rmdir(path);
	err = vyoma_make_folders(path, 0755)			   ?:
		      vyoma_write_file(path, "memory.max", memory) ?:
		      vyoma_write_file(path, "pids.max", TASKS_MAX);
	/* Otherwise swap would stretch the limit. The file is there only if there can be any. */
	vyoma_write_file(path, "memory.swap.max", "0");
	return err ?: spec->cpu_percent ? vyoma_write_file(path, "cpu.max", cpu) : 0;
}

/* Kills what is left in the app's cgroup. Returns whether that is empty, and gone. */
bool cgroup_clear(const char *name)
{
	__cleanup(freep) char *path = cgroup_path(name);

	if (!rmdir(path) || errno == ENOENT)
		return true;
	vyoma_write_file(path, "cgroup.kill", "1");
	return false;
}
