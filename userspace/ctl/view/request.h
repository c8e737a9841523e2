/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_REQUEST_H
#define VYOMACTL_VIEW_REQUEST_H

#include <err.h>
#include <jansson.h>
#include <linux/vyoma_supcmd.h>
#include <linux/vyoma_topic.h>

#include "lib/base/log.h"
#include "lib/base/spec.h"

#define EXIT_USAGE 2
#define EXIT_NOT_RUNNING 3
#define EXIT_UNKNOWN 4

/* A daemon that hangs must not hide what the kernel knows. */
#define DAEMON_PATIENCE_MS 2000

enum option_bit {
	OPT_JSON = 1 << 0,
	OPT_TIMEOUT = 1 << 1,
	OPT_READY = 1 << 2,
	OPT_GONE = 1 << 3,
	OPT_FOLLOW = 1 << 4,
	OPT_AUDIT = 1 << 5,
	OPT_EVENTS = 1 << 6,
	OPT_CORE = 1 << 7,
	OPT_PEER = 1 << 8,
	OPT_CONFIG = 1 << 9,
	OPT_KEY = 1 << 10,
	OPT_OUT = 1 << 11,
	OPT_NO_PASSWORD = 1 << 12,
	OPT_DOWNGRADE = 1 << 13,
	OPT_PURGE = 1 << 14,
	OPT_SINCE = 1 << 15,
	OPT_LINES = 1 << 16,
	OPT_WAIT = 1 << 17,
	OPT_COUNT = 1 << 18,
	OPT_BOX = 1 << 19,
};

/* One command line, parsed. */
struct request {
	char **args;
	int arg_count;
	unsigned int options; /* enum option_bit */
	int64_t deadline;
	struct vyoma_cmd launch; /* the core and the peers */
	const char *config;
	const char *key, *out;
	char since[VYOMA_LOG_TIME_LEN + 1]; /* or empty */
	size_t lines; /* SIZE_MAX for all */
	size_t count;
};

/* Any failure of the library is the end of the command. */
static inline int must(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", vyoma_error());
	return result;
}

struct vyoma_name name_arg(const struct request *req, int index);
struct vyoma_name peer_arg(const struct request *req, int index); /* a name, or NAME@BOX */
struct vyoma_strings name_args(const struct request *req);
struct vyoma_pattern pattern_arg(const char *text);
char *text_args(const struct request *req, int first);

#endif
