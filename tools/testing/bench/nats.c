// SPDX-License-Identifier: MIT
/*
 * libnats, driven so that no other thread wakes for a message. The instructions of a request:
 *
 *   209,000  as the library comes, with SendAsap: a thread reads the socket for the app.
 *            Without SendAsap, each message also waits up to 1 ms for a thread that flushes.
 *   137,000  with the hooks for an event loop, through which the app reads and flushes itself
 *   113,000  and with messages destroyed 256 at a time, since that wakes a third thread
 *   111,000  and with no message ever destroyed, as here. Bursts gain a quarter by that.
 *
 * The library turns Nagle's algorithm off. nats-server 2.9 has no Unix sockets.
 */

#include <fcntl.h>

#include "lines.h"
#include "nats.h"

#define PATIENCE_MS 600000

static natsConnection *connection;

void nats_check(natsStatus status)
{
	if (status != NATS_OK)
		fail(natsStatus_GetText(status));
}

/* Our loop is a blocking read, which spares it a call of poll(). */
static natsStatus attach(void **data, void *loop, natsConnection *attached, natsSock socket)
{
	return fcntl(socket, F_SETFL, 0) ? NATS_SYS_ERROR : NATS_OK;
}

static natsStatus ignore_interest(void *data, bool wanted)
{
	return NATS_OK;
}

static natsStatus detach(void *data)
{
	fail("the connection to nats-server was lost");
}

natsConnection *nats_connect(const char *url)
{
	natsOptions *options;

	nats_check(natsOptions_Create(&options));
	nats_check(natsOptions_SetURL(options, url));
	nats_check(natsOptions_SetTimeout(options, PATIENCE_MS));
	nats_check(natsOptions_SetAllowReconnect(options, false));
	nats_check(natsOptions_SetSendAsap(options, true));
	nats_check(natsOptions_SetEventLoop(options, &connection, attach, ignore_interest,
					    ignore_interest, detach));
	nats_check(natsConnection_Connect(&connection, options));
	natsOptions_Destroy(options);
	return connection;
}

void nats_send(void)
{
	natsConnection_ProcessWriteEvent(connection);
}

natsMsg *nats_next(natsSubscription *subscription)
{
	natsStatus status;
	natsMsg *message;
	int waiting;

	for (;;) {
		nats_check(natsSubscription_GetPending(subscription, &waiting, NULL));
		if (waiting)
			break;
		natsConnection_ProcessReadEvent(connection);
	}
	status = natsSubscription_NextMsg(&message, subscription, 0);
	if (status == NATS_NO_RESPONDERS)
		return NULL;
	nats_check(status);
	return message;
}

/* The server handles a client's commands in order, so a message to ourselves comes after them. */
void nats_settle(void)
{
	natsSubscription *echo;
	natsInbox *subject;

	nats_check(natsInbox_Create(&subject));
	nats_check(natsConnection_SubscribeSync(&echo, connection, subject));
	nats_check(natsConnection_PublishString(connection, subject, ""));
	nats_send();
	nats_next(echo);
	natsSubscription_Destroy(echo);
	natsInbox_Destroy(subject);
}
