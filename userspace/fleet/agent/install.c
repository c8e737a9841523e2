// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <sys/stat.h>

#include "fleet/agent/base.h"
#include "fleet/agent/install.h"
#include "fleet/agent/ledger.h"
#include "fleet/agent/status.h"
#include "fleet/agent/vyomactl.h"
#include "lib/store/contents.h"
#include "lib/store/store.h"

#define COPY "package.vpk"
#define INSTALL_MS (24 * 3600 * 1000)
#define LOOK_EVERY_MS 1000

static struct {
	bool busy;
	struct vyoma_name package;
	struct upgrade_record record;
	struct child child; /* while it has a pid; after that, the store tells the outcome */
	int64_t deadline;
} job;

static void fill_record(struct upgrade_record *record, const struct command *command,
			const char *id, enum upgrade_state state)
{
	*record = (struct upgrade_record){ .state = state };
	id_random(record->ticket);
	memcpy(record->command, id, VYOMA_FLEET_ID_SIZE);
	memcpy(record->rollout, command->upgrade.rollout, VYOMA_FLEET_ID_SIZE);
	memcpy(record->sha256, command->upgrade.sha256, VYOMA_FLEET_HASH_SIZE);
	memcpy(record->version, command->upgrade.package.version, VYOMA_VERSION_SIZE);
}

/* Saves @kept as the package's record, and logs the outcome in @record. */
static void conclude(const char *package, const struct upgrade_record *kept,
		     const struct upgrade_record *record)
{
	if (ledger_set(package, kept))
		tell_log("%s", vyoma_error());
	tell_log("upgrade to %s %s %s%s%s", package, record->version, upgrade_states[record->state],
		 *record->detail ? ": " : "", record->detail);
	status_tell();
}

static void end_job(enum upgrade_state state)
{
	__cleanup(freep) char *copy = ledger_path(COPY);

	unlink(copy);
	job.busy = false;
	job.record.state = state;
	if (state == UPGRADE_DONE)
		*job.record.detail = '\0';
	conclude(job.package.text, &job.record, &job.record);
}

static void set_detail(const char *text)
{
	sentence_copy(job.record.detail, DETAIL_SIZE, text);
}

void install_recall(void)
{
	const char *package;
	json_t *value;

	json_object_foreach(ledger_records(), package, value) {
		if (record_unpack(&job.record, value) || job.record.state != UPGRADE_INSTALLING)
			continue;
		vyoma_parse_package_name(&job.package, package);
		set_detail(
			"vyomad or the box stopped during the upgrade, and the old version is back");
		job.deadline = vyoma_deadline(INSTALL_MS);
		job.busy = true;
		install_advance();
		return;
	}
}

/* The link can put anything under that name, such as a symbolic link or a FIFO. */
static int open_part(const struct command *command)
{
	__cleanup(freep) char *path =
		vyoma_format("%s/" VYOMA_FLEET_PART, agent.spool, command->upgrade.sha256);
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat st;

	if (fd >= 0 && !fstat(fd, &st) && S_ISREG(st.st_mode) &&
	    st.st_size == command->upgrade.size)
		return fd;
	closep(&fd);
	return -1;
}

struct copy {
	int fd; /* or -1 */
	size_t left; /* the link could make its file grow for ever */
};

static int wrong_file(void)
{
	return vyoma_fail(EBADMSG, "the package is not the one that the command names");
}

static int copy_block(void *target, const void *data, size_t len)
{
	struct copy *copy = target;

	if (len > copy->left)
		return wrong_file();
	copy->left -= len;
	if (copy->fd >= 0 && vyoma_write_all(copy->fd, data, len))
		return vyoma_cannot_write("a copy of the package");
	return 0;
}

/* Fails unless the file has the signed hash. What it hashes goes to @copy_fd, unless that is -1. */
static int check_part(int part, const struct command *command, int copy_fd)
{
	__cleanup(freep) char *number = vyoma_format("%d", part);
	struct copy copy = { .fd = copy_fd, .left = command->upgrade.size };
	char sha256[VYOMA_SHA256_TEXT];
	int err = vyoma_hash_file(sha256, "/proc/self/fd", number, copy_block, &copy);

	return err ?: strcmp(sha256, command->upgrade.sha256) != 0 ? wrong_file() : 0;
}

/* vyomactl gets a copy, since the link could change its own file after any check. */
static int start_upgrade(int part, const struct command *command)
{
	__cleanup(freep) char *path = ledger_path(COPY);
	__cleanup(closep) int copy = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	const char *argv[] = { "vyomactl", "upgrade", path,
			       command->upgrade.allow_downgrade ? "--allow-downgrade" : NULL,
			       NULL };

	if (copy < 0)
		return vyoma_cannot_write(path);
	return check_part(part, command, copy) ?: child_start(&job.child, argv);
}

int install_begin(const struct command *command, const char *id)
{
	__cleanup(closep) int part = open_part(command);

	/* Nothing is written for a wrong file, and only once for a ticket. */
	if (part < 0 || check_part(part, command, -1))
		return -EBADMSG;
	job.package = command->upgrade.package.name;
	job.deadline = vyoma_deadline(INSTALL_MS);
	job.busy = true;
	fill_record(&job.record, command, id, UPGRADE_INSTALLING);
	if (!ledger_set(job.package.text, &job.record)) {
		tell_log("upgrading to %s %s", job.package.text, job.record.version);
		status_tell();
		if (!start_upgrade(part, command))
			return 0;
	}
	set_detail(vyoma_error());
	end_job(UPGRADE_FAILED);
	return 0;
}

void install_forgo(const struct command *command, const char *id, enum upgrade_state state,
		   const char *detail)
{
	const char *package = command->upgrade.package.name.text;
	struct upgrade_record record;

	fill_record(&record, command, id, state);
	sentence_copy(record.detail, DETAIL_SIZE, detail);
	if (job.busy && !strcmp(package, job.package.text)) {
		/* The job's record stays, and must not bring the used ticket back when it ends. */
		memcpy(job.record.ticket, record.ticket, VYOMA_FLEET_ID_SIZE);
		conclude(package, &job.record, &record);
	} else {
		conclude(package, &record, &record);
	}
}

bool install_is_busy(void)
{
	return job.busy;
}

int install_fd(int64_t *deadline)
{
	*deadline = job.child.pid ? job.deadline : vyoma_deadline(LOOK_EVERY_MS);
	return job.child.pid ? job.child.ended : -1;
}

/* A trial outlives vyomactl, and vyomad too. So only the store knows how it has ended. */
void install_advance(void)
{
	struct vyoma_installed installed;

	if (job.child.pid) {
		set_detail(child_finish(&job.child, job.deadline) ?
				   vyoma_error() :
				   "the file holds another version than the command names");
		child_clear(&job.child);
	}
	if (vyoma_store_read(agent.state, &job.package, &installed))
		set_detail(vyoma_error());
	if (!strcmp(installed.current, job.record.version)) {
		end_job(UPGRADE_DONE);
	} else if (strcmp(installed.trial, job.record.version) != 0) {
		end_job(UPGRADE_FAILED);
	} else if (!vyoma_ms_until(job.deadline)) {
		set_detail("its trial has not ended within a day");
		end_job(UPGRADE_FAILED);
	}
}
