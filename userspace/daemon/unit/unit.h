/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_UNIT_UNIT_H
#define VYOMAD_UNIT_UNIT_H

#include "daemon/unit/types.h"

void unit_control(const struct unit *unit, uint64_t id, enum vyoma_control_op op, uint32_t value);
bool unit_check(const struct unit *unit, enum vyoma_control_op op, uint32_t ms);
void unit_event(struct unit *unit, enum life_event event);
bool unit_runs(const struct unit *unit);
const char *unit_state_word(const struct unit *unit);
void unit_start(struct unit *unit, enum life_event how);
void unit_stop(struct unit *unit);
void unit_backdate_stop(struct unit *unit, int64_t began);
void unit_restart(struct unit *unit);
void unit_died(struct unit *unit, const struct vyoma_death *death);
struct instance *unit_adopt_instance(struct unit *unit, pid_t pid);
void unit_drop_other(struct unit *unit);

#endif
