/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_ROUTE_ROUTE_H
#define VYOMA_ROUTE_ROUTE_H

#include "core/endpoint.h"

/* What events call the runner's end: the app's stdin and plain output. */
#define VYOMA_RUNNER_NAME "vyoma-run"

int vyoma_route(struct vyoma_endpoint *ep, const struct vyoma_message *message);
int vyoma_route_deferred(struct vyoma_endpoint *ep, const struct vyoma_message *message);
int vyoma_route_plain(struct vyoma_endpoint *ep, const char *text, size_t len);

#endif
