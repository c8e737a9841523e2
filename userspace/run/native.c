// SPDX-License-Identifier: MIT
/*
 * Runs a Linux program with the endpoint as its stdin and stdout. Its messages
 * never pass through here: the runner stays as its parent only for its plain
 * output, its exit status and the signals meant for it.
 */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "endpoint.h"
#include "run.h"

static const int forwarded[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };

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

static _Noreturn void become_app(const struct run *run, pid_t parent, const sigset_t *mask,
				 int started)
{
	const struct vyoma_spec *spec = &run->spec;
	struct rlimit memory = { spec->memory, spec->memory };
	struct vyoma_strings argv = {};

	/* Without its runner, nobody would read its output. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(EXIT_RUNNER);
	vyoma_strings_add(&argv, spec->program);
	for (size_t i = 0; i < spec->args.count; i++)
		vyoma_strings_add(&argv, spec->args.items[i]);
	setenv("TERM", "dumb", 1);
	for (size_t i = 0; i < spec->env.count; i++)
		putenv(spec->env.items[i]);

	options_need_name(run);
	must(vyoma_endpoint_register(run->endpoint, spec));
	if (dup2(run->endpoint, STDIN_FILENO) < 0 || dup2(run->endpoint, STDOUT_FILENO) < 0 ||
	    (spec->memory && setrlimit(RLIMIT_DATA, &memory)) || write(started, "", 1) < 0)
		err(EXIT_RUNNER, "cannot set up %s", spec->program);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(spec->program, argv.items);
	errx(EXIT_RUNNER, "cannot run %s: %s: check its path, and that it is a Linux program",
	     spec->program, strerror(errno));
}

static void *drain(void *data)
{
	const struct run *run = data;
	bool warned = false;
	char buf[16384];
	ssize_t len;

	while ((len = TEMP_FAILURE_RETRY(read(run->runner, buf, sizeof(buf)))) > 0) {
		int error = vyoma_write_all(STDOUT_FILENO, buf, len);

		if (error == -EPIPE) {
			kill(child, SIGPIPE);
		} else if (error && !warned) {
			warnx("output of %s is being lost: %s", run->spec.name.text, vyoma_error());
			warned = true;
		}
	}
	return NULL;
}

/* Returns whether the child got as far as holding its name. */
static bool start(const struct run *run)
{
	struct sigaction action = { .sa_sigaction = forward, .sa_flags = SA_SIGINFO | SA_RESTART };
	pid_t parent = getpid();
	sigset_t all, before;
	int started[2];
	bool named;

	signal(SIGCHLD, SIG_DFL);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	child = pipe2(started, O_CLOEXEC) ? -1 : fork();
	if (child < 0)
		err(EXIT_RUNNER, "cannot start %s", run->spec.program);
	if (!child)
		become_app(run, parent, &before, started[1]);

	for (size_t i = 0; i < ARRAY_SIZE(forwarded); i++)
		sigaction(forwarded[i], &action, NULL);
	signal(SIGPIPE, SIG_IGN);
	close(started[1]);
	named = read(started[0], &(char){ 0 }, 1) == 1;
	close(started[0]);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return named;
}

int native_run(struct run *run)
{
	pthread_t drainer;
	siginfo_t end;

	if (start(run))
		input_start(run);
	errno = pthread_create(&drainer, NULL, drain, run);
	if (errno || TEMP_FAILURE_RETRY(waitid(P_PID, child, &end, WEXITED | WNOWAIT)))
		err(EXIT_RUNNER, "cannot follow %s", run->spec.program);

	/* From here on a signal is meant for us, who may be stuck on a full stdout. */
	for (size_t i = 0; i < ARRAY_SIZE(forwarded); i++)
		signal(forwarded[i], SIG_DFL);
	vyoma_endpoint_end(run->endpoint, VYOMA_END_OUTPUT);
	vyoma_endpoint_end(run->runner, VYOMA_END_INPUT);
	pthread_join(drainer, NULL);
	waitpid(child, NULL, 0);
	return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
}
