// SPDX-License-Identifier: MIT
/*
 * The runner of a daemon's app. It stays from one instance to the next, with the log, the device
 * and the loader, and starts an instance whenever the daemon says so. It is outside the sandbox
 * and needs no daemon, so the log is whole whichever of the two is killed.
 */

#include <fcntl.h>
#include <malloc.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/base/log.h"
#include "lib/client/endpoint.h"
#include "lib/client/runner.h"
#include "run/app/callers.h"
#include "run/app/instance.h"
#include "run/app/loader.h"
#include "run/app/managed.h"
#include "run/device/device.h"

/* How long a slow disk may delay a restart, so that the last words come before the news of it. */
#define LAST_WORDS_MS 1000

struct runner {
	struct run *run;
	char *path; /* of our program */
	struct stat program; /* as that was when we began */
	char *spec_text; /* from which run->spec was read */
	int daemon; /* -1 while there is none */
	int listener, signals;
	struct stat socket; /* the listener's file */
	uint32_t serial; /* of the daemon's last START */
	bool quitting;

	struct logger *logger;
	struct loader loader;
	struct instance instance;

	/* Once the device has gone, the driver gets this signal at that time. */
	int stop_signal;
	int64_t stop_at;
};

static void tell_ended(const struct runner *runner, int status)
{
	struct vyoma_runner_message ended = { VYOMA_RUNNER_ENDED, runner->serial, EXIT_RUNNER };

	if (WIFEXITED(status))
		ended.status = WEXITSTATUS(status);
	vyoma_runner_send(runner->daemon, &ended, -1);
}

/* A loader is born in our cgroup, and no cpu limit is to slow it or the compiler. */
static void ask_loader(struct runner *runner)
{
	struct run *run = runner->run;

	if (!runner->loader.pid) {
		if (run->spec.runner_cgroup)
			vyoma_write_file(run->spec.runner_cgroup, "cgroup.procs", "0");
		loader_start(&runner->loader, run);
	}
	loader_ask(&runner->loader, run->endpoint, runner->instance.errors[1]);
}

/* Logging is work for the app, and so shares the app's part of the CPU. */
static void share_cpu_limit(const struct vyoma_spec *spec)
{
	__cleanup(freep) char *ours = spec->cpu_percent ? vyoma_cgroup_of(getpid()) : NULL;

	if (ours && strcmp(basename(ours), VYOMA_CGROUP_RUNNER) != 0)
		vyoma_write_file(spec->cgroup, "../" VYOMA_CGROUP_RUNNER "/cgroup.procs", "0");
}

/* All the instances of one loader have one address layout, which crashes could help to guess. */
static bool spoils_loader(const struct vyoma_spec *spec, int status)
{
	if (WIFEXITED(status))
		return WEXITSTATUS(status) == EXIT_RUNNER;
	return !spec->native && WTERMSIG(status) != SIGKILL && WTERMSIG(status) != SIGTERM;
}

static void end_instance(struct runner *runner)
{
	int status = instance_close(&runner->instance);

	/* Whoever is told that the app has failed finds the cause in the log. */
	vyoma_log_sync_until(vyoma_deadline(LAST_WORDS_MS));
	if (spoils_loader(&runner->run->spec, status))
		loader_stop(&runner->loader, &runner->run->spec);
	if (!runner->quitting)
		tell_ended(runner, status);
}

static void start_instance(struct runner *runner)
{
	struct run *run = runner->run;

	callers_update(run, runner->logger);
	instance_open(&runner->instance, run, runner->logger);
	if (!device_attach(run)) {
		ask_loader(runner);
		return;
	}
	runner->quitting = true;
	end_instance(runner);
}

/*
 * Some kernels kill a child that is born into a cgroup, if cgroup.kill has ever been written to
 * that or to its parent's. From then on our instances are born beside us, and move.
 */
static void reap_instance(struct runner *runner)
{
	struct run *run = runner->run;

	if (run->moves_to_cgroup || runner->quitting ||
	    !instance_was_killed_unnamed(&runner->instance)) {
		end_instance(runner);
		return;
	}
	instance_close(&runner->instance);
	loader_stop(&runner->loader, &run->spec);
	run->moves_to_cgroup = true;
	start_instance(runner);
}

