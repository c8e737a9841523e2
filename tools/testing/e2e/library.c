// SPDX-License-Identifier: MIT
/*
 * Uses libvyoma by its public header alone. With no argument, it needs pong to be running.
 * pubsub.sh starts the apps for "library topics" and "library calls PID".
 */

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <vyoma.h>

#define PATIENCE_MS 120000
#define TEXT_MAX 65536
#define CALLS_MAX 1024

static struct vyoma_connection *conn;
static char long_text[TEXT_MAX + 2];

static const char *text_of_length(size_t len)
{
	memset(long_text, 'x', len);
	long_text[len] = '\0';
	return long_text;
}

static bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout_ms) == 1;
}

static void expect_line(struct vyoma_subscription *sub, const char *topic, const char *text)
{
	struct vyoma_published line;

	assert(vyoma_subscription_next(sub, &line, 0) == 0);
	assert(!strcmp(line.topic, topic) && !strcmp(line.text, text) && line.len == strlen(text));
}

/* An app keeps "a:b" on meter/1. */
static void try_topics(void)
{
	static const char *const patterns[] = { "Meter/#", "+/2", "meter/#/x" };
	struct vyoma_subscription *sub;
	struct vyoma_published line;

	assert(vyoma_subscription_new(&sub, patterns, 0) == -EINVAL);
	assert(vyoma_subscription_new(&sub, patterns, 3) == -EINVAL);
	assert(strstr(vyoma_error(), "'meter/#/x' is not a pattern"));
	assert(vyoma_subscription_new(&sub, patterns, 2) == 0);
	expect_line(sub, "meter/1", "a:b");
	assert(vyoma_subscription_next(sub, &line, 1) == -ETIMEDOUT);
	assert(!is_readable(vyoma_subscription_fd(sub), 0));

	assert(vyoma_publish("unheard", "x", 0) == 0);
	assert(vyoma_publish("METER/2", "", 0) == 0);
	assert(is_readable(vyoma_subscription_fd(sub), 0));
	expect_line(sub, "meter/2", "");
	assert(vyoma_connection_publish(conn, "meter/+", "x", 0) == -EINVAL);
	assert(vyoma_connection_publish(conn, "meter", text_of_length(TEXT_MAX + 1), 0) ==
	       -EMSGSIZE);

	/* Reads end at all sorts of places in these lines. */
	for (size_t len = 0; len <= TEXT_MAX; len += len < 512 ? 1 : len)
		assert(vyoma_connection_publish(conn, "meter", text_of_length(len), 0) == 0);
	for (size_t len = 0; len <= TEXT_MAX; len += len < 512 ? 1 : len)
		expect_line(sub, "meter", text_of_length(len));
	assert(vyoma_subscription_next(sub, &line, 0) == -ETIMEDOUT);
	vyoma_subscription_free(sub);
}

static void expect_answer(const char *name, const char *text, const char *answer)
{
	char *reply;

	assert(vyoma_connection_call(conn, name, text, PATIENCE_MS, &reply) == (int)strlen(answer));
	assert(!strcmp(reply, answer));
	free(reply);
}

static void expect_outcome(unsigned long long id, int error, const char *text)
{
	struct vyoma_outcome outcome;

	assert(vyoma_connection_next(conn, &outcome, PATIENCE_MS) == 0);
	assert(outcome.id == id && outcome.error == error && !strcmp(outcome.text, text));
}

/* "counter" numbers the lines that it reads, and has a held inbox of 4 KiB. It begins stopped. */
static void try_deadlines(pid_t counter)
{
	char *reply;

	assert(vyoma_connection_call(conn, "counter", "x", 20, &reply) == -ETIMEDOUT && !reply);
	assert(strstr(vyoma_error(), "counter has not answered"));
	assert(vyoma_connection_send(conn, "counter", text_of_length(3000), 0) == 0);
	assert(vyoma_connection_send(conn, "counter", long_text, 20) == -ETIMEDOUT);
	assert(vyoma_connection_call(conn, "counter", long_text, 0, &reply) == -ETIMEDOUT);

	/* The second of these has to wait until the first has left the queue at the full inbox. */
	assert(vyoma_connection_begin(conn, "counter", long_text, 50, 1) == 0);
	assert(vyoma_connection_begin(conn, "counter", long_text, -1, 2) == 0);
	expect_outcome(1, -ETIMEDOUT, "timeout");
	assert(vyoma_connection_begin(conn, "counter", "x", 20, 3) == -ETIMEDOUT);
	assert(kill(counter, SIGCONT) == 0);
	expect_outcome(2, 0, "2");

	assert(vyoma_connection_call(conn, "counter", "die", -1, &reply) == -ECONNRESET);
	assert(strstr(vyoma_error(), "counter died before it answered"));
	expect_answer("counter", "x", "1");
}

