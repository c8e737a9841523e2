// SPDX-License-Identifier: MIT

#include <fcntl.h>

#include "link/base/buffer.h"
#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/base/output.h"

static void flush(void *data);

static void writable(void *data, short revents)
{
	flush(NULL);
}

static struct buffer waiting;
static struct timer timer = { flush };
static struct watch watch = { writable };
static void (*on_progress)(void);
static bool prepared, broken;

static void flush(void *data)
{
	ssize_t done;

	if (!waiting.len || broken)
		return;
	if (!prepared)
		fcntl(STDOUT_FILENO, F_SETFL, fcntl(STDOUT_FILENO, F_GETFL) | O_NONBLOCK);
	prepared = true;
	done = write(STDOUT_FILENO, buffer_data(&waiting), waiting.len);
	if (done > 0)
		buffer_take(&waiting, done);
	/* The lines then stay unacknowledged, so the broker keeps them for the next instance. */
	broken = done < 0 && errno != EAGAIN && errno != EINTR;
	if (broken)
		note("cannot write to stdout: %m");
	loop_watch(&watch, STDOUT_FILENO, waiting.len && !broken ? POLLOUT : 0);
	if (done > 0 && on_progress)
		on_progress();
}

void output_line(const char *head, const char *text, size_t len)
{
	if (!waiting.len)
		timer_soon(&timer);
	buffer_add(&waiting, head, strlen(head));
	buffer_add(&waiting, text, len);
	buffer_add(&waiting, "\n", 1);
}

size_t output_waiting(void)
{
	return waiting.len;
}

void output_on_progress(void (*written)(void))
{
	on_progress = written;
}
