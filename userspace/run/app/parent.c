// SPDX-License-Identifier: MIT
/*
 * The runner of a native app that is run by hand. Messages never pass through here. It stays
 * for the app's plain output, its exit status and the signals meant for it.
 */

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/client/endpoint.h"
#include "run/app/input.h"
#include "run/app/loader.h"
#include "run/app/options.h"
#include "run/app/parent.h"

/* The app. It is reaped only once nothing uses this, so the number cannot be recycled. */
static pid_t child;

static void forward(int sig, siginfo_t *info, void *context)
{
	int saved = errno;

	/* The terminal's keys reach the whole process group, the app included. */
	if (info->si_code != SI_KERNEL || sig == SIGHUP)
		kill(child, sig);
	errno = saved;
}

static void handle_forwarded(const struct sigaction *action)
{
	for (size_t i = 0; i < ARRAY_SIZE(forwarded_signals); i++)
		sigaction(forwarded_signals[i], action, NULL);
}

static void start(struct run *run, struct loader *loader)
{
	struct loader_news news;
	sigset_t all;

	signal(SIGCHLD, SIG_DFL);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	loader_start(loader, run);
	loader_ask(loader, run->endpoint, STDERR_FILENO);
	if (!loader_read(loader, run, &news))
		exit(EXIT_RUNNER);
	child = news.instance;
	handle_forwarded(&(struct sigaction){ .sa_sigaction = forward,
					      .sa_flags = SA_SIGINFO | SA_RESTART });
	signal(SIGPIPE, SIG_IGN);
	sigprocmask(SIG_SETMASK, &run->mask, NULL);
}

/* Returns whether it found any. */
static bool carry_output(const struct run *run)
{
	char buf[16384];
	struct vyoma_io io = { .buf = (uintptr_t)buf,
			       .len = sizeof(buf),
			       .flags = VYOMA_IO_NOWAIT };
	int len = ioctl(run->runner, VYOMA_IOC_RECEIVE, &io);
	int error = len > 0 ? vyoma_write_all(STDOUT_FILENO, buf, len) : 0;
	static bool warned;

	if (error == -EPIPE) {
		kill(child, SIGPIPE);
	} else if (error && !warned) {
		warnx("output of %s is being lost: %s", run->spec.name.text, vyoma_error());
		warned = true;
	}
	return len > 0;
}

static void hear_loader(const struct run *run, struct loader *loader)
{
	struct loader_news news;

	if (loader_read(loader, run, &news)) {
		if (*news.note)
			warnx("%s: %s", run->spec.name.text, news.note);
		return;
	}
	loader_stop(loader, &run->spec);
	/*
	 * The app cannot run on without its loader, which updates its view and hides private files.
	 */
	if (run->spec.uid)
		kill(child, SIGKILL);
}

static void follow(const struct run *run, struct loader *loader)
{
	struct pollfd fds[] = {
		{ .fd = pidfd_open(child, 0), .events = POLLIN },
		{ .fd = run->runner, .events = POLLIN },
		{ .fd = loader->channel, .events = POLLIN },
	};

	if (fds[0].fd < 0)
		err(EXIT_RUNNER, "cannot follow %s", run->spec.program);
	while (TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), -1)) > 0 && !fds[0].revents) {
		if (fds[1].revents)
			carry_output(run);
		if (fds[2].revents)
			hear_loader(run, loader);
		fds[2].fd = loader->channel;
	}
}

int parent_run(struct run *run)
{
	struct loader loader;
	int status = 0;

	options_need_name(run);
	start(run, &loader);
	input_start(run);
	follow(run, &loader);

	/* From here on a signal is meant for us, who may be stuck on a full stdout. */
	handle_forwarded(&(struct sigaction){ .sa_handler = SIG_DFL });
	vyoma_endpoint_end(run->endpoint, VYOMA_END_OUTPUT);
	while (carry_output(run))
		;
	/* The loader may have yet to say what the app was refused. Then it ends. */
	shutdown(loader.channel, SHUT_WR);
	while (loader.pid)
		hear_loader(run, &loader);
	waitpid(child, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
