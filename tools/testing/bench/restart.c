// SPDX-License-Identifier: MIT
/*
 * What the daemon costs: the time from a death to the next instance being ready,
 * and its own memory and wake-ups while 100 apps idle. Needs the module loaded,
 * no daemon running, the programs on PATH, and the talkers in its own folder.
 *
 *   restart UNIT RUNS
 */

#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "bench.h"
#include "command.h"
#include "endpoint.h"

#define IDLE_APPS 100
#define IDLE_SECS 5

static const struct {
	const char *label, *key, *talker;
} kinds[] = {
	{ "native", "exec", "talker" },
	{ "WASI Preview 1", "wasm", "talker.wasm" },
	{ "WASI Preview 2", "wasm", "talker2.wasm" },
};

static char site[] = "/tmp/vyoma-bench-XXXXXX";
static int endpoint;

static int must(int result)
{
	if (result < 0)
		errx(1, "%s", vyoma_error());
	return result;
}

static FILE *create(const char *name, const char *suffix)
{
	__cleanup(freep) char *path = vyoma_name_path(site, name, suffix);

	return vyoma_need(fopen(path, "we"));
}

static void write_site(const char *talkers)
{
	FILE *boot = create("boot", ".toml");

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		FILE *manifest = create(kinds[i].talker, ".toml");

		fprintf(manifest, "[app]\nname = \"kind-%zu\"\n%s = \"%s/%s\"\n", i, kinds[i].key,
			talkers, kinds[i].talker);
		fputs("args = [\"server\", \"1\", \"\"]\n[capabilities]\nstdio = true\n", manifest);
		fclose(manifest);
		fprintf(boot, "[[apps]]\nmanifest = \"%s.toml\"\n", kinds[i].talker);
	}
	for (size_t i = ARRAY_SIZE(kinds); i < IDLE_APPS; i++)
		fprintf(boot, "[[apps]]\nmanifest = \"talker.wasm.toml\"\nname = \"kind-%zu\"\n",
			i);
	fclose(boot);
}

static void await_ready(const char *name)
{
	must(vyoma_endpoint_wait(endpoint, name, 0, VYOMA_STATE_READY, vyoma_deadline(600000)));
}

static void ask(enum vyoma_op op, const char *name)
{
	struct vyoma_cmd cmd = { .op = op, .core = VYOMA_CMD_ANY_CORE };
	static struct vyoma_reply reply;

	vyoma_name_parse(&cmd.name, name, strlen(name));
	must(vyoma_ask(&cmd, &reply, VYOMA_NEVER));
}

/* From the kernel's time of death. A restart by command first, so that this one has no backoff. */
static double measure(const char *name)
{
	struct vyoma_status status;
	struct timespec now;

	ask(VYOMA_OP_RESTART_READY, name);
	must(vyoma_endpoint_status(endpoint, name, &status));
	kill((pid_t)status.pid, SIGKILL);
	must(vyoma_endpoint_wait(endpoint, name, status.id, VYOMA_STATE_GONE, VYOMA_NEVER));
	await_ready(name);
	clock_gettime(CLOCK_BOOTTIME, &now);
	must(vyoma_endpoint_status(endpoint, name, &status));
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec - (double)status.death.uptime_ns;
}

static long status_field(pid_t pid, const char *field)
{
	__cleanup(freep) char *path = vyoma_format("/proc/%d/status", pid);
	__cleanup(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[4096] = "",
	     *at = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, field) : NULL;

	if (!at)
		errx(1, "%s has no %s", path, field);
	return strtol(at + strlen(field), NULL, 10);
}

static void report_idle(pid_t daemon)
{
	long switches;

	sleep(1);
	switches = status_field(daemon, "\nvoluntary_ctxt_switches:");
	sleep(IDLE_SECS);
	printf("\nThe daemon, with %d idle apps\n  %ld KiB resident, of which %ld private; %ld wake-ups in %d s\n",
	       IDLE_APPS, status_field(daemon, "VmRSS:"), status_field(daemon, "RssAnon:"),
	       status_field(daemon, "\nvoluntary_ctxt_switches:") - switches, IDLE_SECS);
}

int main(int argc, char **argv)
{
	int runs = parse_runs(argc, argv);
	char talkers[PATH_MAX], name[32];
	double costs[RUNS_MAX];
	pid_t daemon;

	if (!realpath(dirname(argv[0]), talkers) || !mkdtemp(site))
		err(1, "cannot set up");
	endpoint = must(vyoma_endpoint_open());
	write_site(talkers);
	daemon = fork();
	if (!daemon)
		err(execlp("vyomad", "vyomad", "--config", site, "--state", site, "--logs", site,
			   NULL),
		    "vyomad");
	for (int i = 0; i < IDLE_APPS; i++) {
		snprintf(name, sizeof(name), "kind-%d", i);
		await_ready(name);
	}
	report_idle(daemon);

	printf("\nFrom death to ready again, sandboxed (%ld CPU, median of %d)\n  %-24s%14s\n",
	       sysconf(_SC_NPROCESSORS_ONLN), runs, "", argv[1]);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		snprintf(name, sizeof(name), "kind-%zu", i);
		for (int run = 0; run < runs; run++)
			costs[run] = measure(name);
		printf("  %-24s%14.0f\n", kinds[i].label, median(costs, runs));
	}
	fflush(stdout);
	ask(VYOMA_OP_SHUTDOWN, "");
	waitpid(daemon, NULL, 0);
	err(execlp("rm", "rm", "-r", site, NULL), "rm");
}
