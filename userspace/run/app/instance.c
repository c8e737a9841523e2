// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "lib/client/endpoint.h"
#include "run/app/instance.h"

/* Enough to empty the pipe, and so few that no child which lives on can keep us. */
#define LAST_READS 64

void instance_open(struct instance *instance, struct run *run, struct logger *logger)
{
	int *errors = instance->errors;

	*instance = (struct instance){ .run = run, .logger = logger, .pidfd = -1 };
	run->endpoint = must(vyoma_endpoint_open());
	run->runner = must(vyoma_endpoint_runner(run->endpoint));
	/* It is the app's own, so that /dev/stderr opens. */
	if (pipe2(errors, O_CLOEXEC) || fchown(errors[1], run->spec.uid, run->spec.uid) ||
	    fcntl(errors[0], F_SETFL, O_NONBLOCK))
		err(EXIT_RUNNER, "cannot make a pipe");
}

void instance_forked(struct instance *instance, pid_t pid)
{
	instance->pid = pid;
	instance->pidfd = pidfd_open(pid, 0);
	if (instance->pidfd < 0)
		err(EXIT_RUNNER, "cannot follow %s", instance->run->spec.program);
}

/* We keep the pipe's other end open, so that it polls only when there is something to read. */
void instance_poll_for(const struct instance *instance, struct pollfd fds[INSTANCE_FDS])
{
	const struct run *run = instance->run;

	fds[0] = (struct pollfd){ .fd = run ? instance->pidfd : -1, .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = run ? run->runner : -1, .events = POLLIN };
	fds[2] = (struct pollfd){ .fd = run ? instance->errors[0] : -1, .events = POLLIN };
}

/* Not on the stack, of which each page that is touched stays with an idle app. */
static char buf[16384];

/* Each of these returns whether it found anything. */
static bool carry_output(const struct instance *instance)
{
	struct vyoma_io io = { .buf = (uintptr_t)buf,
			       .len = sizeof(buf),
			       .flags = VYOMA_IO_NOWAIT };
	int len = ioctl(instance->run->runner, VYOMA_IOC_RECEIVE, &io);

	if (len > 0)
		logger_feed(instance->logger, io.plain ? LOGGER_STDOUT : LOGGER_NOTES, buf, len);
	return len > 0;
}

static bool carry_errors(const struct instance *instance)
{
	ssize_t len = read(instance->errors[0], buf, sizeof(buf));

	if (len <= 0)
		return false;
	logger_feed(instance->logger, LOGGER_STDERR, buf, len);
	watchdog_feed(instance->run);
	return true;
}

bool instance_follow(struct instance *instance, const struct pollfd fds[INSTANCE_FDS])
{
	if (fds[1].revents)
		carry_output(instance);
	if (fds[2].revents)
		carry_errors(instance);
	return fds[0].revents;
}

bool instance_was_killed_unnamed(const struct instance *instance)
{
	siginfo_t end = {};

	return vyoma_endpoint_end(instance->run->endpoint, 0) == -ENOTCONN &&
	       !waitid(P_PID, instance->pid, &end, WEXITED | WNOWAIT) &&
	       end.si_code == CLD_KILLED && end.si_status == SIGKILL;
}

int instance_close(struct instance *instance)
{
	int status = W_EXITCODE(EXIT_RUNNER, 0);
	struct run *run = instance->run;

	vyoma_endpoint_end(run->endpoint, VYOMA_END_OUTPUT);
	while (carry_output(instance))
		;
	for (int i = 0; i < LAST_READS && carry_errors(instance); i++)
		;
	logger_end_instance(instance->logger);
	if (instance->pid)
		waitpid(instance->pid, &status, 0);
	closep(&instance->pidfd);
	close(instance->errors[0]);
	close(instance->errors[1]);
	close(run->runner);
	close(run->endpoint);
	run->endpoint = run->runner = -1;
	*instance = (struct instance){};
	return status;
}
