// SPDX-License-Identifier: MIT
/* The steps that every way of running an app shares. */

#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "lib/client/endpoint.h"
#include "run/base/run.h"

const int forwarded_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };

static pid_t parent;

/* Without its runner, nobody would read the app's output. A change of user undoes this. */
void parent_bind(void)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(EXIT_RUNNER);
}

pid_t parent_fork(void)
{
	pid_t child;

	parent = getpid();
	child = fork();
	if (!child)
		parent_bind();
	return child;
}

int forwarded_signals_fd(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(forwarded_signals); i++)
		sigaddset(&set, forwarded_signals[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

void watchdog_feed(const struct run *run)
{
	if (run->spec.watchdog_secs)
		vyoma_endpoint_end(run->endpoint, 0);
}
