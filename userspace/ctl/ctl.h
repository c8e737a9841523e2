/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_CTL_H
#define VYOMA_CTL_H

#include <err.h>
#include <jansson.h>

#include "spec.h"

#define EXIT_USAGE 2
#define EXIT_NOT_RUNNING 3
#define EXIT_UNKNOWN 4

enum option_bit {
	OPT_JSON = 1 << 0,
	OPT_TIMEOUT = 1 << 1,
	OPT_READY = 1 << 2,
	OPT_GONE = 1 << 3,
};

/* One command line, parsed. */
struct request {
	char **args;
	int arg_count;
	unsigned int options; /* enum option_bit */
	int64_t deadline;
};

/* Any failure of the library is the end of the command. */
static inline int must(int result)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s", vyoma_error());
	return result;
}

struct vyoma_name name_arg(const struct request *req, int index);

/* Each returns the exit status. */
int ctl_list(const struct request *req);
int ctl_status(const struct request *req);
int ctl_send(const struct request *req);
int ctl_call(const struct request *req);
int ctl_wait(const struct request *req);
int ctl_kill(const struct request *req);

#endif
