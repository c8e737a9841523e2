// SPDX-License-Identifier: MIT
/* What a supervisor costs: the time to bring a killed app back, and memory while apps idle. */

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "bench.h"
#include "lib/base/files.h"
#include "lib/client/command.h"
#include "lib/config/boot.h"

#define IDLE_SECS 5
#define PATIENCE_SECS 120

/* Longer than the second after which s6 restarts at once. */
#define SETTLE_US 1500000

static char site[32];
static pid_t supervisor;

static __printf(2, 3) void put(const char *file, const char *format, ...)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", site, file);
	__cleanup(closep) int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0755);
	va_list args;

	va_start(args, format);
	if (vdprintf(fd, format, args) < 0)
		err(1, "%s", path);
	va_end(args);
}

static void make_site(void)
{
	snprintf(site, sizeof(site), "/tmp/vyoma-bench-XXXXXX");
	if (!mkdtemp(site))
		err(1, "%s", site);
}

static void ask(enum vyoma_op op, const char *name)
{
	struct vyoma_cmd cmd = { .op = op, .core = VYOMA_CMD_ANY_CORE };
	static struct vyoma_reply reply;

	vyoma_name_parse(&cmd.name, name, strlen(name));
	must(vyoma_ask(&cmd, &reply, VYOMA_NEVER));
}

static void await_up(int fd)
{
	char line[64] = "";

	if (read(fd, line, sizeof(line) - 1) <= 0 || !strstr(line, "up\n"))
		errx(1, "an app did not come up");
}

/* The apps are app-0 and so on. */
static void start_vyomad(const struct contender *who, unsigned int apps)
{
	__cleanup(freep) char *app = vyoma_need(realpath(who->app, NULL));
	char *argv[] = { "vyomad", "--config", site, "--state", site, "--logs", site, NULL };

	make_site();
	put("vyoma.toml", "[app]\nname = 'app'\n%s = '%s'\n[capabilities]\nstdio = true\n",
	    strstr(app, ".wasm") ? "wasm" : "exec", app);
	for (unsigned int i = 0; i < apps; i++)
		put("boot.toml", "[[apps]]\nmanifest = 'vyoma.toml'\nname = 'app-%u'\n", i);
	supervisor = child();
	if (supervisor)
		return;
	/* If we are interrupted it is to stop its apps, which would outlive any other signal. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGUSR1);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(argv[0], argv);
	err(1, "%s", argv[0]);
}

static void link_into_site(const char *path, const char *name)
{
	__cleanup(freep) char *target = vyoma_need(realpath(path, NULL));
	__cleanup(freep) char *link = vyoma_format("%s/%s", site, name);

	if (symlink(target, link))
		err(1, "%s", link);
}

/* The service's "run" is the app itself, or has Wasmtime as its interpreter: no shell. */
static int start_s6(const struct contender *who)
{
	int in[2], out[2];

	make_site();
	if (strstr(who->app, ".cwasm")) {
		/* By links, since a "#!" line can hold no path with a space. */
		link_into_site("stock", "stock");
		link_into_site(who->app, "app.cwasm");
		put("run", "#!./stock app.cwasm\n");
	} else {
		link_into_site(who->app, "run");
	}
	put("notification-fd", "%d\n", STDERR_FILENO);
	make_pipe(in, 0);
	make_pipe(out, 0);
	supervisor = spawn((char *[]){ "s6-supervise", site, NULL }, in[0], out[1], STDERR_FILENO);
	return out[0];
}

static void stop(const struct contender *who)
{
	if (who->carrier == S6)
		kill(supervisor, SIGTERM);
	else
		ask(VYOMA_OP_SHUTDOWN, "");
	waitpid(supervisor, NULL, 0);
	vyoma_remove_tree(site);
	/* Its links lead to the site, which anyone could now make again. */
	if (who->carrier != S6)
		vyoma_remove_tree(VYOMA_RUN_DIR);
}

/* The benchmark has the name "bench" until it dies, so each measure is a process of its own. */
static struct cost apart(struct cost (*measure)(const struct work *, const struct contender *),
			 const struct work *work, const struct contender *who)
{
	struct cost cost;
	int report[2];

	make_pipe(report, 0);
	if (!child()) {
		alarm(PATIENCE_SECS);
		cost = measure(work, who);
		dprintf(report[1], "%.0f %.0f\n", cost.typical, cost.p99);
		_exit(0);
	}
	close(report[1]);
	cost = read_cost(report[0]);
	reap(1);
	return cost;
}

/* Adds the children of @parent to @pids, and theirs. */
static size_t descendants(pid_t parent, pid_t *pids)
{
	__cleanup(freep) char *task = vyoma_format("/proc/%d/task/%d", parent, parent);
	__cleanup(freep) char *list = vyoma_read_line(task, "children");
	size_t count = 0;
	pid_t pid;

	for (char *at = list; at && (pid = (pid_t)strtol(at, &at, 10));) {
		pids[count++] = pid;
		count += descendants(pid, pids + count);
	}
	return count;
}

/* A restart by command comes first, so that the one that is timed has no backoff. */
static pid_t settled_app(const struct contender *who, int ear)
{
	__cleanup(closep) int endpoint = must(vyoma_endpoint_open());
	struct vyoma_status status;
	pid_t pids[8] = {};

	if (who->carrier != S6) {
		ask(VYOMA_OP_RESTART_READY, "app-0");
		await_up(ear);
	}
	usleep(SETTLE_US);
	if (who->carrier == S6 && descendants(supervisor, pids))
		return pids[0];
	must(vyoma_endpoint_status(endpoint, "app-0", &status));
	if (who->carrier == S6 || !status.pid)
		errx(1, "an app did not stay up");
	return (pid_t)status.pid;
}

/* A restart includes waits, which are no instructions: so this is the time that tasks have run. */
static double busy_time(void)
{
	FILE *file = vyoma_need(fopen("/proc/schedstat", "re"));
	__cleanup(freep) char *line = NULL;
	size_t capacity = 0;
	double sum = 0;

	while (getline(&line, &capacity, file) > 0) {
		char *at = strchr(line, ' ');

		for (int field = 1; !strncmp(line, "cpu", 3) && field <= 7; field++)
			sum += strtod(at, &at) * (field == 7);
	}
	fclose(file);
	return sum;
}

static struct cost time_restarts(const struct work *work, const struct contender *who)
{
	__cleanup(freep) double *costs = vyoma_need(calloc(work->count, sizeof(*costs)));
	int ear = who->carrier == S6 ? start_s6(who) : join("bench");

	if (who->carrier != S6)
		start_vyomad(who, 1);
	await_up(ear);
	for (unsigned int i = 0; i < work->count; i++) {
		pid_t app = settled_app(who, ear);
		double start = clock_timing == TIME_EACH ? (double)now() : busy_time();

		kill(app, SIGKILL);
		await_up(ear);
		costs[i] = (clock_timing == TIME_EACH ? (double)now() : busy_time()) - start;
	}
	stop(who);
	return (struct cost){ percentile(costs, work->count, 50) };
}

struct cost restart(const struct work *work, const struct contender *who)
{
	return apart(time_restarts, work, who);
}

/* Adds up the lines of the files that match @files, in /proc/@pid, which have the word @field. */
static double sum_of(pid_t pid, const char *files, const char *field)
{
	__cleanup(freep) char *pattern = vyoma_format("/proc/%d/%s", pid, files), *line = NULL;
	size_t capacity = 0;
	double sum = 0;
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		errx(1, "%s has gone", pattern);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		FILE *file = vyoma_need(fopen(found.gl_pathv[i], "re"));

		while (getline(&line, &capacity, file) > 0)
			if (strstr(line, field))
				sum += strtod(strchr(line, ':') + 1, NULL);
		fclose(file);
	}
	globfree(&found);
	return sum;
}

