// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "lib/base/paths.h"
#include "lib/client/runner.h"

#define SOCKET_TYPE (SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK)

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

/* The rename also takes the path from an earlier runner that has yet to leave. */
int vyoma_runner_listen(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCKET_TYPE, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), VYOMA_RUNNERS_DIR "/.%d", getpid());
	vyoma_make_folders(VYOMA_RUNNERS_DIR, 0700);
	unlink(address.sun_path);
	if (!bind(fd, (struct sockaddr *)&address, sizeof(address)) && !listen(fd, 4) &&
	    !rename(address.sun_path, path))
		return fd;
	closep(&fd);
	return -1;
}

int vyoma_runner_connect(const char *path)
{
	__cleanup(closep) int node = open(path, O_PATH | O_CLOEXEC);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = node < 0 ? -1 : socket(AF_UNIX, SOCKET_TYPE, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", node);
	if (fd < 0 || !connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	/* A runner that was killed has left it. */
	if (errno == ECONNREFUSED)
		unlink(path);
	close(fd);
	return -1;
}
