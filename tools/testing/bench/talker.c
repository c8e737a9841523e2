// SPDX-License-Identifier: MIT
/*
 * The app that every contender runs, natively and as a Preview 1 module, with
 * plain read() and write(). talker2.rs is its twin for Preview 2.
 *
 *   talker client|server|source|sink COUNT HEAD
 *
 * HEAD is what goes before each line sent. The receiver checks every line. A
 * client or a sink ends by printing the nanoseconds of COUNT lines on stderr.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LINE 66
#define WARM_UP 200

static char out[256], in[65536], *text;
static size_t out_len;

static void fail(const char *why)
{
	fprintf(stderr, "talker: %s\n", why);
	exit(1);
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Four printable bytes that number a line. */
static unsigned int stamp(unsigned int n)
{
	return 0x40404040 | (n & 0x3f) | (n & 0xfc0) << 2 | (n & 0x3f000) << 4 |
	       (n & 0xfc0000) << 6;
}

static void send(unsigned int n)
{
	memcpy(text, &(unsigned int){ stamp(n) }, 4);
	if (write(STDOUT_FILENO, out, out_len) != (ssize_t)out_len)
		fail("a write fell short");
}

static void receive(unsigned int n)
{
	static size_t at, len;

	while (len - at < LINE) {
		ssize_t got;

		len -= at;
		if (len)
			memmove(in, in + at, len);
		at = 0;
		got = read(STDIN_FILENO, in + len, sizeof(in) - len);
		if (got <= 0)
			fail("the input ended early");
		len += got;
	}
	if (memcmp(in + at, &(unsigned int){ stamp(n) }, 4) != 0 || in[at + LINE - 1] != '\n')
		fail("a line is wrong or out of order");
	at += LINE;
}

int main(int argc, char **argv)
{
	int client, server, sink;
	long long start = 0;
	unsigned int count;

	if (argc != 4 || strlen(argv[3]) > sizeof(out) - LINE)
		fail("usage: talker client|server|source|sink COUNT HEAD");
	client = !strcmp(argv[1], "client");
	server = !strcmp(argv[1], "server");
	sink = !strcmp(argv[1], "sink");
	count = strtoul(argv[2], NULL, 10);
	text = stpcpy(out, argv[3]);
	memset(text, 'x', LINE - 1);
	text[LINE - 1] = '\n';
	out_len = text + LINE - out;

	/* A stream begins with one round trip, so that the clock runs for all of it. */
	for (unsigned int n = 0; n < WARM_UP; n++) {
		if (n == WARM_UP - 1 && sink)
			start = now();
		if (server || sink)
			receive(n);
		send(n);
		if (!server && !sink)
			receive(n);
	}
	if (client)
		start = now();
	for (unsigned int n = 0; n < count; n++) {
		if (server || sink)
			receive(n);
		if (!sink)
			send(n);
		if (client)
			receive(n);
	}
	if (client || sink)
		fprintf(stderr, "%lld\n", now() - start);
	return 0;
}
