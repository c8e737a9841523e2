// SPDX-License-Identifier: MIT

#include <mqtt_protocol.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "link/broker/flight.h"

#define FLIGHT_MAX 4096
#define FLIGHT_BYTES_MAX (16 << 20)
#define TOPIC_SIZE 1024

struct flying {
	TAILQ_ENTRY(flying) list;
	int mid;
	size_t size;
	bool is_reading;
	void (*done)(void *data, uint64_t tag, enum broker_outcome outcome);
	void *data;
	uint64_t tag;
};

static TAILQ_HEAD(, flying) flying = TAILQ_HEAD_INITIALIZER(flying);
static size_t others, other_bytes; /* of those that are not readings */
static uint16_t window;
static uint32_t largest;
static int refusal;

void flight_reset(uint16_t receive_maximum, uint32_t packet_maximum)
{
	window = MIN(MAX(receive_maximum, 1), BROKER_WINDOW_MAX);
	largest = packet_maximum;
}

static size_t with_length(size_t len)
{
	return len + 1 + (len >= 1 << 7) + (len >= 1 << 14) + (len >= 1 << 21);
}

/* libmosquitto's own sum is two bytes short, and a broker hangs up on a packet over its limit. */
static size_t packet_size(const struct broker_publication *what, size_t topic_len)
{
	size_t properties = what->expiry_secs ? 5 : 0;

	for (size_t i = 0; i < what->property_count; i++)
		properties +=
			5 + strlen(what->properties[i].name) + strlen(what->properties[i].value);
	return 1 + with_length(2 + topic_len + (what->qos0 ? 0 : 2) + with_length(properties) +
			       what->len);
}

static int send_packet(struct mosquitto *client, const char *topic,
		       const struct broker_publication *what, int *mid)
{
	mosquitto_property *properties = NULL;
	int result = 0;

	for (size_t i = 0; i < what->property_count && !result; i++)
		result = mosquitto_property_add_string_pair(&properties, MQTT_PROP_USER_PROPERTY,
							    what->properties[i].name,
							    what->properties[i].value);
	if (what->expiry_secs && !result)
		result = mosquitto_property_add_int32(
			&properties, MQTT_PROP_MESSAGE_EXPIRY_INTERVAL, what->expiry_secs);
	if (!result)
		result = mosquitto_publish_v5(client, mid, topic, (int)what->len, what->payload,
					      !what->qos0, what->retain, properties);
	mosquitto_property_free_all(&properties);
	return result;
}

int flight_publish(struct mosquitto *client, const char *prefix,
		   const struct broker_publication *what)
{
	size_t topic_len = strlen(prefix) + 1 + strlen(what->topic);
	size_t size = packet_size(what, topic_len);
	char topic[TOPIC_SIZE];
	struct flying *one;
	int mid;

	if (topic_len >= sizeof(topic))
		return -EINVAL;
	if (size > largest)
		return -EMSGSIZE;
	if (!what->is_reading && (others >= FLIGHT_MAX || other_bytes >= FLIGHT_BYTES_MAX))
		return -ENOBUFS;
	stpcpy(stpcpy(stpcpy(topic, prefix), "/"), what->topic);
	if (send_packet(client, topic, what, &mid))
		return -EINVAL;
	one = vyoma_need(malloc(sizeof(*one)));
	*one = (struct flying){
		{}, mid, size, what->is_reading, what->done, what->data, what->tag
	};
	TAILQ_INSERT_TAIL(&flying, one, list);
	if (!what->is_reading) {
		others++;
		other_bytes += size;
	}
	return 0;
}

static void land(struct flying *one, enum broker_outcome outcome, int reason)
{
	TAILQ_REMOVE(&flying, one, list);
	if (!one->is_reading) {
		others--;
		other_bytes -= one->size;
	}
	refusal = reason;
	if (one->done)
		one->done(one->data, one->tag, outcome);
	free(one);
}

void flight_acknowledged(int mid, int reason)
{
	struct flying *one = TAILQ_FIRST(&flying);

	while (one && one->mid != mid)
		one = TAILQ_NEXT(one, list);
	if (one)
		land(one, reason < MQTT_RC_UNSPECIFIED ? BROKER_ACCEPTED : BROKER_REFUSED, reason);
}

void flight_abandon(int reason)
{
	for (struct flying *one = TAILQ_FIRST(&flying), *next; one; one = next, reason = 0) {
		next = TAILQ_NEXT(one, list);
		land(one, reason ? BROKER_REFUSED : BROKER_LOST, reason);
	}
}

bool flight_is_empty(void)
{
	return TAILQ_EMPTY(&flying);
}

bool flight_has_room(void)
{
	return others < window && other_bytes < BROKER_WINDOW_BYTES;
}

unsigned int broker_window(void)
{
	return window;
}

int broker_refusal(void)
{
	return refusal;
}

bool broker_refuses_for_good(int reason)
{
	return reason == MQTT_RC_NOT_AUTHORIZED || reason == MQTT_RC_TOPIC_NAME_INVALID ||
	       reason == MQTT_RC_PACKET_TOO_LARGE || reason == MQTT_RC_PAYLOAD_FORMAT_INVALID;
}
