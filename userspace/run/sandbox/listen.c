// SPDX-License-Identifier: MIT
/*
 * The loader makes the call itself. If it let the app's go on, another thread could put a different
 * socket in the place of the one that has been checked.
 */

#include <sys/ioctl.h>
#include <sys/socket.h>

#include "run/sandbox/listen.h"
#include "run/sandbox/refusal.h"
#include "run/sandbox/user.h"

static bool is_loopback(const union socket_address *address)
{
	const struct in6_addr *v6 = &address->v6.sin6_addr;

	if (address->any.sa_family == AF_INET)
		return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return IN6_IS_ADDR_LOOPBACK(v6) ||
	       (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == IN_LOOPBACKNET);
}

int listen_refuse_port(uint16_t port)
{
	__cleanup(freep) char *grant = vyoma_format("%u to network_port in the manifest", port);

	refusal_note(grant, "listen on port %u", port);
	return -EACCES;
}

/* Libraries make pairs of sockets on a loopback port of the kernel's choice, so that needs no port. */
static int check(const struct vyoma_spec *spec, int control, int socket)
{
	union socket_address address = {};

	if (getsockname(socket, &address.any, &(socklen_t){ sizeof(address) }))
		return -errno;
	if (vyoma_spec_has_port(spec, address_port(&address)))
		return 1;
	if (ioctl(control, VYOMA_IOC_HAS_PORT, socket))
		return listen_refuse_port(address_port(&address));
	if (spec->ports.count || is_loopback(&address))
		return 0;
	refusal_note("network_port to the manifest", "listen on an address other than loopback");
	return -EACCES;
}

static int listen_as(uid_t user, int socket, int backlog)
{
	int err;

	user_act_as(user);
	err = listen(socket, backlog) ? -errno : 0;
	user_act_as(0);
	return err;
}

int listen_for_app(const struct vyoma_spec *spec, int control, int socket, int backlog)
{
	int family, verdict;

	if (getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){ sizeof(family) }))
		return -errno;
	if (family == AF_UNIX)
		return listen_as(spec->uid, socket, backlog);
	if (family != AF_INET && family != AF_INET6)
		return -EOPNOTSUPP;
	verdict = check(spec, control, socket);
	if (verdict < 0)
		return verdict;
	if (listen(socket, backlog))
		return -errno;
	/* Until it listened, a socket with no fixed port could still be bound anew. */
	verdict = check(spec, control, socket);
	if (verdict < 0)
		shutdown(socket, SHUT_RDWR);
	return verdict;
}
