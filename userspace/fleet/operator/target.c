// SPDX-License-Identifier: MIT

#include "fleet/operator/target.h"

#define SIGNINGS_MAX 5

/* A line that drops for a moment does not take a box out of its wave. */
#define OFFLINE_GRACE_MS 60000

static const struct command *common;
static const struct vyoma_secret_key *fleet_key;
static int64_t patience;

void targets_init(const struct command *command, const struct vyoma_secret_key *key,
		  int64_t patience_ms)
{
	common = command;
	fleet_key = key;
	patience = patience_ms;
}

enum standing target_standing(const struct target *target)
{
	const struct vyoma_package_id *package = &common->upgrade.package;
	const char *installed = json_string_value(
		json_object_get(target->box->status.packages, package->name.text));

	if (!target->box->has_status)
		return NEEDS_IT;
	if (!installed)
		return LACKS_PACKAGE;
	if (!strcmp(installed, package->version))
		return HAS_IT;
	if (!common->upgrade.allow_downgrade &&
	    vyoma_version_compare(package->version, installed) < 0)
		return HAS_NEWER;
	return NEEDS_IT;
}

static bool get_record(const struct target *target, struct upgrade_record *record)
{
	return status_record(&target->box->status, common->upgrade.package.name.text, record);
}

static bool is_in_state(const struct target *target, enum upgrade_state state,
			struct upgrade_record *record)
{
	return get_record(target, record) && record->state == state &&
	       !strcmp(record->sha256, common->upgrade.sha256);
}

bool target_has_failed(const struct target *target, struct upgrade_record *record)
{
	return is_in_state(target, UPGRADE_FAILED, record) && target_standing(target) != HAS_IT &&
	       strcmp(record->command, target->forgiven) != 0;
}

bool target_is_installing(const struct target *target)
{
	struct upgrade_record record;

	return is_in_state(target, UPGRADE_INSTALLING, &record);
}

static void current_ticket(char ticket[VYOMA_FLEET_ID_SIZE], const struct target *target)
{
	struct upgrade_record record;

	memcpy(ticket,
	       get_record(target, &record) ? record.ticket : target->box->status.upgrade_ticket,
	       VYOMA_FLEET_ID_SIZE);
}

void target_sign(struct target *target)
{
	struct command command = *common;

	vyoma_box_parse(&command.box, target->box->name, strlen(target->box->name));
	current_ticket(command.ticket, target);
	if (!*command.ticket)
		command.upgrade.allow_downgrade = false;
	memcpy(target->ticket, command.ticket, VYOMA_FLEET_ID_SIZE);
	/* What a box has said of one command must not pass for its answer to a repeat of that. */
	id_random(command.nonce);
	free(target->text);
	target->text = command_sign(&command, fleet_key);
	target->signings++;
	target->posted_in = 0;
	box_await(target->box, target->text);
}

void target_begin(struct target *target)
{
	target->had_turn = target->is_active = true;
	target->progress_ms = target->online_ms = vyoma_now_ms();
}

/* For a box that has not begun to install. Fails if it will not. */
static int check_command(struct target *target)
{
	const struct box *box = target->box;
	enum refusal refusal = box->answer.refusal;
	char ticket[VYOMA_FLEET_ID_SIZE];
	struct upgrade_record record;

	/* After one of the other refusals, the box's next status tells what to do. */
	if (refusal && refusal != REFUSED_TICKET && refusal != REFUSED_NOT_INSTALLED &&
	    refusal != REFUSED_NEWER)
		return vyoma_fail(EACCES, "refuses the command: %s", box->answer.detail);
	if (*box->transfer.problem && !strcmp(box->transfer.command, box->awaited))
		return vyoma_fail(EIO, "cannot fetch the package: %s", box->transfer.problem);
	if (get_record(target, &record) && !strcmp(record.command, box->awaited))
		return vyoma_fail(ECANCELED, "has not installed it: %s", record.detail);
	current_ticket(ticket, target);
	if (target->text && !strcmp(ticket, target->ticket))
		return 0;
	if (target->signings == SIGNINGS_MAX)
		return vyoma_fail(
			EBUSY, "keeps taking other commands for this package: ask who sends them");
	target_sign(target);
	return 0;
}

static void note_progress(struct target *target, bool installing, int64_t now)
{
	const struct box *box = target->box;

	if (box->presence != BOX_OFFLINE)
		target->online_ms = now;
	if (!strcmp(box->transfer.command, box->awaited) &&
	    box->transfer.received > target->received) {
		target->received = box->transfer.received;
		target->progress_ms = now;
	}
	if (installing && !target->was_installing) {
		target->was_installing = true;
		target->progress_ms = now;
	}
}

enum progress target_advance(struct target *target)
{
	bool installing = target_is_installing(target);
	bool offline = target->box->presence == BOX_OFFLINE;
	int64_t now = vyoma_now_ms();
	bool late;

	if (target_standing(target) != NEEDS_IT)
		return FINISHED;
	if (!installing && check_command(target))
		return STUCK;
	note_progress(target, installing, now);
	late = now - target->progress_ms >= patience;
	if (offline && !installing && (late || now - target->online_ms >= OFFLINE_GRACE_MS))
		return GONE_OFFLINE;
	if (!late)
		return UNDER_WAY;
	/* The new version may be what has taken it off the network. */
	if (offline)
		vyoma_set_error(
			"went offline while it installed, and is not back after %jd s: look at it",
			(intmax_t)patience / 1000);
	else
		vyoma_set_error(
			"has %s for %jd s: run the command again to carry on, with a longer --timeout",
			installing ? "been installing" : "made no progress",
			(intmax_t)patience / 1000);
	return TIMED_OUT;
}
