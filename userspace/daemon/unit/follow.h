/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_UNIT_FOLLOW_H
#define VYOMAD_UNIT_FOLLOW_H

#include "daemon/unit/types.h"

void unit_changed(struct unit *unit);
void unit_take_notice(struct unit *unit, const struct vyoma_frame *frame,
		      const struct vyoma_death *death);
void unit_hear_runner(struct unit *unit);

#endif
