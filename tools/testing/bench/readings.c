// SPDX-License-Identifier: MIT
/*
 * The two ends of the link's benchmark.
 *
 *   readings vyoma             for each "COUNT RATE" on stdin, publishes that many numbered
 *   readings mosquitto SOCKET  readings at RATE a second, or flat out for 0, and prints "done"
 *   readings in-order COUNT    fails unless stdin has those readings, each once and in order
 *   readings any-order COUNT   the same, in any order
 */

#include <time.h>

#include "bench.h"
#include "pubsub.h"

#define NS_PER_SEC 1000000000L

static void publish(const struct pubsub *carrier, unsigned long count, long rate)
{
	struct timespec due;

	clock_gettime(CLOCK_MONOTONIC, &due);
	for (unsigned int n = 0; n < count; n++) {
		carrier->publish(SAMPLE_TOPIC, n);
		if (!rate)
			continue;
		due.tv_nsec += NS_PER_SEC / rate;
		due.tv_sec += due.tv_nsec / NS_PER_SEC;
		due.tv_nsec %= NS_PER_SEC;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
	}
}

static void serve(const struct pubsub *carrier, const char *address)
{
	char order[64], *rest;

	carrier->open(address, 0, &(struct vyoma_strings){});
	while (fgets(order, sizeof(order), stdin)) {
		unsigned long count = strtoul(order, &rest, 10);

		publish(carrier, count, strtol(rest, NULL, 10));
		puts("done");
		fflush(stdout);
	}
}

static void check_order(unsigned long count)
{
	struct lines lines = lines_new(STDIN_FILENO, -1, "", SHORT_LINE);

	for (unsigned int n = 0; n < count; n++)
		line_check(line_take(&lines, SHORT_LINE), SHORT_LINE, n);
	free(lines.sent);
}

static int compare_stamps(const void *a, const void *b)
{
	unsigned int x = *(const unsigned int *)a, y = *(const unsigned int *)b;

	return (x > y) - (x < y);
}

static void check_set(unsigned long count)
{
	struct lines lines = lines_new(STDIN_FILENO, -1, "", SHORT_LINE);
	__cleanup(freep) unsigned int *stamps = vyoma_need(calloc(count, sizeof(*stamps)));

	for (unsigned int n = 0; n < count; n++)
		memcpy(&stamps[n], line_take(&lines, SHORT_LINE), sizeof(*stamps));
	qsort(stamps, count, sizeof(*stamps), compare_stamps);
	for (unsigned int n = 0; n < count; n++)
		if (stamps[n] != stamp(n))
			errx(1, "reading %u is missing, or the one before it came twice", n);
	free(lines.sent);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "vyoma"))
		serve(&pubsub_vyoma, NULL);
	else if (argc == 3 && !strcmp(argv[1], "mosquitto"))
		serve(&pubsub_mqtt, argv[2]);
	else if (argc == 3 && !strcmp(argv[1], "in-order"))
		check_order(strtoul(argv[2], NULL, 10));
	else if (argc == 3 && !strcmp(argv[1], "any-order"))
		check_set(strtoul(argv[2], NULL, 10));
	else
		errx(2,
		     "usage: readings vyoma | mosquitto SOCKET | in-order COUNT | any-order COUNT");
	return 0;
}
