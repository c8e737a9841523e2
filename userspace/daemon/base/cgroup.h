/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_BASE_CGROUP_H
#define VYOMAD_BASE_CGROUP_H

#include "lib/base/spec.h"

/* One of an app's two cgroups. It is reused, unless its limits change or a kill has hit it. */
struct cgroup {
	char *path;
	bool is_gone; /* for sure */
	bool is_reusable; /* we have made it with these limits, and have killed nothing in it */
	uint64_t memory;
	uint32_t cpu_percent;
	int events; /* its cgroup.events while we wait for it to empty, or -1 */
};

void cgroup_init(const char *delegated);
char *cgroup_for_runner(const struct vyoma_spec *spec);
char *cgroup_path(const char *name, bool second);
bool cgroup_holds(const struct cgroup *cgroup, pid_t pid);
void cgroup_limit_file_size(pid_t pid, uint64_t bytes);
int cgroup_prepare(struct cgroup *cgroup, struct vyoma_spec *spec);
bool cgroup_empty(struct cgroup *cgroup);
bool cgroup_remove(struct cgroup *cgroup);

#endif
