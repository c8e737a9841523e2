/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_HOLD_H
#define VYOMA_HOLD_H

#include "app.h"

void vyoma_hold_begin(struct vyoma_app *app);
void vyoma_hold_end(struct vyoma_app *app);
void vyoma_hold_pass(struct vyoma_app *old, struct vyoma_app *new);

#endif
