/* SPDX-License-Identifier: MIT */
/* Numbered lines, sent and checked with plain write() and read(), and the clock that times them. */
#ifndef VYOMA_BENCH_LINES_H
#define VYOMA_BENCH_LINES_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SHORT_LINE 66
#define LONG_LINE 65536
#define WARM_UP 100
#define CALL_TAG "7"

struct lines {
	int in, out;
	size_t size; /* of a line as received, with its newline */
	char *sent, *text;
	size_t sent_len;
	char *got;
	size_t at, len;
};

static inline _Noreturn void fail(const char *why)
{
	fprintf(stderr, "%s\n", why);
	exit(1);
}

static inline long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* @head goes before each line sent. */
static inline struct lines lines_new(int in, int out, const char *head, size_t size)
{
	struct lines lines = { .in = in, .out = out, .size = size };

	lines.sent_len = strlen(head) + size;
	lines.sent = malloc(lines.sent_len + size + LONG_LINE);
	if (!lines.sent)
		fail("out of memory");
	lines.got = lines.sent + lines.sent_len;
	lines.text = stpcpy(lines.sent, head);
	memset(lines.text, 'x', size - 1);
	lines.text[size - 1] = '\n';
	return lines;
}

/* Four printable bytes that number a line. */
static inline unsigned int stamp(unsigned int n)
{
	return 0x40404040 | (n & 0x3f) | (n & 0xfc0) << 2 | (n & 0x3f000) << 4 |
	       (n & 0xfc0000) << 6;
}

static inline void line_number(char *text, unsigned int n)
{
	memcpy(text, &(unsigned int){ stamp(n) }, 4);
}

static inline void line_check(const char *text, size_t size, unsigned int n)
{
	if (memcmp(text, &(unsigned int){ stamp(n) }, 4) != 0 || text[size - 1] != '\n')
		fail("a line is wrong or out of order");
}

/* For a message of @size bytes, from a carrier that keeps its length. */
static inline void message_check(const struct lines *lines, const void *text, size_t size,
				 unsigned int n)
{
	if (size != lines->size)
		fail("a line has the wrong length");
	line_check(text, size, n);
}

static inline void line_send(struct lines *lines, unsigned int n)
{
	line_number(lines->text, n);
	if (write(lines->out, lines->sent, lines->sent_len) != (ssize_t)lines->sent_len)
		fail("a write fell short");
}

/* Returns the next @size bytes of the input. */
static inline const char *line_take(struct lines *lines, size_t size)
{
	if (lines->len - lines->at < size) {
		lines->len -= lines->at;
		if (lines->len)
			memmove(lines->got, lines->got + lines->at, lines->len);
		lines->at = 0;
	}
	while (lines->len < size) {
		ssize_t got = read(lines->in, lines->got + lines->len, LONG_LINE - lines->len);

		if (got <= 0)
			fail("the input ended early");
		lines->len += got;
	}
	lines->at += size;
	return lines->got + lines->at - size;
}

static inline void line_receive(struct lines *lines, unsigned int n)
{
	line_check(line_take(lines, lines->size), lines->size, n);
}

/* For a line that comes behind the @len bytes of @head. */
static inline void line_receive_behind(struct lines *lines, const char *head, size_t len,
				       unsigned int n)
{
	const char *line = line_take(lines, len + lines->size);

	if (memcmp(line, head, len) != 0)
		fail("a line has the wrong head");
	line_check(line + len, lines->size, n);
}

static inline int compare_costs(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* Sorts @costs. */
static inline double percentile(double *costs, unsigned int count, unsigned int percent)
{
	qsort(costs, count, sizeof(*costs), compare_costs);
	return costs[count * percent / 100];
}

enum timing {
	TIME_MEAN,
	TIME_EACH, /* adds a look at the clock to every trip */
	TIME_MARKS, /* leaves the measuring to whoever reads stderr */
};

static char *const timings[] = { "mean", "each", "marks" };

static inline enum timing timing_named(const char *name)
{
	for (enum timing timing = TIME_MEAN; timing <= TIME_MARKS; timing++)
		if (!strcmp(name, timings[timing]))
			return timing;
	fail("unknown timing: give mean, each or marks");
}

/* What every talker is told on its command line. */
struct talk {
	const char *role;
	int is_client;
	unsigned int count;
	size_t size;
	const char *head; /* of each line that it sends, or the address of its middleware */
	enum timing timing;
	const char *style;
	unsigned int rate;
};

static inline struct talk talk_parse(int argc, char **argv)
{
	if (argc < 6)
		fail("give: ROLE COUNT SIZE HEAD|ADDRESS mean|each|marks [STYLE [RATE]]");
	return (struct talk){
		.role = argv[1],
		.is_client = !strcmp(argv[1], "client"),
		.count = strtoul(argv[2], NULL, 10),
		.size = strtoul(argv[3], NULL, 10),
		.head = argv[4],
		.timing = timing_named(argv[5]),
		.style = argc > 6 ? argv[6] : "plain",
		.rate = argc > 7 ? strtoul(argv[7], NULL, 10) : 0,
	};
}

/* Prints an empty line before the first trip and before the last, so that no exit lies between. */
static inline void mark_trips(void (*trip)(unsigned int n), unsigned int count)
{
	for (unsigned int n = 0; n < count; n++) {
		if (n == 0 || n == count - 1)
			fputc('\n', stderr);
		trip(WARM_UP + n);
	}
}

static inline void time_each_trip(void (*trip)(unsigned int n), unsigned int count)
{
	double *costs = calloc(count, sizeof(*costs));
	long long start = now();

	if (!costs)
		fail("out of memory");
	for (unsigned int n = 0; n < count; n++) {
		long long end;

		trip(WARM_UP + n);
		end = now();
		costs[n] = (double)(end - start);
		start = end;
	}
	fprintf(stderr, "%.0f %.0f\n", percentile(costs, count, 50), percentile(costs, count, 99));
	free(costs);
}

static inline void time_all_trips(void (*trip)(unsigned int n), unsigned int count)
{
	long long start = now();

	for (unsigned int n = 0; n < count; n++)
		trip(WARM_UP + n);
	fprintf(stderr, "%.0f 0\n", (double)(now() - start) / count);
}

/*
 * Makes @count round trips after the warm-up, and prints on stderr their mean cost, or their
 * median and 99th percentile, or two marks.
 */
static inline void time_trips(void (*trip)(unsigned int n), unsigned int count, enum timing timing)
{
	for (unsigned int n = 0; n < WARM_UP; n++)
		trip(n);
	if (timing == TIME_MARKS)
		mark_trips(trip, count);
	else if (timing == TIME_EACH)
		time_each_trip(trip, count);
	else
		time_all_trips(trip, count);
}

#endif
