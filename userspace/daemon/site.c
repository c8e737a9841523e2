// SPDX-License-Identifier: MIT
/* The set of units: loading and reloading it, and the order of starts and stops. */

#include <malloc.h>

#include "daemon.h"
#include "endpoint.h"

struct unit *site_find(const char *name)
{
	struct unit *unit;

	for_each_unit(unit)
		if (!strcmp(unit->name, name))
			return unit;
	return NULL;
}

static void set_row(struct unit *unit, struct vyoma_row *row)
{
	vyoma_row_free(unit->row);
	unit->row = row;
	unit->name = row->spec.name.text;
	state_uid(unit->name);
}

static struct unit *add_unit(struct vyoma_row *row)
{
	struct unit *unit = vyoma_need(calloc(1, sizeof(*unit)));

	unit->deadline = unit->ready_by = VYOMA_NEVER;
	set_row(unit, row);
	vyomad.units = vyoma_need(
		reallocarray(vyomad.units, vyomad.unit_count + 1, sizeof(struct unit *)));
	vyomad.units[vyomad.unit_count++] = unit;
	return unit;
}

static void unlist(const struct unit *unit)
{
	size_t i = 0;

	while (vyomad.units[i] != unit)
		i++;
	memmove(&vyomad.units[i], &vyomad.units[i + 1],
		(--vyomad.unit_count - i) * sizeof(struct unit *));
}

/* Adopts the app if it runs, sweeps it up if it died unheard, and else starts it if it should. */
static void take_up(struct unit *unit, bool at_boot)
{
	enum order order = state_order(unit->name);
	struct vyoma_status status;
	bool ours, restarting;

	unit_changed(unit);
	ours = !vyoma_endpoint_status(vyomad.endpoint, unit->name, &status) &&
	       status.flags & VYOMA_APP_MANAGED;
	/* The daemon before us ended in the midst of that. */
	restarting = ours && status.marks & VYOMA_MARK_STOPPING;

	if (order == ORDER_STOPPED) {
		if (!unit->id)
			cgroup_clear(unit->name);
		unit_stop(unit);
	} else if (unit->id) {
		if (restarting || status.tag != vyoma_spec_tag(&unit->row->spec))
			unit_restart(unit);
	} else if (!unit->row->autostart && order != ORDER_STARTED) {
		return;
	} else if (at_boot && ours && state_is_ours(&status.death)) {
		unit->wanted = true;
		unit->again = restarting;
		unit->named = ++unit->launched;
		unit_died(unit, &status.death);
	} else {
		unit_start(unit, ON_BOOT);
	}
}

/* Stops the apps of an earlier daemon whose rows have gone since. */
static void stop_strays(void)
{
	struct vyoma_status status = {};

	while (vyoma_endpoint_next(vyomad.endpoint, &status) > 0) {
		struct vyoma_row *row;
		struct unit *unit;

		if (status.state == VYOMA_STATE_GONE || !(status.flags & VYOMA_APP_MANAGED) ||
		    site_find(status.name))
			continue;
		row = vyoma_need(calloc(1, sizeof(*row)));
		vyoma_name_parse(&row->spec.name, status.name, strlen(status.name));
		row->stop_ms = VYOMA_STOP_MS;
		unit = add_unit(row);
		unit->removed = true;
		unit_changed(unit);
		unit_stop(unit);
	}
}

/* Gives the unit its new row, and its place at the end of the new order. */
static void update(struct unit *unit, struct vyoma_row *row)
{
	bool changed = vyoma_spec_tag(&unit->row->spec) != vyoma_spec_tag(&row->spec);

	set_row(unit, row);
	unlist(unit);
	vyomad.units[vyomad.unit_count++] = unit;
	if (unit->removed) {
		unit->removed = false;
		unit->wanted = row->autostart && state_order(unit->name) != ORDER_STOPPED;
		changed = true;
	}
	if (changed && unit->wanted && unit->state != WAITING)
		unit_restart(unit);
}

