// SPDX-License-Identifier: MIT

#include <err.h>
#include <fcntl.h>
#include <linux/vyoma.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "link/base/buffer.h"
#include "link/base/counters.h"
#include "link/base/input.h"
#include "link/base/loop.h"

#define READ_SIZE (32 * 1024)
#define READS_IN_A_TURN 32
#define LONGEST_LINE (VYOMA_TEXT_MAX + 1024)
#define EARLY_MAX (4 << 20) /* what is kept while the spool opens */

static void readable(void *data, short revents);
static void signalled(void *data, short revents);

static struct buffer unread;
static struct watch watch = { readable }, signal_watch = { signalled };
static void (*on_line)(const char *text, size_t len), (*on_end)(void);
static size_t scanned; /* so much of @unread has no newline */
static bool at_end, is_paused, skipping;

static void split(void)
{
	const char *start = buffer_data(&unread), *end, *newline;

	if (!on_line || !unread.len)
		return;
	end = start + unread.len;
	while ((newline = memchr(start + scanned, '\n', end - start - scanned))) {
		if (skipping || newline - start > LONGEST_LINE)
			count_drop("too-long", 1);
		else
			on_line(start, newline - start);
		skipping = false;
		scanned = 0;
		start = newline + 1;
	}
	if (end - start > LONGEST_LINE) {
		skipping = true;
		start = end;
	}
	scanned = end - start;
	buffer_take(&unread, unread.len - scanned);
}

static void settle(void)
{
	bool wanted = !at_end && !is_paused && unread.len < EARLY_MAX;
	void (*ended)(void) = on_end;

	loop_watch(&watch, STDIN_FILENO, wanted ? POLLIN : 0);
	if (!at_end || !ended)
		return;
	on_end = NULL;
	count_drop("unterminated", unread.len || skipping);
	ended();
}

/* One read has the lines of one sender only, so it takes several to empty the inbox. */
static void read_some(size_t most, int reads)
{
	for (size_t total = 0; total < most && reads-- && !at_end;) {
		ssize_t len = read(STDIN_FILENO, buffer_room(&unread, READ_SIZE), READ_SIZE);

		if (len < 0 && (errno == EAGAIN || errno == EINTR))
			return;
		at_end = len <= 0;
		if (at_end)
			return;
		unread.len += len;
		total += len;
		split();
	}
}

static void readable(void *data, short revents)
{
	read_some(READ_SIZE, READS_IN_A_TURN);
	settle();
}

static void signalled(void *data, short revents)
{
	loop_watch(&signal_watch, -1, 0);
	read_some(EARLY_MAX / 2, INT32_MAX);
	at_end = true;
	settle();
}

void input_start(void)
{
	sigset_t stops;
	int fd;

	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	fd = signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0 || fcntl(STDIN_FILENO, F_SETFL, fcntl(STDIN_FILENO, F_GETFL) | O_NONBLOCK))
		err(125, "cannot watch stdin");
	loop_watch(&signal_watch, fd, POLLIN);
	settle();
}

void input_deliver(void (*line)(const char *text, size_t len), void (*ended)(void))
{
	on_line = line;
	on_end = ended;
	split();
	settle();
}

void input_pause(bool paused)
{
	is_paused = paused;
	loop_watch(&watch, STDIN_FILENO, at_end || paused ? 0 : POLLIN);
}
