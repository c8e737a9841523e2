/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_BENCH_H
#define VYOMA_BENCH_H

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

/* App A starts each exchange, and app B answers or listens. */
#define NAME_A "bench-a"
#define NAME_B "bench-b"
#define HEAD_TO_A "@reply: "
#define HEAD_TO_B "@" NAME_B ": "

void relay(const int from[2], const int to[2]);

#define RUNS_MAX 99

static inline int parse_runs(int argc, char **argv)
{
	long runs = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

	if (runs < 1 || runs > RUNS_MAX)
		errx(2, "give the UNIT of the clock, and the number of RUNS");
	return (int)runs;
}

static inline int compare_costs(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static inline double median(double *costs, int count)
{
	qsort(costs, count, sizeof(*costs), compare_costs);
	return costs[count / 2];
}

#endif
