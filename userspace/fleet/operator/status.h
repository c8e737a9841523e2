/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_FLEET_OPERATOR_STATUS_H
#define VYOMA_FLEET_OPERATOR_STATUS_H

#include "fleet/operator/options.h"
#include "fleet/operator/settings.h"

int fleet_status(const struct settings *settings, const struct options *options);

#endif
