// SPDX-License-Identifier: MIT
/*
 * The agent: the process on a box that checks the fleet's commands, and carries them out. The link
 * faces the network, so it only passes them on. vyomad starts the agent as root when the link has
 * written to its stdin, and it ends with vyomad, or when it has had nothing to do for a moment.
 */

#include <err.h>
#include <poll.h>

#include "fleet/agent/agent.h"
#include "fleet/agent/base.h"
#include "fleet/agent/install.h"
#include "fleet/agent/ledger.h"
#include "fleet/agent/memory.h"
#include "fleet/agent/request.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

#define LINGER_MS 2000

/* So that a flood does not keep the box busy. */
#define REQUESTS_AT_ONCE 30
#define REQUEST_EVERY_MS 1000

static void serve_one(void)
{
	struct vyoma_fleet_request request;
	int64_t wait_ms;

	while ((wait_ms = allowance_take(&memory.requests_paid_ms, REQUEST_EVERY_MS,
					 REQUESTS_AT_ONCE)))
		poll(NULL, 0, (int)wait_ms);
	if (read(STDIN_FILENO, &request, sizeof(request)) == sizeof(request))
		request_serve(&request);
	memory_save();
}

/* Returns whether to go on. */
static bool turn(void)
{
	int64_t deadline = vyoma_deadline(LINGER_MS);
	bool busy = install_is_busy();
	struct pollfd fds[] = {
		{ .fd = STDIN_FILENO, .events = POLLIN },
		{ .fd = busy ? install_fd(&deadline) : -1, .events = POLLIN },
	};

	poll(fds, ARRAY_SIZE(fds), vyoma_ms_until(deadline));
	if (busy && (fds[1].fd < 0 || fds[1].revents || !vyoma_ms_until(deadline)))
		install_advance();
	if (fds[0].revents & POLLIN)
		serve_one();
	return busy || fds[0].revents & POLLIN;
}

int agent_run(char **args)
{
	agent = (struct agent){
		.box = args[0], .key = args[1], .state = args[2], .spool = args[3], .log = args[4]
	};
	if (vyoma_parse_number(&agent.log_size, args[5], UINT64_MAX) || memory_open())
		errx(EXIT_FAILURE, "%s", vyoma_error());
	ledger_open();
	install_recall();
	while (turn())
		;
	vyoma_log_finish();
	return 0;
}
