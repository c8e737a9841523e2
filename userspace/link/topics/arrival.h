/* SPDX-License-Identifier: MIT */
/* What makes a message from the broker a topic line. */
#ifndef VYOMA_LINK_ARRIVAL_H
#define VYOMA_LINK_ARRIVAL_H

#include <linux/vyoma_topic.h>

/*
 * Folds @topic into @folded, and takes a last line ending off *@len. Returns NULL, or else the
 * reason to drop the message.
 */
const char *arrival_check(struct vyoma_pattern *folded, const char *topic, const char *payload,
			  size_t *len);

#endif
