// SPDX-License-Identifier: MIT
/*
 * The loader does once what all the instances of an app need, and forks each of them. It checks
 * the package, loads and links the code, builds the filter, and keeps the view of the host.
 *
 * It is a process apart from the runner, so that it has no threads to fork with, and so that it
 * can fail, hang on a disk or be replaced while the runner keeps the log and the device.
 */

#include <fcntl.h>
#include <linux/sched.h>
#include <malloc.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/base/channel.h"
#include "lib/base/files.h"
#include "lib/base/problems.h"
#include "lib/client/endpoint.h"
#include "lib/store/store.h"
#include "run/app/loader.h"
#include "run/app/native.h"
#include "run/app/wasi.h"
#include "run/code/stamp.h"
#include "run/sandbox/calls.h"
#include "run/sandbox/filter.h"
#include "run/sandbox/preopen.h"
#include "run/sandbox/sandbox.h"
#include "run/sandbox/secrets.h"
#include "run/view/view.h"

/* It is empty and read-only, so that the app does not take what it writes for saved. */
#define NO_DATA VYOMA_RUN_DIR "/no-data"

static struct {
	int channel;
	char comm[16]; /* the runner's, which a WASI instance gets back */
	bool prepared;
	bool has_data;
	uint64_t stamp; /* of the files, from before they were read */
	struct code code;
	struct wasm_app *app; /* NULL for a native one, and while its code is not in the cache */
} self;

static void tell(pid_t instance, const char *note)
{
	struct loader_news news = { instance };
	int len = snprintf(news.note, sizeof(news.note), "%.*s", (int)sizeof(news.note) - 1, note);

	vyoma_channel_send(self.channel, &news, offsetof(struct loader_news, note) + len + 1, NULL,
			   0);
}

static void tell_note(const char *note)
{
	tell(0, note);
}

/* A /data that cannot be made keeps no app down. The daemon restarts the app once it can be. */
static bool make_data(const struct vyoma_spec *spec)
{
	__cleanup(freep) char *problem = NULL;

	if (!spec->data)
		return false;
	if (vyoma_data_make(spec->data, spec->uid)) {
		problem =
			vyoma_format("its /data is empty and read-only for now: %s", vyoma_error());
		vyoma_make_folders(NO_DATA, 0755);
	}
	vyoma_problem_set(VYOMA_PROBLEM_DATA, spec->name.text, problem);
	return !problem;
}

static void check_package(const struct vyoma_spec *spec)
{
	__cleanup(freep) char *problem = NULL;

	if (!spec->packaged || !vyoma_store_check_files(spec->folder))
		return;
	problem = vyoma_format("cannot start: %s", vyoma_error());
	vyoma_problem_set(VYOMA_PROBLEM_START, spec->name.text, problem);
	errx(EXIT_RUNNER, "%s", problem);
}

static void prepare(struct vyoma_spec *spec)
{
	sandbox_pin(spec);
	self.has_data = make_data(spec);
	if (spec->data)
		vyoma_spec_mount(spec, self.has_data ? spec->data : NO_DATA, "/data",
				 !self.has_data);
	if (!spec->native) {
		self.stamp = stamp_of(spec);
		check_package(spec);
		code_open(&self.code, spec);
	}
	sandbox_check(spec);
	if (!spec->native)
		self.app = code_load(&self.code, false);
	if (self.app)
		code_close(&self.code);
	view_create(spec);
	if (spec->uid)
		filter_build(spec);
	if (spec->uid && spec->native)
		calls_prepare(spec, tell_note);
	malloc_trim(0);
	self.prepared = true;
}

/* Whether what has been prepared is just what would be prepared now. */
static bool is_current(const struct vyoma_spec *spec)
{
	if (make_data(spec) != self.has_data)
		return false;
	sandbox_check(spec);
	if (spec->native)
		return view_reset();
	return self.app && self.stamp && self.stamp == stamp_of(spec);
}

/* One that has yet to compile its code does that first, since the app's limits are too tight. */
static bool starts_in_cgroup(const struct vyoma_spec *spec)
{
	return spec->cgroup && (spec->native || self.app);
}

static int become_instance(struct run *run, int endpoint)
{
	parent_bind();
	if (run->moves_to_cgroup && starts_in_cgroup(&run->spec))
		must(vyoma_write_file(run->spec.cgroup, "cgroup.procs", "0"));
	close(self.channel);
	preopen_keep_end(true);
	sigprocmask(SIG_SETMASK, &run->mask, NULL);
	run->endpoint = endpoint;
	if (run->spec.native)
		return native_run(run);
	prctl(PR_SET_NAME, self.comm);
	return wasi_run_code(run, &self.code, self.app);
}

/*
 * It is born in its cgroup, since moving there waits for an RCU grace period. The C library has
 * no call for that, and with no threads we need none of what its fork() adds.
 */
