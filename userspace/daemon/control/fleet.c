// SPDX-License-Identifier: MIT
/*
 * Starts the fleet's agent when the link has written a request for it. The daemon only watches the
 * FIFO: it reads nothing that came from the network, and waits for neither of the two.
 */

#include <fcntl.h>
#include <linux/vyoma_fleet.h>
#include <linux/vyoma_link.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "daemon/base/settings.h"
#include "daemon/control/fleet.h"
#include "daemon/unit/list.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

/* A sound agent stays for longer than this. One that does not is not started again for a while. */
#define SHORT_LIFE_MS 1500
#define PAUSE_MS 60000

static char *box, *key; /* what the agent is told; NULL without a fleet_key */
static int requests = -1, replies = -1;
static int agent = -1; /* a pidfd */
static int64_t started_ms, paused_until_ms;

/* An agent that we have ended, or an earlier daemon's, may have left an upgrade to conclude. */
static bool start_unasked;

static void close_fd(int *fd)
{
	closep(fd);
	*fd = -1;
}

/* A key that has been taken away must not live on in an agent. */
static void follow_config(void)
{
	const struct unit *unit = unit_find(VYOMA_LINK_NAME);
	const struct vyoma_row *row = unit && !unit->removed ? unit->row : NULL;
	bool wanted = row && row->fleet_key && !vyomad.shutting_down;

	if (wanted ? key && !strcmp(key, row->fleet_key) && !strcmp(box, row->box) : !key)
		return;
	if (agent >= 0)
		pidfd_send_signal(agent, SIGKILL, NULL, 0);
	close_fd(&agent);
	close_fd(&requests);
	close_fd(&replies);
	free(box);
	free(key);
	box = wanted ? vyoma_need(strdup(row->box)) : NULL;
	key = wanted ? vyoma_need(strdup(row->fleet_key)) : NULL;
	paused_until_ms = 0;
	start_unasked = true;
}

/* The link can put anything in its folder, which is in memory. Returns whether *@fd is open. */
static bool keep_fifo(int *fd, const char *path)
{
	struct stat fifo, folder;

	if (*fd >= 0 && !fstat(*fd, &fifo) && fifo.st_nlink)
		return true;
	close_fd(fd);
	if (stat(VYOMA_LINK_RUN_DIR, &folder))
		return false;
	if (!lstat(path, &fifo) && !S_ISFIFO(fifo.st_mode))
		remove(path);
	mkfifo(path, 0600);
	*fd = open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
	if (*fd < 0 || fstat(*fd, &fifo) || !S_ISFIFO(fifo.st_mode) || fifo.st_nlink != 1 ||
	    fchown(*fd, folder.st_uid, folder.st_gid))
		close_fd(fd);
	return *fd >= 0;
}

static __attribute__((noreturn)) void become_agent(char *const argv[])
{
	static const char sorry[] = "vyomad: cannot run " VYOMA_FLEET_PROGRAM
				    ", which fleet_key needs: install it beside vyomad\n";
	sigset_t none;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	dup2(requests, STDIN_FILENO);
	dup2(replies, STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);
	execv(argv[0], argv);
	_exit(write(STDERR_FILENO, sorry, sizeof(sorry) - 1) < 0 ? 126 : 127);
}

/* Not by posix_spawn(), which would wait while a slow disk gives the program. */
static void start_agent(void)
{
	__cleanup(freep) char *program = vyoma_sibling(VYOMA_FLEET_PROGRAM);
	__cleanup(freep) char *spool = data_path(LINK_DATA);
	__cleanup(freep) char *log =
		vyoma_name_path(vyomad.logs, VYOMA_LINK_NAME, VYOMA_LOG_SUFFIX);
	char digits[VYOMA_DECIMAL_SIZE];
	char *log_size = (char *)vyoma_decimal(digits, vyomad.log_size);
	char *argv[] = { program, VYOMA_FLEET_AGENT, box, key, vyomad.state, spool,
			 log,	  log_size,	     NULL };
	pid_t pid = fork();

	if (!pid)
		become_agent(argv);
	started_ms = vyoma_now_ms();
	agent = pid < 0 ? -1 : pidfd_open(pid, 0);
	if (agent >= 0)
		return;
	warn("cannot start %s", program);
	if (pid > 0)
		kill(pid, SIGKILL);
	paused_until_ms = started_ms + PAUSE_MS;
}

int fleet_fd(int64_t *next)
{
	follow_config();
	if (!key || !keep_fifo(&requests, VYOMA_LINK_RUN_DIR "/" VYOMA_FLEET_REQUESTS) ||
	    !keep_fifo(&replies, VYOMA_LINK_RUN_DIR "/" VYOMA_FLEET_REPLIES))
		return agent;
	if (start_unasked)
		start_agent();
	start_unasked = false;
	if (agent >= 0 || !vyoma_ms_until(paused_until_ms))
		return agent >= 0 ? agent : requests;
	*next = sooner(*next, paused_until_ms);
	return -1;
}

void fleet_read(void)
{
	if (agent < 0) {
		start_agent();
		return;
	}
	close_fd(&agent);
	if (vyoma_now_ms() - started_ms < SHORT_LIFE_MS)
		paused_until_ms = vyoma_deadline(PAUSE_MS);
}
