// SPDX-License-Identifier: MIT
/* What an app that is run with --standalone gets in place of the box's folders. */

#include <fcntl.h>
#include <sys/wait.h>

#include "lib/base/files.h"
#include "run/app/standalone.h"
#include "run/base/run.h"
#include "run/code/code.h"

/* The process that removes the app's /data once this end of its pipe is closed. */
static pid_t cleaner;
static int cleaner_pipe = -1;

static const char *folder_in(const char *variable)
{
	const char *path = getenv(variable);

	return path && *path == '/' ? path : NULL;
}

/* With no home the cache stays root's, and what is not in that is compiled at each start. */
static void use_own_cache(void)
{
	const char *caches = folder_in("XDG_CACHE_HOME"), *home = folder_in("HOME");
	__cleanup(freep) char *path = NULL;

	if (!geteuid() || getenv("VYOMA_CACHE") || (!caches && !home))
		return;
	path = vyoma_format("%s%s/vyoma-run", caches ?: home, caches ? "" : "/.cache");
	vyoma_make_folders(path, 0700);
	setenv("VYOMA_CACHE", path, 1);
}

void standalone_prepare(const struct vyoma_spec *spec)
{
	if (spec->native || code_is_native(spec->program))
		errx(EXIT_RUNNER,
		     "--standalone runs only WASI apps, and %s is a Linux program: pipe text straight into it",
		     spec->program);
	use_own_cache();
}

static int clean_after_runner(const char *folder, int from_runner)
{
	/* A signal for the runner's whole process group must not end us. */
	setsid();
	dup2(from_runner, STDIN_FILENO);
	close_range(STDOUT_FILENO, ~0U, 0);
	if (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &(char){ 0 }, 1)))
		return EXIT_RUNNER;
	return vyoma_remove_tree(folder) ? EXIT_RUNNER : 0;
}

char *standalone_make_data(void)
{
	const char *temporary = folder_in("TMPDIR") ?: "/tmp";
	char *folder = vyoma_format("%s/vyoma-data-XXXXXX", temporary);
	int ends[2];

	if (!mkdtemp(folder))
		errx(EXIT_RUNNER,
		     "cannot make a folder in %s: %s: give the app one with --dir HOST::/data",
		     temporary, strerror(errno));
	cleaner = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (cleaner < 0) {
		warn("cannot start a process");
		rmdir(folder);
		exit(EXIT_RUNNER);
	}
	if (!cleaner)
		_exit(clean_after_runner(folder, ends[0]));
	close(ends[0]);
	cleaner_pipe = ends[1];
	return folder;
}

void standalone_finish(void)
{
	if (!cleaner)
		return;
	close(cleaner_pipe);
	TEMP_FAILURE_RETRY(waitpid(cleaner, NULL, 0));
}
