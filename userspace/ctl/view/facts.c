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

/* Returns the cgroup that the daemon has made for a running app, to be freed; or NULL. */
static char *own_cgroup(const struct vyoma_status *app)
{
	__cleanup(freep) char *cgroup = NULL, *all = NULL;

	if (!(app->flags & VYOMA_APP_MANAGED))
		return NULL;
	cgroup = vyoma_cgroup_of((pid_t)app->pid);
	all = realpath(CGROUPS, NULL);
	if (!cgroup || !all || strncmp(cgroup, all, strlen(all)) != 0 || cgroup[strlen(all)] != '/')
		return NULL;
	return vyoma_need(strdup(cgroup));
}

static uint64_t number_in(const char *cgroup, const char *file)
{
	__cleanup(freep) char *text = vyoma_read_line(cgroup, file);

	return text ? strtoull(text, NULL, 10) : 0;
}

/* A managed app's cgroup counts its children too. */
uint64_t memory_bytes(const struct vyoma_status *app)
{
	__cleanup(freep) char *process = vyoma_format("/proc/%u", app->pid), *text = NULL;
	__cleanup(freep) char *cgroup = own_cgroup(app);

	if (cgroup)
		return number_in(cgroup, "memory.current");
	text = vyoma_read_line(process, "statm");
	return text ? strtoull(text + strcspn(text, " "), NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

/* Returns 0 if it has none. */
uint64_t memory_limit(const struct vyoma_status *app)
{
	__cleanup(freep) char *cgroup = own_cgroup(app);

	return cgroup ? number_in(cgroup, "memory.max") : 0;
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
