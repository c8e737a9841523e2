// SPDX-License-Identifier: MIT
/*
 * What libvyoma and "vyomactl call" cost for each 66-byte line, with the app's share, beside two
 * raw pipes and beside a program that does nothing. tools/testing/bench/client runs it.
 */

#include <err.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "lib/base/paths.h"
#include "lib/client/endpoint.h"
#include "lines.h"

#define TIMEOUT_MS 60000
#define BURST 100

static char text[SHORT_LINE];
static struct vyoma_connection *conn;
static struct vyoma_subscription *sub;
static int to_pipe[2], from_pipe[2];

static int must(int result)
{
	if (result < 0)
		errx(1, "%s", vyoma_error());
	return result;
}

/* Sends each line back behind @head. */
static _Noreturn void echo(int in, int out, const char *head)
{
	struct lines lines = lines_new(in, out, head, SHORT_LINE);

	for (;;) {
		if (read(in, lines.text, SHORT_LINE) != SHORT_LINE ||
		    write(out, lines.sent, lines.sent_len) < 0)
			_exit(1);
	}
}

/* Reads and checks numbered lines, for ever. */
static _Noreturn void sink(int in)
{
	struct lines lines = lines_new(in, -1, "", SHORT_LINE);

	for (unsigned int n = 0;; n++)
		line_receive(&lines, n);
}

static pid_t start_app(const char *name)
{
	struct vyoma_spec spec = { .flags = VYOMA_APP_STDIO };
	__cleanup(closep) int endpoint = must(vyoma_endpoint_open());
	pid_t pid = fork();

	if (pid) {
		must(vyoma_endpoint_wait(endpoint, name, 0, VYOMA_STATE_READY, VYOMA_NEVER));
		return pid;
	}
	endpoint = must(vyoma_endpoint_open());
	vyoma_name_parse(&spec.name, name, strlen(name));
	must(vyoma_endpoint_register(endpoint, &spec));
	if (!strcmp(name, "echo"))
		echo(endpoint, endpoint, "@reply: ");
	sink(endpoint);
}

static void check_answer(int len, char *answer)
{
	if (must(len) != SHORT_LINE - 1 || strcmp(answer, text) != 0)
		fail("an answer is wrong");
	free(answer);
}

static void by_pipes(void)
{
	char line[SHORT_LINE];

	if (write(to_pipe[1], text, SHORT_LINE) < 0 ||
	    read(from_pipe[0], line, SHORT_LINE) != SHORT_LINE)
		fail("a pipe has failed");
}

static void call_once(void)
{
	char *answer;
	int len = vyoma_call("echo", text, TIMEOUT_MS, &answer);

	check_answer(len, answer);
}

static void call_connected(void)
{
	char *answer;
	int len = vyoma_connection_call(conn, "echo", text, TIMEOUT_MS, &answer);

	check_answer(len, answer);
}

static void call_in_bursts(void)
{
	struct vyoma_outcome outcome;

	for (unsigned int id = 0; id < BURST; id++)
		must(vyoma_connection_begin(conn, "echo", text, TIMEOUT_MS, id));
	for (unsigned int id = 0; id < BURST; id++)
		if (must(vyoma_connection_next(conn, &outcome, -1)) || outcome.id != id ||
		    strcmp(outcome.text, text) != 0)
			fail("an outcome is wrong");
}

static const char *next_for_sink(void)
{
	static unsigned int n;

	line_number(text, n++);
	return text;
}

static void send_once(void)
{
	must(vyoma_send("sink", next_for_sink(), TIMEOUT_MS));
}

static void send_connected(void)
{
	must(vyoma_connection_send(conn, "sink", next_for_sink(), TIMEOUT_MS));
}

static void hear(void)
{
	struct vyoma_published line;

	if (must(vyoma_subscription_next(sub, &line, -1)) || strcmp(line.text, text) != 0)
		fail("a published line is wrong");
}

static void publish_once(void)
{
	must(vyoma_publish("meter/1/power", text, TIMEOUT_MS));
	hear();
}

static void publish_connected(void)
{
	must(vyoma_connection_publish(conn, "meter/1/power", text, TIMEOUT_MS));
	hear();
}

/* Its output is left in a pipe, to be checked. */
static void run(char *const *argv)
{
	posix_spawn_file_actions_t actions;
	int status = 1;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, from_pipe[1], STDOUT_FILENO);
	if (posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ) ||
	    waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s has failed", argv[0]);
	posix_spawn_file_actions_destroy(&actions);
}

static void run_true(void)
{
	run((char *[]){ "true", NULL });
}

static void run_vyomactl(void)
{
	char line[SHORT_LINE];

	run((char *[]){ "vyomactl", "call", "echo", text, NULL });
	if (read(from_pipe[0], line, SHORT_LINE) != SHORT_LINE ||
	    memcmp(line, text, SHORT_LINE - 1) != 0)
		fail("vyomactl has printed the wrong answer");
}

static const struct work {
	const char *name;
	void (*step)(void);
	unsigned int steps, lines; /* in each step */
	bool is_peer; /* of the rows after it */
} works[] = {
	{ "a round trip on two pipes", by_pipes, 2000, 1, true },
	{ "vyoma_call", call_once, 2000, 1 },
	{ "vyoma_connection_call", call_connected, 2000, 1 },
	{ "vyoma_connection_begin and _next", call_in_bursts, 20, BURST },
	{ "vyoma_send", send_once, 2000, 1 },
	{ "vyoma_connection_send", send_connected, 2000, 1 },
	{ "vyoma_publish, and its reading", publish_once, 2000, 1 },
	{ "vyoma_connection_publish, the same", publish_connected, 2000, 1 },
	{ "/bin/true", run_true, 30, 1, true },
	{ "vyomactl call", run_vyomactl, 30, 1 },
};

/* How long all tasks have run. Unlike the clock, this leaves out the waits for the host's files. */
static long long running_time(void)
{
	__cleanup(freep) char *all = NULL;
	char *field;

	/* It is brought up to date when a task leaves the CPU. */
	usleep(1000);
	all = vyoma_read_line("/proc", "schedstat");
	field = all ? strstr(all, "cpu0 ") : NULL;
	for (int i = 0; field && i < 7; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		fail("cannot read /proc/schedstat");
	return strtoll(field, NULL, 10);
}

static double measure(const struct work *work)
{
	long long start;

	for (unsigned int i = 0; i < work->steps / 10; i++)
		work->step();
	start = running_time();
	for (unsigned int i = 0; i < work->steps; i++)
		work->step();
	return (double)(running_time() - start) / work->steps / work->lines;
}

int main(void)
{
	pid_t children[] = { start_app("echo"), start_app("sink"), 0 };
	double peer = 1;

	memset(text, 'x', SHORT_LINE - 1);
	if (pipe(to_pipe) || pipe(from_pipe))
		err(1, "cannot make a pipe");
	children[2] = fork();
	if (!children[2])
		echo(to_pipe[0], from_pipe[1], "");
	must(vyoma_connection_new(&conn));
	must(vyoma_subscription_new(&sub, (const char *[]){ "meter/#" }, 1));

	for (const struct work *work = works; work < works + ARRAY_SIZE(works); work++) {
		double cost = measure(work);

		peer = work->is_peer ? cost : peer;
		printf("%-36s %9.0f %6.2f\n", work->name, cost, cost / peer);
	}
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		if (children[i] <= 0 || waitpid(children[i], NULL, WNOHANG) ||
		    kill(children[i], SIGKILL))
			fail("an app has ended early");
	return 0;
}
