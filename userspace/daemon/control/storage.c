// SPDX-License-Identifier: MIT
/*
 * Notices what is wrong with the disks, and tries again until it is right. While all is
 * well it has no timer: a mount, a gap in a log, a failed write or a command makes it look.
 */

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "daemon/base/blocking.h"
#include "daemon/base/config.h"
#include "daemon/base/log_trim.h"
#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/control/reload.h"
#include "daemon/control/storage.h"
#include "daemon/site/packages.h"
#include "daemon/site/reserve.h"
#include "daemon/unit/list.h"
#include "daemon/unit/unit.h"
#include "lib/base/files.h"
#include "lib/base/inotify.h"
#include "lib/base/log.h"
#include "lib/base/log_syslog.h"

#define RETRY_MS 2000

/* A large config is tried less often, so that it takes at most one part in this of our time. */
#define RETRY_SHARE 20

static int mounts = -1, news = -1, log_watch = -1;
static int64_t due, checked;
static struct stat state_folder; /* as it last was; zeroes while there is none */

static int watch_for(enum vyoma_problem kind)
{
	__cleanup(freep) char *folder = vyoma_problem_folder(kind);
	int watch = -1;

	if (!vyoma_make_folders(folder, 0700))
		watch = inotify_add_watch(news, folder, IN_CREATE | IN_MOVED_TO);
	if (watch < 0)
		warn("cannot watch %s, so recovery from a fault of the disk may be late", folder);
	return watch;
}

void storage_init(void)
{
	stat(vyomad.state, &state_folder);
	mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
	news = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (news < 0 && errno == ENOSYS)
		return;
	log_watch = watch_for(VYOMA_PROBLEM_LOG);
	watch_for(VYOMA_PROBLEM_SYSLOG);
	watch_for(VYOMA_PROBLEM_DATA);
}

/* It polls POLLPRI once for each change. */
int storage_mounts_fd(void)
{
	return mounts;
}

int storage_problems_fd(void)
{
	return news;
}

void storage_check_soon(void)
{
	due = 0;
}

/* A disk can go read-only with no word to anyone, and a command's answer is to tell of it. */
void storage_check_if_stale(void)
{
	if (!vyoma_ms_until(checked + RETRY_MS / 2))
		storage_check_soon();
	storage_tend();
}

/* Each of these returns whether all is well. */
static bool check_folder(const char *path, enum vyoma_problem kind)
{
	__cleanup(freep) char *problem = NULL;

	if (access(path, F_OK) && BLOCKING(vyoma_make_folders(path, 0700)))
		problem = vyoma_need(strdup(vyoma_error()));
	else if (access(path, W_OK | X_OK))
		problem = vyoma_format("cannot write to %s: %m", path);
	problem_report(kind, VYOMA_BOX, problem);
	return !problem;
}

static bool check_state(void)
{
	struct stat now = {};
	bool well;

	stat(vyomad.state, &now);
	if ((now.st_dev != state_folder.st_dev || now.st_ino != state_folder.st_ino) &&
	    state_load_new_disk())
		reload_for_new_state();
	well = !state_save() && check_folder(vyomad.state, VYOMA_PROBLEM_STATE) &&
	       config_save_copy();
	/* We may just have made it. */
	state_folder = now;
	if (!now.st_ino)
		stat(vyomad.state, &state_folder);
	return well;
}

/* A shorter line that still fits ends a log's problem, perhaps before we have seen it. */
static bool check_logs(bool one_has_failed)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	bool well = check_folder(vyomad.logs, VYOMA_PROBLEM_LOG);
	bool is_stuck = !BLOCKING(vyoma_log_sync());

	vyoma_problem_names(VYOMA_PROBLEM_LOG, &names);
	if (well && (names.count || one_has_failed))
		log_trim();
	/* Each try would only join the queue of a writer that is stuck. */
	for (size_t i = 0; i < names.count && !is_stuck; i++) {
		__cleanup(freep) char *path =
			vyoma_name_path(vyomad.logs, names.items[i], VYOMA_LOG_SUFFIX);

		if (strcmp(names.items[i], VYOMA_BOX) != 0)
			vyoma_log_once(path, vyomad.log_size, NULL);
	}
	if (names.count)
		BLOCKING(vyoma_log_sync());
	return well && !names.count;
}

