/* SPDX-License-Identifier: MIT */
/* On which ports and addresses a native app may listen. */
#ifndef VYOMA_RUN_LISTEN_H
#define VYOMA_RUN_LISTEN_H

#include <netinet/in.h>

#include "lib/base/spec.h"

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static inline bool address_is_ip(const union socket_address *address)
{
	return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
}

/* Both families have it in the same place. */
static inline uint16_t address_port(const union socket_address *address)
{
	return ntohs(address->v4.sin_port);
}

/* Notes the refusal, and returns its negative errno. */
int listen_refuse_port(uint16_t port);

/*
 * Calls listen() on the app's @socket, if the app may. Returns 1 if that is on one of its ports, 0
 * for any other success, or a negative errno. @control is an endpoint that is not sealed.
 */
int listen_for_app(const struct vyoma_spec *spec, int control, int socket, int backlog);

#endif
