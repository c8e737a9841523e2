/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_LINK_H
#define VYOMACTL_VIEW_LINK_H

#include "ctl/view/request.h"

/* Returns the link's state, as "status --json" has it; or NULL on a box that has no link. */
json_t *link_look(void);

/* Whether it is up, and nothing is wrong. */
bool link_is_well(const json_t *link);
uint64_t link_dropped(const json_t *link);

void link_add_rows(struct vyoma_strings *table, const json_t *link);

/* Returns one line, to be freed. */
char *link_summary(const json_t *link);

#endif
