// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "lib/base/channel.h"

#define SOCKET_TYPE (SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK)

union control {
	struct cmsghdr header;
	char space[CMSG_SPACE(VYOMA_CHANNEL_FDS * sizeof(int))];
};

int vyoma_channel_pair(int ends[2])
{
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return vyoma_fail(errno, "cannot make a socket pair: %m");
	return 0;
}

/* The rename shows the socket only once it is ready, and takes the path from any earlier one. */
int vyoma_channel_listen(const char *path, gid_t group)
{
	__cleanup(freep) char *above = vyoma_need(strndup(path, strrchr(path, '/') - path));
	__cleanup(closep) int folder = open(above, O_PATH | O_CLOEXEC);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = folder < 0 ? -1 : socket(AF_UNIX, SOCKET_TYPE, 0), err;
	char *fresh = address.sun_path;

	snprintf(fresh, sizeof(address.sun_path), "/proc/self/fd/%d/.%d", folder, getpid());
	if (fd >= 0)
		unlink(fresh);
	if (fd >= 0 && !bind(fd, (struct sockaddr *)&address, sizeof(address)) &&
	    !chown(fresh, -1, group) && !chmod(fresh, 0660) && !listen(fd, SOMAXCONN) &&
	    !rename(fresh, path))
		return fd;
	err = vyoma_fail(errno, "cannot listen on %s: %m", path);
	unlink(fresh);
	closep(&fd);
	return err;
}

int vyoma_channel_connect(int folder, const char *path)
{
	__cleanup(closep) int node = openat(folder, path, O_PATH | O_CLOEXEC);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = node < 0 ? -1 : socket(AF_UNIX, SOCKET_TYPE, 0), err;

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", node);
	if (fd >= 0 && !connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;
	err = -errno;
	closep(&fd);
	return err;
}

int vyoma_channel_send(int channel, const void *data, size_t len, const int *fds, size_t count)
{
	union control control = { .header = { .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)data, len },
				  .msg_iovlen = 1 };

	while (count && fds[count - 1] < 0)
		count--;
	if (count) {
		control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
		memcpy(CMSG_DATA(&control.header), fds, count * sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	return sendmsg(channel, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? -errno : 0;
}

ssize_t vyoma_channel_receive(int channel, void *data, size_t size, int *fds, size_t count,
			      int flags)
{
	union control control;
	/* With no padding, so that the kernel passes no more descriptors than were asked for. */
	struct msghdr message = { .msg_iov = &(struct iovec){ data, size },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = count ? CMSG_LEN(count * sizeof(int)) : 0 };
	ssize_t len = TEMP_FAILURE_RETRY(recvmsg(channel, &message, flags | MSG_CMSG_CLOEXEC));

	for (size_t i = 0; i < count; i++)
		fds[i] = -1;
	if (len < 0)
		return -errno;
	if (count && CMSG_FIRSTHDR(&message))
		memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
	return len;
}
