// SPDX-License-Identifier: MIT
/*
 * Each group has a socket of its own, so the kernel decides who may connect, and other users cost
 * us nothing. The sockets bear our pid, so in an upgrade two runners can listen side by side.
 */

#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/base/channel.h"
#include "lib/client/relay.h"
#include "run/app/callers.h"
#include "run/app/relay.h"

struct callers {
	struct vyoma_strings groups;
	int *listeners; /* one for each of the groups */
	int relay; /* our channel to it */
};

static struct callers current = { .relay = -1 };

/* Whether we have looked for what earlier runners have left. */
static bool swept;

/* The relay has these sockets too, so a close() alone would not end them. */
static void clear(struct callers *callers)
{
	shutdown(callers->relay, SHUT_RDWR);
	closep(&callers->relay);
	for (size_t i = 0; i < callers->groups.count; i++) {
		shutdown(callers->listeners[i], SHUT_RD);
		close(callers->listeners[i]);
	}
	vyoma_strings_clear(&callers->groups);
	free(callers->listeners);
	*callers = (struct callers){ .relay = -1 };
}

static int listen_for(struct callers *callers, const struct vyoma_spec *spec)
{
	__cleanup(freep) char *folder = vyoma_name_path(VYOMA_CALLERS_DIR, spec->name.text, "");

	/* Whoever made the top folder may have had a strict umask. */
	if (vyoma_make_folders(folder, 0755) || chmod(VYOMA_RUN_DIR, 0755))
		return vyoma_fail(errno, "cannot make %s: %m", folder);
	callers->listeners = vyoma_need(calloc(spec->callers.count, sizeof(int)));
	for (size_t i = 0; i < spec->callers.count; i++) {
		const char *group = spec->callers.items[i];
		__cleanup(freep) char *path = vyoma_format("%s/%s.%d", folder, group, getpid());

		callers->listeners[i] = vyoma_channel_listen(path, strtoul(group, NULL, 10));
		if (callers->listeners[i] < 0)
			return callers->listeners[i];
		vyoma_strings_add(&callers->groups, group);
	}
	return 0;
}

/* The relay can outlive us, and must not keep our device or our app's endpoint open. */
static void close_other_files(const struct callers *callers, int runner)
{
	for (unsigned int from = STDERR_FILENO + 1, kept = 0; kept != ~0U; from = kept + 1) {
		kept = (unsigned int)runner >= from ? (unsigned int)runner : ~0U;
		for (size_t i = 0; i < callers->groups.count; i++) {
			unsigned int listener = callers->listeners[i];

			if (listener >= from && listener < kept)
				kept = listener;
		}
		if (kept > from)
			close_range(from, kept - 1, 0);
	}
}

static void become_relay(const struct callers *callers, const struct run *run, int runner)
{
	close_other_files(callers, runner);
	prctl(PR_SET_NAME, "vyoma-relay");
	sigprocmask(SIG_SETMASK, &run->mask, NULL);
	/* We may be in a cgroup of the app's, which the daemon could not remove while we linger. */
	if (run->spec.runner_cgroup)
		vyoma_write_file(run->spec.runner_cgroup, "cgroup.procs", "0");
	malloc_trim(0);
	relay_serve(run->spec.name.text, callers->listeners, callers->groups.count, runner);
	_exit(0);
}

/* It is our grandchild, so that we need not wait for its last call in order to reap it. */
static int start_relay(struct callers *callers, const struct run *run)
{
	int ends[2], status = 0, err = vyoma_channel_pair(ends);
	pid_t pid;

	if (err)
		return err;
	pid = fork();
	if (!pid) {
		pid = fork();
		if (!pid)
			become_relay(callers, run, ends[1]);
		_exit(pid < 0);
	}
	close(ends[1]);
	closep(&callers->relay);
	callers->relay = ends[0];
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status)
		return vyoma_fail(EAGAIN,
				  "cannot fork the relay: the box lacks memory or process ids");
	return 0;
}

static bool has_groups(const struct vyoma_strings *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		if (i == current.groups.count ||
		    strcmp(groups->items[i], current.groups.items[i]) != 0)
			return false;
	return groups->count == current.groups.count;
}

/* The new sockets are there before the old ones go, so a group that stays notices nothing. */
static int change_groups(const struct run *run)
{
	struct callers next = { .relay = -1 };
	int err = 0;

	if (run->spec.callers.count)
		err = listen_for(&next, &run->spec) ?: start_relay(&next, run);
	clear(&current);
	current = next;
	vyoma_relay_sweep(run->spec.name.text, !run->spec.callers.count);
	swept = true;
	return err;
}

void callers_update(const struct run *run, struct logger *logger)
{
	struct pollfd hangup = { .fd = current.relay };
	__cleanup(freep) char *note = NULL;
	int err = 0;

	if (!swept || !has_groups(&run->spec.callers))
		err = change_groups(run);
	else if (current.relay >= 0 && poll(&hangup, 1, 0) > 0)
		err = start_relay(&current, run);
	if (!err)
		return;
	note = vyoma_format("its callers cannot reach it until it is restarted: %s", vyoma_error());
	logger_note(logger, note);
	clear(&current);
}

int callers_relay_fd(void)
{
	return current.relay;
}

void callers_close(const struct vyoma_spec *spec, bool for_good)
{
	if (!spec->callers.count)
		return;
	clear(&current);
	if (for_good)
		vyoma_relay_sweep(spec->name.text, false);
}
