/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_NAMES_DEATH_H
#define VYOMA_NAMES_DEATH_H

#include "core/app.h"

struct vyoma_handover;

int vyoma_death_register(struct vyoma_app *app, struct vyoma_handover *handover);
void vyoma_death_trap(struct vyoma_app *app, enum vyoma_fault kind, u64 addr);
void vyoma_death_flush(void);

int vyoma_death_init(void);
void vyoma_death_exit(void);

#endif
