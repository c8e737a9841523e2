/* SPDX-License-Identifier: MIT */
/*
 * How a user who may not open /dev/vyoma reaches an app: through the app's relay, which
 * run/app/relay.c describes. A connection carries one request and one answer. The library is
 * linked statically into other programs, so the paths, the numbers and the layout here must stay.
 */
#ifndef VYOMA_LIB_RELAY_H
#define VYOMA_LIB_RELAY_H

#include <linux/vyoma.h>

#include "lib/base/paths.h"

/*
 * Each app that has callers has a folder here, which stays while the app is stopped. Each of its
 * runners has a socket there for each group. That is named GID.PID, and only the group may connect.
 */
#define VYOMA_CALLERS_DIR VYOMA_RUN_DIR "/callers"

enum vyoma_relay_op {
	VYOMA_RELAY_SEND = 1,
	VYOMA_RELAY_CALL,
};

/* A result that says that nothing was sent, and that the caller is to connect again. */
#define VYOMA_RELAY_AGAIN (-ERESTART)

/* The text has no NUL at its end: it is the rest of the packet. */
struct vyoma_relay_packet {
	uint32_t op; /* of a request; 0 in an answer */
	union {
		int32_t timeout_ms; /* of a request */
		int32_t result; /* of an answer: 0 with the reply, or a negative errno with a sentence */
	};
	char text[];
};

/* Returns a packet with room for any text, and for two bytes more. */
struct vyoma_relay_packet *vyoma_relay_packet_new(void);

int vyoma_relay_send(int channel, const struct vyoma_relay_packet *head, const char *text,
		     size_t len);

/*
 * Never waits. Returns the length of the text, and puts a NUL after that. Fails with -ENODATA if
 * the peer has closed the channel, and with -EPROTO if what came is too short or too long.
 */
int vyoma_relay_receive(int channel, struct vyoma_relay_packet *packet);

/* As vyoma_call(), or as vyoma_send() if @reply is NULL. */
int vyoma_relay_ask(const char *name, const char *text, int64_t deadline, char **reply);

/* Removes the app's sockets on which nobody listens. With @folder_too, its folder if it is empty. */
void vyoma_relay_sweep(const char *name, bool folder_too);

#endif
