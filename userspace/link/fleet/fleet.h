/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_LINK_FLEET_H
#define VYOMA_LINK_FLEET_H

#include "lib/config/link_settings.h"

/* Call it before the loop connects. Without a fleet_key it does nothing. */
void fleet_start(const struct vyoma_link_settings *settings);

#endif
