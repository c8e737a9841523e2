/* SPDX-License-Identifier: MIT */
/*
 * The bytes between libmosquitto and the broker. The library is given one end of a socket pair in
 * place of its socket, so that they pass through frames.c, and many packets share one TLS record.
 */
#ifndef VYOMA_LINK_WIRE_H
#define VYOMA_LINK_WIRE_H

#include <mosquitto.h>
#include <openssl/ssl.h>

#include "link/broker/frames.h"
#include "link/broker/tls.h"

#define WIRE_KEEP_ALIVE_SECS 60

struct wire {
	struct mosquitto *client;
	int network, library; /* the socket, and our end of the pair */
	SSL *ssl;
	struct frames incoming, outgoing;
	struct buffer received, unsent, acks;
	uint64_t answered; /* the PUBACKs that have come as far as @unsent */
	struct trouble trouble;
};

/* The library's callbacks are the caller's to set. */
struct wire *wire_new(const struct broker_settings *settings);
void wire_free(struct wire *wire);

/* Looks the broker up, connects and shakes hands. It waits, so it is for a thread. */
bool wire_dial(struct wire *wire, const struct broker_settings *settings);

/* Hands the library one read's worth, which runs its callbacks. Returns whether there is more. */
bool wire_receive(struct wire *wire);

/* Sends what the socket takes of the library's packets, but PUBACKs only @with_acks. */
void wire_send(struct wire *wire, bool with_acks);

#endif
