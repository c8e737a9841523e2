/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_UNIT_LAUNCH_H
#define VYOMAD_UNIT_LAUNCH_H

#include "daemon/unit/types.h"

int launch_check(const struct unit *unit);
int launch_resolve(struct unit *unit);
int launch(const struct unit *unit, struct instance *instance, const struct vyoma_spec *wanted);

#endif
