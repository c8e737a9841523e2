// SPDX-License-Identifier: MIT

#include <err.h>
#include <mosquitto.h>

#include "fleet/operator/session.h"
#include "link/base/loop.h"
#include "link/broker/broker.h"

#define CONNECT_MS 30000
#define IN_FLIGHT_MAX 16

/* What is not retained asks for an answer now, and is of no use to a box that comes back later. */
#define EXPIRY_SECS 30

static struct broker_settings broker;
static int64_t patience;
static unsigned int connections, failures, in_flight, wakes;
static bool has_lost, has_ended;
static const char *refusal;

unsigned int session_wakes(void)
{
	return wakes;
}

void session_wake(void)
{
	wakes++;
	loop_quit();
}

static void wake(void *unused)
{
	session_wake();
}

void session_wait(int64_t deadline)
{
	struct timer alarm = { .fire = wake };

	timer_set(&alarm, deadline);
	loop_run();
	timer_cancel(&alarm);
}

static void count_connection(void *unused)
{
	connections++;
	session_wake();
}

static void count_failure(void *unused)
{
	failures++;
	session_wake();
}

static int unreachable(void)
{
	const char *detail = broker_state()->detail;

	return vyoma_fail(EHOSTUNREACH, "cannot reach the broker at %s, port %u: %s", broker.host,
			  broker.port, *detail ? detail : "it does not answer");
}

static void note_end(void)
{
	has_ended = true;
	session_wake();
}

/* Otherwise the broker logs an error for each command that an operator runs. */
static void say_goodbye(void)
{
	broker_stop(note_end);
	while (!has_ended)
		session_wait(VYOMA_NEVER);
}

int session_start(const struct vyoma_link_settings *settings, int64_t patience_ms)
{
	static struct broker_listener listener = { .up = count_connection, .down = count_failure };
	int64_t deadline = vyoma_now_ms() + (patience_ms < CONNECT_MS ? patience_ms : CONNECT_MS);

	broker = (struct broker_settings){ .host = settings->host,
					   .port = settings->port,
					   .tls = settings->tls,
					   .ca = settings->ca,
					   .cert = settings->cert,
					   .key = settings->key,
					   .user = settings->user,
					   .password_file = settings->password_file,
					   .prefix = settings->prefix };
	patience = patience_ms;
	broker_listen(&listener);
	broker_start(&broker);
	while (!connections && !failures && vyoma_ms_until(deadline))
		session_wait(deadline);
	if (!connections)
		return unreachable();
	atexit(say_goodbye);
	return 0;
}

int session_resume(void)
{
	int64_t deadline = vyoma_now_ms() + patience;

	if (!broker_state()->up)
		warnx("the broker is away (%s), and is tried for %jd s", broker_state()->detail,
		      (intmax_t)patience / 1000);
	while (!broker_state()->up && vyoma_ms_until(deadline))
		session_wait(deadline);
	return broker_state()->up ? 0 : unreachable();
}

unsigned int session_number(void)
{
	return connections;
}

static void note_outcome(void *unused, uint64_t tag, enum broker_outcome outcome)
{
	in_flight--;
	has_lost |= outcome == BROKER_LOST;
	if (outcome == BROKER_REFUSED)
		refusal = mosquitto_reason_string(broker_refusal());
	session_wake();
}

void session_post(const char *topic, const void *payload, size_t len, bool retain)
{
	int err = broker_publish(
		&(struct broker_publication){ .topic = topic,
					      .payload = payload,
					      .len = len,
					      .retain = retain,
					      .expiry_secs = retain ? 0 : EXPIRY_SECS,
					      .done = note_outcome });

	in_flight += !err;
	has_lost |= err == -ENOTCONN || err == -ENOBUFS;
	if (err == -EMSGSIZE || err == -EINVAL)
		refusal = strerror(-err);
}

int session_refusal(void)
{
	if (!refusal)
		return 0;
	return vyoma_fail(
		EACCES,
		"the broker refuses a message under %s/$fleet/ (%s): give this login the operator's rule",
		broker.prefix, refusal);
}

static int wait_for_fewer(unsigned int most)
{
	int64_t deadline = vyoma_now_ms() + patience;

	for (unsigned int before = in_flight; in_flight > most; before = in_flight) {
		if (!vyoma_ms_until(deadline))
			return unreachable();
		session_wait(deadline);
		if (in_flight < before)
			deadline = vyoma_now_ms() + patience;
	}
	if (refusal || !has_lost)
		return session_refusal();
	has_lost = false;
	return vyoma_fail(ENOTCONN, "the connection to the broker was lost: run the command again");
}

int session_publish(const char *topic, const void *payload, size_t len, bool retain)
{
	int err = wait_for_fewer(IN_FLIGHT_MAX - 1);

	if (!err)
		session_post(topic, payload, len, retain);
	return err;
}

int session_flush(void)
{
	return wait_for_fewer(0);
}
