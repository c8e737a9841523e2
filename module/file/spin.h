/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_FILE_SPIN_H
#define VYOMA_FILE_SPIN_H

#include <linux/cpumask.h>

#include "core/endpoint.h"

bool vyoma_spin_slow(struct vyoma_endpoint *ep);
void vyoma_spin_learn(struct vyoma_endpoint *ep);

/* Whether the inbox is empty with no end in sight, as far as can be told unlocked. */
static inline bool vyoma_inbox_quiet(const struct vyoma_inbox *inbox)
{
	return !READ_ONCE(inbox->used) && !READ_ONCE(inbox->input) && !READ_ONCE(inbox->closed);
}

/* For a reader that is about to sleep on a quiet inbox. Returns true if it no longer has to. */
static inline bool vyoma_spin(struct vyoma_endpoint *ep)
{
	return num_online_cpus() > 1 && vyoma_spin_slow(ep);
}

/* For a reader that has found something to read. */
static inline void vyoma_spin_woken(struct vyoma_endpoint *ep)
{
	if (unlikely(READ_ONCE(ep->app->inbox.timed)))
		vyoma_spin_learn(ep);
}

#endif
