// SPDX-License-Identifier: MIT
/* Two talkers, and whatever carries their lines. The first asks or sends, the second answers. */

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>

#include "bench.h"

struct pair {
	const struct contender *who;
	char *roles[2];
	const struct work *work;
	enum timing timing;
	unsigned int number; /* among those that run at once */
	int report[2];
	unsigned int processes;
	struct port ports[2];
	struct server server;
};

static bool has_style(const struct contender *who, const char *style)
{
	return who->style && !strcmp(who->style, style);
}

/* These have a talker of their own, which finds the other by itself. */
static bool is_middleware(enum carrier carrier)
{
	return carrier == DBUS || carrier == NATS || carrier == ICEORYX || carrier == ZENOH;
}

static bool can_run(const struct contender *who)
{
	/* It is built only where micromamba can fetch its library, and the report says so. */
	if (who->carrier == ZENOH)
		return !access(who->app, X_OK);
	/* Busy-polling on one CPU would measure only the scheduler's time slice. */
	return !has_style(who, "spin") || cpu_count() > 1;
}

/* What goes before each line that @side sends, or for a peer's own talker its server's address. */
static char *head_of(const struct pair *pair, int side)
{
	const struct contender *who = pair->who;

	if (is_middleware(who->carrier))
		return vyoma_format("%s", pair->server.address);
	if (who->carrier == PIPES || who->carrier == SOCKETS)
		return vyoma_format("%s", "");
	if (side)
		return vyoma_format("@reply: ");
	return vyoma_format(has_style(who, "call") ? "@%s?" CALL_TAG ": " : "@%s: ",
			    pair->ports[1].name);
}

/* Puts the command that runs the talker, if it needs one, at @argv. Returns its end. */
static char **add_runner(char **argv, const struct contender *who, char *name)
{
	bool wasi = strstr(who->app, ".wasm");

	if (strstr(who->app, ".cwasm")) {
		*argv++ = "./stock";
	} else if (who->carrier == VYOMA) {
		*argv++ = "vyoma-run";
		*argv++ = "--name";
		*argv++ = name;
		*argv++ = wasi ? "--" : "--native";
	} else if (wasi) {
		*argv++ = "vyoma-run";
		*argv++ = "--standalone";
		*argv++ = "--";
	}
	return argv;
}

static void start_talker(struct pair *pair, int side, int in, int out)
{
	const struct contender *who = pair->who;
	__cleanup(freep) char *count = vyoma_format("%u", pair->work->count);
	__cleanup(freep) char *size = vyoma_format("%u", pair->work->size);
	__cleanup(freep) char *rate = vyoma_format("%u", pair->work->rate);
	__cleanup(freep) char *head = head_of(pair, side);
	char *talker[] = { who->app,
			   pair->roles[side],
			   count,
			   size,
			   head,
			   timings[pair->timing],
			   who->style ?: "plain",
			   rate,
			   NULL };
	char *argv[4 + ARRAY_SIZE(talker)];

	memcpy(add_runner(argv, who, pair->ports[side].name), talker, sizeof(talker));
	spawn(argv, in, out, pair->report[1]);
	pair->processes++;
}

/* Each pipe holds as much as an inbox. */
static void start_on_pipes(struct pair *pair)
{
	enum carrier carrier = pair->who->carrier;
	int down[2][2], up[2][2];

	for (int side = 0; side < 2; side++) {
		make_pipe(down[side], VYOMA_INBOX_DEFAULT);
		make_pipe(up[side], VYOMA_INBOX_DEFAULT);
		pair->ports[side].from = up[side][0];
		pair->ports[side].to = down[side][1];
	}
	for (int side = 0; side < 2; side++) {
		start_talker(pair, side, carrier == PIPES ? up[!side][0] : down[side][0],
			     up[side][1]);
		close(up[side][1]);
		close(down[side][0]);
	}
	if (carrier != PIPES && !child()) {
		(carrier == POLL_RELAY ? poll_relay : thread_relay)(pair->ports, 2);
		_exit(0);
	}
	pair->processes += carrier != PIPES;
	for (int side = 0; side < 2; side++) {
		close(up[side][0]);
		close(down[side][1]);
	}
}

