// SPDX-License-Identifier: MIT
/*
 * A package's way to another version: all its apps get there, or none does. Until all
 * have passed their trials the record names the old version, so that is what boots.
 */

#include "daemon/base/blocking.h"
#include "daemon/base/note.h"
#include "daemon/base/reply.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/unit/launch.h"
#include "daemon/unit/list.h"
#include "daemon/unit/unit.h"
#include "daemon/upgrade/swap.h"
#include "daemon/upgrade/upgrade.h"
#include "lib/client/endpoint.h"
#include "lib/store/store.h"

struct upgrade {
	struct upgrade *next;
	struct vyoma_name name;
	struct vyoma_installed record; /* with the new version on trial */
	uint64_t client; /* 0 if nobody waits for the outcome */
	bool tells_how; /* in the reply */
	bool gathering; /* its apps, as they are taken up */
	struct swap *swaps;
	char *failure; /* once set, it is being undone */
};

static struct upgrade *upgrades;

static struct upgrade *upgrade_new(const struct vyoma_name *name,
				   const struct vyoma_installed *record)
{
	struct upgrade *upgrade = vyoma_need(malloc(sizeof(*upgrade)));

	*upgrade = (struct upgrade){ .next = upgrades, .name = *name, .record = *record };
	upgrades = upgrade;
	return upgrade;
}

static bool add_swap(struct upgrade *upgrade, struct swap *swap)
{
	if (swap) {
		swap->next = upgrade->swaps;
		upgrade->swaps = swap;
	}
	return swap;
}

static struct upgrade *find(const struct vyoma_name *package)
{
	struct upgrade *upgrade = upgrades;

	while (upgrade && package && !vyoma_name_equal(&upgrade->name, package))
		upgrade = upgrade->next;
	return upgrade;
}

/* Whether @package is being upgraded; or any package, if that is NULL. */
bool upgrades_busy(const struct vyoma_name *package)
{
	return find(package);
}

int upgrade_begin(uint64_t client, const struct vyoma_cmd *cmd,
		  const struct vyoma_installed *record)
{
	struct vyoma_installed tried = *record;
	struct upgrade *upgrade;
	struct unit *unit;
	int err;

	snprintf(tried.trial, sizeof(tried.trial), "%s", cmd->version);
	err = BLOCKING(vyoma_store_write(vyomad.state, &cmd->name, &tried));
	if (err)
		return err;
	upgrade = upgrade_new(&cmd->name, &tried);
	upgrade->client = client;
	upgrade->tells_how = cmd->op != VYOMA_OP_INSTALL;
	for_each_unit(unit)
		if (unit_is_of(unit, &cmd->name) && !unit->removed && !launch_check(unit))
			add_swap(upgrade, swap_begin(unit, upgrade->record.trial));
	return 0;
}

/* Finds the unfinished trials in the store. It runs before any app is adopted or started. */
void upgrades_recall(void)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};

	vyoma_store_list(vyomad.state, &names);
	for (size_t i = 0; i < names.count; i++) {
		struct vyoma_installed record;
		struct vyoma_name name;

		if (!vyoma_parse_package_name(&name, names.items[i]) &&
		    !vyoma_store_read(vyomad.state, &name, &record) && record.trial[0])
			upgrade_new(&name, &record)->gathering = true;
	}
}

/* The trial stays on record until it has been undone, so that the next daemon would undo it. */
static void fail(struct upgrade *upgrade, const char *why, const struct unit *culprit)
{
	if (upgrade->failure)
		return;
	upgrade->failure = vyoma_format("%s %s %s, so %s stays installed%s%s%s", upgrade->name.text,
					upgrade->record.trial, why, upgrade->record.current,
					culprit ? ": see 'vyomactl logs " : "",
					culprit ? culprit->name : "", culprit ? "'" : "");
	warnx("%s", upgrade->failure);
	for (struct swap *swap = upgrade->swaps; swap; swap = swap->next)
		note_in_log(swap->unit->name, "%s", upgrade->failure);
}

#define INTERRUPTED "had not passed its trial when vyomad or the box stopped"

/* A version that was installed while its device was absent has its trial once that is there. */
static bool begin_late_trial(struct unit *unit)
{
	struct vyoma_cmd cmd = { .name = unit->row->package };
	struct vyoma_installed record, before = {};

	if (!*state_untried(cmd.name.text) || !unit->row->autostart || vyomad.only_shut_down ||
	    state_order(unit->name) == ORDER_STOPPED ||
	    vyoma_store_read(vyomad.state, &cmd.name, &record) ||
	    strcmp(state_untried(cmd.name.text), record.current) != 0 || !*record.previous)
		return false;
	memcpy(cmd.version, record.current, sizeof(cmd.version));
	memcpy(before.current, record.previous, sizeof(before.current));
	unit->wanted = true;
	return !upgrade_begin(0, &cmd, &before);
}

