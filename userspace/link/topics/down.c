// SPDX-License-Identifier: MIT

#include "link/base/counters.h"
#include "link/base/output.h"
#include "link/broker/broker.h"
#include "link/topics/arrival.h"
#include "link/topics/down.h"

static void arrived(const struct broker_message *message, void *data)
{
	char head[sizeof("@/: ") + VYOMA_TOPIC_MAX];
	struct vyoma_pattern topic;
	size_t len = message->len;
	const char *fault = arrival_check(&topic, message->topic, message->payload, &len);

	if (fault) {
		count_drop(fault, 1);
		return;
	}
	stpcpy(stpcpy(stpcpy(head, "@/"), topic.text), ": ");
	output_line(head, message->payload, len);
	count("received", 1);
}

/* The broker would send a retained message once for each pattern. Of two alike, the first stays. */
static bool is_covered(const struct vyoma_strings *patterns, size_t index)
{
	const char *own = patterns->items[index];

	for (size_t i = 0; i < patterns->count; i++)
		if (vyoma_pattern_covers(patterns->items[i], own) &&
		    (i < index || !vyoma_pattern_covers(own, patterns->items[i])))
			return true;
	return false;
}

void down_start(const struct vyoma_strings *patterns)
{
	/* After a boot the apps need the retained messages again, but not after each outage. */
	for (size_t i = 0; i < patterns->count; i++)
		if (!is_covered(patterns, i))
			broker_subscribe(patterns->items[i], BROKER_RETAINED_AT_START, arrived,
					 NULL);
}