static void hear_loader(struct runner *runner)
{
	struct instance *instance = &runner->instance;
	struct loader_news news;
	int status;

	if (loader_read(&runner->loader, runner->run, &news)) {
		if (news.instance) {
			instance_forked(instance, news.instance);
			share_cpu_limit(&runner->run->spec);
		} else if (*news.note) {
			logger_note(runner->logger, news.note);
		}
		return;
	}
	status = loader_stop(&runner->loader, &runner->run->spec);
	if (!instance->run)
		return;
	if (instance->pid) {
		/*
		 * An instance cannot run on without its loader, which updates its view and looks up
		 * its folders.
		 */
		kill(instance->pid, SIGKILL);
	} else if (status == W_EXITCODE(EXIT_STALE, 0)) {
		ask_loader(runner);
	} else {
		/*
		 * A killed loader may have forked an instance without telling us. If we exit, that
		 * dies too.
		 */
		runner->quitting |= WIFSIGNALED(status);
		end_instance(runner);
	}
}

/* Leaves nothing but the channel to the daemon. Returns false if the log's thread is stuck. */
static bool finish(struct runner *runner, bool for_good)
{
	const struct vyoma_spec *spec = &runner->run->spec;
	struct stat socket;
	bool written;

	callers_close(spec, for_good);
	loader_stop(&runner->loader, spec);
	device_close(for_good);
	logger_free(runner->logger);
	written = vyoma_log_finish();
	if (spec->socket && !stat(spec->socket, &socket) && socket.st_ino == runner->socket.st_ino)
		unlink(spec->socket);
	return written;
}

static bool is_outdated(const struct runner *runner)
{
	struct stat now;

	return !stat(runner->path, &now) &&
	       (now.st_ino != runner->program.st_ino || now.st_dev != runner->program.st_dev);
}

/* The daemon's START is still in the channel, for our successor to read. */
static void replace_self(struct runner *runner)
{
	/* exec() would wait for a stuck thread. If we exit, the daemon starts a new runner. */
	if (!finish(runner, false))
		_exit(EXIT_RUNNER);
	sigprocmask(SIG_SETMASK, &runner->run->mask, NULL);
	if (dup2(runner->daemon, STDIN_FILENO) >= 0)
		execl(runner->path, "vyoma-run", "--managed", NULL);
	_exit(EXIT_RUNNER);
}

static char *read_text(int file)
{
	off_t size = lseek(file, 0, SEEK_END);
	char *text = vyoma_need(calloc(1, size + 1));

	if (pread(file, text, size, 0) != size)
		err(EXIT_RUNNER, "cannot read the spec");
	return text;
}

static void take_spec(struct runner *runner, int file)
{
	__cleanup(freep) char *text = read_text(file);
	struct vyoma_spec *spec = &runner->run->spec, next = {};

	if (runner->spec_text && is_outdated(runner))
		replace_self(runner);
	if (runner->spec_text && !strcmp(text, runner->spec_text))
		return;
	must(vyoma_spec_read(&next, text));
	if (runner->spec_text && !vyoma_spec_same_link(&next, spec))
		replace_self(runner);

	loader_stop(&runner->loader, spec);
	logger_free(runner->logger);
	vyoma_spec_clear(spec);
	*spec = next;
	runner->logger = logger_new(spec);
	if (!runner->spec_text) {
		runner->listener = vyoma_runner_listen(spec->socket);
		stat(spec->socket, &runner->socket);
	}
	free(runner->spec_text);
	runner->spec_text = vyoma_need(strdup(text));
}

/* With no daemon to ask for another instance, only a device is worth staying for. */
static bool is_done(const struct runner *runner)
{
	if (runner->instance.run)
		return runner->quitting && !runner->instance.pid;
	return runner->quitting || (runner->daemon < 0 && !device_is_open());
}

static void hear_daemon(struct runner *runner)
{
	struct vyoma_runner_message message;
	__cleanup(closep) int file = -1;
	int got = vyoma_runner_receive(runner->daemon, &message, &file, MSG_PEEK);
	/*
	 * If the previous daemon has already had an instance started, that one answers this START.
	 */
	bool start = got > 0 && message.op == VYOMA_RUNNER_START && !runner->instance.run;

	if (got < 0) {
		close(runner->daemon);
		runner->daemon = -1;
	}
	if (got <= 0)
		return;
	if (start)
		take_spec(runner, file);
	recv(runner->daemon, NULL, 0, MSG_DONTWAIT);

	if (message.op == VYOMA_RUNNER_START)
		runner->serial = message.serial;
	else if (message.op == VYOMA_RUNNER_QUIT)
		runner->quitting = true;
	else if (runner->logger)
		logger_note(runner->logger, message.text);
	if (start)
		start_instance(runner);
}

