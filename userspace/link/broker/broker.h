/* SPDX-License-Identifier: MIT */
/*
 * The one connection to the MQTT 5 broker, which is tried for ever. It needs only link/base/, so
 * an operator's program can use it too. All topics here are relative to the prefix: "plant-7/a" is
 * "vyoma/plant-7/a" at the broker. Every callback runs in the loop, and may publish.
 */
#ifndef VYOMA_LINK_BROKER_H
#define VYOMA_LINK_BROKER_H

#include "lib/base/util.h"

/* A larger payload is dropped as "too-long" before any handler, and is never in memory whole. */
#define BROKER_PACKET_MAX (128 * 1024)

/* What may be unacknowledged at a time: readings, and as much again of all else. */
#define BROKER_WINDOW_MAX 128
#define BROKER_WINDOW_BYTES (128 * 1024)

/* The strings must outlast the connection. */
struct broker_settings {
	const char *host;
	uint16_t port;
	bool tls;
	const char *ca, *cert, *key, *user, *password_file; /* or NULL */
	const char *prefix;
	const char *box; /* NULL for an operator, whose session ends with its connection */
};

void broker_start(const struct broker_settings *settings);

/*
 * Gives what is in flight a moment to be acknowledged, disconnects, and calls @stopped. The broker
 * publishes the will even so.
 */
void broker_stop(void (*stopped)(void));

/* This box's name, which is the first level of all that it may publish. */
const char *broker_box(void);

struct broker_state {
	bool up;
	const char *cause; /* a word, as link-spool.rst lists them; "" while all is well */
	char detail[256];
	int64_t since_ms; /* when @up last changed */
};

const struct broker_state *broker_state(void);

/* Any may be NULL. The listener is the caller's, and is never removed. */
struct broker_listener {
	void (*up)(void *data); /* connected, and the subscriptions are made */
	void (*down)(void *data); /* a connection or an attempt has ended: see broker_state() */
	void *data;
	struct broker_listener *next;
};

void broker_listen(struct broker_listener *listener);

/* All of it is untrusted, and lasts only for the call. A NUL follows the payload. */
struct broker_message {
	const char *topic;
	const char *payload;
	size_t len;
	bool retained; /* it is sent because of a new subscription */
	const void *properties;
};

/* Copies a user property into @value. Returns false if there is none, or it does not fit. */
bool broker_property(const struct broker_message *message, const char *name, char *value,
		     size_t size);

/* The seconds until the message expires; 0 for never. */
uint32_t broker_expiry(const struct broker_message *message);

enum broker_retained {
	BROKER_RETAINED_ALWAYS, /* at each connection */
	BROKER_RETAINED_IF_NEW, /* only if the session lacks the subscription */
	BROKER_RETAINED_AT_START, /* then, and at this program's first connection */
	BROKER_RETAINED_NEVER,
};

/*
 * Subscribes at QoS 1, now and at each connection. Call it before broker_start() if you can: a
 * session's waiting messages come at once. A message goes to the first filter that matches, and
 * never to its own publisher. A wildcard does not match a level that begins with '$'.
 * The broker gets its PUBACK after @handler has returned, and stdout has taken what that printed.
 */
void broker_subscribe(const char *filter, enum broker_retained retained,
		      void (*handler)(const struct broker_message *message, void *data),
		      void *data);

/* Gives @handler the messages that match, but does not subscribe: broker_follow() brings them. */
void broker_route(const char *filter,
		  void (*handler)(const struct broker_message *message, void *data), void *data);

/*
 * Subscribes just this once, and has the retained messages sent, also if it has subscribed before.
 * It is at QoS 0, so a broker queues nothing for it in a session. Neither does anything while the
 * connection is down.
 */
void broker_follow(const char *filter);
void broker_unfollow(const char *filter);

/* Adds the filters to @list as the broker has them, with the prefix. */
void broker_filters(struct vyoma_strings *list);

/* Takes such filters, while the connection is up. @done is called only if the broker answers. */
void broker_unsubscribe(const struct vyoma_strings *filters, void (*done)(void));

enum broker_outcome {
	BROKER_ACCEPTED,
	BROKER_REFUSED, /* broker_refusal() says why */
	BROKER_LOST, /* the connection has ended, and the broker may or may not have it */
};

struct broker_pair {
	const char *name, *value;
};

struct broker_publication {
	const char *topic;
	const void *payload;
	size_t len;
	const struct broker_pair *properties; /* user properties */
	size_t property_count;
	bool qos0;
	bool retain;
	bool is_reading; /* its sender keeps to broker_window() by itself */
	uint32_t expiry_secs; /* 0 for never */

	/* Called once, and never from within broker_publish(). It may be NULL. */
	void (*done)(void *data, uint64_t tag, enum broker_outcome outcome);
	void *data;
	uint64_t tag;
};

/*
 * Copies the message, and sends it in order, behind at most one window of readings. Nothing is
 * kept for the next connection. It fails, with no call of @done and no sentence, with -ENOTCONN,
 * -EMSGSIZE (over the broker's limit), -EINVAL, or -ENOBUFS (thousands are in flight).
 */
int broker_publish(const struct broker_publication *publication);

/*
 * Whether the window of all but readings has room. A sender of much asks before each message, and
 * again in @done.
 */
bool broker_has_room(void);
unsigned int broker_window(void);

/* Within @done: the reason code of the PUBACK, such as MQTT_RC_NOT_AUTHORIZED. */
int broker_refusal(void);

/* Whether that code is about the message itself, and not about how the broker is just now. */
bool broker_refuses_for_good(int reason);

/* What the broker publishes when the connection ends. It holds from the next connection. */
void broker_will(const char *topic, const void *payload, size_t len, bool retain,
		 uint32_t expiry_secs);

#endif
