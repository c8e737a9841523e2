// SPDX-License-Identifier: MIT

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "helpers.h"

static long long first_event = -1;

void must(bool worked)
{
	if (!worked) {
		warn("a step of the test failed");
		abort();
	}
}

static char *all_events(void)
{
	static char text[1 << 20];
	FILE *file = fopen(EVENTS, "re");

	must(file);
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	return text;
}

const char *events(void)
{
	char *line = all_events();

	while (*line && strtoll(line, NULL, 10) < first_event)
		line = strchr(line, '\n') + 1;
	return line;
}

int open_device(void)
{
	int fd = open("/dev/vyoma", O_RDWR);

	must(fd >= 0);
	if (first_event < 0) {
		first_event = 0;
		for (char *line = all_events(); *line; line = strchr(line, '\n') + 1)
			first_event = strtoll(line, NULL, 10) + 1;
	}
	return fd;
}

void grant(int fd, const struct vyoma_grant *grants)
{
	struct vyoma_grant_list list = { (uintptr_t)grants };

	while (grants && grants[list.count].uses)
		list.count++;
	must(!grants || !ioctl(fd, VYOMA_IOC_GRANT, &list));
}

struct vyoma_register as_link(unsigned int more_flags)
{
	static const char exposed[][VYOMA_NAME_SIZE] = { "a", "b" };

	return (struct vyoma_register){ "link", .peers = (uintptr_t)exposed, .peer_count = 2,
					.flags = VYOMA_APP_LINK | VYOMA_APP_STDIO |
						 VYOMA_APP_PEERS | VYOMA_APP_SHOW_SENDER |
						 more_flags };
}

struct vyoma_register with_far_peer(const char *name)
{
	static const char peer[VYOMA_NAME_SIZE] = "far@box";
	struct vyoma_register reg = { .peers = (uintptr_t)peer,
				      .peer_count = 1,
				      .flags = VYOMA_APP_STDIO | VYOMA_APP_PEERS };

	snprintf(reg.name, sizeof(reg.name), "%s", name);
	return reg;
}

int app_granted(struct vyoma_register reg, const struct vyoma_grant *grants)
{
	int fd = open_device();

	grant(fd, grants);
	must(!ioctl(fd, VYOMA_IOC_REGISTER, &reg));
	return fd;
}

int app_with(struct vyoma_register reg)
{
	return app_granted(reg, NULL);
}

int app_flags(const char *name, unsigned int flags)
{
	struct vyoma_register reg = { .flags = flags };

	snprintf(reg.name, sizeof(reg.name), "%s", name);
	return app_with(reg);
}

int app(const char *name)
{
	return app_flags(name, VYOMA_APP_STDIO);
}

int small_app(const char *name)
{
	struct vyoma_register reg = { .flags = VYOMA_APP_STDIO, .inbox = VYOMA_INBOX_MIN };

	snprintf(reg.name, sizeof(reg.name), "%s", name);
	return app_with(reg);
}

void say(int fd, const char *format, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vasprintf(&text, format, args);
	va_end(args);
	must(len >= 0 && write(fd, text, len) == len);
	free(text);
}

pid_t child_app(const char *name, int *fd)
{
	int named[2];
	pid_t pid;

	close(open_device());
	must(!pipe(named));
	pid = fork();
	must(pid >= 0);
	if (pid) {
		close(named[1]);
		must(read(named[0], &(char){ 0 }, 1) == 1);
	} else {
		int endpoint = app(name);

		if (fd)
			*fd = endpoint;
		must(write(named[1], "", 1) == 1);
		close(named[1]);
	}
	close(named[0]);
	return pid;
}

pid_t idle_app_granted(struct vyoma_register reg, const struct vyoma_grant *grants, int *fd)
{
	pid_t pid;

	*fd = open_device();
	grant(*fd, grants);
	pid = fork();
	if (!pid) {
		must(!ioctl(*fd, VYOMA_IOC_REGISTER, &reg));
		raise(SIGSTOP);
	}
	waitpid(pid, NULL, WUNTRACED);
	return pid;
}

pid_t idle_app(struct vyoma_register reg, int *fd)
{
	return idle_app_granted(reg, NULL, fd);
}

void kill_app(pid_t pid)
{
	kill(pid, SIGKILL);
	reap(pid);
}

int reap(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0) == pid);
	return status;
}

const char *heard(int fd)
{
	static char text[1 << 20];
	struct vyoma_io io = { (uintptr_t)text, sizeof(text) - 1, VYOMA_IO_NOWAIT, 0, 0 };
	int len = ioctl(fd, VYOMA_IOC_RECEIVE, &io);

	must(len >= 0 || errno == EAGAIN);
	text[len > 0 ? len : 0] = '\0';
	return len ? text : "EOF";
}

const char *heard_all(int fd)
{
	static char text[4 << 20];
	size_t len = 0;
	ssize_t more;

	set_blocking(fd, false);
	while ((more = read(fd, text + len, sizeof(text) - 1 - len)) > 0)
		len += more;
	text[len] = '\0';
	return text;
}

const char *awaited(int fd)
{
	polls(fd, POLLIN, 10000 * slowdown());
	return heard(fd);
}

bool polls(int fd, short events, int timeout_ms)
{
	struct pollfd poller = { .fd = fd, .events = events };

	return poll(&poller, 1, timeout_ms) > 0 && poller.revents & events;
}

int fill(int fd, const char *target)
{
	int count = 0;

	set_blocking(fd, false);
	while (polls(fd, POLLOUT, 0)) {
		must(count < 100000);
		say(fd, "@%s: %099d\n", target, count++);
	}
	set_blocking(fd, true);
	return count;
}

void set_blocking(int fd, bool blocking)
{
	must(!fcntl(fd, F_SETFL, blocking ? 0 : O_NONBLOCK));
}

struct vyoma_status status_of(const char *name)
{
	struct vyoma_status status = {};
	int fd = open_device();

	snprintf(status.name, sizeof(status.name), "%s", name);
	must(!ioctl(fd, VYOMA_IOC_STATUS, &status));
	close(fd);
	return status;
}

struct vyoma_usage usage_of(const char *name)
{
	struct vyoma_usage usage = {};
	int fd = open_device();

	snprintf(usage.name, sizeof(usage.name), "%s", name);
	must(!ioctl(fd, VYOMA_IOC_USAGE, &usage));
	close(fd);
	return usage;
}

bool comes_to_wait(const char *name)
{
	for (int tries = 0; tries < 2000; tries++) {
		if (status_of(name).waits_for[0])
			return true;
		usleep(5000);
	}
	return false;
}

int account_memory(void)
{
	char path[64];
	int folder;

	say(open("/sys/fs/cgroup/cgroup.subtree_control", O_WRONLY), "+memory");
	sprintf(path, "/sys/fs/cgroup/test-%d", getpid());
	must(!mkdir(path, 0755));
	folder = open(path, O_DIRECTORY);
	say(openat(folder, "cgroup.procs", O_WRONLY), "0");
	return openat(folder, "memory.stat", O_RDONLY);
}

long kernel_bytes(int stat)
{
	char text[4096] = "";

	must(pread(stat, text, sizeof(text) - 1, 0) > 0);
	return strtol(strstr(text, "\nkernel ") + 8, NULL, 10);
}

size_t count_of(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static double seconds_by(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double seconds(void)
{
	return seconds_by(CLOCK_MONOTONIC);
}

double coarse_seconds(void)
{
	return seconds_by(CLOCK_MONOTONIC_COARSE);
}
