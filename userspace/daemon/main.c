// SPDX-License-Identifier: MIT
/* vyomad: its command line, and its one event loop. */

#include <fcntl.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "daemon/base/blocking.h"
#include "daemon/base/cgroup.h"
#include "daemon/base/kernel.h"
#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/control/audit.h"
#include "daemon/control/commands.h"
#include "daemon/control/fleet.h"
#include "daemon/control/keyboard.h"
#include "daemon/control/news.h"
#include "daemon/control/notify.h"
#include "daemon/control/reload.h"
#include "daemon/control/stand_in.h"
#include "daemon/control/storage.h"
#include "daemon/control/waiters.h"
#include "daemon/site/drivers.h"
#include "daemon/site/order.h"
#include "daemon/site/units.h"
#include "daemon/unit/runner.h"
#include "daemon/upgrade/upgrade.h"
#include "lib/base/log.h"
#include "lib/client/endpoint.h"

static const char *delegated;

static const char help[] =
	"Usage: vyomad [--config DIR] [--state DIR] [--logs DIR] [--cgroup DIR] [--shutdown]\n"
	"Starts the apps of boot.toml and boot.d/*.toml in order, and keeps them running.\n"
	"It stays in the foreground. When it ends or is killed the apps run on, and the\n"
	"next one adopts them; 'vyomactl shutdown' or SIGUSR1 stops them.\n"
	"SIGHUP reloads.\n"
	"\n"
	"  --config DIR  where boot.toml is (default " VYOMA_CONFIG_DIR ")\n"
	"  --state DIR   for its state and the apps' data (default " VYOMA_STATE_DIR ")\n"
	"  --logs DIR    for the logs (default " VYOMA_LOGS_DIR ")\n"
	"  --cgroup DIR  a delegated cgroup for the apps, in place of " VYOMA_CGROUP_DIR "\n"
	"  --shutdown    only stop, in order, the apps that an earlier vyomad has left\n";

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "state", required_argument, NULL, 's' },
		{ "logs", required_argument, NULL, 'l' },
		{ "cgroup", required_argument, NULL, 'g' },
		{ "shutdown", no_argument, NULL, 'S' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option == 'c') {
			vyomad.config = optarg;
		} else if (option == 's') {
			vyomad.state = optarg;
		} else if (option == 'l') {
			vyomad.logs = optarg;
		} else if (option == 'g') {
			delegated = optarg;
		} else if (option == 'S') {
			vyomad.only_shut_down = true;
		} else if (option == '?') {
			errx(2, "see 'vyomad --help'");
		} else {
			fputs(option == 'V' ? "vyomad " VYOMA_RELEASE "\n" : help, stdout);
			exit(0);
		}
	}
	if (optind < argc)
		errx(2, "it takes no argument like '%s': see 'vyomad --help'", argv[optind]);
}

/* Returns the absolute path of a folder that has to be there. */
static char *find_folder(const char *path, const char *option)
{
	char *absolute = realpath(path, NULL);

	if (!absolute)
		errx(EXIT_FAILURE, "cannot use %s: %s: name another folder with --%s", path,
		     strerror(errno), option);
	return absolute;
}

/* The same for one that the apps can run without, until its disk is back. */
static char *place_folder(const char *path)
{
	__cleanup(freep) char *here = get_current_dir_name();

	return realpath(path, NULL)   ?:
		       path[0] == '/' ? vyoma_need(strdup(path)) :
					vyoma_format("%s/%s", here ?: "", path);
}

/* So that vyomactl finds the folders, with or without us. */
static void leave_link(const char *link, const char *folder)
{
	unlink(link);
	if (vyoma_make_folders(VYOMA_RUN_DIR, 0755) || symlink(folder, link))
		warn("cannot make %s, so vyomactl will not find %s", link, folder);
}

static bool apps_are_left(void)
{
	struct vyoma_status status = {};

	while (must(vyoma_endpoint_next(vyomad.endpoint, &status)))
		if (site_is_left(&status))
			return true;
	return false;
}

