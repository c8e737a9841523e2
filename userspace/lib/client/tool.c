// SPDX-License-Identifier: MIT

#include <poll.h>
#include <sys/ioctl.h>

#include "lib/client/tool.h"

#define BUFFER_MIN 512

/* A buffer that reads keep filling grows to this size. Only a longer line makes it larger. */
#define BATCH (64 << 10)

int vyoma_tool_open(struct vyoma_tool *tool, const struct vyoma_spec *spec)
{
	int fd = tool->fd < 0 ? vyoma_endpoint_open_tool_with(spec) : tool->fd;

	if (fd < 0)
		return fd;
	tool->fd = fd;
	return 0;
}

void vyoma_tool_close(struct vyoma_tool *tool)
{
	closep(&tool->fd);
	free(tool->buf);
	*tool = VYOMA_TOOL_CLOSED;
}

bool vyoma_tool_await(const struct vyoma_tool *tool, short events, int64_t deadline)
{
	struct pollfd fds[] = { { .fd = tool->fd, .events = events }, { .fd = tool->caller } };

	TEMP_FAILURE_RETRY(poll(fds, tool->caller < 0 ? 1 : 2, vyoma_ms_until(deadline)));
	return fds[0].revents;
}

int vyoma_tool_write(const struct vyoma_tool *tool, const char *const *parts)
{
	struct vyoma_io io = { .len = 1, .flags = VYOMA_IO_NOWAIT };
	__cleanup(freep) char *line = NULL;
	char *end;

	for (size_t i = 0; parts[i]; i++)
		io.len += strlen(parts[i]);
	end = line = malloc(io.len);
	if (!line)
		return vyoma_fail(ENOMEM, "out of memory");
	for (size_t i = 0; parts[i]; i++)
		end = stpcpy(end, parts[i]);
	*end = '\n';
	io.buf = (uintptr_t)line;
	/* It takes only a part for want of memory. */
	errno = ENOMEM;
	if (ioctl(tool->fd, VYOMA_IOC_SEND, &io) != (int)io.len)
		return vyoma_endpoint_refused();
	return (int)io.dropped;
}

int vyoma_tool_dropped(const struct vyoma_tool *tool)
{
	struct vyoma_io empty = { .flags = VYOMA_IO_NOWAIT };

	ioctl(tool->fd, VYOMA_IOC_SEND, &empty);
	return (int)empty.dropped;
}

/* Moves the unfinished line to the front, and makes room behind it. */
static int make_room(struct vyoma_tool *tool)
{
	bool grow = tool->len == tool->size && (!tool->at || tool->size < BATCH);
	size_t size = 2 * tool->size ?: BUFFER_MIN;
	char *buf;

	tool->len -= tool->at;
	if (tool->len)
		memmove(tool->buf, tool->buf + tool->at, tool->len);
	tool->at = 0;
	if (!grow)
		return 0;
	buf = realloc(tool->buf, size);
	if (!buf)
		return vyoma_fail(ENOMEM, "out of memory");
	tool->buf = buf;
	tool->size = size;
	return 0;
}

static int fill(struct vyoma_tool *tool, int64_t deadline)
{
	/* A read that may wait for ever needs no poll(), and neither does one that may not wait. */
	bool blocks = deadline == VYOMA_NEVER && tool->caller < 0;
	bool ready = blocks || !vyoma_ms_until(deadline) ||
		     vyoma_tool_await(tool, POLLIN, deadline);
	struct vyoma_io io = {
		.buf = (uintptr_t)(tool->buf + tool->len),
		.len = tool->size - tool->len,
		.flags = blocks ? 0 : VYOMA_IO_NOWAIT,
	};
	long got = ready ? TEMP_FAILURE_RETRY(ioctl(tool->fd, VYOMA_IOC_RECEIVE, &io)) : -1;

	if (!ready || (got < 0 && errno == EAGAIN))
		return vyoma_fail(ETIMEDOUT, "no line has come");
	if (got <= 0)
		return got ? vyoma_endpoint_refused() : vyoma_fail(EPIPE, "the input has ended");
	tool->len += got;
	return 0;
}

int vyoma_tool_read(struct vyoma_tool *tool, char **line, int64_t deadline)
{
	char *end;

	while (tool->at == tool->len ||
	       !(end = memchr(tool->buf + tool->at, '\n', tool->len - tool->at))) {
		int err = make_room(tool) ?: fill(tool, deadline);

		if (err)
			return err;
	}
	*end = '\0';
	*line = tool->buf + tool->at;
	tool->at = end + 1 - tool->buf;
	return (int)(end - *line);
}
