// SPDX-License-Identifier: MIT
/*
 * While the main thread hashes a package or waits for a disk, this one restarts the apps that
 * die, keeps their deadlines, and answers the commands that need no disk. It adds and removes
 * no unit, row or device, so all that the main thread was looking at is still there afterwards.
 */

#include <poll.h>

#include "daemon/base/blocking.h"
#include "daemon/base/settings.h"
#include "daemon/control/commands.h"
#include "daemon/control/news.h"
#include "daemon/control/stand_in.h"
#include "daemon/control/waiters.h"
#include "daemon/site/order.h"
#include "daemon/unit/runner.h"

static void *stand_in(void *unused)
{
	for (;;) {
		struct pollfd fds[] = { { .events = POLLIN },
					{ .fd = vyomad.supervisor, .events = POLLIN },
					{ .fd = runners_fd(), .events = POLLIN } };
		int64_t next;

		blocking_await_turn();
		news_read(true);
		commands_run_quick();
		next = order_advance();
		waiters_settle(true);
		fds[0].fd = blocking_yield();
		poll(fds, ARRAY_SIZE(fds), vyoma_ms_until(next));
	}
	return NULL;
}

void stand_in_start(void)
{
	blocking_start_stand_in(stand_in);
}
