/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_LINK_FLEET_PUBLISH_H
#define VYOMA_LINK_FLEET_PUBLISH_H

#include "lib/base/util.h"

/* Returns the topic of this box that ends with @last, to be freed. */
char *fleet_topic(const char *last);

/* It is lost while the broker is away. All that matters is published again at each connection. */
void fleet_publish(const char *last, const char *text, bool retain, uint32_t expiry_secs);

#endif