/* Returns whether the unit is in the midst of an upgrade, which now has it. */
bool upgrade_adopt(struct unit *unit)
{
	struct upgrade *upgrade = find(&unit->row->package);

	if (!unit->row->package.len || launch_check(unit))
		return false;
	if (!upgrade)
		return begin_late_trial(unit);
	if (!upgrade->gathering)
		return false;
	if (unit->upgrading || add_swap(upgrade, swap_adopt(unit, upgrade->record.trial)))
		return true;
	fail(upgrade, INTERRUPTED, NULL);
	return false;
}

static void commit(struct upgrade *upgrade)
{
	const struct vyoma_installed *old = &upgrade->record;
	struct vyoma_installed record = {};
	__cleanup(freep) char *why = NULL;

	memcpy(record.current, old->trial, sizeof(record.current));
	memcpy(record.previous, strcmp(old->trial, old->current) ? old->current : old->previous,
	       sizeof(record.previous));
	if (!BLOCKING(vyoma_store_write(vyomad.state, &upgrade->name, &record)))
		return;
	why = vyoma_format("could not be recorded (%s)", vyoma_error());
	fail(upgrade, why, NULL);
}

/* A driver that came meanwhile may be running the version that lost. */
static void bring_into_line(struct unit *unit, const char *version)
{
	unit_control(unit, 0, VYOMA_CONTROL_FORGET, 0);
	if (!unit_runs(unit))
		launch_resolve(unit);
	else if (unit->wanted && unit->spec.version && strcmp(unit->spec.version, version) != 0)
		unit_restart(unit);
	else
		unit_control(unit, unit->instance->id, VYOMA_CONTROL_HOLD,
			     !!(unit->spec.flags & VYOMA_APP_HOLD));
}

static void report_old_failure(struct upgrade *upgrade, const struct swap *swap)
{
	__cleanup(freep) char *before = upgrade->failure;
	__cleanup(freep) char *text =
		vyoma_format("%s is down too, as it %s: check whether %s has changed its /data",
			     upgrade->record.current, swap->old_failure, upgrade->record.trial);

	upgrade->failure = vyoma_format("%s. But %s", before, text);
	warnx("%s %s", upgrade->name.text, text);
	note_in_log(swap->unit->name, "version %s", text);
}

static void finish(struct upgrade *upgrade)
{
	char how[2] = { upgrade->swaps ? VYOMA_WENT_LIVE : VYOMA_WENT_BY_RESTART };
	bool told = false;
	struct unit *unit;

	if (!upgrade->failure)
		state_set_untried(upgrade->name.text, upgrade->swaps ? "" : upgrade->record.trial);
	for (struct swap *swap = upgrade->swaps, *next; swap; swap = next) {
		next = swap->next;
		if (swap->old_failure && !told)
			report_old_failure(upgrade, swap);
		told |= !!swap->old_failure;
		if (!swap->live)
			how[0] = VYOMA_WENT_BY_RESTART;
		swap_end(swap);
	}
	for_each_unit(unit)
		if (unit_is_of(unit, &upgrade->name))
			bring_into_line(unit, upgrade->failure ? upgrade->record.current :
								 upgrade->record.trial);
	/* If the disk is full the trial stays on record, and counts for nothing. */
	upgrade->record.trial[0] = '\0';
	if (upgrade->failure)
		BLOCKING(vyoma_store_write(vyomad.state, &upgrade->name, &upgrade->record));
	BLOCKING(vyoma_store_prune(vyomad.state, &upgrade->name));
	if (upgrade->client)
		reply_result(upgrade->client,
			     upgrade->failure ? vyoma_fail(ECANCELED, "%s", upgrade->failure) : 0,
			     upgrade->tells_how ? how : "");
	free(upgrade->failure);
	free(upgrade);
}

/* Returns whether it has ended. Leaves in *@next when to come back. */
static bool advance(struct upgrade *upgrade, int64_t *next)
{
	bool passed = true, over = true;

	if (upgrade->gathering && !upgrade->swaps)
		fail(upgrade, INTERRUPTED, NULL);
	upgrade->gathering = false;
	if (vyomad.shutting_down)
		fail(upgrade, "had not passed its trial at the shutdown", NULL);
	for (struct swap *swap = upgrade->swaps; swap; swap = swap->next) {
		if (swap_advance(swap, upgrade->failure))
			*next = 0;
		if (swap->failure)
			fail(upgrade, swap->failure, swap->unit);
		passed &= swap->stage == SWAP_PASSED || swap->stage == SWAP_OVER;
		over &= swap->stage == SWAP_OVER;
		*next = sooner(*next, swap->deadline);
	}
	if (upgrade->failure || !passed)
		return over;
	commit(upgrade);
	*next = 0;
	return !upgrade->failure;
}

/* Does what is due, and returns when to come back. */
int64_t upgrades_advance(void)
{
	int64_t next = VYOMA_NEVER;

	for (struct upgrade **link = &upgrades; *link;) {
		struct upgrade *upgrade = *link;

		if (advance(upgrade, &next)) {
			*link = upgrade->next;
			finish(upgrade);
			next = 0;
		} else {
			link = &upgrade->next;
		}
	}
	return next;
}
