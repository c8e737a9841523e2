// SPDX-License-Identifier: MIT
/*
 * vyoma-compile: WebAssembly on stdin, machine code on stdout. vyoma-run starts it as
 *
 *   vyoma-compile ENGINE-ID ARCH|tuned UID MEMORY-LIMIT PATH
 */

#include <sched.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "lib/base/text.h"
#include "run/base/run.h"
#include "run/code/compiler.h"
#include "run/sandbox/filter.h"
#include "run/sandbox/user.h"

/* Each thread needs memory for the function that it is compiling. */
#define THREADS_MAX 4

/* What RLIMIT_DATA already counts. */
static uint64_t data_in_use(void)
{
	__cleanup(freep) char *status = vyoma_read_line("/proc/self", "status");
	const char *line = status ? strstr(status, "VmData:") : NULL;

	return line ? strtoull(line + strlen("VmData:"), NULL, 10) << 10 : 0;
}

/* Rust aborts when an allocation fails, but also at a panic. */
static void on_abort(int sig)
{
	if (errno == ENOMEM) /* NOLINT(bugprone-signal-handler): it only reads errno */
		_exit(EXIT_NO_MEMORY);
}

static void limit_self(uint64_t memory)
{
	rlim_t data = data_in_use() + memory;
	__cleanup(freep) char *threads = NULL;
	cpu_set_t cpus;

	/* This fails only if the limit is lower already. */
	setrlimit(RLIMIT_DATA, &(struct rlimit){ data, data });
	signal(SIGABRT, on_abort);
	/* On a box that has less memory than that, the compiler is to go rather than an app. */
	vyoma_write_file("/proc/self", "oom_score_adj", "1000");

	threads = vyoma_format("%d", sched_getaffinity(0, sizeof(cpus), &cpus) ?
					     THREADS_MAX :
					     MIN(CPU_COUNT(&cpus), THREADS_MAX));
	setenv("RAYON_NUM_THREADS", threads, 1);
}

static int compile(const char *path, const void *wasm, size_t len, const char *arch)
{
	const char *why = wasm_compile(wasm, len, arch, STDOUT_FILENO);

	if (!why)
		return 0;
	if (strstr(why, "out of memory"))
		return EXIT_NO_MEMORY;
	if (strstr(why, "unexpected end"))
		warnx("%s is truncated: build or copy it again", path);
	else
		warnx("%s is not WebAssembly that we can run (%s): build it again", path,
		      vyoma_escape(why, strlen(why)));
	return EXIT_RUNNER;
}

/* An app with a user of its own is compiled as that, with no file but our three. */
static void enter_sandbox(uid_t uid)
{
	struct vyoma_spec bare = { .uid = uid };
	pid_t runner = getppid();

	if (!uid)
		return;
	user_enter(&bare, NULL, 0);
	filter_build(&bare);
	filter_enter(&bare);
	/* The change of user has undone what vyoma-run had set. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != runner)
		_exit(EXIT_RUNNER);
}

int main(int argc, char **argv)
{
	off_t len = lseek(STDIN_FILENO, 0, SEEK_END);
	const void *wasm = mmap(NULL, len, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);

	if (argc != 6 || wasm == MAP_FAILED)
		errx(EXIT_RUNNER,
		     "this is a helper of vyoma-run: use 'vyoma-run --precompile APP'");
	/* To the user, and in a log, our errors are the runner's. */
	program_invocation_short_name = "vyoma-run";
	if (strtoull(argv[1], NULL, 10) != wasm_engine_id())
		errx(EXIT_RUNNER, "vyoma-compile is of another build: install both of one release");
	limit_self(strtoull(argv[4], NULL, 10));
	enter_sandbox(strtoul(argv[3], NULL, 10));
	_exit(compile(argv[5], wasm, len, strcmp(argv[2], "tuned") ? argv[2] : NULL));
}
