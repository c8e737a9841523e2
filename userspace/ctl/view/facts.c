// SPDX-License-Identifier: MIT
/* What every report says of an app, so that list, status and top agree. */

#include "ctl/view/facts.h"
#include "ctl/view/print.h"
#include "lib/base/cpu_time.h"
#include "lib/config/boot.h"

#define CGROUPS VYOMA_RUN_DIR "/cgroup"

bool runs(const struct vyoma_status *app)
{
	return app->state != VYOMA_STATE_GONE;
}

const char *state_word(const struct vyoma_status *app, const json_t *unit)
{
	const char *word = text_of(unit, "state");

	if (runs(app))
		return app->marks & VYOMA_MARK_STOPPING ? "stopping" : "running";
	/* The daemon may not have heard of the death yet. */
	return word && strcmp(word, "running") != 0 ? word : "dead";
}

unsigned int restarts(const struct vyoma_status *app)
{
	return app->deaths - (app->deaths && !runs(app));
}

static bool is_inside(const char *path, const char *folder)
{
	return folder && !strncmp(path, folder, strlen(folder)) && path[strlen(folder)] == '/';
}

/* Whether the daemon has made this cgroup. Its own is looked up again only if it seems not. */
static bool is_daemons(const char *cgroup)
{
	static char *all;

	if (is_inside(cgroup, all))
		return true;
	free(all);
	all = realpath(CGROUPS, NULL);
	return is_inside(cgroup, all);
}

static uint64_t number_in(const char *cgroup, const char *file)
{
	__cleanup(freep) char *text = vyoma_read_line(cgroup, file);

	return text ? strtoull(text, NULL, 10) : 0;
}

static uint64_t resident_bytes(unsigned long pid)
{
	__cleanup(freep) char *process = vyoma_format("/proc/%lu", pid);
	__cleanup(freep) char *text = vyoma_read_line(process, "statm");

	return text ? strtoull(text + strcspn(text, " "), NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

static uint64_t resident_bytes_in(const char *cgroup)
{
	__cleanup(freep) char *path = vyoma_format("%s/cgroup.procs", cgroup);
	FILE *list = fopen(path, "re");
	uint64_t sum = 0;
	char pid[16];

	if (!list)
		return 0;
	while (fgets(pid, sizeof(pid), list))
		sum += resident_bytes(strtoul(pid, NULL, 10));
	fclose(list);
	return sum;
}

/* A managed app's children count too. With no memory controller, its cgroup only lists them. */
uint64_t memory_bytes(const struct vyoma_status *app, uint64_t *limit)
{
	__cleanup(freep) char *cgroup =
		app->flags & VYOMA_APP_MANAGED ? vyoma_cgroup_of((pid_t)app->pid) : NULL;
	bool own = cgroup && is_daemons(cgroup);

	if (limit)
		*limit = own ? number_in(cgroup, "memory.max") : 0;
	if (own)
		return number_in(cgroup, "memory.current") ?: resident_bytes_in(cgroup);
	return resident_bytes(app->pid);
}

/* Of all instances of an app of the daemon. It has a second cgroup for a handover. */
uint64_t cpu_usec(const char *name)
{
	__cleanup(freep) char *first = vyoma_name_path(CGROUPS, name, "");
	__cleanup(freep) char *second = vyoma_name_path(CGROUPS, name, "~");

	return vyoma_cpu_time(first) + vyoma_cpu_time(second);
}

__u64 drops_sum(const __u64 drops[VYOMA_DROP_SLOTS])
{
	__u64 sum = 0;

	for (int reason = 0; reason < VYOMA_DROP_SLOTS; reason++)
		sum += drops[reason];
	return sum;
}

/* Both ways. */
__u64 dropped(const struct vyoma_status *app)
{
	return drops_sum(app->dropped_in) + drops_sum(app->dropped_out);
}
