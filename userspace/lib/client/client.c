// SPDX-License-Identifier: MIT
/*
 * Each exchange has an endpoint to itself, so that a late answer to one can
 * never be taken for the answer to the next.
 */

#include <errno.h>
#include <linux/vyoma_text.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "lib/base/text.h"
#include "lib/client/client.h"
#include "lib/client/endpoint.h"
#include "lib/client/relay.h"

struct exchange {
	int fd;
	int caller; /* the socket of the one whom we do this for, or -1 */
	struct vyoma_name to;
	int64_t deadline;
	char *line; /* the last one read, without its newline */
	size_t len;
};

static void exchange_end(struct exchange *ex)
{
	closep(&ex->fd);
	free(ex->line);
}

static int exchange_begin(struct exchange *ex, const char *name, const char *text, int timeout_ms)
{
	int err = vyoma_parse_name(&ex->to, name);

	if (err)
		return err;
	if (strpbrk(text, "\r\n"))
		return vyoma_fail(EINVAL, "a message is one line: remove the line break");
	if (strlen(text) > VYOMA_TEXT_MAX)
		return vyoma_fail(EMSGSIZE, "a message holds at most %d bytes: split it",
				  VYOMA_TEXT_MAX);
	ex->deadline = vyoma_deadline(timeout_ms);
	ex->fd = vyoma_endpoint_open_tool();
	return ex->fd < 0 ? ex->fd : 0;
}

static bool await(const struct exchange *ex, short events)
{
	struct pollfd fds[] = { { .fd = ex->fd, .events = events }, { .fd = ex->caller } };

	TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), vyoma_ms_until(ex->deadline)));
	return fds[0].revents;
}

static int dropped(const char *name, enum vyoma_drop reason)
{
	if (reason == VYOMA_DROP_NOT_RUNNING)
		return vyoma_fail(ESRCH, "%s is not running: see 'vyomactl list'", name);
	if (reason == VYOMA_DROP_DENIED)
		return vyoma_fail(EACCES, "%s takes no messages: give it the stdio grant", name);
	if (reason == VYOMA_DROP_FORGED)
		return vyoma_fail(EINVAL, "only Vyoma may send a line that begins so: reword it");
	return vyoma_fail(ECOMM, "the message to %s was dropped: %s", name,
			  vyoma_drop_word(reason));
}

/* Returns once the line is in the target's inbox. */
static int post(const struct exchange *ex, const char *name, const char *verb, const char *text)
{
	__cleanup(freep) char *line = NULL;
	struct vyoma_io io = { .flags = VYOMA_IO_NOWAIT };
	int len = asprintf(&line, "@%s: %s%s\n", name, verb, text);

	if (len < 0)
		return vyoma_fail(ENOMEM, "out of memory");
	io.buf = (uintptr_t)line;
	io.len = len;
	/* It takes only a part for want of memory. */
	errno = ENOMEM;
	if (ioctl(ex->fd, VYOMA_IOC_SEND, &io) != len)
		return vyoma_endpoint_refused();
	if (!io.dropped && !await(ex, POLLOUT))
		return vyoma_fail(ETIMEDOUT, "the inbox of %s is full: see 'vyomactl status %s'",
				  name, name);
	/* An empty SEND learns the fate of a line that had to wait. */
	io.len = 0;
	if (!io.dropped)
		ioctl(ex->fd, VYOMA_IOC_SEND, &io);
	return io.dropped ? dropped(name, io.dropped) : 0;
}

/* Reads the first line of the next run; the rest of the run is of no interest. */
static int receive(struct exchange *ex)
{
	int waiting = 0;
	char *end;

	if (!await(ex, POLLIN))
		return vyoma_fail(ETIMEDOUT, "%s has not answered: see 'vyomactl status %s'",
				  ex->to.text, ex->to.text);
	free(ex->line);
	ioctl(ex->fd, FIONREAD, &waiting);
	ex->line = calloc(1, waiting + 1);
	if (!ex->line || read(ex->fd, ex->line, waiting) != waiting)
		return vyoma_fail(EIO, "cannot read the answer: %m");
	end = memchr(ex->line, '\n', waiting) ?: ex->line;
	*end = '\0';
	ex->len = end - ex->line;
	return 0;
}

/* The kernel has answered a line command, if it ever will, by the time that it is sent. */
static int command(struct exchange *ex, const char *text)
{
	int err = post(ex, ex->to.text, "", text);

	ex->deadline = 0;
	if (err || !await(ex, POLLIN))
		return err;
	err = receive(ex);
	if (!err && ex->line && VYOMA_STARTS(ex->line, ex->len, VYOMA_LINE_ERROR))
		return vyoma_fail(EBADMSG, "%s", ex->line + strlen(VYOMA_LINE_ERROR));
	return err;
}

/* Reads the next line, and fails if it says that the target is down. */
static int receive_watching(struct exchange *ex, const char *how)
{
	int err = receive(ex);

	if (!err && ex->line && VYOMA_STARTS(ex->line, ex->len, VYOMA_LINE_SYSTEM "down:"))
		return how ? vyoma_fail(ECONNRESET, "%s %s:%s", ex->to.text, how,
					strchr(ex->line, ' ')) :
			     dropped(ex->to.text, VYOMA_DROP_NOT_RUNNING);
	return err;
}

static int ask(struct exchange *ex, const char *text)
{
	int err = 0;

	if (vyoma_name_target(&ex->to) == VYOMA_TO_NAME)
		err = post(ex, "supervisor", "watch ", ex->to.text) ?: receive_watching(ex, NULL);
	return err				       ?:
		       post(ex, ex->to.text, "", text) ?:
		       receive_watching(ex, "died before it answered");
}

int vyoma_exchange(const char *name, const char *text, int timeout_ms, char **reply, int caller)
{
	__cleanup(exchange_end) struct exchange ex = { .fd = -1, .caller = caller };
	int err = exchange_begin(&ex, name, text, timeout_ms);

	/* We may not use the module, but may be among the app's callers. */
	if ((err == -EACCES || err == -EPERM) && caller < 0 &&
	    vyoma_name_target(&ex.to) == VYOMA_TO_NAME)
		return vyoma_relay_ask(ex.to.text, text, ex.deadline, reply);
	if (err)
		return err;
	if (vyoma_name_target(&ex.to) == VYOMA_TO_SUPERVISOR)
		err = command(&ex, text);
	else
		err = reply ? ask(&ex, text) : post(&ex, ex.to.text, "", text);
	if (err || !reply)
		return err;
	*reply = ex.line;
	ex.line = NULL;
	return (int)ex.len;
}

int vyoma_send(const char *name, const char *text, int timeout_ms)
{
	return vyoma_exchange(name, text, timeout_ms, NULL, -1);
}

/* Returns the length of *@reply, which is NULL for a line command that has no answer. */
int vyoma_call(const char *name, const char *text, int timeout_ms, char **reply)
{
	*reply = NULL;
	return vyoma_exchange(name, text, timeout_ms, reply, -1);
}
