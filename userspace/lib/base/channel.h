/* SPDX-License-Identifier: MIT */
/* Messages between Vyoma's own processes, on a SOCK_SEQPACKET socket, with descriptors. */
#ifndef VYOMA_CHANNEL_H
#define VYOMA_CHANNEL_H

#include "lib/base/util.h"

#define VYOMA_CHANNEL_FDS 2

int vyoma_channel_pair(int ends[2]);

/*
 * Each returns a socket that never waits. @path can be longer than a socket's address. Only its
 * owner and @group can connect to it. The second fails with a negative errno, and no sentence.
 */
int vyoma_channel_listen(const char *path, gid_t group);
int vyoma_channel_connect(int folder, const char *path);

/* It never waits. Descriptors that are negative must come last, and are left out. */
int vyoma_channel_send(int channel, const void *data, size_t len, const int *fds, size_t count);

/* As recv(), but it returns a negative errno. Those of the @count @fds that did not come are -1. */
ssize_t vyoma_channel_receive(int channel, void *data, size_t size, int *fds, size_t count,
			      int flags);

#endif
