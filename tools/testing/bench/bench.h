/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_BENCH_H
#define VYOMA_BENCH_H

#include <stdbool.h>

/* App A starts each exchange, and app B answers or listens. */
#define NAME_A "bench-a"
#define NAME_B "bench-b"
#define HEAD_TO_A "@reply: "
#define HEAD_TO_B "@" NAME_B ": "

void relay(const int from[2], const int to[2]);

#endif
