// SPDX-License-Identifier: MIT

#include <inttypes.h>
#include <sys/param.h>
#include <sys/timerfd.h>

#include "lib/base/paths.h"
#include "link/base/loop.h"
#include "link/spool/clock.h"
#include "link/spool/spool.h"

#define KEY "boots"
#define BOOTS_KEPT 32
#define YEAR_2020_MS INT64_C(1577836800000) /* a clock that says less has not been set */

static uint64_t boot;
static int64_t boot_time_ms;
static int setting_fd;
static void (*on_set)(void);

static void read_clock(void)
{
	/* It never expires, but fails when the clock is set. */
	const struct itimerspec never = { .it_value.tv_sec = INT64_C(1) << 32 };
	struct timespec date, uptime;

	timerfd_settime(setting_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
	clock_gettime(CLOCK_REALTIME, &date);
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	boot_time_ms = (date.tv_sec - uptime.tv_sec) * INT64_C(1000) +
		       (date.tv_nsec - uptime.tv_nsec) / 1000000;
}

static struct watch watch;

static void clock_was_set(void *data, short revents)
{
	uint64_t expired;

	if (read(setting_fd, &expired, sizeof(expired)) > 0)
		loop_watch(&watch, -1, 0);
	read_clock();
	on_set();
}

void clock_start(void (*was_set)(void))
{
	__cleanup(freep) char *id = vyoma_read_line("/proc/sys/kernel/random", "boot_id");

	/* The first group of the id is 32 random bits. */
	boot = id ? strtoull(id, NULL, 16) : arc4random();
	on_set = was_set;
	setting_fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
	watch.ready = clock_was_set;
	loop_watch(&watch, setting_fd, POLLIN);
	read_clock();
}

struct stamp clock_stamp(void)
{
	return (struct stamp){ boot, loop_now(), boot_time_ms };
}

/* The saved list is "BOOT=TIME " for each, with the latest first. Returns 0 if it lacks @which. */
static int64_t saved_boot_time(uint64_t which)
{
	for (char *at = (char *)spool_get(KEY); at && *at; at = strchr(at + 1, ' '))
		if (strtoull(at, &at, 16) == which && *at == '=')
			return MIN(strtoll(at + 1, NULL, 10), INT64_MAX / 4);
		else if (!*at)
			break;
	return 0;
}

int64_t clock_date_ms(const struct stamp *stamp)
{
	static uint64_t last_boot = UINT64_MAX;
	static int64_t last_time;
	int64_t best = boot_time_ms;

	if (stamp->boot != boot) {
		if (stamp->boot != last_boot)
			last_time = saved_boot_time(stamp->boot);
		last_boot = stamp->boot;
		best = last_time;
	}
	return (best >= YEAR_2020_MS ? best : stamp->boot_time_ms) + stamp->ms;
}

int64_t clock_since_boot_ms(const struct stamp *stamp)
{
	int64_t date = clock_date_ms(stamp);

	if (stamp->boot == boot)
		return stamp->ms;
	/* With either clock unset, all that is known is that it came before this boot. */
	return date < YEAR_2020_MS ? -1 : MIN(date - boot_time_ms, -1);
}

void clock_save(void)
{
	const char *old = spool_get(KEY) ?: "", *end;
	__cleanup(freep) char *list = NULL;

	if (boot_time_ms < YEAR_2020_MS || llabs(saved_boot_time(boot) - boot_time_ms) < 100)
		return;
	if (strtoull(old, NULL, 16) == boot && strchr(old, ' '))
		old = strchr(old, ' ') + 1;
	end = old;
	for (int i = 1; i < BOOTS_KEPT && strchr(end, ' '); i++)
		end = strchr(end, ' ') + 1;
	list = vyoma_format("%" PRIx64 "=%" PRId64 " %.*s", boot, boot_time_ms, (int)(end - old),
			    old);
	spool_set(KEY, list);
}
