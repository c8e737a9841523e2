// SPDX-License-Identifier: MIT
/*
 * Carries the runner's own stdin to the app. The kernel cuts it into lines and
 * queues them beside the messages, so the app waits in one place for both.
 * With --standalone a pipe takes the kernel's place, and the app gets the same lines.
 */

#include <errno.h>
#include <linux/vyoma_text.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/client/endpoint.h"
#include "run/app/input.h"
#include "run/base/run.h"

/* A server that is started with '&' or from /dev/null is not told to stop by that. */
static bool is_wanted(void)
{
	struct stat st;

	if (fstat(STDIN_FILENO, &st))
		return false;
	return S_ISFIFO(st.st_mode) || S_ISREG(st.st_mode) || S_ISSOCK(st.st_mode) ||
	       tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static ssize_t read_stdin(char *buf, size_t size)
{
	for (;;) {
		ssize_t len = read(STDIN_FILENO, buf, size);

		if (len >= 0)
			return len;
		/* A job that has been put in the background leaves the keys to the shell. */
		if (errno == EIO && isatty(STDIN_FILENO))
			usleep(100000);
		else if (errno != EAGAIN && errno != EINTR)
			return 0;
		poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, -1);
	}
}

static bool feed_endpoint(const struct run *run, const char *text, size_t len)
{
	while (len) {
		struct vyoma_io io = { .buf = (uintptr_t)text, .len = len };
		int done = TEMP_FAILURE_RETRY(ioctl(run->runner, VYOMA_IOC_SEND, &io));

		if (done < 0 || io.dropped == VYOMA_DROP_NOT_RUNNING)
			return false;
		if (io.dropped)
			warnx("a line of stdin was dropped: %s", vyoma_drop_word(io.dropped));
		text += done;
		len -= done;
	}
	return true;
}

/* As the kernel does, it removes a CR that ends a line. One at the end of @text has to wait. */
static bool feed_pipe(int fd, char *text, size_t len)
{
	static bool held;
	size_t kept = 0;

	if (!len)
		return true;
	if (held && text[0] != '\n' && vyoma_write_all(fd, "\r", 1))
		return false;
	held = text[len - 1] == '\r';
	for (size_t i = 0; i < len - held; i++)
		if (text[i] != '\r' || text[i + 1] != '\n')
			text[kept++] = text[i];
	return !vyoma_write_all(fd, text, kept);
}

static bool feed(const struct run *run, char *text, size_t len)
{
	return run->standalone ? feed_pipe(run->runner, text, len) : feed_endpoint(run, text, len);
}

static void *carry(void *data)
{
	const struct run *run = data;
	char buf[16384], last = '\n';
	bool first = true;
	ssize_t len;

	/* A native app takes its name in its own process, and may fail to. */
	while (!run->standalone && vyoma_endpoint_end(run->endpoint, 0))
		usleep(1000);
	while ((len = read_stdin(buf, sizeof(buf)))) {
		size_t skip =
			first && VYOMA_STARTS(buf, (size_t)len, VYOMA_BOM) ? strlen(VYOMA_BOM) : 0;

		if (!feed(run, buf + skip, len - skip))
			return NULL;
		if ((size_t)len > skip)
			last = buf[len - 1];
		first = false;
	}
	if (last != '\n')
		feed(run, (char[]){ '\n' }, 1);
	if (run->standalone)
		close(run->runner);
	else
		vyoma_endpoint_end(run->endpoint, VYOMA_END_INPUT);
	return NULL;
}

/* With SIGTTIN blocked, a read from the background fails and stops nobody. */
void input_start(const struct run *run)
{
	if (run->standalone || is_wanted())
		vyoma_thread_start(carry, (void *)run);
}
