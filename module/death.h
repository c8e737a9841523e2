/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_DEATH_H
#define VYOMA_DEATH_H

#include "app.h"

struct vyoma_handover;

int vyoma_death_register(struct vyoma_app *app, struct vyoma_handover *handover);
void vyoma_death_trap(struct vyoma_app *app, enum vyoma_fault kind, u64 addr);
int vyoma_death_signal(struct vyoma_app *victim, int sig, const char *killer);

int vyoma_death_init(void);
void vyoma_death_exit(void);

#endif
