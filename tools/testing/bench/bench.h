/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_BENCH_H
#define VYOMA_BENCH_H

#include <err.h>

#include "lib/client/endpoint.h"
#include "lines.h"

/* What carries the lines, or restarts the app. */
enum carrier {
	PIPES,
	SOCKETS,
	POLL_RELAY,
	THREAD_RELAY,
	DBUS,
	MOSQUITTO,
	NATS,
	ICEORYX,
	ZENOH,
	S6,
	VYOMA,
};

struct contender {
	const char *name;
	enum carrier carrier;
	char *app; /* native, unless it ends in .wasm, or in .cwasm for stock Wasmtime */
	char *style; /* of talker.c, or NULL for plain reads and writes */
	const struct pubsub *pubsub;
};

struct cost {
	double typical, p99; /* the second is 0 where it is not measured */
};

struct work {
	const char *name;
	struct cost (*measure)(const struct work *work, const struct contender *who);
	const struct contender *contenders; /* up to one with no name */
	unsigned int count;
	unsigned int size; /* of a line, of a burst, or of a crowd */
	unsigned int rate; /* of round trips a second, or 0 for flat out */
	unsigned int subscribers;
	unsigned int patterns; /* of each subscriber, or 0 for just one topic */
};

/* Whether each round trip is timed, and not just all of them together. */
extern enum timing clock_timing;

/* pair.c */
struct cost round_trip(const struct work *work, const struct contender *who);
struct cost stream(const struct work *work, const struct contender *who);
struct cost monitored_stream(const struct work *work, const struct contender *who);
struct cost pinned_pairs(const struct work *work, const struct contender *who);
struct cost cpu_per_trip(const struct work *work, const struct contender *who);

/* contention.c */
struct cost busy_pairs(const struct work *work, const struct contender *who);
struct cost busy_neighbour(const struct work *work, const struct contender *who);

/* topics.c */
struct cost fan_out(const struct work *work, const struct contender *who);

/* crowd.c */
struct cost broadcast(const struct work *work, const struct contender *who);
struct cost among(const struct work *work, const struct contender *who);

/* daemon.c */
struct cost restart(const struct work *work, const struct contender *who);
struct cost idle_memory(const struct work *work, const struct contender *who);
struct cost daemon_memory(const struct work *work, const struct contender *who);

/* The relays route by name, and "@reply: " and "@broadcast: " too. Each ends with its input. */
struct port {
	char name[16];
	int from, to;
};

void poll_relay(const struct port *ports, unsigned int count);
void thread_relay(const struct port *ports, unsigned int count);

#define TO_ALL (-1)

int relay_route(const struct port *ports, unsigned int count, int asker, char **line);

/* broker.c: a dbus-broker of our own, until the returned process is ended. */
#define BUS_ADDRESS "unix:abstract=vyoma-bench"

pid_t broker_start(void);

/* servers.c: what the clients of a carrier need, from before they start until they have ended. */
struct server {
	char address[64];
	char folder[32];
	pid_t pid; /* 0 for a carrier that has no server */
	int log;
};

void server_start(struct server *server, enum carrier carrier);
void server_stop(struct server *server);

/* cpus.c */
unsigned int cpu_count(void);
void move_to_cpu(unsigned int index);
void move_to_any_cpu(void);
long long non_idle_time(void);

/* tally.c */
void tally_reset(unsigned int members);
void tally_check_in(void);
void tally_wait(void);

/* process.c */
#define NUMBERED_NAME "bench-%05u"

pid_t child(void);
pid_t spawn(char *const *argv, int in, int out, int errors);
void reap(unsigned int count);
void end(pid_t pid);
void make_pipe(int fds[2], int size);
void *share(size_t size);
int join(const char *name);
int join_as(unsigned int number, const struct vyoma_spec *grants);
struct cost read_cost(int fd);

static inline int must(int result)
{
	if (result < 0)
		errx(1, "%s", vyoma_error());
	return result;
}

#endif
