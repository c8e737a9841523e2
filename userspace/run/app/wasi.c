// SPDX-License-Identifier: MIT
/*
 * Runs a WASI app inside the runner. Its reads and writes are system calls on its
 * own thread, so nothing is read ahead of it, and nothing stands in between.
 */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/vyoma_text.h>
#include <poll.h>
#include <signal.h>
#include <strings.h>
#include <sys/ioctl.h>

#include "lib/base/text.h"
#include "lib/client/endpoint.h"
#include "run/app/explain.h"
#include "run/app/input.h"
#include "run/app/options.h"
#include "run/app/standalone.h"
#include "run/app/wasi.h"
#include "run/base/run.h"
#include "run/code/code.h"
#include "run/sandbox/preopen.h"
#include "run/sandbox/sandbox.h"

static const struct run *current;
static sighandler_t on_broken_pipe;

void app_begin(void)
{
	if (!current->standalone)
		must(vyoma_endpoint_end(current->endpoint, 0));
	if (current->runner >= 0)
		input_start(current);
}

/* Not RECEIVE, because an ioctl costs more in the kernel's security hooks. */
static ssize_t read_waiting(void *buf, size_t len)
{
	ssize_t done = TEMP_FAILURE_RETRY(read(current->endpoint, buf, len));

	return done < 0 ? -errno : done;
}

static ssize_t read_pipe_now(void *buf, size_t len)
{
	if (len && poll(&(struct pollfd){ current->endpoint, POLLIN }, 1, 0) <= 0)
		return -EAGAIN;
	return read_waiting(buf, len);
}

static ssize_t read_endpoint_now(void *buf, size_t len)
{
	struct vyoma_io io = {
		.buf = (uintptr_t)buf,
		.len = len < INT_MAX ? len : INT_MAX,
		.flags = VYOMA_IO_NOWAIT,
	};
	int done = TEMP_FAILURE_RETRY(ioctl(current->endpoint, VYOMA_IOC_RECEIVE, &io));

	return done < 0 ? -errno : done;
}

ssize_t app_read(void *buf, size_t len, bool wait)
{
	if (wait)
		return read_waiting(buf, len);
	return current->standalone ? read_pipe_now(buf, len) : read_endpoint_now(buf, len);
}

/* Output that nobody reads ends the app, as it would end any program. */
static int write_out(int fd, const void *buf, size_t len)
{
	int err = vyoma_write_all(fd, buf, len);

	if (err == -EPIPE && on_broken_pipe == SIG_DFL) {
		signal(SIGPIPE, SIG_DFL);
		raise(SIGPIPE);
	}
	return err;
}

/* Moves up to @len bytes of plain output to our stdout. */
static int pass_plain(size_t len)
{
	char buf[16384];
	int err = 0;

	while (len && current->runner >= 0) {
		struct vyoma_io io = { .buf = (uintptr_t)buf,
				       .len = sizeof(buf),
				       .flags = VYOMA_IO_NOWAIT };
		int done = ioctl(current->runner, VYOMA_IOC_RECEIVE, &io);

		if (done <= 0)
			break;
		err = err ?: write_out(STDOUT_FILENO, buf, done);
		len -= (size_t)done < len ? (size_t)done : len;
	}
	return err;
}

int app_write(int fd, const void *buf, size_t len)
{
	int err = 0;

	if (current->standalone)
		return write_out(fd, buf, len);
	if (fd == STDERR_FILENO) {
		watchdog_feed(current);
		return write_out(fd, buf, len);
	}
	while (len) {
		struct vyoma_io io = { .buf = (uintptr_t)buf,
				       .len = len < INT_MAX ? len : INT_MAX };
		int done = TEMP_FAILURE_RETRY(ioctl(current->endpoint, VYOMA_IOC_SEND, &io));

		if (done < 0)
			return -errno;
		/* A full disk is no reason to hold back the messages that follow. */
		if (io.plain)
			err = pass_plain(io.plain) ?: err;
		buf = (const char *)buf + done;
		len -= done;
	}
	return err;
}

int app_open_folder(size_t index, bool to_write)
{
	const struct vyoma_dir *dir = &current->spec.dirs[index];

	if (to_write && dir->read_only)
		app_refused(WASM_REFUSED_WRITE, dir->guest);
	return preopen_open(index);
}

/* A port that the kernel has picked is no service, but a library's way to talk to itself. */
void app_listens(uint16_t port)
{
	if (!current->standalone && vyoma_spec_has_port(&current->spec, port))
		vyoma_endpoint_end(current->endpoint, VYOMA_END_LISTENING);
}