static pid_t fork_instance(const struct run *run)
{
	const struct vyoma_spec *spec = &run->spec;
	bool inside = starts_in_cgroup(spec) && !run->moves_to_cgroup;
	__cleanup(closep) int cgroup = inside ? open(spec->cgroup, O_PATH | O_CLOEXEC) : -1;
	struct clone_args args = { .flags = CLONE_PARENT | (inside ? CLONE_INTO_CGROUP : 0),
				   .cgroup = inside ? cgroup : 0 };
	pid_t pid = inside && cgroup < 0 ? -1 : (pid_t)syscall(SYS_clone3, &args, sizeof(args));

	if (pid < 0)
		err(EXIT_RUNNER, "cannot start %s", spec->program);
	return pid;
}

static void serve_request(struct run *run)
{
	struct vyoma_spec *spec = &run->spec;
	int fds[2]; /* the endpoint, and stderr */
	pid_t pid;

	if (vyoma_channel_receive(self.channel, &(char){ 0 }, 1, fds, 2, 0) <= 0 ||
	    dup2(fds[1], STDERR_FILENO) < 0)
		_exit(EXIT_RUNNER);
	close(fds[1]);
	secrets_provide(spec);
	if (!self.prepared)
		prepare(spec);
	else if (!is_current(spec))
		_exit(EXIT_STALE);
	if (!spec->native) {
		preopen_prepare(spec);
		preopen_connect();
	}
	pid = fork_instance(run);
	if (!pid)
		_exit(become_instance(run, fds[0]));
	close(fds[0]);
	tell(pid, "");
	preopen_keep_end(false);
	code_close(&self.code);
}

static int serve(struct run *run)
{
	prctl(PR_GET_NAME, self.comm);
	prctl(PR_SET_NAME, "vyoma-loader");
	serve_request(run);
	/* An app with no sandbox is run by hand, and once. */
	while (run->spec.uid) {
		enum {
			RUNNER,
			PREOPEN,
			CALLS,
			VIEW = CALLS + CALLS_FDS
		};
		struct pollfd fds[VIEW + VIEW_FDS] = {
			[RUNNER] = { .fd = self.channel, .events = POLLIN },
			[PREOPEN] = { .fd = preopen_fd(), .events = POLLIN },
		};
		const char *news = view_news();

		if (news)
			tell_note(news);
		calls_poll_for(fds + CALLS);
		poll(fds, ARRAY_SIZE(fds), vyoma_ms_until(view_poll_for(fds + VIEW)));
		if (calls_answer(fds + CALLS))
			tell(0, "");
		view_follow(fds + VIEW);
		if (fds[PREOPEN].revents)
			preopen_serve();
		if (fds[RUNNER].revents)
			serve_request(run);
	}
	return 0;
}

void loader_start(struct loader *loader, struct run *run)
{
	int ends[2];

	must(vyoma_channel_pair(ends));
	*loader = (struct loader){ parent_fork(), ends[0] };
	if (loader->pid < 0)
		err(EXIT_RUNNER, "cannot start %s", run->spec.program);
	if (loader->pid) {
		close(ends[1]);
		return;
	}
	self.channel = ends[1];
	/* An app that is run by hand gets the other files that we were started with. */
	if (run->spec.log) {
		close_range(STDERR_FILENO + 1, self.channel - 1, 0);
		close_range(self.channel + 1, ~0U, 0);
	} else {
		close(loader->channel);
		close(run->endpoint);
		close(run->runner);
	}
	run->runner = -1;
	_exit(serve(run));
}

void loader_ask(const struct loader *loader, int endpoint, int errors)
{
	/* If somebody has stopped it, the app would never start. */
	kill(loader->pid, SIGCONT);
	vyoma_channel_send(loader->channel, "", 1, (int[]){ endpoint, errors }, 2);
}

bool loader_read(const struct loader *loader, const struct run *run, struct loader_news *news)
{
	if (vyoma_channel_receive(loader->channel, news, sizeof(*news), NULL, 0, 0) <= 0)
		return false;
	/* The loader has no descriptor of the app's endpoint. */
	if (!news->instance && !*news->note)
		vyoma_endpoint_end(run->endpoint, VYOMA_END_LISTENING);
	return true;
}

int loader_stop(struct loader *loader, const struct vyoma_spec *spec)
{
	int status = 0;

	if (!loader->pid)
		return 0;
	kill(loader->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(loader->pid, &status, 0));
	close(loader->channel);
	*loader = (struct loader){ .channel = -1 };
	secrets_remove(spec);
	if (spec->native && spec->uid)
		vyoma_problem_set(VYOMA_PROBLEM_VIEW, spec->name.text, NULL);
	return status;
}
