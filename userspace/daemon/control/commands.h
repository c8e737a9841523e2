/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_CONTROL_COMMANDS_H
#define VYOMAD_CONTROL_COMMANDS_H

#include "lib/base/util.h"

void commands_add(uint64_t id, const void *bytes, size_t len);
void commands_run(void);
void commands_run_quick(void);

#endif
