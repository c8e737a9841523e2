/* SPDX-License-Identifier: MIT */
/* Which apps of this box another box may reach: those that are exposed, and those that have asked. */
#ifndef VYOMA_LINK_ADMIT_H
#define VYOMA_LINK_ADMIT_H

#include <linux/vyoma_line.h>

#include "lib/base/util.h"

/* The list must outlast the link. */
void admit_start(const struct vyoma_strings *expose);

bool is_exposed(const char *app);

/* Notes that @app has sent a line to @address, which may now reply. */
void admit_replies(const struct vyoma_name *app, const char *address);

/* Whether a line or a reply may go in. If not, it returns the reason for the drop. */
const char *admit_refusal(const struct vyoma_inbound *inbound);

#endif
