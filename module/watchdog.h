/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_WATCHDOG_H
#define VYOMA_WATCHDOG_H

#include "endpoint.h"

void vyoma_watchdog_start(struct vyoma_endpoint *ep, u32 secs);
void vyoma_watchdog_tick(struct work_struct *work);

static inline void vyoma_watchdog_feed(struct vyoma_endpoint *ep)
{
	WRITE_ONCE(ep->watchdog.fed, true);
}

#endif
