// SPDX-License-Identifier: MIT
/*
 * The cost of a line, beside its peers. Needs the module loaded, vyoma-run on
 * PATH, and the talkers in its own folder.
 *
 *   bench UNIT RUNS
 *
 * It reads the monotonic clock, which under "scripts/vm --icount" counts
 * instructions; UNIT is only the label for that.
 */

#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "bench.h"
#include "endpoint.h"

enum carrier {
	PIPES,
	RELAY,
	VYOMA
};

static const struct contender {
	const char *label;
	enum carrier carrier;
	char *talker;
} contenders[] = {
	{ "two raw pipes", PIPES, "./talker" },
	{ "poll-loop relay", RELAY, "./talker" },
	{ "Vyoma, native", VYOMA, "./talker" },
	{ "Vyoma, WASI Preview 1", VYOMA, "./talker.wasm" },
	{ "Vyoma, WASI Preview 2", VYOMA, "./talker2.wasm" },
};

static const struct work {
	const char *label;
	char *roles[2];
	char *count;
} works[] = {
	{ "Round trip of a 66-byte line", { "client", "server" }, "10000" },
	{ "Streaming, a 66-byte line to each write", { "source", "sink" }, "50000" },
};

static void make_pipe(int fds[2])
{
	if (pipe2(fds, O_CLOEXEC))
		err(1, "pipe");
}

static void start(const struct contender *who, const struct work *work, int side, int in, int out,
		  int report)
{
	char *head = side ? HEAD_TO_A : HEAD_TO_B;
	char *argv[] = { "vyoma-run",
			 "--name",
			 side ? NAME_B : NAME_A,
			 strstr(who->talker, ".wasm") ? "--" : "--native",
			 who->talker,
			 work->roles[side],
			 work->count,
			 who->carrier == PIPES ? "" : head,
			 NULL };
	char **command = who->carrier == VYOMA ? argv : argv + 4;

	if (fork())
		return;
	dup2(in, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(report, STDERR_FILENO);
	execvp(command[0], command);
	err(1, "%s", command[0]);
}

static void start_on_pipes(const struct contender *who, const struct work *work, int report)
{
	int down[2][2], up[2][2];

	for (int side = 0; side < 2; side++) {
		make_pipe(down[side]);
		make_pipe(up[side]);
	}
	for (int side = 0; side < 2; side++) {
		start(who, work, side, who->carrier == PIPES ? up[!side][0] : down[side][0],
		      up[side][1], report);
	}
	close(up[0][1]);
	close(up[1][1]);
	if (who->carrier == RELAY && !fork()) {
		relay((int[]){ up[0][0], up[1][0] }, (int[]){ down[0][1], down[1][1] });
		_exit(0);
	}
	for (int side = 0; side < 2; side++) {
		close(up[side][0]);
		close(down[side][0]);
		close(down[side][1]);
	}
}

static void start_on_vyoma(const struct contender *who, const struct work *work, int report)
{
	__cleanup(closep) int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	__cleanup(closep) int endpoint = vyoma_endpoint_open();

	if (endpoint < 0)
		errx(1, "%s", vyoma_error());
	start(who, work, 1, null, null, report);
	if (vyoma_endpoint_wait(endpoint, NAME_B, 0, VYOMA_STATE_READY, vyoma_now_ms() + 600000))
		errx(1, "%s", vyoma_error());
	start(who, work, 0, null, null, report);
}

/* Returns the cost of one line, and the sum of the processes' peak memory. */
static double measure(const struct contender *who, const struct work *work, long *peak_kib)
{
	char text[4096] = "";
	struct rusage usage;
	int report[2], status;
	bool failed = false;

	make_pipe(report);
	(who->carrier == VYOMA ? start_on_vyoma : start_on_pipes)(who, work, report[1]);
	close(report[1]);
	for (*peak_kib = 0; wait3(&status, 0, &usage) > 0; *peak_kib += usage.ru_maxrss)
		failed |= status != 0;
	if (read(report[0], text, sizeof(text) - 1) <= 0 || failed)
		errx(1, "%s failed: %s", who->label, text);
	close(report[0]);
	return strtod(text, NULL) / strtod(work->count, NULL);
}

/* Contenders take turns, so that a slow spell of the machine hits them all. */
static void compete(const struct work *work, const char *unit, int runs)
{
	double costs[ARRAY_SIZE(contenders)][RUNS_MAX];
	double pipes;
	long peak_kib[ARRAY_SIZE(contenders)];

	for (int run = 0; run < runs; run++)
		for (size_t i = 0; i < ARRAY_SIZE(contenders); i++)
			costs[i][run] = measure(&contenders[i], work, &peak_kib[i]);

	printf("\n%s (%ld CPU, median of %d)\n  %-24s%14s%9s%12s\n", work->label,
	       sysconf(_SC_NPROCESSORS_ONLN), runs, "", unit, "/ pipes", "peak KiB");
	pipes = median(costs[0], runs);
	for (size_t i = 0; i < ARRAY_SIZE(contenders); i++)
		printf("  %-24s%14.0f%9.2f%12ld\n", contenders[i].label, median(costs[i], runs),
		       median(costs[i], runs) / pipes, peak_kib[i]);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	int runs = parse_runs(argc, argv);

	if (chdir(dirname(argv[0])))
		err(1, "%s", argv[0]);
	for (size_t i = 0; i < ARRAY_SIZE(works); i++)
		compete(&works[i], argv[1], runs);
	return 0;
}
