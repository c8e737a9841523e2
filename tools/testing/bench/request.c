// SPDX-License-Identifier: MIT
/*
 * The talker on NATS: a line is a request or its reply.
 *
 *   request client|server COUNT SIZE URL mean|each|marks
 *
 * natsConnection_Request() needs two more threads, so this makes the same exchange without it:
 * a message with a reply subject, to which the client has subscribed once.
 */

#include "lines.h"
#include "nats.h"

#define SERVICE "b"
#define INBOX "a"

static natsConnection *connection;
static natsSubscription *subscription;
static struct lines lines;

static void check(natsMsg *message, unsigned int n)
{
	message_check(&lines, natsMsg_GetData(message), natsMsg_GetDataLength(message), n);
}

static natsMsg *request(unsigned int n)
{
	line_number(lines.text, n);
	nats_check(natsConnection_PublishRequest(connection, SERVICE, INBOX, lines.text,
						 (int)lines.size));
	nats_send();
	return nats_next(subscription);
}

static void ask(unsigned int n)
{
	natsMsg *reply = request(n);

	/* The first may come before the server has subscribed. */
	while (!n && !reply) {
		usleep(10000);
		reply = request(n);
	}
	if (!reply)
		fail("the server has gone");
	check(reply, n);
}

static void answer(unsigned int n)
{
	natsMsg *call = nats_next(subscription);

	check(call, n);
	line_number(lines.text, n);
	nats_check(natsConnection_Publish(connection, natsMsg_GetReply(call), lines.text,
					  (int)lines.size));
	nats_send();
}

int main(int argc, char **argv)
{
	struct talk talk = talk_parse(argc, argv);

	lines = lines_new(-1, -1, "", talk.size);
	connection = nats_connect(talk.head);
	nats_check(natsConnection_SubscribeSync(&subscription, connection,
						talk.is_client ? INBOX : SERVICE));
	nats_settle();
	if (talk.is_client)
		time_trips(ask, talk.count, talk.timing);
	for (unsigned int n = 0; !talk.is_client && n < WARM_UP + talk.count; n++)
		answer(n);
	return 0;
}
