/* SPDX-License-Identifier: MIT */
/* The seeded randomness of property tests. VYOMA_SEED picks another run. */
#ifndef VYOMA_TEST_RANDOM_H
#define VYOMA_TEST_RANDOM_H

#include <stdlib.h>
#include <string.h>

static inline unsigned int below(unsigned int limit)
{
	static unsigned long long state;

	if (!state)
		state = strtoull(getenv("VYOMA_SEED") ?: "1", NULL, 10) + 1;
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (state >> 33) % limit;
}

#define PICK(array) ((array)[below(sizeof(array) / sizeof((array)[0]))])

/* Fills @out with @len bytes of @alphabet, and a NUL. */
static inline char *random_text(char *out, size_t len, const char *alphabet)
{
	for (size_t i = 0; i < len; i++)
		out[i] = alphabet[below(strlen(alphabet))];
	out[len] = '\0';
	return out;
}

#endif
