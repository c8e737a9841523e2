/* SPDX-License-Identifier: MIT */
/* One upgrade on this box, from the file that the link has fetched to the outcome in the ledger. */
#ifndef VYOMA_FLEET_INSTALL_H
#define VYOMA_FLEET_INSTALL_H

#include "fleet/format/command.h"
#include "fleet/format/report.h"

/* Takes up an upgrade whose agent has not lived to record the outcome. */
void install_recall(void);

/* For a command that has passed its checks. -EBADMSG: the file is wrong, and nothing was done. */
int install_begin(const struct command *command, const char *id);

/* Uses up the ticket of a command that is not carried out, so that it cannot be later. */
void install_forgo(const struct command *command, const char *id, enum upgrade_state state,
		   const char *detail);

bool install_is_busy(void);

/* While it is busy, call install_advance() when this polls readable, or at *@deadline. */
int install_fd(int64_t *deadline);
void install_advance(void);

#endif
