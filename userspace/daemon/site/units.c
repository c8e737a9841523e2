// SPDX-License-Identifier: MIT
/* Which units there are: making one for a row, starting or adopting its app, and forgetting it. */

#include <linux/vyoma_link.h>

#include "daemon/base/config.h"
#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/site/units.h"
#include "daemon/unit/follow.h"
#include "daemon/unit/launch.h"
#include "daemon/unit/list.h"
#include "daemon/unit/unit.h"
#include "daemon/upgrade/upgrade.h"
#include "lib/base/files.h"
#include "lib/client/endpoint.h"
#include "lib/client/relay.h"

static void set_row(struct unit *unit, struct vyoma_row *row)
{
	vyoma_row_get(row);
	vyoma_row_put(unit->row);
	unit->row = row;
	/* An app whose row has gone has a placeholder, and its data must stay its package's. */
	if (row->line || row->package.len)
		state_set_package(unit->name, row->package.text);
	launch_resolve(unit);
}

static struct unit *add_unit(struct vyoma_row *row, const char *name)
{
	struct unit *unit = vyoma_need(calloc(1, sizeof(*unit)));

	runner_init(&unit->runners[0], unit, name, false);
	runner_init(&unit->runners[1], unit, name, true);
	unit->next = instance_new();
	unit->instance = instance_new();
	unit->instance->ended = true;
	/* A driver's runner stays with its device, even with no instance and no daemon. */
	unit->instance->runner = &unit->runners[0];
	runner_adopt(unit->instance->runner);
	unit->deadline = unit->ready_by = VYOMA_NEVER;
	snprintf(unit->name, sizeof(unit->name), "%s", name);
	state_uid(name);
	set_row(unit, row);
	unit_list_add(unit);
	return unit;
}

static void forget(struct unit *unit)
{
	for (int kind = 0; kind < VYOMA_PROBLEM_KINDS; kind++)
		if (kind != VYOMA_PROBLEM_LOG && kind != VYOMA_PROBLEM_SYSLOG)
			vyoma_problem_set(kind, unit->name, NULL);
	if (vyoma_row_is_link(unit->row))
		vyoma_remove_tree(VYOMA_LINK_RUN_DIR);
	vyoma_relay_sweep(unit->name, true);
	unit_control(unit, 0, VYOMA_CONTROL_ABANDON, 0);
	unit_list_remove(unit);
	instance_put(unit->instance);
	instance_put(unit->next);
	runner_clear(&unit->runners[0]);
	runner_clear(&unit->runners[1]);
	vyoma_row_put(unit->row);
	vyoma_spec_clear(&unit->spec);
	free(unit);
}

/* Forgets the units that have lost their rows, once they have stopped. */
void site_forget_removed(void)
{
	for (struct unit *unit = TAILQ_FIRST(&units.pending), *later; unit; unit = later) {
		later = TAILQ_NEXT(unit, pending);
		if (unit->removed && unit->state == STOPPED && !unit->upgrading)
			forget(unit);
	}
}

/*
 * Adopts the app if it runs, and else starts it if it should. With @sweep, one that
 * died unheard is treated as its row says; it returns whether there was such a one.
 */
bool site_adopt_or_start(struct unit *unit, bool sweep)
{
	enum order order = state_order(unit->name);
	struct vyoma_status status;
	bool ours, restarting;

	if (upgrade_adopt(unit))
		return false;
	unit_changed(unit);
	ours = !vyoma_endpoint_status(vyomad.endpoint, unit->name, &status) &&
	       status.flags & VYOMA_APP_MANAGED;
	/* The previous daemon died while it was restarting this app. */
	restarting = ours && status.marks & VYOMA_MARK_STOPPING;

	if (order == ORDER_STOPPED || launch_check(unit) ||
	    (vyomad.only_shut_down && !unit->instance->id)) {
		unit_stop(unit);
	} else if (unit->instance->id) {
		if (restarting && !vyomad.only_shut_down)
			unit_restart(unit);
	} else if (!unit->row->autostart && order != ORDER_STARTED) {
		return false;
	} else if (sweep && ours && state_is_ours(&status.death)) {
		unit->wanted = true;
		unit->restart_pending = restarting;
		unit_adopt_instance(unit, 0);
		unit_died(unit, &status.death);
		return true;
	} else if (unit_runs(unit)) {
		unit_restart(unit);
	} else {
		unit_start(unit, ON_BOOT);
	}
	return false;
}

/* Whether an earlier daemon has left this app running, or its runner. */
bool site_is_left(const struct vyoma_status *status)
{
	return runs_managed(status) || runner_is_left(status->name);
}

/* By this folder vyomactl knows that the box has a link, even one that has never run. */
void site_mark_link(void)
{
	const struct unit *unit = unit_find(VYOMA_LINK_NAME);

	if (unit && vyoma_row_is_link(unit->row))
		vyoma_data_make(VYOMA_LINK_RUN_DIR, state_uid(unit->name));
	else if (!config_is_faulty())
		vyoma_remove_tree(VYOMA_LINK_RUN_DIR);
}

/* Stops the apps of an earlier daemon whose rows have gone since. */
void site_stop_strays(void)
{
	struct vyoma_status status = {};

	while (vyoma_endpoint_next(vyomad.endpoint, &status) > 0) {
		struct vyoma_row *row;
		struct unit *unit;

		if (unit_find(status.name) || !site_is_left(&status))
			continue;
		row = vyoma_row_new(VYOMA_ROW_APP);
		vyoma_name_parse(&row->spec.name, status.name, strlen(status.name));
		unit = add_unit(row, status.name);
		vyoma_row_put(row);
		unit->removed = true;
		unit_changed(unit);
		unit_stop(unit);
	}
}

/* Gives the unit its new row, and its place at the end of the new order. */
static void update(struct unit *unit, struct vyoma_row *row)
{
	bool anew = unit->removed || unit->row->kind != row->kind;
	uint32_t tag = vyoma_spec_tag(&unit->spec);

	set_row(unit, row);
	unit_list_remove(unit);
	unit_list_add(unit);
	unit->removed = false;
	/* A driver is adopted or started when its device is found. */
	if (anew && row->kind != VYOMA_ROW_APP)
		return;
	if (anew)
		unit->wanted = row->autostart && state_order(unit->name) != ORDER_STOPPED &&
			       !launch_check(unit);
	if (!unit->wanted || (!anew && tag == vyoma_spec_tag(&unit->spec)))
		return;
	/* One that waits for its turn has its name reserved again, with its new subscriptions. */
	if (unit->state == WAITING)
		unit_event(unit, ON_BOOT);
	else
		unit_restart(unit);
}

/* Returns the unit with this name, which from now on runs by @row. A new unit is not started. */
struct unit *site_place(struct vyoma_row *row, const char *name)
{
	struct unit *unit = unit_find(name);

	if (!unit)
		return add_unit(row, name);
	if (unit->row != row || unit->removed)
		update(unit, row);
	return unit;
}
