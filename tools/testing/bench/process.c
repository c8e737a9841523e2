// SPDX-License-Identifier: MIT
/* The benchmark's children. None outlives it, and any that fails ends it. */

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "bench.h"

pid_t child(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

pid_t spawn(char *const *argv, int in, int out, int errors)
{
	pid_t pid = child();

	if (pid)
		return pid;
	dup2(in, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	execvp(argv[0], argv);
	err(1, "%s", argv[0]);
}

void reap(unsigned int count)
{
	int status;

	while (count--)
		if (wait(&status) < 0 || status)
			errx(1, "a contender failed");
}

void end(pid_t pid)
{
	kill(pid, SIGTERM);
	waitpid(pid, NULL, 0);
}

/* A @size of 0 leaves the default. */
void make_pipe(int fds[2], int size)
{
	if (pipe2(fds, O_CLOEXEC) || (size && fcntl(fds[0], F_SETPIPE_SZ, size) < 0))
		err(1, "pipe");
}

/* Returns zeroed memory that later children share. */
void *share(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot share memory");
	return memory;
}

static int join_with(const char *name, const struct vyoma_spec *grants)
{
	struct vyoma_spec spec = grants ? *grants : (struct vyoma_spec){};
	int fd = must(vyoma_endpoint_open());

	spec.flags |= VYOMA_APP_STDIO;
	vyoma_name_parse(&spec.name, name, strlen(name));
	must(vyoma_endpoint_register(fd, &spec));
	return fd;
}

/* Returns an endpoint for the calling process, as vyoma-run would give it. */
int join(const char *name)
{
	return join_with(name, NULL);
}

/* The same for one of many apps, which also gets @grants unless that is NULL. */
int join_as(unsigned int number, const struct vyoma_spec *grants)
{
	__cleanup(freep) char *name = vyoma_format(NUMBERED_NAME, number);

	return join_with(name, grants);
}

/* Reads what a talker printed, which is its complaint if it is no cost. Closes @fd. */
struct cost read_cost(int fd)
{
	FILE *report = vyoma_need(fdopen(fd, "r"));
	char text[512] = "", *rest = text;
	struct cost cost = {};

	if (fgets(text, sizeof(text), report))
		cost.typical = strtod(text, &rest);
	cost.p99 = strtod(rest, &rest);
	if (cost.typical <= 0 || *rest != '\n')
		errx(1, "a contender failed: %s", text);
	fclose(report);
	return cost;
}
