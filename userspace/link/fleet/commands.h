/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_LINK_FLEET_COMMANDS_H
#define VYOMA_LINK_FLEET_COMMANDS_H

#include "lib/config/link_settings.h"

void commands_start(const struct vyoma_link_settings *settings);

/* Has the agent tell the box's status, soon. */
void commands_want_status(void);

/* At the end of a connection. The broker shows the next one the upgrades that still hold. */
void commands_forget(void);

#endif
