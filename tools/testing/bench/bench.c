// SPDX-License-Identifier: MIT
/*
 * Measures Vyoma beside its peers. Needs root, the module loaded, no daemon and no app
 * running, the programs and s6 on PATH, and the apps in its own folder.
 *
 *   bench mean|each RUNS [PATTERN]
 *
 * For each "WORK/CONTENDER" that matches it prints that name, the median of the runs'
 * costs, and that of their 99th percentiles. Costs are by the monotonic clock, which under
 * "scripts/vm --icount" counts instructions.
 */

#include <libgen.h>
#include <regex.h>
#include <sys/ioctl.h>

#include "bench.h"
#include "pubsub.h"

#define RUNS_MAX 99
#define CONTENDERS_MAX 16

enum timing clock_timing;

static const struct contender all[] = {
	{ "spin-pipes", PIPES, "./talker", "spin" },
	{ "spin-iceoryx", ICEORYX, "./iceoryx", "spin" },
	{ "iceoryx", ICEORYX, "./iceoryx" },
	{ "zenoh", ZENOH, "./zenoh" },
	{ "dbus", DBUS, "./bus" },
	{ "stock-p1", THREAD_RELAY, "talker.cwasm" },
	{ "stock-p2", THREAD_RELAY, "talker2.cwasm" },
	{ "threads", THREAD_RELAY, "./talker" },
	{ "poll", POLL_RELAY, "./talker" },
	{ "sockets", SOCKETS, "./talker" },
	{ "p2", VYOMA, "talker2.wasm" },
	{ "p1", VYOMA, "talker.wasm" },
	{ "native", VYOMA, "./talker" },
	{ "pipes", PIPES, "./talker" },
	{},
};

/* Busy-polling, the middleware and stock Wasmtime have shown what they cost by then. */
static const struct contender *const streamers = all + 7;
static const struct contender *const native_and_pipes = all + 12;

static const struct contender callers[] = {
	{ "nats", NATS, "./request" },
	{ "p1", VYOMA, "talker.wasm", "call" },
	{ "native", VYOMA, "./talker", "call" },
	{},
};

static const struct contender printers[] = {
	{ "p1", VYOMA, "talker.wasm", "stdio" },
	{ "p1-pipes", PIPES, "talker.wasm", "stdio" },
	{ "native", VYOMA, "./talker", "stdio" },
	{ "pipes", PIPES, "./talker", "stdio" },
	{},
};

static const struct contender pollers[] = {
	{ "native", VYOMA, "./talker", "poll" },
	{ "pipes", PIPES, "./talker", "poll" },
	{},
};

static const struct contender epollers[] = {
	{ "native", VYOMA, "./talker", "epoll" },
	{ "pipes", PIPES, "./talker", "epoll" },
	{},
};

static const struct contender cpu_users[] = {
	{ "spin-pipes", PIPES, "./talker", "spin" },
	{ "spin-iceoryx", ICEORYX, "./iceoryx", "spin" },
	{ "iceoryx", ICEORYX, "./iceoryx" },
	{ "p1", VYOMA, "talker.wasm" },
	{ "native", VYOMA, "./talker" },
	{ "pipes", PIPES, "./talker" },
	{},
};

static const struct contender burst_publishers[] = {
	{ "batched", VYOMA, .pubsub = &pubsub_batched },
	{ "mosquitto", MOSQUITTO, .pubsub = &pubsub_mqtt },
	{ "nats", NATS, .pubsub = &pubsub_nats },
	{ "native", VYOMA, .pubsub = &pubsub_vyoma },
	{},
};

/* A batch of one line is no batch. */
static const struct contender *const publishers = burst_publishers + 1;

static const struct contender broadcasters[] = { { "poll", POLL_RELAY }, { "native", VYOMA }, {} };
static const struct contender native[] = { { "native", VYOMA }, {} };
static const struct contender wasi[] = { { "p1", VYOMA, "riser.wasm" }, {} };

static const struct contender supervisors[] = {
	{ "s6", S6, "riser" },
	{ "native", VYOMA, "riser" },
	{ "s6-stock-p1", S6, "riser.cwasm" },
	{ "p1", VYOMA, "riser.wasm" },
	{ "large", VYOMA, "large.wasm" },
	{},
};

