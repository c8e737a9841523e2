// SPDX-License-Identifier: MIT
/* The daemon's side of a runner. Nothing here waits for one, so none can hold the daemon up. */

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "daemon/base/settings.h"
#include "daemon/unit/runner.h"
#include "lib/client/runner.h"

/* After this long, we go on without one that has not answered. */
#define PATIENCE_MS 10000

static int news;

/* What we were started with, and so what the apps are to have. */
static struct rlimit open_files;

void runners_init(void)
{
	const rlim_t wanted = 4 * (rlim_t)VYOMA_APPS_MAX;

	/* Each app takes a descriptor, and the usual limit is 1,024. */
	getrlimit(RLIMIT_NOFILE, &open_files);
	if (open_files.rlim_max >= wanted ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ wanted, wanted }))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ open_files.rlim_max, open_files.rlim_max });
	news = epoll_create1(EPOLL_CLOEXEC);
	if (news < 0)
		err(EXIT_FAILURE, "cannot make an epoll set");
}

int runners_fd(void)
{
	return news;
}

static void watch(struct runner *runner, int fd, uint32_t events)
{
	epoll_ctl(news, EPOLL_CTL_ADD, fd, &(struct epoll_event){ events, { .ptr = runner } });
}

static void take_channel(struct runner *runner, int channel, pid_t pid)
{
	runner->channel = channel;
	runner->pid = pid;
	runner->serial = 0;
	runner->busy = true;
	watch(runner, channel, EPOLLIN);
}

static void disconnect(struct runner *runner)
{
	if (runner->channel < 0)
		return;
	epoll_ctl(news, EPOLL_CTL_DEL, runner->channel, NULL);
	close(runner->channel);
	runner->channel = -1;
	runner->busy = runner->quitting = false;
}

struct runner *runners_read(void)
{
	struct vyoma_runner_message message;
	struct epoll_event event;
	struct runner *runner;
	int got;

	if (epoll_wait(news, &event, 1, 0) <= 0)
		return NULL;
	runner = event.data.ptr;
	got = runner->channel < 0 ? 0 : vyoma_runner_receive(runner->channel, &message, NULL, 0);
	if (got < 0) {
		disconnect(runner);
	} else if (got && message.op == VYOMA_RUNNER_ENDED && message.serial == runner->serial) {
		runner->busy = runner->quitting;
		runner->status = (int)message.status;
	}
	return runner;
}

void runner_init(struct runner *runner, struct unit *unit, const char *name, bool second)
{
	*runner = (struct runner){ .unit = unit,
				   .cgroup = { .path = cgroup_path(name, second), .events = -1 },
				   .channel = -1 };
}

void runner_clear(struct runner *runner)
{
	disconnect(runner);
	closep(&runner->cgroup.events);
	free(runner->cgroup.path);
}

static char *socket_path(const struct runner *runner)
{
	return vyoma_format(VYOMA_RUNNERS_DIR "/%s", basename(runner->cgroup.path));
}

bool runner_adopt(struct runner *runner)
{
	__cleanup(freep) char *path = socket_path(runner);
	int channel = runner->channel < 0 ? vyoma_runner_connect(path) : -1;
	struct ucred peer;

	if (!getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }))
		take_channel(runner, channel, peer.pid);
	return runner->channel >= 0;
}

bool runner_is_left(const char *name)
{
	__cleanup(freep) char *path = vyoma_name_path(VYOMA_RUNNERS_DIR, name, "");

	return !access(path, F_OK);
}

/* In a session of its own, with none of our files, so that nothing ties it to us. */
static int spawn(pid_t *pid, int channel)
{
	char *argv[] = { "vyoma-run", "--managed", NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attr;
	sigset_t none, all;
	int err;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attr);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						POSIX_SPAWN_SETSIGDEF);
	posix_spawnattr_setsigmask(&attr, &none);
	posix_spawnattr_setsigdefault(&attr, &all);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, channel, STDIN_FILENO);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
	posix_spawn_file_actions_addchdir_np(&files, "/");
	err = posix_spawn(pid, vyomad.runner, &files, &attr, argv, environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attr);
	return err ? vyoma_fail(err, "cannot run %s: %s", vyomad.runner, strerror(err)) : 0;
}

