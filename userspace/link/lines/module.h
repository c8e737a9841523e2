/* SPDX-License-Identifier: MIT */
/* What other boxes send, on its way into the module. */
#ifndef VYOMA_LINK_MODULE_H
#define VYOMA_LINK_MODULE_H

#include <linux/vyoma_boxmsg.h>

#include "lib/base/util.h"

/* Makes @name "NAME@BOX" in @out. Returns false if that is too long for a name. */
bool make_address(char out[VYOMA_NAME_SIZE], const struct vyoma_name *name, const char *box);

/* Fills in the step and the names of a @line from @box. It fails as make_address() does. */
bool module_prepare(struct vyoma_inbound *inbound, const struct vyoma_boxmsg_line *line,
		    const char *box);

/* Returns false if it is to be tried again later. Otherwise inbound->dropped says how it went. */
bool module_hand_in(struct vyoma_inbound *inbound, const char *text, size_t len);

/* Gives an app of this box the outcome of its call. An unknown @reason leaves it to time out. */
void module_answer(const struct vyoma_name *caller, uint64_t id, const char *text, size_t len);
void module_fail(const struct vyoma_name *caller, uint64_t id, const char *reason, size_t len);

#endif
