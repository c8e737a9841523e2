/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_ROUTE_H
#define VYOMA_ROUTE_H

#include "endpoint.h"

/* What events call the runner's end: the app's stdin and plain output. */
#define VYOMA_RUNNER_NAME "vyoma-run"

struct vyoma_message {
	struct vyoma_name target;
	const char *text;
	size_t len;
	enum vyoma_drop flaw; /* if set, why it must not be delivered */
};

bool vyoma_route_clear(struct vyoma_endpoint *ep, bool message);
int vyoma_route_wait(struct vyoma_endpoint *ep, bool message, bool nowait);
void vyoma_route_pace(struct work_struct *work);

int vyoma_route(struct vyoma_endpoint *ep, const struct vyoma_message *message);
int vyoma_route_plain(struct vyoma_endpoint *ep, const char *text, size_t len);

/* Whether the app that @ep writes as, or a runner's @ep writes to, has died. */
static inline bool vyoma_route_broken(const struct vyoma_endpoint *ep)
{
	const struct vyoma_app *app = ep->app->role == VYOMA_ROLE_RUNNER ? ep->partner : ep->app;

	return READ_ONCE(app->inbox.closed);
}

#endif
