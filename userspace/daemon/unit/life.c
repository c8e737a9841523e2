// SPDX-License-Identifier: MIT

#include "daemon/unit/life.h"

/* clang-format off */
const struct life_step life_table[STATE_COUNT][EVENT_COUNT] = {
	[STOPPED] = {
		[ON_BOOT]	= { DO_RESERVE, WAITING },
		[ON_START]	= { DO_LAUNCH, LAUNCHING },
		[ON_RETRY]	= { DO_BACK_OFF, BACKOFF },
		[ON_STOP]	= { DO_CLEAR, CLEARING },
		[ON_NAMED]	= { DO_RUN, STARTING },
		[ON_DIED]	= { DO_BURY, CLEARING },
	},
	[WAITING] = {
		[ON_BOOT]	= { DO_RESERVE, WAITING },
		[ON_START]	= { DO_LAUNCH, LAUNCHING },
		[ON_STOP]	= { DO_CLEAR, CLEARING },
		[ON_NAMED]	= { DO_RUN, STARTING },
	},
	[LAUNCHING] = {
		[ON_STOP]	= { DO_CANCEL, CANCELLING },
		[ON_NAMED]	= { DO_RUN, STARTING },
		[ON_DIED]	= { DO_BURY, CLEARING },
	},
	[CANCELLING] = {
		[ON_NAMED]	= { DO_DRAIN, DRAINING },
		[ON_TIMEOUT]	= { DO_ABORT, CANCELLING },
		[ON_DIED]	= { DO_BURY, CLEARING },
	},
	[STARTING] = {
		[ON_STOP]	= { DO_DRAIN, DRAINING },
		[ON_READY]	= { DO_NOTHING, READY },
		[ON_DIED]	= { DO_BURY, CLEARING },
	},
	[READY] = {
		[ON_STOP]	= { DO_DRAIN, DRAINING },
		[ON_DIED]	= { DO_BURY, CLEARING },
	},
	[DRAINING] = {
		[ON_DRAINED]	= { DO_HASTEN, DRAINING },
		[ON_TIMEOUT]	= { DO_TERMINATE, TERMINATING },
		[ON_DIED]	= { DO_BURY, CLEARING },
	},
	[TERMINATING] = {
		[ON_TIMEOUT]	= { DO_KILL, KILLING },
		[ON_DIED]	= { DO_BURY, CLEARING },
	},
	[KILLING] = {
		[ON_DIED]	= { DO_BURY, CLEARING },
	},
	[CLEARING] = {
		[ON_CLEARED]	= { DO_SETTLE, STOPPED },
		[ON_TIMEOUT]	= { DO_CLEAR, CLEARING },
	},
	[BACKOFF] = {
		[ON_START]	= { DO_LAUNCH, LAUNCHING },
		[ON_STOP]	= { DO_CLEAR, CLEARING },
		[ON_NAMED]	= { DO_RUN, STARTING },
		[ON_TIMEOUT]	= { DO_LAUNCH, LAUNCHING },
	},
};
/* clang-format on */

/* People are shown fewer states than there are. */
const char *life_state_word(enum life_state state)
{
	static const char *const words[STATE_COUNT] = {
		[STOPPED] = "stopped",	[WAITING] = "waiting", [LAUNCHING] = "starting",
		[STARTING] = "running", [READY] = "running",   [BACKOFF] = "backoff",
	};

	return words[state] ?: "stopping";
}

bool life_restarts(enum vyoma_restart policy, const struct vyoma_death *death)
{
	if (policy == VYOMA_RESTART_ON_FAILURE)
		return death->how != VYOMA_HOW_EXITED || death->status;
	return policy == VYOMA_RESTART_ALWAYS;
}

/* The wait after so many failures in a row: none, then 100 ms, doubling to 30 s. */
int64_t life_backoff_ms(unsigned int failures)
{
	if (failures < 2)
		return 0;
	return failures > 10 ? 30000 : 100 << (failures - 2);
}
