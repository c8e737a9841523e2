/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_LIB_COMMAND_H
#define VYOMA_LIB_COMMAND_H

#include <linux/vyoma_supcmd.h>

#include "lib/base/util.h"

/* What follows OK, to be read from @body. It ends in a NUL that is not counted. */
struct vyoma_reply {
	struct vyoma_bytes body;
	__u8 bytes[VYOMA_REPLY_MAX + 1];
};

int vyoma_ask(const struct vyoma_cmd *cmd, struct vyoma_reply *reply, int64_t deadline);
int vyoma_ask_on(int endpoint, const struct vyoma_cmd *cmd, struct vyoma_reply *reply,
		 int64_t deadline);
int vyoma_ask_list(enum vyoma_op op, struct vyoma_strings *names, int64_t deadline);

#endif
