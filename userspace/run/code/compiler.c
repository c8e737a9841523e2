// SPDX-License-Identifier: MIT
/*
 * Runs vyoma-compile. It is a program apart, since the mere presence of a compiler would cost each
 * app 170 KiB. It is outside the app's cgroup, whose limit is often too small for it.
 */

#include <inttypes.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/base/parts.h"
#include "run/base/run.h"
#include "run/code/compiler.h"
#include "run/code/lock.h"

/* The Python example has 18 MB, and takes under 400 MiB. */
static uint64_t memory_max(const struct code *code)
{
	return (1024 + 16 * (uint64_t)(code->len >> 20)) << 20;
}

/* It takes 16 s on a server, and a hundred times as long under emulation. */
static unsigned int cpu_minutes_max(const struct code *code)
{
	return 5 + 2 * (code->len >> 20);
}

/* Returns once the child has ended. Past a limit it exits, which gives the next runner its turn. */
static void supervise(const struct code *code, pid_t child)
{
	__cleanup(closep) int pidfd = pidfd_open(child, 0);
	uint64_t before = 0;
	int idle_secs = 0;

	if (pidfd < 0)
		err(EXIT_RUNNER, "cannot follow the compiler");
	while (poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, 1000) <= 0) {
		uint64_t used = cpu_time_of(child);

		idle_secs = used == before ? idle_secs + 1 : 0;
		before = used;
		if (idle_secs < STUCK_SECS && used / 1000000000 / 60 < cpu_minutes_max(code))
			continue;
		kill(child, SIGKILL);
		if (idle_secs)
			errx(EXIT_RUNNER, "compiling %s has been stuck for %d s: start it again",
			     code->path, STUCK_SECS);
		errx(EXIT_RUNNER,
		     "compiling %s takes more than the limit of %u minutes of CPU time: precompile it on a faster machine",
		     code->path, cpu_minutes_max(code));
	}
}

/* It gets the very bytes that have been hashed, and not the file. */
static void become_compiler(const struct code *code, const char *arch, int out)
{
	char *program = vyoma_sibling("vyoma-compile");
	int in = memfd_create("vyoma-wasm", MFD_CLOEXEC);

	if (in >= 0 && !vyoma_write_all(in, code->wasm, code->len) && dup2(in, STDIN_FILENO) >= 0 &&
	    dup2(out, STDOUT_FILENO) >= 0 && !close_range(STDERR_FILENO + 1, ~0U, 0))
		execl(program, "vyoma-compile", vyoma_format("%" PRIu64, wasm_engine_id()),
		      arch ?: "tuned", vyoma_format("%u", code->spec->uid),
		      vyoma_format("%" PRIu64, memory_max(code)), code->path, NULL);
	warnx("cannot run %s: %s: install it beside vyoma-run, or precompile %s for this box",
	      program, strerror(errno), code->path);
	_exit(EXIT_RUNNER);
}

void compiler_run(const struct code *code, const char *arch, int out)
{
	pid_t runner = getpid(), child;
	int status;

	if (vyoma_part_needed("compiler", "compiling it"))
		errx(EXIT_RUNNER, "%s is not precompiled for this box, and %s", code->path,
		     vyoma_error());
	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (child < 0)
		err(EXIT_RUNNER, "cannot start the compiler");
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != runner)
			_exit(EXIT_RUNNER);
		become_compiler(code, arch, out);
	}
	supervise(code, child);
	if (waitpid(child, &status, 0) < 0)
		err(EXIT_RUNNER, "cannot follow the compiler");
	if (WIFSIGNALED(status))
		errx(EXIT_RUNNER, "compiling %s ended with '%s': check that there is memory for it",
		     code->path, strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status) == EXIT_NO_MEMORY)
		errx(EXIT_RUNNER,
		     "compiling %s ran out of memory, of which it may use %llu MiB: build it with optimisation, or split it",
		     code->path, (unsigned long long)memory_max(code) >> 20);
	if (WEXITSTATUS(status))
		exit(EXIT_RUNNER);
}
