// SPDX-License-Identifier: MIT
/*
 * The app that the contenders run, natively and as a Preview 1 module.
 * talker2.rs is its twin for Preview 2.
 *
 *   talker client|server|source|sink COUNT SIZE HEAD mean|each|marks [STYLE [RATE]]
 *
 * STYLE is how a client and a server talk: see styles[]. With a RATE, the client makes that many
 * round trips a second, and the server sleeps for 1 ms before each answer.
 * A client or a sink ends by printing the cost of a line on stderr.
 */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#ifndef __wasi__
#include <sys/epoll.h>
#endif

#include "lines.h"

#define ANSWER "VYOMA_ANSWER:" CALL_TAG ":"
#define SECOND 1000000000
#define SERVICE_US 1000

struct style {
	const char *name;
	void (*send)(unsigned int n);
	void (*receive)(unsigned int n);
	void (*prepare)(void);
};

static struct lines lines;
static struct style style;
static struct talk talk;
static int must_flush;

static void send_plain(unsigned int n)
{
	line_send(&lines, n);
}

static void receive_plain(unsigned int n)
{
	line_receive(&lines, n);
}

static void receive_answer(unsigned int n)
{
	line_receive_behind(&lines, ANSWER, strlen(ANSWER), n);
}

/* The callee of a call needs no change. */
static void prepare_call(void)
{
	if (!talk.is_client)
		style.receive = receive_plain;
}

/* An app on a pipe has to flush. Vyoma's stdout is a terminal, which the C library flushes. */
static void prepare_stdio(void)
{
	must_flush = !isatty(STDOUT_FILENO);
	lines.text = strndup(lines.text, lines.size);
	if (!lines.text)
		fail("out of memory");
}

static void send_printf(unsigned int n)
{
	line_number(lines.text, n);
	if (printf("%s%s", talk.head, lines.text) < 0 || (must_flush && fflush(stdout)))
		fail("a write fell short");
}

static void receive_getline(unsigned int n)
{
	static size_t capacity;
	static char *line;
	ssize_t len = getline(&line, &capacity, stdin);

	if (len < 0)
		fail("the input ended early");
	message_check(&lines, line, len, n);
}

static void receive_after_poll(unsigned int n)
{
	if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, -1) != 1)
		fail("poll() failed");
	line_receive(&lines, n);
}

static void prepare_spin(void)
{
	if (fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK))
		fail("stdin cannot be made non-blocking");
}

#ifndef __wasi__
static int poller;

static void prepare_epoll(void)
{
	poller = epoll_create1(0);
	if (epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &(struct epoll_event){ EPOLLIN }))
		fail("stdin cannot be added to an epoll set");
}

static void receive_after_epoll(unsigned int n)
{
	if (epoll_wait(poller, &(struct epoll_event){}, 1, -1) != 1)
		fail("epoll_wait() failed");
	line_receive(&lines, n);
}
#endif

/* A short line is written to a pipe whole, so one read has all of it. */
static void receive_spinning(unsigned int n)
{
	ssize_t len;

	do
		len = read(STDIN_FILENO, lines.got, lines.size);
	while (len < 0 && errno == EAGAIN);
	message_check(&lines, lines.got, len, n);
}

static const struct style styles[] = {
	{ "plain", send_plain, receive_plain, NULL },
	{ "call", send_plain, receive_answer, prepare_call },
	{ "stdio", send_printf, receive_getline, prepare_stdio },
	{ "poll", send_plain, receive_after_poll, NULL },
	{ "spin", send_plain, receive_spinning, prepare_spin },
#ifndef __wasi__
	{ "epoll", send_plain, receive_after_epoll, prepare_epoll },
#endif
};

static void choose_style(const char *name)
{
	for (size_t i = 0; i < sizeof(styles) / sizeof(*styles); i++)
		if (!strcmp(name, styles[i].name))
			style = styles[i];
	if (!style.name)
		fail("unknown style: see styles[] in talker.c");
	if (style.prepare)
		style.prepare();
}

static void ask(unsigned int n)
{
	style.send(n);
	style.receive(n);
}

/* The warm-up is flat out, so whatever adapts to the traffic starts from the wrong guess. */
static void ask_at_rate(unsigned int n)
{
	static long long due;
	long long early;

	/* The kernel tidies up after our start for a while, which would outweigh a few trips. */
	if (!n)
		sleep(2);
	due = n < WARM_UP ? now() : due + SECOND / talk.rate;
	early = due - now();
	if (early > 0)
		usleep(early / 1000);
	ask(n);
}

static void serve(unsigned int count)
{
	for (unsigned int n = 0; n < count; n++) {
		style.receive(n);
		if (talk.rate && n >= WARM_UP)
			usleep(SERVICE_US);
		style.send(n);
	}
}

/* A stream begins with one round trip, so that the sink's clock runs for all of it. */
static void source(unsigned int count)
{
	ask(0);
	for (unsigned int n = 0; n < count; n++)
		line_send(&lines, n);
	line_receive(&lines, count);
}

static void sink(unsigned int count)
{
	long long start;

	line_receive(&lines, 0);
	start = now();
	line_send(&lines, 0);
	for (unsigned int n = 0; n < count; n++)
		line_receive(&lines, n);
	fprintf(stderr, "%.0f 0\n", (double)(now() - start) / count);
	line_send(&lines, count);
}

int main(int argc, char **argv)
{
	talk = talk_parse(argc, argv);
	lines = lines_new(STDIN_FILENO, STDOUT_FILENO, talk.head, talk.size);
	choose_style(talk.style);
	if (talk.is_client)
		time_trips(talk.rate ? ask_at_rate : ask, talk.count, talk.timing);
	else if (!strcmp(talk.role, "server"))
		serve(WARM_UP + talk.count);
	else if (!strcmp(talk.role, "source"))
		source(talk.count);
	else
		sink(talk.count);
	return 0;
}
