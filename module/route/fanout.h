/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_ROUTE_FANOUT_H
#define VYOMA_ROUTE_FANOUT_H

#include "core/endpoint.h"

int vyoma_broadcast(struct vyoma_endpoint *ep, struct vyoma_line *line, bool live);
int vyoma_publish(struct vyoma_endpoint *ep, const struct vyoma_name *target,
		  struct vyoma_line *line, bool live);

#endif
