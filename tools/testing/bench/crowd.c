// SPDX-License-Identifier: MIT
/* Many apps. Each is a process that is forked here, and takes its endpoint with no runner. */

#include <fcntl.h>
#include <sys/resource.h>

#include "bench.h"

#define LISTENERS 100
#define SERVERS_MAX 1000

static struct lines lines;
static char (*heads)[16];
static unsigned int servers;

/* App 0 sends, and gets its own lines like the others. The first burst is a warm-up. */
static void take_part(const struct work *work, bool sends, int report)
{
	long long start = 0;

	tally_check_in();
	for (unsigned int n = 0; n < work->count + work->size; n += work->size) {
		if (sends)
			tally_wait();
		if (sends && n == work->size)
			start = now();
		for (unsigned int i = 0; sends && i < work->size; i++)
			line_send(&lines, n + i);
		for (unsigned int i = 0; i < work->size; i++)
			line_receive(&lines, n + i);
		tally_check_in();
	}
	if (sends) {
		tally_wait();
		dprintf(report, "%.0f 0\n", (double)(now() - start) / work->count);
		close(report);
	}
	/* Or its exit would be part of the figure. */
	sleep(1);
}

struct cost broadcast(const struct work *work, const struct contender *who)
{
	struct port ports[LISTENERS] = {};
	int report[2], down[2], up[2];
	struct cost cost;

	tally_reset(LISTENERS);
	make_pipe(report, 0);
	for (unsigned int i = 0; i < LISTENERS; i++) {
		make_pipe(down, VYOMA_INBOX_DEFAULT);
		make_pipe(up, VYOMA_INBOX_DEFAULT);
		if (!child()) {
			if (who->carrier == VYOMA)
				down[0] = up[1] = join_as(i, NULL);
			lines = lines_new(down[0], up[1], "@broadcast: ", SHORT_LINE);
			take_part(work, !i, report[1]);
			_exit(0);
		}
		ports[i] = (struct port){ .from = up[0], .to = down[1] };
		close(down[0]);
		close(up[1]);
		if (!i)
			close(report[1]);
	}
	if (who->carrier == POLL_RELAY && !child()) {
		poll_relay(ports, LISTENERS);
		_exit(0);
	}
	cost = read_cost(report[0]);
	reap(LISTENERS + (who->carrier == POLL_RELAY));
	for (unsigned int i = 0; i < LISTENERS; i++) {
		close(ports[i].from);
		close(ports[i].to);
	}
	return cost;
}

static void ask(unsigned int server, unsigned int n)
{
	memcpy(lines.sent, heads[server], lines.text - lines.sent);
	line_send(&lines, n);
	line_receive(&lines, n);
}

static void ask_next(unsigned int n)
{
	static unsigned int turn;

	ask(turn, n);
	if (++turn == servers)
		turn = 0;
}

static void serve(unsigned int number, unsigned int count)
{
	int fd = join_as(number, NULL);

	lines = lines_new(fd, fd, "@reply: ", SHORT_LINE);
	tally_check_in();
	line_receive(&lines, number);
	line_send(&lines, number);
	for (unsigned int n = number; n < count; n += servers) {
		line_receive(&lines, n);
		line_send(&lines, n);
	}
	line_receive(&lines, count);
}

/* Beyond the servers, the rest of the crowd is endpoints that this process holds. */
static void ask_all(const struct work *work)
{
	struct rlimit files = { work->size + 100, work->size + 100 };
	int fd = join("bench");

	if (setrlimit(RLIMIT_NOFILE, &files))
		err(1, "cannot have %u files", work->size);
	for (unsigned int i = servers; i < work->size - 1; i++)
		join_as(i, NULL);
	heads = vyoma_need(calloc(servers, sizeof(*heads)));
	for (unsigned int i = 0; i < servers; i++)
		snprintf(heads[i], sizeof(heads[i]), "@" NUMBERED_NAME ": ", i % SERVERS_MAX);
	lines = lines_new(fd, fd, heads[0], SHORT_LINE);
	tally_wait();

	/* The first line to an app, and from it, has memory to touch and allocate. */
	for (unsigned int n = 0; n < servers; n++)
		ask(n, n);
	time_trips(ask_next, work->count, clock_timing);
	for (unsigned int i = 0; i < servers; i++) {
		memcpy(lines.sent, heads[i], lines.text - lines.sent);
		line_send(&lines, WARM_UP + work->count);
	}
}

/* One client asks all the servers in turn, by name. */
struct cost among(const struct work *work, const struct contender *who)
{
	struct cost cost;
	int report[2];

	servers = (work->size < SERVERS_MAX ? work->size : SERVERS_MAX) - 1;
	tally_reset(servers);
	for (unsigned int i = 0; i < servers; i++) {
		if (!child()) {
			serve(i, WARM_UP + work->count);
			_exit(0);
		}
	}
	make_pipe(report, 0);
	if (!child()) {
		dup2(report[1], STDERR_FILENO);
		ask_all(work);
		_exit(0);
	}
	close(report[1]);
	cost = read_cost(report[0]);
	reap(servers + 1);
	return cost;
}
