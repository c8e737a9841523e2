// SPDX-License-Identifier: MIT
/* Becomes a Linux program, with the endpoint as its stdin and stdout. */

#include <fcntl.h>
#include <sys/resource.h>

#include "lib/client/endpoint.h"
#include "run/app/native.h"
#include "run/base/run.h"
#include "run/sandbox/sandbox.h"
#include "run/view/account.h"
#include "run/view/namespace.h"

static void set_environment(const struct vyoma_spec *spec)
{
	if (spec->folder) {
		clearenv();
		setenv("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin", 1);
		setenv("HOME", account_home(spec), 1);
		setenv("USER", spec->name.text, 1);
		setenv("LOGNAME", spec->name.text, 1);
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
	int input = run->endpoint, output = spec->uid ? -1 : must(vyoma_endpoint_reopen(input));
	struct vyoma_strings argv = {};

	vyoma_strings_add(&argv, spec->program);
	for (size_t i = 0; i < spec->args.count; i++)
		vyoma_strings_add(&argv, spec->args.items[i]);
	set_environment(spec);

	must(vyoma_endpoint_register(run->endpoint, spec));
	sandbox_enter(spec);
	/* /dev/stdout leads to the node that stdout was opened on, so that must be the app's own. */
	if (spec->uid) {
		input = open(NAMESPACE_STDIO, O_RDWR | O_CLOEXEC);
		output = open(NAMESPACE_STDIO, O_RDWR | O_CLOEXEC);
	}
	if (dup2(input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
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
