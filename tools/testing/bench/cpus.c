// SPDX-License-Identifier: MIT
/* The CPUs that the benchmark was started on, and how long they have been busy. */

#include <sched.h>

#include "bench.h"

static const cpu_set_t *ours(void)
{
	static cpu_set_t set;

	if (!CPU_COUNT(&set) && sched_getaffinity(0, sizeof(set), &set))
		err(1, "sched_getaffinity");
	return &set;
}

unsigned int cpu_count(void)
{
	return CPU_COUNT(ours());
}

static void move_to(const cpu_set_t *set)
{
	if (sched_setaffinity(0, sizeof(*set), set))
		err(1, "sched_setaffinity");
}

/* @index counts our CPUs only. */
void move_to_cpu(unsigned int index)
{
	cpu_set_t one = {};
	int cpu = 0;

	while (!CPU_ISSET(cpu, ours()) || index--)
		cpu++;
	CPU_SET(cpu, &one);
	move_to(&one);
}

void move_to_any_cpu(void)
{
	move_to(ours());
}

/* Sets *@value if @line has @key, and a number after it. */
static bool parse(const char *line, const char *key, long long *value)
{
	const char *found = strstr(line, key);

	if (found)
		*value = strtoll(found + strlen(key) + strspn(found + strlen(key), " :"), NULL, 10);
	return found;
}

/*
 * /proc/stat gives idle time in steps of 10 ms, and /proc/timer_list gives the same count in
 * nanoseconds. That leaves out a sleep that has not ended, so only this CPU's count is exact.
 */
static long long non_idle_time_here(void)
{
	FILE *list = fopen("/proc/timer_list", "re");
	long long time = 0, cpu = -1, idle = 0, iowait = 0, here = sched_getcpu();
	bool found = false;
	char line[256];

	if (!list)
		err(1, "/proc/timer_list");
	while (!found && fgets(line, sizeof(line), list)) {
		parse(line, "now at", &time);
		parse(line, "cpu:", &cpu);
		parse(line, ".idle_sleeptime", &idle);
		found = parse(line, ".iowait_sleeptime", &iowait) && cpu == here;
	}
	fclose(list);
	if (!found || !idle)
		errx(1,
		     "this kernel does not count idle time exactly: it needs CONFIG_NO_HZ_COMMON");
	return time - idle - iowait;
}

/* The nanoseconds in which our CPUs have run interrupts, or any task but the caller. */
long long non_idle_time(void)
{
	struct timespec own;
	long long busy = 0;

	for (unsigned int i = 0; i < cpu_count(); i++) {
		move_to_cpu(i);
		busy += non_idle_time_here();
	}
	move_to_any_cpu();
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
	return busy - own.tv_sec * 1000000000LL - own.tv_nsec;
}
