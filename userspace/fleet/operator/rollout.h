/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_FLEET_ROLLOUT_H
#define VYOMA_FLEET_ROLLOUT_H

#include "fleet/operator/options.h"
#include "fleet/operator/settings.h"

int fleet_upgrade(const struct settings *settings, const struct options *options);

#endif
