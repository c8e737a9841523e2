/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_ROUTE_LINK_H
#define VYOMA_ROUTE_LINK_H

#include "core/endpoint.h"

int vyoma_link_outbound(const struct vyoma_message *message, const struct vyoma_line *line,
			const struct vyoma_name *address);
int vyoma_link_inbound(struct vyoma_endpoint *link, const struct vyoma_name *from,
		       const struct vyoma_message *message, bool is_reply);

#endif
