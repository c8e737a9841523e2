// SPDX-License-Identifier: MIT
/* What the broker sends: the input as a stream of packets, and as a topic, a NUL and a payload. */

#include "link/base/counters.h"
#include "link/broker/frames.h"
#include "link/broker/subscriptions.h"
#include "link/topics/arrival.h"
#include "target.h"

#define MOST 40

static bool passed;

/* Returns whether it has a whole message. */
static bool check_stream(const char *data, size_t len)
{
	__cleanup(buffer_clear) struct buffer once = {};
	__cleanup(buffer_clear) struct buffer twice = {};
	struct frames first = {}, second = {};

	frames_cut(&first, &once, data, len, MOST);
	HOLDS(once.len <= len);
	/* What is left has no long packet, however it is split. */
	for (size_t i = 0; i < once.len; i++)
		HOLDS(frames_cut(&second, &twice, once.memory + i, 1, MOST) && !second.to_skip);
	HOLDS(once.len == twice.len && (!once.len || !memcmp(once.memory, twice.memory, once.len)));
	buffer_clear(&first.body);
	buffer_clear(&second.body);
	return first.messages;
}

static void arrived(const struct broker_message *message, void *filter)
{
	__cleanup(freep) char *line = NULL;
	struct vyoma_pattern topic;
	struct vyoma_head head;
	size_t len = message->len;
	int skip;

	HOLDS(*message->topic != '$' && !strstr(message->topic, "/$"));
	if (arrival_check(&topic, message->topic, message->payload, &len))
		return;
	HOLDS(vyoma_pattern_covers(filter, topic.text));
	line = vyoma_format("@/%s: %.*s", topic.text, (int)len, message->payload);
	skip = vyoma_head_parse(&head, line, strlen(line));
	HOLDS(skip > 0 && head.to == VYOMA_TO_TOPIC && !head.too_long);
	HOLDS(strlen(line + skip) == len && !strpbrk(line, "\r\n"));
	HOLDS(!vyoma_text_forged(line + skip, len));
	passed = true;
}

bool fuzz_one(const char *data, size_t len)
{
	__cleanup(freep) char *text = vyoma_need(calloc(1, len + 2));
	struct mosquitto_message message = { .topic = memcpy(text, data, len) };
	size_t skip = strlen(text) + 1;

	passed = check_stream(data, len);
	message.payload = text + skip;
	message.payloadlen = skip < len ? (int)(len - skip) : 0;
	subscriptions_deliver(&message, NULL, "v");
	return passed;
}

void fuzz_start(void)
{
	static char *const filters[] = { "office/#", "+/rate", "+/a/+/#" };

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++)
		subscriptions_add(filters[i], BROKER_RETAINED_NEVER, arrived, filters[i]);
	SEED("v/office/New_Orders\0twelve\r\n");
	SEED("v/office/rate\0 VYOMA_TOPIC");
	SEED("v/b/a/c\0");
	SEED("\x32\x12\0\1t\0\1\x0b\x0b\1\x26\0\1a\0\1b\x0b\2x");
}