static void set_up(void)
{
	umask(022);
	vyomad.runner = vyoma_sibling("vyoma-run");
	vyomad.endpoint = must(vyoma_endpoint_open());
	vyomad.supervisor = ioctl(vyomad.endpoint, VYOMA_IOC_SUPERVISE, 0);
	if (vyomad.supervisor < 0 && errno == EBUSY)
		errx(EXIT_FAILURE,
		     "another vyomad is running: end it first, which disturbs no app");
	if (vyomad.supervisor < 0)
		must(vyoma_endpoint_refused());
	fcntl(vyomad.supervisor, F_SETFL, O_NONBLOCK);
	if (vyomad.only_shut_down && !apps_are_left())
		exit(0);
	kernel_require();

	vyomad.config = vyomad.only_shut_down ? place_folder(vyomad.config) :
						find_folder(vyomad.config, "config");
	vyoma_make_folders(vyomad.state, 0700);
	vyoma_make_folders(vyomad.logs, 0700);
	vyomad.state = place_folder(vyomad.state);
	vyomad.logs = place_folder(vyomad.logs);
	cgroup_init(delegated ? find_folder(delegated, "cgroup") : NULL);
	leave_link(VYOMA_RUN_DIR "/config", vyomad.config);
	leave_link(VYOMA_RUN_DIR "/state", vyomad.state);
	leave_link(VYOMA_RUN_DIR "/logs", vyomad.logs);
	leave_link(VYOMA_RUN_DIR "/cgroup", vyomad.cgroup);
	kernel_report(apps_are_left());
	runners_init();
	storage_init();
	state_load();
}

/* The end of a runner shows on its channel, whether or not it is our child. */
static void reap(void)
{
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
}

static void reload_on_signal(void)
{
	if (reload_config())
		warnx("%s", vyoma_error());
	storage_check_soon();
}

/* Returns whether to go on. */
static bool read_signals(int fd)
{
	struct signalfd_siginfo info;

	while (read(fd, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGCHLD)
			reap();
		else if (info.ssi_signo == SIGUSR1)
			order_shut_down();
		else if (info.ssi_signo != SIGHUP)
			return false;
		else if (!vyomad.shutting_down)
			reload_on_signal();
	}
	return true;
}

static int catch_signals(void)
{
	sigset_t set;
	int fd;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (fd < 0) {
		kernel_require();
		err(EXIT_FAILURE, "cannot catch signals");
	}
	return fd;
}

/* Does what is due, and returns when to come back. */
static int64_t advance(void)
{
	int64_t next;

	storage_tend();
	drivers_sync();
	/* Record how each driver's start went, before a restart replaces that instance. */
	drivers_report();
	next = order_advance();
	next = sooner(next, upgrades_advance());
	site_forget_removed();
	next = sooner(next, drivers_report());
	return sooner(next, storage_due());
}

static void loop(int signals)
{
	for (;;) {
		int64_t next = advance();
		struct pollfd fds[] = {
			{ .fd = vyomad.supervisor, .events = POLLIN },
			{ .fd = signals, .events = POLLIN },
			{ .fd = audit_fd(&next), .events = POLLIN },
			{ .fd = keyboard_fd(), .events = POLLIN },
			{ .fd = drivers_fd(), .events = POLLIN },
			{ .fd = storage_mounts_fd(), .events = POLLPRI },
			{ .fd = storage_problems_fd(), .events = POLLIN },
			{ .fd = runners_fd(), .events = POLLIN },
			{ .fd = fleet_fd(&next), .events = POLLIN },
		};

		if (vyomad.shutting_down && order_is_stopped() && !upgrades_busy(NULL)) {
			state_end_run();
			state_save();
			vyoma_problem_set(VYOMA_PROBLEM_STATE_DAMAGE, VYOMA_BOX, NULL);
			vyoma_problem_set(VYOMA_PROBLEM_STORE_DAMAGE, VYOMA_BOX, NULL);
			return;
		}
		notify_if_ready();
		waiters_settle(false);
		poll(fds, ARRAY_SIZE(fds), blocking_was_covered() ? 0 : vyoma_ms_until(next));
		if (fds[8].revents)
			fleet_read();
		if (fds[5].revents || fds[6].revents)
			storage_check_soon();
		if (fds[4].revents)
			drivers_read();
		if (fds[3].revents)
			keyboard_read();
		if (fds[2].revents)
			audit_read();
		if (fds[1].revents && !read_signals(signals))
			return;
		news_read(fds[7].revents);
		commands_run();
	}
}

int main(int argc, char **argv)
{
	int signals;

	parse_options(argc, argv);
	signals = catch_signals();
	notify_init();
	set_up();
	reload_at_boot();
	if (vyomad.only_shut_down)
		order_shut_down();
	/* Before the stand-in is there, so that the reserve is made before any app starts. */
	storage_tend();
	stand_in_start();
	loop(signals);
	audit_set(false);
	waiters_settle(false);
	vyoma_log_finish();
	return 0;
}
