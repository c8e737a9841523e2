// SPDX-License-Identifier: MIT
/* A tool that is subscribed from its start, so that it reads the kept lines first. */

#include "lib/base/text.h"
#include "lib/client/tool.h"

/* Used only while we are behind. Once it is full, publishers wait. */
#define BACKLOG (8 << 20)

struct vyoma_subscription {
	struct vyoma_tool tool;
};

static int subscribe(struct vyoma_tool *tool, const char *const *patterns, size_t count)
{
	__cleanup(freep) struct vyoma_pattern *folded = calloc(count, sizeof(*folded));
	__cleanup(freep) char **items = calloc(count, sizeof(*items));
	struct vyoma_spec spec = { .inbox = BACKLOG, .subscribe = { items, count } };

	if (!folded || !items)
		return vyoma_fail(ENOMEM, "out of memory");
	for (size_t i = 0; i < count; i++) {
		int err = vyoma_parse_pattern(&folded[i], patterns[i]);

		if (err)
			return err;
		items[i] = folded[i].text;
	}
	return vyoma_tool_open(tool, &spec);
}

int vyoma_subscription_new(struct vyoma_subscription **result, const char *const *patterns,
			   size_t count)
{
	struct vyoma_subscription *sub;
	int err;

	if (!count || count > VYOMA_PATTERNS_MAX)
		return vyoma_fail(count ? E2BIG : EINVAL, "give from 1 to %d patterns, not %zu",
				  VYOMA_PATTERNS_MAX, count);
	sub = malloc(sizeof(*sub));
	if (!sub)
		return vyoma_fail(ENOMEM, "out of memory");
	sub->tool = VYOMA_TOOL_CLOSED;
	err = subscribe(&sub->tool, patterns, count);
	if (err)
		free(sub);
	else
		*result = sub;
	return err;
}

void vyoma_subscription_free(struct vyoma_subscription *sub)
{
	if (sub)
		vyoma_tool_close(&sub->tool);
	free(sub);
}

int vyoma_subscription_fd(const struct vyoma_subscription *sub)
{
	return sub->tool.fd;
}

int vyoma_subscription_next(struct vyoma_subscription *sub, struct vyoma_published *published,
			    int timeout_ms)
{
	int64_t deadline = timeout_ms ? vyoma_deadline(timeout_ms) : 0;
	char *line, *colon;
	int len;

	/* Any other line is from an app that has guessed our name. */
	do
		len = vyoma_tool_read(&sub->tool, &line, deadline);
	while (len >= 0 && !VYOMA_STARTS(line, (size_t)len, VYOMA_LINE_TOPIC));
	if (len < 0)
		return len;
	published->topic = line + strlen(VYOMA_LINE_TOPIC);
	colon = strchr(published->topic, ':');
	*colon = '\0';
	published->text = colon + 1;
	published->len = line + len - published->text;
	return 0;
}
