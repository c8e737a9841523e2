/* SPDX-License-Identifier: MIT */
/* An assertion for child processes, threads and helpers, which the harness's own cannot reach. */
#ifndef VYOMA_TEST_CHECK_H
#define VYOMA_TEST_CHECK_H

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

#define CHECK(condition) check_at(condition, __FILE__, __LINE__, #condition)

static inline void check_at(bool holds, const char *file, int line, const char *text)
{
	if (holds)
		return;
	warn("%s:%d: expected %s; errno is", file, line, text);
	abort();
}

#endif
