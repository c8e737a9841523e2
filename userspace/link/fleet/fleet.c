// SPDX-License-Identifier: MIT
/* The box as a member of a fleet: whether it is online, and what each connection begins with. */

#include <linux/vyoma_fleet.h>

#include "link/broker/broker.h"
#include "link/fleet/commands.h"
#include "link/fleet/fleet.h"
#include "link/fleet/publish.h"

static char *online_text(const char *truth)
{
	return vyoma_format("{\"version\":%d,\"online\":%s}", VYOMA_FLEET_VERSION, truth);
}

static void come_online(void *unused)
{
	__cleanup(freep) char *text = online_text("true");

	fleet_publish(VYOMA_FLEET_ONLINE, text, true, VYOMA_FLEET_ONLINE_SECS);
	fleet_publish(VYOMA_FLEET_TRANSFER, "", true, 0);
	commands_want_status();
}

static void go_offline(void *unused)
{
	commands_forget();
}

void fleet_start(const struct vyoma_link_settings *settings)
{
	static struct broker_listener listener = { .up = come_online, .down = go_offline };
	static char *topic, *will;

	if (!settings->fleet)
		return;
	topic = vyoma_format(VYOMA_FLEET_FROM VYOMA_FLEET_ONLINE, settings->box);
	will = online_text("false");
	broker_will(topic, will, strlen(will), true, VYOMA_FLEET_ONLINE_SECS);
	broker_listen(&listener);
	commands_start(settings);
}
