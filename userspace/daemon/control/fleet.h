/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_CONTROL_FLEET_H
#define VYOMAD_CONTROL_FLEET_H

#include <stdint.h>

/* Returns what to poll, or -1, and brings *@next forward if it must be called again by then. */
int fleet_fd(int64_t *next);
void fleet_read(void);

#endif