/* A runner tells syslog of the lines that it has missed. For a runner that has ended, we do. */
static bool check_syslog(void)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	bool is_idle = vyoma_syslog_is_idle();

	vyoma_problem_names(VYOMA_PROBLEM_SYSLOG, &names);
	for (size_t i = 0; i < names.count; i++) {
		__cleanup(freep) char *path =
			vyoma_name_path(vyomad.logs, names.items[i], VYOMA_LOG_SUFFIX);

		if (!vyoma_syslog_is_on())
			vyoma_problem_set(VYOMA_PROBLEM_SYSLOG, names.items[i], NULL);
		else if (is_idle && !runner_is_left(names.items[i]))
			vyoma_syslog_mark_gap(path);
	}
	return !names.count;
}

static bool has_lost_data(const struct unit *unit)
{
	__cleanup(freep) char *path = NULL;

	if (!unit->instance->id || !vyoma_spec_lacks_data(&unit->spec))
		return false;
	path = data_path_for(unit->name, &unit->spec);
	return access(path, F_OK);
}

static int make_data(const struct unit *unit)
{
	__cleanup(freep) char *path = data_path_for(unit->name, &unit->spec);
	uid_t owner = state_uid(unit->name);

	return BLOCKING(vyoma_data_make(path, owner));
}

/* An app whose /data has gone, or is a stand-in, is restarted once it can have a real one. */
static bool check_data(void)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings without = {};
	struct unit *unit;
	bool well = true;

	vyoma_problem_names(VYOMA_PROBLEM_DATA, &without);
	for_each_unit(unit) {
		if (!vyoma_strings_has(&without, unit->name) && !has_lost_data(unit))
			continue;
		if (unit->upgrading || make_data(unit)) {
			well = false;
			continue;
		}
		vyoma_problem_set(VYOMA_PROBLEM_DATA, unit->name, NULL);
		if (unit->wanted && unit->state != WAITING) {
			note_in_log(unit->name, "restarting, to get its /data back");
			unit_restart(unit);
		}
	}
	return well;
}

/* The fault may be a disk's, such as one with a manifest that is not mounted yet. */
static bool check_config(void)
{
	static int64_t next_try;
	int64_t began = vyoma_now_ms();

	if (!config_is_faulty())
		return true;
	if (began >= next_try && reload_config())
		next_try = began + RETRY_SHARE * (vyoma_now_ms() - began);
	/* Even after a reload, since the next check makes the reserve for the new rows. */
	return false;
}

int64_t storage_due(void)
{
	return state_is_saved() ? due : sooner(due, checked + RETRY_MS);
}

/* Returns whether a write to a log has failed since the last call. */
static bool read_news(void)
{
	_Alignas(struct inotify_event) char changes[4096];
	struct inotify_event *event = NULL;
	bool log_has_failed = false;
	ssize_t len;

	while ((len = read(news, changes, sizeof(changes))) > 0)
		while ((event = vyoma_inotify_next(changes, len, event)))
			log_has_failed |= event->wd == log_watch;
	return log_has_failed;
}

void storage_tend(void)
{
	bool log_has_failed, well;

	if (vyoma_ms_until(storage_due()))
		return;
	log_has_failed = read_news();
	well = reserve_tend();
	if (!vyomad.shutting_down) {
		well &= check_state();
		well &= packages_mend();
		well &= check_data();
		well &= check_config();
	}
	well &= check_logs(log_has_failed);
	well &= check_syslog();
	checked = vyoma_now_ms();
	/* With no inotify, nothing would tell us of a runner's problem. */
	due = well && news >= 0 ? VYOMA_NEVER : checked + RETRY_MS;
}
