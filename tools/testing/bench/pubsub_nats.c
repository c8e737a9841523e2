// SPDX-License-Identifier: MIT
/* NATS's subjects as topics. A burst leaves in one write. */

#include "lines.h"
#include "nats.h"
#include "pubsub.h"

static struct lines lines;
static natsConnection *connection;
static natsSubscription **subscriptions;
static size_t subscription_count;

static void open_client(const char *address, unsigned int number,
			const struct vyoma_strings *patterns)
{
	lines = lines_new(-1, -1, "", SHORT_LINE);
	connection = nats_connect(address);
	subscription_count = patterns->count;
	subscriptions = vyoma_need(calloc(subscription_count + 1, sizeof(natsSubscription *)));
	for (size_t i = 0; i < subscription_count; i++)
		nats_check(natsConnection_SubscribeSync(&subscriptions[i], connection,
							patterns->items[i]));
	nats_settle();
}

static void publish(const char *topic, unsigned int n)
{
	line_number(lines.text, n);
	nats_check(natsConnection_Publish(connection, topic, lines.text, SHORT_LINE));
}

/* Each subscription has a queue of its own, and the lines go round them. */
static void receive(const char *topic, unsigned int n)
{
	natsMsg *message = nats_next(subscriptions[n % subscription_count]);

	if (strcmp(natsMsg_GetSubject(message), topic) != 0)
		fail("a line has the wrong topic");
	message_check(&lines, natsMsg_GetData(message), natsMsg_GetDataLength(message), n);
}

const struct pubsub pubsub_nats = { '.', '*', open_client, publish, nats_send, receive };
