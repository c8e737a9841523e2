// SPDX-License-Identifier: MIT

#include <linux/vyoma_fleet.h>

#include "link/broker/broker.h"
#include "link/fleet/publish.h"

char *fleet_topic(const char *last)
{
	return vyoma_format(VYOMA_FLEET_FROM "%s", broker_box(), last);
}

void fleet_publish(const char *last, const char *text, bool retain, uint32_t expiry_secs)
{
	__cleanup(freep) char *topic = fleet_topic(last);

	broker_publish(&(struct broker_publication){ .topic = topic,
						     .payload = text,
						     .len = strlen(text),
						     .retain = retain,
						     .expiry_secs = expiry_secs });
}
