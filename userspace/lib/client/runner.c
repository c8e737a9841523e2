// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <stddef.h>
#include <sys/socket.h>

#include "lib/base/paths.h"
#include "lib/client/runner.h"

int vyoma_runner_send(int channel, const struct vyoma_runner_message *message, int fd)
{
	size_t len = offsetof(struct vyoma_runner_message, text) + strlen(message->text);

	return vyoma_channel_send(channel, message, len, &fd, 1);
}

int vyoma_runner_receive(int channel, struct vyoma_runner_message *message, int *fd, int flags)
{
	ssize_t len = vyoma_channel_receive(channel, message, sizeof(*message) - 1, fd, !!fd,
					    flags | MSG_DONTWAIT);

	if (len < (ssize_t)offsetof(struct vyoma_runner_message, text))
		return len == -EAGAIN ? 0 : -1;
	((char *)message)[len] = '\0';
	return 1;
}

int vyoma_runner_listen(const char *path)
{
	int fd;

	vyoma_make_folders(VYOMA_RUNNERS_DIR, 0700);
	fd = vyoma_channel_listen(path, getegid());
	return fd < 0 ? -1 : fd;
}

int vyoma_runner_connect(const char *path)
{
	int fd = vyoma_channel_connect(AT_FDCWD, path);

	/* A runner that was killed has left it. */
	if (fd == -ECONNREFUSED)
		unlink(path);
	return fd < 0 ? -1 : fd;
}