static const struct work works[] = {
	{ "trip", round_trip, all, 2000, SHORT_LINE },
	{ "call", round_trip, callers, 2000, SHORT_LINE },
	{ "stdio", round_trip, printers, 2000, SHORT_LINE },
	{ "poll", round_trip, pollers, 2000, SHORT_LINE },
	{ "epoll", round_trip, epollers, 2000, SHORT_LINE },
	{ "stream", stream, streamers, 30000, SHORT_LINE },
	{ "long", stream, streamers, 200, LONG_LINE },
	{ "broadcast", broadcast, broadcasters, 30, 1 },
	{ "bursts", broadcast, broadcasters, 3000, 100 },
	{ "topic-1", fan_out, publishers, 500, 1, .subscribers = 1 },
	{ "topic-10", fan_out, publishers, 100, 1, .subscribers = 10 },
	{ "topic-bursts-10", fan_out, burst_publishers, 500, 100, .subscribers = 10 },
	{ "topic-bursts-100", fan_out, burst_publishers, 200, 100, .subscribers = 100 },
	{ "patterns-1", fan_out, publishers, 10000, 100, .subscribers = 1, .patterns = 1 },
	{ "patterns-1000", fan_out, publishers, 10000, 100, .subscribers = 1, .patterns = 1000 },
	{ "among-10", among, native, 2000, 10 },
	{ "among-1000", among, native, 2000, 1000 },
	{ "among-10000", among, native, 2000, 10000 },
	{ "one-pair", pinned_pairs, native_and_pipes, 40000, 1 },
	{ "two-pairs", pinned_pairs, native_and_pipes, 40000, 2 },
	{ "cpu-flat-out", cpu_per_trip, cpu_users, 5000, SHORT_LINE },
	{ "cpu-1000", cpu_per_trip, native_and_pipes, 500, SHORT_LINE, .rate = 1000 },
	{ "cpu-10", cpu_per_trip, native_and_pipes, 20, SHORT_LINE, .rate = 10 },
	{ "busy-pairs", busy_pairs, native_and_pipes },
	{ "neighbour", busy_neighbour, native_and_pipes },
	{ "restart", restart, supervisors, 1 },
	{ "idle-app", idle_memory, wasi, .size = 10 },
	{ "idle-daemon", daemon_memory, wasi, .size = 100 },
	/* Last, since a monitor may leave the module slower for as long as it is loaded. */
	{ "monitored", monitored_stream, native_and_pipes, 30000, SHORT_LINE },
};

static bool wanted(const regex_t *pattern, const struct work *work, const struct contender *who)
{
	__cleanup(freep) char *name = vyoma_format("%s/%s", work->name, who->name);

	return !regexec(pattern, name, 0, NULL, 0);
}

/* Contenders take turns, so that a slow spell of the machine hits them all. */
static void compete(const struct work *work, const regex_t *pattern, unsigned int runs)
{
	double typical[CONTENDERS_MAX][RUNS_MAX] = {}, p99[CONTENDERS_MAX][RUNS_MAX] = {};
	const struct contender *who = work->contenders;

	for (unsigned int run = 0; run < runs; run++) {
		for (size_t i = 0; who[i].name; i++) {
			struct cost cost = {};

			/* A line that is lost can leave both ends waiting. */
			alarm(600);
			if (wanted(pattern, work, &who[i]))
				cost = work->measure(work, &who[i]);
			typical[i][run] = cost.typical;
			p99[i][run] = cost.p99;
		}
	}
	for (size_t i = 0; who[i].name; i++)
		if (typical[i][0] > 0)
			printf("%s/%s %.0f %.0f\n", work->name, who[i].name,
			       percentile(typical[i], runs, 50), percentile(p99[i], runs, 50));
	fflush(stdout);
}

/* Our broadcasts would reach a box's real apps. */
static void need_an_idle_box(void)
{
	__cleanup(closep) int endpoint = must(vyoma_endpoint_open());
	__cleanup(closep) int supervisor = ioctl(endpoint, VYOMA_IOC_SUPERVISE, 0);
	struct vyoma_status status = {};

	if (supervisor < 0)
		errx(1, "vyomad is running: stop it and its apps first");
	while (must(vyoma_endpoint_next(endpoint, &status)))
		if (status.state != VYOMA_STATE_GONE)
			errx(1, "%s is running: stop all apps first", status.name);
}

int main(int argc, char **argv)
{
	long runs = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	regex_t pattern;

	if (runs < 1 || runs > RUNS_MAX ||
	    regcomp(&pattern, argc > 3 ? argv[3] : "", REG_EXTENDED | REG_NOSUB))
		errx(2, "usage: bench mean|each RUNS [PATTERN]");
	clock_timing = strcmp(argv[1], "each") ? TIME_MEAN : TIME_EACH;
	need_an_idle_box();
	if (chdir(dirname(argv[0])))
		err(1, "%s", argv[0]);
	for (size_t i = 0; i < ARRAY_SIZE(works); i++)
		compete(&works[i], &pattern, runs);
	return 0;
}
