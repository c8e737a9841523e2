/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_CONTROL_WAITERS_H
#define VYOMAD_CONTROL_WAITERS_H

#include "daemon/unit/types.h"

void waiters_add(uint64_t id, const struct vyoma_cmd *cmd, struct instance *instance);
void waiters_settle(bool only_instances);

#endif