/* "later" reads two calls, and answers the second first. */
static void try_several(void)
{
	struct vyoma_outcome outcome;

	assert(vyoma_connection_next(conn, &outcome, -1) == -ENOMSG);
	assert(vyoma_connection_begin(conn, "supervisor", "ping", -1, 0) == -EINVAL);
	assert(vyoma_connection_begin(conn, "later", "first", -1, -1ULL) == 0);
	expect_answer("pong", "between", "pong to between");
	assert(vyoma_connection_next(conn, &outcome, 0) == -ETIMEDOUT);
	assert(vyoma_connection_begin(conn, "nobody", "x", -1, 5) == 0);
	assert(vyoma_connection_begin(conn, "later", "second", -1, 0) == 0);
	assert(is_readable(vyoma_connection_fd(conn), 0));
	expect_outcome(5, -ESRCH, "not-running");
	expect_outcome(0, 0, "second");
	expect_outcome(-1ULL, 0, "first");

	for (int id = 0; id < CALLS_MAX; id++)
		assert(vyoma_connection_begin(conn, "pong", "many", PATIENCE_MS, id) == 0);
	assert(vyoma_connection_begin(conn, "pong", "more", PATIENCE_MS, 0) == -EBUSY);
	for (int id = 0; id < CALLS_MAX; id++)
		expect_outcome(id, 0, "pong to many");
}

/* "deaf" reads nothing. */
static void try_sends(void)
{
	struct vyoma_watch *watch;
	struct vyoma_seen seen;

	/* The replies are more than an inbox holds, and nobody reads them. */
	for (int i = 0; i < 8; i++)
		assert(vyoma_connection_send(conn, "pong", text_of_length(60000), PATIENCE_MS) ==
		       0);
	expect_answer("pong", "after", "pong to after");

	/* The loss of an earlier line is not the failure of the next. */
	assert(vyoma_watch_new(&watch, VYOMA_WATCH_EVENTS) == 0);
	assert(vyoma_connection_send(conn, "deaf", "x", 0) == 0);
	assert(vyoma_connection_send(conn, "supervisor", "kill deaf", 0) == 0);
	do
		assert(vyoma_watch_next(watch, &seen, PATIENCE_MS) == 0);
	while (!strstr(seen.text, " spawn deaf "));
	vyoma_watch_free(watch);
	assert(vyoma_connection_send(conn, "deaf", "x", 0) == 0);
	assert(vyoma_connection_send(conn, "nobody", "x", 0) == -ESRCH);
}

static void try_the_rest(void)
{
	struct vyoma_watch *watch = NULL;
	struct vyoma_seen seen;
	unsigned char bytes[64];
	char *reply;

	assert(vyoma_watch_new(&watch, VYOMA_WATCH_EVENTS | VYOMA_WATCH_MESSAGES) == 0);
	assert(vyoma_watch_next(watch, &seen, 0) == -ETIMEDOUT);
	assert(vyoma_call("pong", "one", 10000, &reply) == 11 && !strcmp(reply, "pong to one"));
	free(reply);
	assert(vyoma_send("nobody", "two", 0) == -ESRCH);
	assert(strstr(vyoma_error(), "nobody is not running"));
	assert(vyoma_command("\1Xpong", 6, bytes, sizeof(bytes), -1) == 24 && bytes[0] == 0);
	assert(vyoma_command("\1M", 2, bytes, sizeof(bytes), -1) > 1 && bytes[0] == 1);
	assert(vyoma_send("supervisor", "kill pong", -1) == 0);

	do
		assert(vyoma_watch_next(watch, &seen, 10000) == 0);
	while (strcmp(seen.name, "pong") != 0);
	assert(seen.type == VYOMA_SEEN_MESSAGE && !strcmp(seen.text, "pong to one"));
	do
		assert(vyoma_watch_next(watch, &seen, 10000) == 0);
	while (seen.type != VYOMA_SEEN_EVENT);
	assert(strstr(seen.text, " death pong how=killed signal=9 by=library"));
	vyoma_watch_free(watch);
}

int main(int argc, char **argv)
{
	assert(vyoma_connection_new(&conn) == 0);
	if (argc == 1) {
		try_the_rest();
	} else if (!strcmp(argv[1], "topics")) {
		try_topics();
	} else {
		try_deadlines((pid_t)strtol(argv[2], NULL, 10));
		try_several();
		try_sends();
	}
	vyoma_connection_free(conn);
	return 0;
}
