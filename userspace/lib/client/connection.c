// SPDX-License-Identifier: MIT
/*
 * A connection keeps its endpoints open, since opening one costs more than a line does.
 *
 * It has one for each kind of work. Only closing an endpoint takes back a line that waits for room,
 * and that must not end the calls under way. And the kernel tells an endpoint of its latest drop,
 * but not which line that was.
 */

#include <poll.h>

#include "lib/base/text.h"
#include "lib/client/send.h"

/* An endpoint that makes calls. */
struct caller {
	struct vyoma_tool tool;
	uint32_t deadline_ms; /* as the kernel has it now; 0 if it has not been set */
	unsigned int pending; /* calls whose outcomes are yet to be read */
};

struct vyoma_connection {
	struct vyoma_tool sender, publisher;
	struct vyoma_name sends_to; /* the only target that the sender has had */
	struct caller blocking, begun;
	unsigned long long last_id; /* of the blocking calls */
};

/* An inbox takes memory only for what is in it. This one holds the longest answer to every call. */
static const struct vyoma_spec caller_spec = { .inbox = 2 * VYOMA_CALLS_MAX * VYOMA_TEXT_MAX };

/* Nobody reads the replies to plain lines, and they must not hold their sender up. */
static const struct vyoma_spec sender_spec = { .flags = VYOMA_APP_DROP_OLDEST,
					       .inbox = VYOMA_INBOX_MIN };

int vyoma_connection_new(struct vyoma_connection **result)
{
	struct vyoma_connection *conn = calloc(1, sizeof(*conn));
	int err;

	if (!conn)
		return vyoma_fail(ENOMEM, "out of memory");
	conn->sender = conn->publisher = conn->blocking.tool = conn->begun.tool = VYOMA_TOOL_CLOSED;
	err = vyoma_tool_open(&conn->begun.tool, &caller_spec);
	if (err)
		free(conn);
	else
		*result = conn;
	return err;
}

void vyoma_connection_free(struct vyoma_connection *conn)
{
	if (!conn)
		return;
	vyoma_tool_close(&conn->sender);
	vyoma_tool_close(&conn->publisher);
	vyoma_tool_close(&conn->blocking.tool);
	vyoma_tool_close(&conn->begun.tool);
	free(conn);
}

int vyoma_connection_fd(const struct vyoma_connection *conn)
{
	return conn->begun.tool.fd;
}

int vyoma_connection_send(struct vyoma_connection *conn, const char *name, const char *text,
			  int timeout_ms)
{
	struct vyoma_name to;
	int err = vyoma_parse_peer(&to, name) ?: vyoma_check_text(text);

	if (err)
		return err;
	if (vyoma_name_target(&to) != VYOMA_TO_NAME)
		return vyoma_send(name, text, timeout_ms);
	/* Neither a drop from before, nor one at another app, may be taken for this line's. */
	if (conn->sender.fd >= 0 && vyoma_name_equal(&to, &conn->sends_to))
		vyoma_tool_dropped(&conn->sender);
	else
		vyoma_tool_close(&conn->sender);
	conn->sends_to = to;
	err = vyoma_tool_open(&conn->sender, &sender_spec) ?:
		      vyoma_tool_send(&conn->sender, to.text, text, vyoma_deadline(timeout_ms));
	if (err)
		vyoma_tool_close(&conn->sender);
	return err;
}

int vyoma_connection_publish(struct vyoma_connection *conn, const char *topic, const char *text,
			     int timeout_ms)
{
	int err = vyoma_tool_publish(&conn->publisher, topic, text, timeout_ms);

	if (err)
		vyoma_tool_close(&conn->publisher);
	return err;
}

static int set_deadline(struct caller *caller, int timeout_ms)
{
	uint32_t ms = timeout_ms < 0 ? UINT32_MAX : (uint32_t)timeout_ms ?: 1;
	char space[VYOMA_DECIMAL_SIZE];
	int got;

	if (ms == caller->deadline_ms)
		return 0;
	got = vyoma_tool_write(&caller->tool,
			       VYOMA_PARTS("@supervisor: deadline ", vyoma_decimal(space, ms)));
	if (got < 0)
		return got;
	caller->deadline_ms = ms;
	return 0;
}

/* A drop needs no look here: it comes as the call's outcome. */
static int write_call(struct caller *caller, const char *const *parts, int timeout_ms)
{
	return set_deadline(caller, timeout_ms) ?: vyoma_tool_write(&caller->tool, parts);
}

static int parse_callee(struct vyoma_name *to, const char *name)
{
	return strchr(name, '@') ? vyoma_parse_peer(to, name) : vyoma_parse_app_name(to, name);
}

