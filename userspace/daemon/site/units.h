/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_SITE_UNITS_H
#define VYOMAD_SITE_UNITS_H

#include "daemon/unit/types.h"

void site_forget_removed(void);
bool site_adopt_or_start(struct unit *unit, bool sweep);
void site_mark_link(void);
void site_stop_strays(void);
struct unit *site_place(struct vyoma_row *row, const char *name);
bool site_is_left(const struct vyoma_status *status);

#endif
