/* SPDX-License-Identifier: MIT */
/* For broker.c: the filters, and which of them a message is for. */
#ifndef VYOMA_LINK_SUBSCRIPTIONS_H
#define VYOMA_LINK_SUBSCRIPTIONS_H

#include <mosquitto.h>

#include "link/broker/broker.h"

void subscriptions_add(const char *filter, enum broker_retained retained,
		       void (*handler)(const struct broker_message *message, void *data),
		       void *data);

/* For a new connection, whose broker may number subscriptions. */
void subscriptions_reset(bool numbered);

/* Sends those that this connection has not sent yet. */
void subscriptions_send(struct mosquitto *client, const char *prefix);

/* Sends those again that the broker has refused. */
void subscriptions_retry(struct mosquitto *client, const char *prefix);

/* Takes a SUBACK. Returns false if it is for none of them. */
bool subscriptions_answered(int mid, int reason);

/* Returns the first filter whose last answer was a refusal, or NULL. */
const char *subscriptions_refused(void);
bool subscriptions_settled(void);

void subscriptions_deliver(const struct mosquitto_message *message,
			   const mosquitto_property *properties, const char *prefix);

/* Adds each filter, with @prefix, to @list. */
void subscriptions_list(struct vyoma_strings *list, const char *prefix);

#endif