static int start_process(struct runner *runner)
{
	int ends[2], err = vyoma_channel_pair(ends);
	pid_t pid;

	if (err)
		return err;
	err = spawn(&pid, ends[1]);
	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	prlimit(pid, RLIMIT_NOFILE, &open_files, NULL);
	take_channel(runner, ends[0], pid);
	return 0;
}

/* While the channel is open the process is there, so its id cannot have been recycled. */
static void send_signal(const struct runner *runner, int sig)
{
	if (runner->channel >= 0 && runner->pid > 0)
		kill(runner->pid, sig);
}

static int send_start(struct runner *runner, int spec_file)
{
	struct vyoma_runner_message start = { VYOMA_RUNNER_START, ++runner->serial };
	int err = runner->quitting ? -EPIPE : vyoma_runner_send(runner->channel, &start, spec_file);

	if (err) {
		disconnect(runner);
		return vyoma_fail(-err, "cannot reach its runner: %s", strerror(-err));
	}
	/* If somebody has stopped it, the app would never start. */
	send_signal(runner, SIGCONT);
	runner->busy = true;
	runner->status = 125;
	runner->waited_since = 0;
	return 0;
}

int runner_start(struct runner *runner, struct vyoma_spec *spec)
{
	__cleanup(closep) int file = memfd_create("vyoma-spec", MFD_CLOEXEC);
	__cleanup(freep) char *text = NULL;
	int err = cgroup_prepare(&runner->cgroup, spec);

	if (err)
		return err;
	spec->runner_cgroup = cgroup_for_runner(spec);
	spec->socket = socket_path(runner);
	text = vyoma_spec_write(spec);
	if (!text)
		return vyoma_fail(EINVAL,
				  "a path of the app or the daemon is not UTF-8: rename it");
	if (file < 0 || vyoma_write_all(file, text, strlen(text)))
		return vyoma_fail(errno, "cannot write the spec: %m");
	if (runner->channel >= 0 && !send_start(runner, file))
		return 0;
	return start_process(runner) ?: send_start(runner, file);
}

bool runner_note(const struct runner *runner, const char *text)
{
	struct vyoma_runner_message note = { VYOMA_RUNNER_NOTE };

	snprintf(note.text, sizeof(note.text), "%s", text);
	return !runner->quitting && !vyoma_runner_send(runner->channel, &note, -1);
}

void runner_kill(const struct runner *runner)
{
	send_signal(runner, SIGKILL);
}

void runner_quit(struct runner *runner)
{
	if (runner->channel < 0 || runner->quitting)
		return;
	vyoma_runner_send(runner->channel, &(struct vyoma_runner_message){ VYOMA_RUNNER_QUIT }, -1);
	runner->quitting = runner->busy = true;
}

/* One that is slow is not killed, since it may be writing the app's last words. */
static bool await_answer(struct runner *runner)
{
	int64_t now = vyoma_now_ms();

	if (!runner->waited_since)
		runner->waited_since = now;
	if (runner->busy && now - runner->waited_since >= RUNNER_RECHECK_MS)
		send_signal(runner, SIGCONT);
	if (runner->busy && now - runner->waited_since >= PATIENCE_MS) {
		runner_quit(runner);
		disconnect(runner);
	}
	if (!runner->busy)
		runner->waited_since = 0;
	return !runner->busy;
}

bool runner_settle(struct runner *runner)
{
	if (!await_answer(runner))
		return false;
	if (cgroup_empty(&runner->cgroup))
		return true;
	watch(runner, runner->cgroup.events, EPOLLPRI | EPOLLET);
	return false;
}

bool runner_dismiss(struct runner *runner)
{
	runner_quit(runner);
	return runner_settle(runner) && cgroup_remove(&runner->cgroup);
}
