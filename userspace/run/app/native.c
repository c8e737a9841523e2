// SPDX-License-Identifier: MIT
/* Becomes a Linux program, with the endpoint as its stdin and stdout. */

#include <sys/resource.h>

#include "lib/client/endpoint.h"
#include "run/app/native.h"
#include "run/base/run.h"
#include "run/sandbox/sandbox.h"

static void set_environment(const struct vyoma_spec *spec)
{
	if (spec->folder) {
		clearenv();
		setenv("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin", 1);
		setenv("HOME", spec->filesystem ? "/data" : "/tmp", 1);
		setenv("LANG", "C.UTF-8", 1);
	}
	setenv("TERM", "dumb", 1);
	for (size_t i = 0; i < spec->env.count; i++)
		putenv(spec->env.items[i]);
}

int native_run(struct run *run)
{
	struct vyoma_spec *spec = &run->spec;
	struct rlimit memory = { spec->memory, spec->memory };
	int output = must(vyoma_endpoint_reopen(run->endpoint));
	struct vyoma_strings argv = {};

	vyoma_strings_add(&argv, spec->program);
	for (size_t i = 0; i < spec->args.count; i++)
		vyoma_strings_add(&argv, spec->args.items[i]);
	set_environment(spec);

	must(vyoma_endpoint_register(run->endpoint, spec));
	sandbox_enter(spec);
	if (dup2(run->endpoint, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
	    (spec->memory && !spec->cgroup && setrlimit(RLIMIT_DATA, &memory)))
		err(EXIT_RUNNER, "cannot set up %s", spec->program);
	if (!spec->folder || !access(spec->program, X_OK)) {
		must(vyoma_endpoint_end(run->endpoint, 0));
		execvp(spec->program, argv.items);
	}
	errx(EXIT_RUNNER,
	     "cannot run %s: %s: check that it is a Linux program which any user may run",
	     spec->program, strerror(errno));
}
