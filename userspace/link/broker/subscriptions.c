// SPDX-License-Identifier: MIT

#include <linux/vyoma_topic.h>
#include <mqtt_protocol.h>

#include "link/base/counters.h"
#include "link/broker/subscriptions.h"

struct subscription {
	char *filter;
	enum broker_retained retained;
	void (*handler)(const struct broker_message *message, void *data);
	void *data;
	int mid; /* of the SUBSCRIBE, until it is answered */
	bool ever_granted, refused;
	bool only_routed; /* the broker is not asked for it */
};

static struct subscription *table;
static size_t used, sent, unanswered;
static bool use_numbers;

void subscriptions_add(const char *filter, enum broker_retained retained,
		       void (*handler)(const struct broker_message *message, void *data),
		       void *data)
{
	table = vyoma_need(reallocarray(table, used + 1, sizeof(*table)));
	table[used++] =
		(struct subscription){ vyoma_need(strdup(filter)), retained, handler, data };
}

void broker_route(const char *filter,
		  void (*handler)(const struct broker_message *message, void *data), void *data)
{
	subscriptions_add(filter, BROKER_RETAINED_NEVER, handler, data);
	table[used - 1].only_routed = true;
}

void subscriptions_reset(bool numbered)
{
	use_numbers = numbered;
	sent = unanswered = 0;
}

static int options_of(const struct subscription *subscription)
{
	if (subscription->retained == BROKER_RETAINED_NEVER)
		return MQTT_SUB_OPT_SEND_RETAIN_NEVER;
	if (subscription->retained == BROKER_RETAINED_IF_NEW ||
	    (subscription->retained == BROKER_RETAINED_AT_START && subscription->ever_granted))
		return MQTT_SUB_OPT_SEND_RETAIN_NEW;
	return MQTT_SUB_OPT_SEND_RETAIN_ALWAYS;
}

static void send_one(struct mosquitto *client, const char *prefix, struct subscription *own)
{
	__cleanup(freep) char *filter = vyoma_format("%s/%s", prefix, own->filter);
	mosquitto_property *properties = NULL;
	int result;

	if (use_numbers)
		mosquitto_property_add_varint(&properties, MQTT_PROP_SUBSCRIPTION_IDENTIFIER,
					      own - table + 1);
	result = mosquitto_subscribe_v5(client, &own->mid, filter, 1,
					MQTT_SUB_OPT_NO_LOCAL | options_of(own), properties);
	mosquitto_property_free_all(&properties);
	if (result) {
		own->mid = 0;
		note("cannot subscribe to %s: %s", filter, mosquitto_strerror(result));
	}
	unanswered += !result;
}

void subscriptions_send(struct mosquitto *client, const char *prefix)
{
	for (; sent < used; sent++) {
		table[sent].refused = false;
		if (!table[sent].only_routed)
			send_one(client, prefix, &table[sent]);
	}
}

void subscriptions_retry(struct mosquitto *client, const char *prefix)
{
	for (size_t i = 0; i < sent; i++)
		if (table[i].refused && !table[i].mid)
			send_one(client, prefix, &table[i]);
}

bool subscriptions_answered(int mid, int reason)
{
	for (size_t i = 0; i < sent; i++) {
		if (!mid || table[i].mid != mid)
			continue;
		table[i].mid = 0;
		unanswered--;
		table[i].refused = reason >= MQTT_RC_UNSPECIFIED;
		table[i].ever_granted |= !table[i].refused;
		return true;
	}
	return false;
}

const char *subscriptions_refused(void)
{
	for (size_t i = 0; i < sent; i++)
		if (table[i].refused)
			return table[i].filter;
	return NULL;
}

bool subscriptions_settled(void)
{
	return !unanswered;
}

enum match {
	MATCH_NONE,
	MATCH_HIDDEN, /* the broker's wildcard has taken in a level that begins with '$' */
	MATCH,
};

static enum match match(const char *filter, const char *topic)
{
	bool hidden = false;

	while (*filter != '#') {
		size_t own = vyoma_level_len(filter), other = vyoma_level_len(topic);

		if (*filter == '+')
			hidden |= *topic == '$';
		else if (own != other || memcmp(filter, topic, own) != 0)
			return MATCH_NONE;
		filter += own;
		topic += other;
		if (!*topic && (!*filter || !strcmp(filter, "/#")))
			return hidden ? MATCH_HIDDEN : MATCH;
		if (!*filter++ || !*topic++)
			return MATCH_NONE;
	}
	return hidden || *topic == '$' || strstr(topic, "/$") ? MATCH_HIDDEN : MATCH;
}

/* A broker may send a copy for each filter that matches. They come in a row, numbered apart. */
static bool is_copy(const struct broker_message *message)
{
	static char *last;
	static size_t last_len;
	static uint32_t last_number;
	size_t topic_size = strlen(message->topic) + 1, len = topic_size + message->len;
	uint32_t number = 0;

	mosquitto_property_read_varint(message->properties, MQTT_PROP_SUBSCRIPTION_IDENTIFIER,
				       &number, false);
	/* What broker_follow() has asked for has no number, and is wanted even if it has just come. */
	if (!number)
		return false;
	if (last && number != last_number && len == last_len && !strcmp(last, message->topic) &&
	    !memcmp(last + topic_size, message->payload, message->len))
		return true;
	last = vyoma_need(realloc(last, len));
	memcpy(mempcpy(last, message->topic, topic_size), message->payload, message->len);
	last_len = len;
	last_number = number;
	return false;
}

void subscriptions_deliver(const struct mosquitto_message *message,
			   const mosquitto_property *properties, const char *prefix)
{
	size_t skip = strlen(prefix), matches = 0;
	bool ours = !strncmp(message->topic, prefix, skip) && message->topic[skip] == '/';
	struct broker_message own = { message->topic + (ours ? skip + 1 : 0),
				      message->payload ?: "", message->payloadlen, message->retain,
				      properties };
	const struct subscription *first = NULL;

	for (size_t i = 0; ours && i < used; i++) {
		enum match found = match(table[i].filter, own.topic);

		matches += found != MATCH_NONE;
		if (found == MATCH && !first)
			first = &table[i];
	}
	if (!matches)
		count_drop("not-imported", 1);
	if (!first || (matches > 1 && is_copy(&own)))
		return;
	if (own.len > BROKER_PACKET_MAX)
		count_drop("too-long", 1);
	else
		first->handler(&own, first->data);
}

void subscriptions_list(struct vyoma_strings *list, const char *prefix)
{
	for (size_t i = 0; i < used; i++) {
		__cleanup(freep) char *filter = vyoma_format("%s/%s", prefix, table[i].filter);

		if (!table[i].only_routed)
			vyoma_strings_add(list, filter);
	}
}

bool broker_property(const struct broker_message *message, const char *name, char *value,
		     size_t size)
{
	const mosquitto_property *at = message->properties;

	for (bool again = false;; again = true) {
		__cleanup(freep) char *key = NULL;
		__cleanup(freep) char *text = NULL;

		at = mosquitto_property_read_string_pair(at, MQTT_PROP_USER_PROPERTY, &key, &text,
							 again);
		if (!at)
			return false;
		if (!strcmp(key, name))
			return memccpy(value, text, '\0', size);
	}
}

uint32_t broker_expiry(const struct broker_message *message)
{
	uint32_t secs = 0;

	mosquitto_property_read_int32(message->properties, MQTT_PROP_MESSAGE_EXPIRY_INTERVAL, &secs,
				      false);
	return secs;
}
