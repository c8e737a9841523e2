/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_NAMES_STATUS_H
#define VYOMA_NAMES_STATUS_H

#include "core/app.h"

void vyoma_app_status(struct vyoma_app *app, struct vyoma_status *status);
void vyoma_app_usage(struct vyoma_app *app, struct vyoma_usage *usage, char *patterns, size_t size);
u32 vyoma_names_last_death(const struct vyoma_name *name, struct vyoma_death *death);

#endif