/* The daemon counts on a note that it has sent. From here on it cannot send, and logs by itself. */
static void log_last_notes(struct runner *runner)
{
	struct vyoma_runner_message message;

	shutdown(runner->daemon, SHUT_RD);
	while (runner->logger && vyoma_runner_receive(runner->daemon, &message, NULL, 0) > 0)
		if (message.op == VYOMA_RUNNER_NOTE)
			logger_note(runner->logger, message.text);
}

static void accept_daemon(struct runner *runner)
{
	int channel = accept4(runner->listener, NULL, NULL, SOCK_CLOEXEC);

	if (channel < 0)
		return;
	closep(&runner->daemon);
	runner->daemon = channel;
	runner->serial = 0;
	if (!runner->instance.run)
		tell_ended(runner, 0);
}

static void hear_signal(struct runner *runner)
{
	struct signalfd_siginfo info;

	if (read(runner->signals, &info, sizeof(info)) != sizeof(info))
		return;
	if (runner->instance.pid)
		kill(runner->instance.pid, (int)info.ssi_signo);
	else
		runner->quitting = true;
}

/* The device has gone. A daemon stops its driver sooner, but there may be none. */
static void stop_driver(struct runner *runner)
{
	const struct vyoma_spec *spec = &runner->run->spec;
	__cleanup(closep) int endpoint = vyoma_endpoint_open();
	pid_t driver = runner->instance.pid;
	struct vyoma_status status;

	if (runner->stop_signal && driver)
		kill(driver, runner->stop_signal);
	else if (!vyoma_endpoint_status(endpoint, spec->name.text, &status) && driver &&
		 (pid_t)status.pid == driver)
		vyoma_endpoint_control(endpoint, spec->name.text,
				       (struct vyoma_control){ .id = status.id,
							       .op = VYOMA_CONTROL_STOP });
	runner->stop_signal = runner->stop_signal ? SIGKILL : SIGTERM;
	runner->stop_at = vyoma_deadline((int)spec->link.stop_ms);
	runner->quitting = true;
}

static void wait_and_act(struct runner *runner)
{
	enum {
		LOADER,
		DAEMON,
		LISTENER,
		SIGNALS,
		DEVICE,
		RELAY,
		INSTANCE
	};
	struct pollfd fds[INSTANCE + INSTANCE_FDS] = {
		[LOADER] = { .fd = runner->loader.channel, .events = POLLIN },
		[DAEMON] = { .fd = runner->daemon, .events = POLLIN },
		[LISTENER] = { .fd = runner->listener, .events = POLLIN },
		[SIGNALS] = { .fd = runner->signals, .events = POLLIN },
		[DEVICE] = { .fd = runner->stop_signal ? -1 : device_hangup_fd() },
		[RELAY] = { .fd = callers_relay_fd() },
	};

	instance_poll_for(&runner->instance, fds + INSTANCE);
	poll(fds, ARRAY_SIZE(fds), vyoma_ms_until(runner->stop_at));
	/* One at a time, since each can close or replace the descriptors of the others. */
	if (fds[LOADER].revents)
		hear_loader(runner);
	else if (instance_follow(&runner->instance, fds + INSTANCE))
		reap_instance(runner);
	else if (fds[DEVICE].revents || !vyoma_ms_until(runner->stop_at))
		stop_driver(runner);
	else if (fds[DAEMON].revents)
		hear_daemon(runner);
	else if (fds[LISTENER].revents)
		accept_daemon(runner);
	else if (fds[SIGNALS].revents)
		hear_signal(runner);
	else if (fds[RELAY].revents)
		callers_update(runner->run, runner->logger);
}

int managed_run(struct run *run)
{
	struct runner runner = { .run = run,
				 .path = vyoma_sibling("vyoma-run"),
				 .daemon = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
				 .listener = -1,
				 .signals = forwarded_signals_fd(),
				 .loader = { .channel = -1 },
				 .stop_at = VYOMA_NEVER };

	if (runner.signals < 0 || stat("/proc/self/exe", &runner.program) ||
	    !freopen("/dev/null", "r", stdin))
		return EXIT_RUNNER;
	/* A second arena would cost the log's thread more memory than it ever uses. */
	mallopt(M_ARENA_MAX, 1);
	while (!is_done(&runner))
		wait_and_act(&runner);
	if (runner.instance.run)
		instance_close(&runner.instance);
	log_last_notes(&runner);
	finish(&runner, true);
	return runner.spec_text ? 0 : EXIT_RUNNER;
}
