// SPDX-License-Identifier: MIT
/*
 * Mosquitto's topics, with libmosquitto: MQTT 3.1.1 at QoS 0, in one thread. The instructions of
 * one line to one subscriber:
 *
 *   82,000  TCP on loopback, with blocking reads
 *   73,000  the same with Nagle's algorithm off. Neither way does a burst beat a Unix socket.
 *   61,000  a Unix socket, with mosquitto_loop()
 *   55,000  a Unix socket, with blocking reads in place of that loop's select(), as here
 *
 * The library and the broker write each packet by itself, so there is nothing to flush.
 */

#include <fcntl.h>
#include <mosquitto.h>

#include "lines.h"
#include "pubsub.h"

static struct mosquitto *client;
static struct lines lines;
static const char *due_topic;
static unsigned int due_number;
static bool arrived;

static void check(int result)
{
	if (result != MOSQ_ERR_SUCCESS)
		fail(mosquitto_strerror(result));
}

/* Each read of the library takes one packet. */
static void await(void)
{
	for (arrived = false; !arrived;)
		check(mosquitto_loop_read(client, 1));
}

static void on_connect(struct mosquitto *mosquitto, void *data, int refusal)
{
	if (refusal)
		fail(mosquitto_connack_string(refusal));
	arrived = true;
}

static void on_subscribe(struct mosquitto *mosquitto, void *data, int id, int count,
			 const int *granted)
{
	for (int i = 0; i < count; i++)
		if (granted[i])
			fail("a subscription was refused");
	arrived = true;
}

static void on_message(struct mosquitto *mosquitto, void *data,
		       const struct mosquitto_message *message)
{
	if (arrived || strcmp(message->topic, due_topic) != 0)
		fail("a line has the wrong topic");
	message_check(&lines, message->payload, message->payloadlen, due_number);
	arrived = true;
}

static void open_client(const char *address, unsigned int number,
			const struct vyoma_strings *patterns)
{
	int result;

	lines = lines_new(-1, -1, "", SHORT_LINE);
	check(mosquitto_lib_init());
	client = vyoma_need(mosquitto_new(NULL, true, NULL));
	mosquitto_connect_callback_set(client, on_connect);
	mosquitto_subscribe_callback_set(client, on_subscribe);
	mosquitto_message_callback_set(client, on_message);
	/* A hundred at once can fill the broker's backlog. */
	while ((result = mosquitto_connect(client, address, 0, 3600)) == MOSQ_ERR_ERRNO &&
	       errno == EAGAIN)
		usleep(10000);
	check(result);
	if (fcntl(mosquitto_socket(client), F_SETFL, 0))
		fail("the socket cannot be made blocking");
	await();
	if (!patterns->count)
		return;
	check(mosquitto_subscribe_multiple(client, NULL, (int)patterns->count, patterns->items, 0,
					   0, NULL));
	await();
}

static void publish(const char *topic, unsigned int n)
{
	line_number(lines.text, n);
	check(mosquitto_publish(client, NULL, topic, SHORT_LINE, lines.text, 0, false));
}

static void receive(const char *topic, unsigned int n)
{
	due_topic = topic;
	due_number = n;
	await();
}

const struct pubsub pubsub_mqtt = { '/', '+', open_client, publish, NULL, receive };