void app_refused(enum wasm_refusal refusal, const char *subject)
{
	explain_refusal(&current->spec, refusal, subject);
}

bool app_may_reach(const char *host)
{
	const struct vyoma_spec *spec = &current->spec;

	for (size_t i = 0; i < spec->hosts.count; i++)
		if (vyoma_same_host(spec->hosts.items[i], host))
			return true;
	return spec->network && !spec->only_hosts;
}

bool app_may_bind(uint16_t port)
{
	return port ? vyoma_spec_has_port(&current->spec, port) : current->spec.network;
}

static const char *shown(const char *text)
{
	return vyoma_escape(text, strlen(text));
}

static int report_trap(const struct run *run, const struct wasm_outcome *outcome)
{
	struct vyoma_end end = { .flags = VYOMA_END_TRAP, .addr = outcome->addr };

	for (unsigned int kind = 0; kind < VYOMA_FAULT_COUNT; kind++)
		if (!strcmp(vyoma_fault_word(kind), outcome->fault))
			end.kind = kind;
	if (!run->standalone)
		ioctl(run->endpoint, VYOMA_IOC_END, &end);

	/* The names of its functions are the app's to choose. */
	warnx("%s trapped: %s", run->spec.name.len ? run->spec.name.text : run->spec.program,
	      shown(outcome->cause));
	for (const char *line = outcome->backtrace; *line;) {
		size_t len = strcspn(line, "\n");

		/* In a log, the prefix makes it an error, which every level keeps. */
		fprintf(stderr, "%s%s\n", run->spec.log ? "vyoma-run: " : "",
			vyoma_escape(line, len));
		line += len + !!line[len];
	}
	return EXIT_TRAP;
}

int wasi_run_code(struct run *run, struct code *code, struct wasm_app *app)
{
	const struct vyoma_spec *spec = &run->spec;
	struct vyoma_strings args = {};
	struct wasm_outcome outcome;

	/* Before the compiler runs, so that lines for the app can wait in its inbox. */
	if (!run->standalone)
		must(vyoma_endpoint_register(run->endpoint, spec));
	if (!app) {
		app = code_load(code, true);
		code_close(code);
		/* Only now, since the compiler needs more than the app's limits allow. */
		if (spec->cgroup)
			must(vyoma_write_file(spec->cgroup, "cgroup.procs", "0"));
	}
	sandbox_enter(&run->spec);
	preopen_unpin();

	vyoma_strings_add(&args, basename(spec->program));
	for (size_t i = 0; i < spec->args.count; i++)
		vyoma_strings_add(&args, spec->args.items[i]);
	current = run;
	/* A TLS server that hangs up would raise it. */
	on_broken_pipe = signal(SIGPIPE, SIG_IGN);
	wasm_run(app,
		 &(struct wasm_options){
			 .args = args.items,
			 .arg_count = args.count,
			 .env = spec->env.items,
			 .env_count = spec->env.count,
			 .dirs = spec->dirs,
			 .dir_count = spec->dir_count,
			 .memory = spec->cgroup && !spec->no_memory_controller ? 0 : spec->memory,
			 .input = run->endpoint,
			 .network = spec->network || spec->ports.count,
		 },
		 &outcome);
	if (!run->standalone) {
		vyoma_endpoint_end(run->endpoint, VYOMA_END_OUTPUT);
		pass_plain(SIZE_MAX);
	}

	switch (outcome.end) {
	case WASM_EXITED:
		return outcome.status & 0xff;
	case WASM_TRAPPED:
		return report_trap(run, &outcome);
	case WASM_UNLINKED:
		warnx("%s cannot run here (%s): build it as a command for WASI Preview 1 or 2",
		      spec->program, shown(outcome.cause));
		break;
	case WASM_NOT_STARTED:
		warnx("cannot start %s: %s", spec->program, shown(outcome.cause));
		break;
	}
	return EXIT_RUNNER;
}

int wasi_run(struct run *run)
{
	struct code code;

	code_open(&code, &run->spec);
	if (!run->standalone)
		options_need_name(run);
	sandbox_check(&run->spec);
	preopen_prepare(&run->spec);
	return wasi_run_code(run, &code, NULL);
}

int wasi_run_standalone(struct run *run)
{
	int ends[2], status;

	if (pipe2(ends, O_CLOEXEC))
		err(EXIT_RUNNER, "cannot make a pipe");
	run->endpoint = ends[0];
	run->runner = ends[1];
	status = wasi_run(run);
	standalone_finish();
	return status;
}

int wasi_precompile(const struct run *run)
{
	struct code code;

	code_open(&code, &run->spec);
	code_precompile(&code, run->target);
	code_close(&code);
	return 0;
}