/* Takes the rows out of @boot. Nothing here can fail. */
static void apply(struct vyoma_boot *boot, bool at_boot)
{
	size_t kept = vyomad.unit_count;
	struct unit *unit;

	for (size_t i = 0; i < boot->notices.count; i++)
		warnx("%s", boot->notices.items[i]);
	for (size_t i = 0; i < boot->row_count; i++) {
		unit = site_find(boot->rows[i]->spec.name.text);
		kept -= !!unit;
		if (unit)
			update(unit, boot->rows[i]);
		else
			take_up(add_unit(boot->rows[i]), at_boot);
	}
	boot->row_count = 0;

	/* What is still at the front has no row any more. */
	for (size_t i = 0; i < kept; i++) {
		vyomad.units[i]->removed = true;
		unit_stop(vyomad.units[i]);
	}
	state_save();
}

/* Does all that can fail, before any app is touched. */
static int prepare(const struct vyoma_boot *boot)
{
	uint64_t log_size = vyomad.log_size;
	struct xkb_keymap *keymap;
	int err;

	err = keyboard_prepare(&keymap, boot);
	if (err)
		return err;
	vyomad.log_size = boot->log_size;
	err = audit_set(boot->audit);
	if (err)
		vyomad.log_size = log_size;
	else
		keyboard_set(keymap);
	return err;
}

void site_boot(void)
{
	__cleanup(vyoma_boot_clear) struct vyoma_boot boot = {};

	must(vyoma_boot_load(&boot, vyomad.config));
	for (size_t i = 0; i < boot.problems.count; i++)
		warnx("%s", boot.problems.items[i]);
	must(prepare(&boot));
	apply(&boot, true);
	/* A row that is wrong may be the very one of an app that is doing fine. */
	if (!boot.problems.count)
		stop_strays();
	malloc_trim(0);
}

int site_reload(void)
{
	__cleanup(vyoma_boot_clear) struct vyoma_boot boot = {};
	int err = vyoma_boot_load(&boot, vyomad.config);

	if (!err && boot.problems.count)
		err = vyoma_fail(EINVAL, "%s", boot.problems.items[0]);
	err = err ?: prepare(&boot);
	if (err)
		return vyoma_fail(-err, "nothing was changed: %s", vyoma_error());
	apply(&boot, false);
	stop_strays();
	return 0;
}

void site_shut_down(void)
{
	struct unit *unit;

	vyomad.shutting_down = true;
	for_each_unit(unit) {
		unit->wanted = unit->again = false;
		if (!unit_runs(unit))
			unit_stop(unit);
	}
}

static bool is_blocked(const struct unit *unit)
{
	for (size_t i = 0; i < unit->row->after.count; i++) {
		const struct unit *other = site_find(unit->row->after.items[i]);

		if (other && other->wanted && other->state != READY && !other->late)
			return true;
	}
	return false;
}

static void advance(struct unit *unit)
{
	if (unit->deadline <= vyoma_now_ms())
		unit_event(unit, ON_TIMEOUT);
	if (unit->ready_by <= vyoma_now_ms()) {
		unit->late = true;
		unit->ready_by = VYOMA_NEVER;
	}
	if (unit->state == WAITING && !is_blocked(unit))
		unit_event(unit, ON_START);
}

/* Does what is due, and returns when to come back. */
int64_t site_advance(void)
{
	int64_t next = VYOMA_NEVER;
	struct unit *unit;
	bool last = true;

	for_each_unit(unit)
		advance(unit);
	for (size_t i = vyomad.unit_count; i--;) {
		unit = vyomad.units[i];
		if (vyomad.shutting_down && last && unit->state != STOPPED) {
			unit_stop(unit);
			last = false;
		}
		if (unit->removed && unit->state == STOPPED) {
			commands_forget(unit);
			unlist(unit);
			vyoma_row_free(unit->row);
			free(unit);
			continue;
		}
		next = unit->deadline < next ? unit->deadline : next;
		next = unit->ready_by < next ? unit->ready_by : next;
	}
	return next;
}

/* Whether each app that is to run has been tried, and each that is to go has gone. */
bool site_booted(void)
{
	struct unit *unit;

	for_each_unit(unit)
		if (unit->again || unit->removed ||
		    (unit->wanted &&
		     (!unit->launched || (unit->state == LAUNCHING && !unit->failures))))
			return false;
	return true;
}

bool site_stopped(void)
{
	struct unit *unit;

	for_each_unit(unit)
		if (unit->state != STOPPED)
			return false;
	return true;
}
