/* SPDX-License-Identifier: MIT */
/* A tool's endpoint: how a program that is no app sends and reads lines, with deadlines. */
#ifndef VYOMA_LIB_TOOL_H
#define VYOMA_LIB_TOOL_H

#include "lib/client/endpoint.h"

struct vyoma_tool {
	int fd;
	int caller; /* a socket whose hang-up ends every wait, or -1 */
	char *buf; /* what has been read: the lines from @at to @len are still to be given */
	size_t at, len, size;
};

#define VYOMA_TOOL_CLOSED ((struct vyoma_tool){ .fd = -1, .caller = -1 })

/* The parts of one line, without its newline. */
#define VYOMA_PARTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* @spec needs only the inbox and the grants beyond stdio. A tool that is open stays as it is. */
int vyoma_tool_open(struct vyoma_tool *tool, const struct vyoma_spec *spec);

/* This also takes back a line that still waits for room. */
void vyoma_tool_close(struct vyoma_tool *tool);

/* Returns whether one of poll()'s @events came in time. */
bool vyoma_tool_await(const struct vyoma_tool *tool, short events, int64_t deadline);

/* Never waits. Returns an enum vyoma_drop, or -EAGAIN if the line before still waits for room. */
int vyoma_tool_write(const struct vyoma_tool *tool, const char *const *parts);

/* Returns the enum vyoma_drop of the latest drop that has not been told yet. */
int vyoma_tool_dropped(const struct vyoma_tool *tool);

/* Returns the length of *@line, which has a NUL for its newline and lasts until the next call. */
int vyoma_tool_read(struct vyoma_tool *tool, char **line, int64_t deadline);

#endif
