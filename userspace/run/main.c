// SPDX-License-Identifier: MIT
/* vyoma-run: one app on one endpoint. */

#include <fcntl.h>
#include <sodium.h>

#include "lib/client/endpoint.h"
#include "run/app/managed.h"
#include "run/app/options.h"
#include "run/app/parent.h"
#include "run/app/wasi.h"
#include "run/base/run.h"
#include "run/sandbox/sandbox.h"

/* Otherwise the endpoint could land on a closed stdout, and be sent the app's plain output. */
static void fill_stdio(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			err(EXIT_RUNNER, "cannot open /dev/null");
}

int main(int argc, char **argv)
{
	static struct run run;

	fill_stdio();
	if (sodium_init() < 0)
		errx(EXIT_RUNNER, "cannot start libsodium");
	sigprocmask(SIG_BLOCK, NULL, &run.mask);
	if (options_parse(&run, argc, argv))
		_exit(managed_run(&run));
	if (run.precompile)
		return wasi_precompile(&run);
	sandbox_pin(&run.spec);
	if (run.standalone)
		_exit(wasi_run_standalone(&run));

	run.endpoint = must(vyoma_endpoint_open());
	run.runner = must(vyoma_endpoint_runner(run.endpoint));

	/* Not exit(): the thread that reads our stdin may be in the midst of stdio. */
	_exit(run.spec.native ? parent_run(&run) : wasi_run(&run));
}
