/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_STALL_H
#define VYOMA_STALL_H

#include "app.h"

void vyoma_stall_begin(struct vyoma_app *app);
void vyoma_stall_arm(struct vyoma_app *app);
void vyoma_stall_now(struct vyoma_app *app);
bool vyoma_stall_cycle(struct vyoma_app *to, struct vyoma_app *from, unsigned long age);
void vyoma_stall_tick(struct work_struct *work);

#endif
