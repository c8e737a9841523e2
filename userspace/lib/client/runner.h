/* SPDX-License-Identifier: MIT */
/*
 * What the daemon and a runner say to each other. A new runner has the daemon's channel as its
 * stdin, and listens on a socket for the next daemon. That can be of a later release, so the
 * numbers and the layout here must stay.
 */
#ifndef VYOMA_LIB_RUNNER_H
#define VYOMA_LIB_RUNNER_H

#include "lib/base/channel.h"

enum vyoma_runner_op {
	/* From the daemon */
	VYOMA_RUNNER_START = 1, /* an instance; it comes with a file that holds the spec */
	VYOMA_RUNNER_NOTE, /* for the app's log */
	VYOMA_RUNNER_QUIT, /* as soon as there is no instance */

	/* From the runner. A daemon that connects while there is no instance gets it at once. */
	VYOMA_RUNNER_ENDED,
};

struct vyoma_runner_message {
	uint32_t op;
	uint32_t serial; /* of a START; for ENDED, of the last one on this channel, or 0 */
	uint32_t status; /* ENDED: the exit status of an instance that never took its name */
	char text[1024]; /* NOTE */
};

/* @fd is -1 for all but START. */
int vyoma_runner_send(int channel, const struct vyoma_runner_message *message, int fd);

/* Never waits. Returns 1 for a message, 0 if there is none yet, and -1 once the peer has gone. */
int vyoma_runner_receive(int channel, struct vyoma_runner_message *message, int *fd, int flags);

/* Each returns a socket. @path can be longer than a socket's address. */
int vyoma_runner_listen(const char *path);
int vyoma_runner_connect(const char *path);

#endif
