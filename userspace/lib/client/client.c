// SPDX-License-Identifier: MIT
/*
 * The calls that keep nothing open. Each exchange has an endpoint to itself, so that a late answer
 * to one can never be taken for the answer to the next.
 */

#include "lib/base/text.h"
#include "lib/client/client.h"
#include "lib/client/relay.h"
#include "lib/client/send.h"

struct exchange {
	struct vyoma_tool tool;
	struct vyoma_name to;
	int64_t deadline;
	char *line; /* the last one read, or NULL */
	size_t len;
};

static void exchange_end(struct exchange *ex)
{
	vyoma_tool_close(&ex->tool);
}

static int receive(struct exchange *ex)
{
	int len = vyoma_tool_read(&ex->tool, &ex->line, ex->deadline);

	if (len < 0)
		return len == -ETIMEDOUT ? vyoma_fail_unanswered(ex->to.text) : len;
	ex->len = len;
	return 0;
}

/* The kernel has answered a line command, if it ever will, by the time that it is sent. */
static int command(struct exchange *ex, const char *text)
{
	int err = vyoma_tool_send(&ex->tool, ex->to.text, text, ex->deadline);

	if (err)
		return err;
	ex->deadline = 0;
	err = receive(ex);
	if (!err && VYOMA_STARTS(ex->line, ex->len, VYOMA_LINE_ERROR))
		return vyoma_fail(EBADMSG, "%s", ex->line + strlen(VYOMA_LINE_ERROR));
	return err == -ETIMEDOUT ? 0 : err;
}

static bool says_down(const struct exchange *ex)
{
	return VYOMA_STARTS(ex->line, ex->len, VYOMA_LINE_SYSTEM "down:");
}

/* Fails unless the target runs. From now on, its death comes as a line. */
static int watch(struct exchange *ex)
{
	int got = vyoma_tool_write(&ex->tool, VYOMA_PARTS("@supervisor: watch ", ex->to.text));

	if (got >= 0)
		got = vyoma_tool_read(&ex->tool, &ex->line, 0);
	if (got < 0)
		return got;
	ex->len = got;
	return says_down(ex) ? vyoma_fail_dropped(ex->to.text, VYOMA_DROP_NOT_RUNNING) : 0;
}

static int ask(struct exchange *ex, const char *text)
{
	int err = vyoma_name_target(&ex->to) == VYOMA_TO_NAME ? watch(ex) : 0;

	if (!err)
		err = vyoma_tool_send(&ex->tool, ex->to.text, text, ex->deadline) ?: receive(ex);
	if (!err && says_down(ex))
		return vyoma_fail(ECONNRESET, "%s died before it answered:%s", ex->to.text,
				  strchr(ex->line, ' '));
	return err;
}

int vyoma_exchange(const char *name, const char *text, int timeout_ms, char **reply, int caller)
{
	static const struct vyoma_spec with_shell = { .flags = VYOMA_APP_SHELL };
	__cleanup(exchange_end) struct exchange ex = {
		.tool = { .fd = -1, .caller = caller },
		.deadline = vyoma_deadline(timeout_ms),
	};
	int err = vyoma_parse_peer(&ex.to, name) ?: vyoma_check_text(text);

	if (err)
		return err;
	err = vyoma_tool_open(&ex.tool, &with_shell);
	/* We may not use the module, but may be among the app's callers. */
	if ((err == -EACCES || err == -EPERM) && caller < 0 && !vyoma_name_box(&ex.to) &&
	    vyoma_name_target(&ex.to) == VYOMA_TO_NAME)
		return vyoma_relay_ask(ex.to.text, text, ex.deadline, reply);
	if (err)
		return err;
	if (vyoma_name_target(&ex.to) == VYOMA_TO_SUPERVISOR)
		err = command(&ex, text);
	else if (reply)
		err = ask(&ex, text);
	else
		err = vyoma_tool_send(&ex.tool, ex.to.text, text, ex.deadline);
	if (err || !reply || !ex.line)
		return err;
	return vyoma_copy_text(reply, ex.line, ex.len);
}

int vyoma_send(const char *name, const char *text, int timeout_ms)
{
	return vyoma_exchange(name, text, timeout_ms, NULL, -1);
}

int vyoma_publish(const char *topic, const char *text, int timeout_ms)
{
	__cleanup(vyoma_tool_close) struct vyoma_tool tool = VYOMA_TOOL_CLOSED;

	return vyoma_tool_publish(&tool, topic, text, timeout_ms);
}