static double wake_ups(const pid_t *pids, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += sum_of(pids[i], "task/*/status", "ctxt_switches:");
	return sum;
}

/*
 * The KiB that belong to one app's processes alone, or to the daemon; and in place of a
 * percentile, how often any of them woke. A page that a runner shares with its app counts once.
 */
static struct cost weigh(const struct work *work, const struct contender *who, bool daemon)
{
	__cleanup(freep) pid_t *pids = vyoma_need(calloc(8, work->size * sizeof(*pids)));
	int ear = join("bench");
	struct cost cost = {};
	size_t count = 1;

	start_vyomad(who, work->size);
	for (unsigned int i = 0; i < work->size; i++)
		await_up(ear);
	usleep(2 * SETTLE_US);
	pids[0] = supervisor;
	if (!daemon)
		count = descendants(supervisor, pids);
	cost.p99 = -wake_ups(pids, count);
	sleep(IDLE_SECS);
	cost.p99 += wake_ups(pids, count);
	for (size_t i = 0; i < count; i++)
		cost.typical += sum_of(pids[i], "smaps_rollup", daemon ? "Rss:" : "Pss_Anon:");
	cost.typical /= daemon ? 1 : work->size;
	stop(who);
	return cost;
}

static struct cost weigh_apps(const struct work *work, const struct contender *who)
{
	return weigh(work, who, false);
}

static struct cost weigh_daemon(const struct work *work, const struct contender *who)
{
	return weigh(work, who, true);
}

struct cost idle_memory(const struct work *work, const struct contender *who)
{
	return apart(weigh_apps, work, who);
}

struct cost daemon_memory(const struct work *work, const struct contender *who)
{
	return apart(weigh_daemon, work, who);
}
