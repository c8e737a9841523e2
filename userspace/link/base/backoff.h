/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_LINK_BACKOFF_H
#define VYOMA_LINK_BACKOFF_H

#include "lib/base/util.h"

#define BACKOFF_FIRST_MS 500
#define BACKOFF_LONGEST_MS 30000

/*
 * Counts one more of *@failures, and returns how long to wait. Up to half is taken off at random,
 * so that the boxes of a fleet do not all come back at once.
 */
static inline int64_t backoff_ms(unsigned int *failures)
{
	uint32_t most = *failures < 6 ? BACKOFF_FIRST_MS << *failures : BACKOFF_LONGEST_MS;

	++*failures;
	return most - arc4random_uniform(most / 2);
}

#endif
