// SPDX-License-Identifier: MIT

#include "link/base/buffer.h"
#include "link/broker/broker.h"
#include "link/session.h"
#include "link/spool/spool.h"

#define KEY "subscriptions"

static struct vyoma_strings wanted, stale;

static void add_lines(struct buffer *text, const struct vyoma_strings *list)
{
	for (size_t i = 0; i < list->count; i++) {
		buffer_add(text, list->items[i], strlen(list->items[i]));
		buffer_add(text, "\n", 1);
	}
}

static void save(void)
{
	__cleanup(buffer_clear) struct buffer text = {};

	add_lines(&text, &wanted);
	add_lines(&text, &stale);
	buffer_add(&text, "", 1);
	spool_set(KEY, text.len > 1 ? buffer_data(&text) : NULL);
}

static void unsubscribed(void)
{
	vyoma_strings_clear(&stale);
	save();
}

static void connected(void *data)
{
	broker_unsubscribe(&stale, unsubscribed);
}

void session_start(void)
{
	static struct broker_listener listener = { .up = connected };
	__cleanup(freep) char *saved = vyoma_need(strdup(spool_get(KEY) ?: ""));

	broker_filters(&wanted);
	for (char *rest = saved, *filter; (filter = strsep(&rest, "\n"));)
		if (*filter && !vyoma_strings_has(&wanted, filter))
			vyoma_strings_add(&stale, filter);
	save();
	broker_listen(&listener);
}
