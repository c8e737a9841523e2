// SPDX-License-Identifier: MIT
/*
 * The peer that a user would write: a broker in one poll loop, between two apps
 * on pipes. It reads all that is there, and writes each batch in one call.
 */

#include <err.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

struct side {
	const char *head; /* of lines meant for it */
	int from, to;
	char in[65536];
	size_t held;
};

static bool carry(struct side *side, const struct side *other)
{
	static char out[sizeof(side->in)];
	ssize_t got = read(side->from, side->in + side->held, sizeof(side->in) - side->held);
	char *line = side->in, *end = line + side->held + got, *newline;
	size_t head = strlen(other->head), len = 0;

	if (got <= 0)
		return false;
	while ((newline = memchr(line, '\n', end - line))) {
		if (strncmp(line, other->head, head) != 0)
			errx(1, "the relay cannot route a line");
		memcpy(out + len, line + head, newline + 1 - line - head);
		len += newline + 1 - line - head;
		line = newline + 1;
	}
	side->held = end - line;
	memmove(side->in, line, side->held);
	return !len || write(other->to, out, len) == (ssize_t)len;
}

void relay(const int from[2], const int to[2])
{
	static struct side sides[2] = { { .head = HEAD_TO_A }, { .head = HEAD_TO_B } };
	struct pollfd fds[2];

	for (int i = 0; i < 2; i++) {
		sides[i].from = from[i];
		sides[i].to = to[i];
		fds[i] = (struct pollfd){ .fd = from[i], .events = POLLIN };
	}
	while ((fds[0].fd >= 0 || fds[1].fd >= 0) && poll(fds, 2, -1) > 0)
		for (int i = 0; i < 2; i++)
			if (fds[i].revents && !carry(&sides[i], &sides[!i]))
				fds[i].fd = -1;
}