static int begin(struct caller *caller, const char *name, const char *text, int timeout_ms,
		 unsigned long long id)
{
	struct vyoma_name to;
	char space[VYOMA_DECIMAL_SIZE];
	const char *const *parts =
		VYOMA_PARTS("@", to.text, "?", vyoma_decimal(space, id), ": ", text);
	int got = parse_callee(&to, name)	 ?:
			  vyoma_check_text(text) ?:
						   vyoma_tool_open(&caller->tool, &caller_spec);

	if (got)
		return got;
	if (caller->pending == VYOMA_CALLS_MAX)
		return vyoma_fail(
			EBUSY,
			"%d calls are under way, which is the limit: take an outcome with vyoma_connection_next() first",
			VYOMA_CALLS_MAX);
	got = write_call(caller, parts, timeout_ms);
	if (got == -EAGAIN) {
		int64_t deadline = vyoma_deadline(timeout_ms);

		if (!vyoma_tool_await(&caller->tool, POLLOUT, deadline))
			return vyoma_fail(
				ETIMEDOUT,
				"the call before this one waits at a full inbox: see 'vyomactl top'");
		got = write_call(caller, parts, vyoma_ms_until(deadline));
	}
	caller->pending += got >= 0;
	return got < 0 ? got : 0;
}

/* @word is the reason in a VYOMA_FAILED line. */
static int explain(const char *name, const char *word)
{
	if (!strcmp(word, VYOMA_FAILED_DIED) && strchr(name, '@'))
		return vyoma_fail(
			ECONNRESET,
			"%s or a link died before the answer came: see 'vyomactl events' on both boxes",
			name);
	if (!strcmp(word, VYOMA_FAILED_DIED))
		return vyoma_fail(ECONNRESET, "%s died before it answered: see 'vyomactl death %s'",
				  name, name);
	if (!strcmp(word, vyoma_drop_word(VYOMA_DROP_TIMEOUT)))
		return vyoma_fail_unanswered(name);
	for (int reason = 0; reason < VYOMA_DROP_COUNT; reason++)
		if (!strcmp(word, vyoma_drop_word(reason)))
			return vyoma_fail_dropped(name, reason);
	return vyoma_fail(ECOMM, "the call to %s has failed: %s", name, word);
}

/* Any other line was sent to our name by an app that had no call to answer. */
static int take_outcome(struct caller *caller, const char *name, struct vyoma_outcome *outcome,
			int64_t deadline)
{
	bool failed;
	char *line, *rest;
	int len;

	do {
		len = vyoma_tool_read(&caller->tool, &line, deadline);
		if (len < 0)
			return len;
		failed = VYOMA_STARTS(line, (size_t)len, VYOMA_LINE_FAILED);
	} while (!failed && !VYOMA_STARTS(line, (size_t)len, VYOMA_LINE_ANSWER));
	caller->pending--;
	outcome->id = strtoull(strchr(line, ':') + 1, &rest, 10);
	outcome->text = rest + 1;
	outcome->len = line + len - outcome->text;
	outcome->error = failed ? explain(name, outcome->text) : 0;
	return 0;
}

/* The kernel keeps the deadline, so the read needs none. */
int vyoma_connection_call(struct vyoma_connection *conn, const char *name, const char *text,
			  int timeout_ms, char **reply)
{
	struct caller *caller = &conn->blocking;
	struct vyoma_outcome outcome;
	int err;

	*reply = NULL;
	err = begin(caller, name, text, timeout_ms, ++conn->last_id) ?:
		      take_outcome(caller, name, &outcome, VYOMA_NEVER);
	if (!err)
		return outcome.error ?: vyoma_copy_text(reply, outcome.text, outcome.len);
	/* If the call was made, the next must not read its outcome. */
	vyoma_tool_close(&caller->tool);
	*caller = (struct caller){ .tool = VYOMA_TOOL_CLOSED };
	return err;
}

int vyoma_connection_begin(struct vyoma_connection *conn, const char *name, const char *text,
			   int timeout_ms, unsigned long long id)
{
	return begin(&conn->begun, name, text, timeout_ms, id);
}

int vyoma_connection_next(struct vyoma_connection *conn, struct vyoma_outcome *outcome,
			  int timeout_ms)
{
	if (timeout_ms < 0 && !conn->begun.pending)
		return vyoma_fail(ENOMSG, "no call is under way: begin one first");
	return take_outcome(&conn->begun, "APP", outcome, vyoma_deadline(timeout_ms));
}
