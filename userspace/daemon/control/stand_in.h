/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_CONTROL_STAND_IN_H
#define VYOMAD_CONTROL_STAND_IN_H

void stand_in_start(void);

#endif