static void start_on_sockets(struct pair *pair)
{
	int fds[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds))
		err(1, "socketpair");
	for (int side = 0; side < 2; side++) {
		start_talker(pair, side, fds[side], fds[side]);
		close(fds[side]);
	}
}

static void start_on_broker(struct pair *pair)
{
	__cleanup(closep) int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	__cleanup(closep) int endpoint = must(vyoma_endpoint_open());

	start_talker(pair, 1, null, null);
	if (pair->who->carrier == VYOMA)
		must(vyoma_endpoint_wait(endpoint, pair->ports[1].name, 0, VYOMA_STATE_READY,
					 vyoma_deadline(600000)));
	start_talker(pair, 0, null, null);
}

static void start(struct pair *pair)
{
	enum carrier carrier = pair->who->carrier;

	for (int side = 0; side < 2; side++)
		snprintf(pair->ports[side].name, sizeof(pair->ports[side].name), "bench-%u",
			 (2 * pair->number + side) % 10);
	make_pipe(pair->report, 0);
	if (carrier == VYOMA || is_middleware(carrier))
		start_on_broker(pair);
	else if (carrier == SOCKETS)
		start_on_sockets(pair);
	else
		start_on_pipes(pair);
	close(pair->report[1]);
}

/* Returns the CPU time that the whole box spends between the client's two marks, for each trip. */
static struct cost read_marks(const struct pair *pair)
{
	long long busy[2];

	/* Or a busy talker would keep us from reading the time at the mark. */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "cannot get a real-time priority");
	for (int i = 0; i < 2; i++) {
		char text[512] = "";

		if (read(pair->report[0], text, sizeof(text) - 1) != 1)
			errx(1, "a contender failed: %s", text);
		busy[i] = non_idle_time();
	}
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
	close(pair->report[0]);
	return (struct cost){ (double)(busy[1] - busy[0]) / (pair->work->count - 1) };
}

static struct cost run(struct pair *pair)
{
	struct cost cost = {};

	if (!can_run(pair->who))
		return cost;
	server_start(&pair->server, pair->who->carrier);
	start(pair);
	cost = pair->timing == TIME_MARKS ? read_marks(pair) : read_cost(pair->report[0]);
	reap(pair->processes);
	server_stop(&pair->server);
	return cost;
}

struct cost round_trip(const struct work *work, const struct contender *who)
{
	return run(&(struct pair){ who, { "client", "server" }, work, clock_timing });
}

struct cost cpu_per_trip(const struct work *work, const struct contender *who)
{
	return run(&(struct pair){ who, { "client", "server" }, work, TIME_MARKS });
}

struct cost stream(const struct work *work, const struct contender *who)
{
	return run(&(struct pair){ who, { "source", "sink" }, work });
}

/* A stream after a monitor has come and gone. */
struct cost monitored_stream(const struct work *work, const struct contender *who)
{
	struct vyoma_watch *watch;

	must(vyoma_watch_new(&watch, VYOMA_WATCH_MESSAGES));
	vyoma_watch_free(watch);
	return stream(work, who);
}

/* As many pairs as the work's size, each on a CPU of its own. The cost is that of the slower. */
struct cost pinned_pairs(const struct work *work, const struct contender *who)
{
	struct work trips = { .count = work->count, .size = SHORT_LINE };
	struct cost slowest = {};
	struct pair pairs[2];

	if (cpu_count() < 2)
		return slowest;
	for (unsigned int i = 0; i < work->size; i++) {
		move_to_cpu(i);
		pairs[i] = (struct pair){ who, { "client", "server" }, &trips, clock_timing, i };
		start(&pairs[i]);
	}
	move_to_any_cpu();
	for (unsigned int i = 0; i < work->size; i++) {
		struct cost cost = read_cost(pairs[i].report[0]);

		if (cost.typical > slowest.typical)
			slowest = cost;
	}
	reap(2 * work->size);
	return slowest;
}
