// SPDX-License-Identifier: MIT

#include <linux/vyoma_link.h>
#include <poll.h>

#include "lib/base/text.h"
#include "lib/client/send.h"

int vyoma_check_text(const char *text)
{
	size_t len = strlen(text);

	if (vyoma_find_break(text, len) < len)
		return vyoma_fail(EINVAL, "a message is one line: remove the line break");
	if (len > VYOMA_TEXT_MAX)
		return vyoma_fail(EMSGSIZE, "a message holds at most %d bytes: split it",
				  VYOMA_TEXT_MAX);
	return 0;
}

int vyoma_copy_text(char **copy, const char *text, size_t len)
{
	*copy = malloc(len + 1);
	if (!*copy)
		return vyoma_fail(ENOMEM, "out of memory");
	memcpy(*copy, text, len + 1);
	return (int)len;
}

/* The app whose inbox takes the lines for @name. */
static const char *next_hop(const char *name)
{
	return strchr(name, '@') ? VYOMA_LINK_NAME : name;
}

int vyoma_fail_dropped(const char *name, enum vyoma_drop reason)
{
	bool is_remote = strchr(name, '@');

	if (reason == VYOMA_DROP_NOT_RUNNING && is_remote)
		return vyoma_fail(
			ESRCH,
			"%s is not running, or this box has no link to it: see 'vyomactl status link'",
			name);
	if (reason == VYOMA_DROP_DENIED && is_remote)
		return vyoma_fail(
			EACCES,
			"%s takes no lines from other boxes: add it to expose, in the [link] of its box",
			name);
	if (reason == VYOMA_DROP_NOT_RUNNING)
		return vyoma_fail(ESRCH, "%s is not running: see 'vyomactl list'", name);
	if (reason == VYOMA_DROP_UNREAD || reason == VYOMA_DROP_BUFFERED)
		return vyoma_fail(ECONNRESET, "%s died with lines unread: see 'vyomactl death %s'",
				  next_hop(name), next_hop(name));
	if (reason == VYOMA_DROP_DENIED)
		return vyoma_fail(EACCES, "%s takes no messages: give it the stdio grant", name);
	if (reason == VYOMA_DROP_FORGED)
		return vyoma_fail(EINVAL, "only Vyoma may send a line that begins so: reword it");
	return vyoma_fail(ECOMM, "the message to %s was dropped: %s", name,
			  vyoma_drop_word(reason));
}

int vyoma_fail_unanswered(const char *name)
{
	return vyoma_fail(ETIMEDOUT, "%s has not answered: see 'vyomactl status %s'", name,
			  next_hop(name));
}

/* Returns an enum vyoma_drop once the line waits nowhere, or -ETIMEDOUT. */
static int post(const struct vyoma_tool *tool, const char *const *parts, int64_t deadline)
{
	int reason = vyoma_tool_write(tool, parts), later;

	if (reason < 0)
		return reason;
	if (!vyoma_tool_await(tool, POLLOUT, deadline))
		return -ETIMEDOUT;
	later = vyoma_tool_dropped(tool);
	if (reason && reason != VYOMA_DROP_OLDEST && reason != VYOMA_DROP_UNREAD)
		return reason;
	return later && later != VYOMA_DROP_OLDEST ? later : reason;
}

/* A drop of the kind "oldest" is of an earlier line, which has made room for this one. */
int vyoma_tool_send(const struct vyoma_tool *tool, const char *name, const char *text,
		    int64_t deadline)
{
	int reason = post(tool, VYOMA_PARTS("@", name, ": ", text), deadline);

	if (reason == -ETIMEDOUT)
		return vyoma_fail(ETIMEDOUT, "the inbox of %s is full: see 'vyomactl status %s'",
				  next_hop(name), next_hop(name));
	if (reason == VYOMA_DROP_OLDEST)
		return 0;
	return reason > 0 ? vyoma_fail_dropped(name, reason) : reason;
}

/* A subscriber that dies, or that drops its own oldest lines, is no failure of the publisher's. */
int vyoma_tool_publish(struct vyoma_tool *tool, const char *topic, const char *text, int timeout_ms)
{
	static const struct vyoma_spec publisher = { .any_topic = true };
	struct vyoma_pattern folded;
	int reason = vyoma_parse_topic(&folded, topic) ?:
			     vyoma_check_text(text)    ?:
							 vyoma_tool_open(tool, &publisher);

	if (reason)
		return reason;
	reason = post(tool, VYOMA_PARTS("@/", folded.text, ": ", text), vyoma_deadline(timeout_ms));
	if (reason == -ETIMEDOUT || reason == VYOMA_DROP_STUCK)
		return vyoma_fail(
			reason < 0 ? ETIMEDOUT : ECOMM,
			"a subscriber's inbox is full, so only the others are sure to get the line: see 'vyomactl topics %s'",
			folded.text);
	if (reason == VYOMA_DROP_NO_MEMORY)
		return vyoma_fail_dropped(folded.text, reason);
	return reason < 0 ? reason : 0;
}
