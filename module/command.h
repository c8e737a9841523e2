/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_COMMAND_H
#define VYOMA_COMMAND_H

#include <linux/vyoma_supcmd.h>

#include "app.h"

long vyoma_command_call(const struct vyoma_command *command, long timeout);
const char *vyoma_command_pass(struct vyoma_app *asker, enum vyoma_op op,
			       const struct vyoma_name *name);
void vyoma_command_init(void);

#endif
