// SPDX-License-Identifier: MIT
/*
 * Starts and stops drivers with their devices. Whatever has changed, the plan is made
 * anew and compared with the last, so no order of events can lead it astray.
 */

#include <libgen.h>
#include <sys/inotify.h>

#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/site/bindings.h"
#include "daemon/site/drivers.h"
#include "daemon/site/journal.h"
#include "daemon/site/retention.h"
#include "daemon/site/units.h"
#include "daemon/unit/list.h"
#include "daemon/unit/unit.h"
#include "lib/client/endpoint.h"

/* How often we look for device nodes, if nothing can watch for them. */
#define LOOK_MS 2000

static int64_t next_look = VYOMA_NEVER;
static int notifier = -1;
static bool out_of_date;
static bool rows_missing; /* one that is wrong may be that of a driver which is doing fine */

/* Whether the name is the row's to use. */
static bool may_use(const struct unit *unit, const struct vyoma_row *row)
{
	return !unit || unit->row == row || unit_is_leaving(unit);
}

static void tie(struct binding *binding)
{
	struct unit *unit = unit_find(binding->name.text);

	/* First, since a changed row restarts a driver at once. */
	if (unit)
		unit->binding = binding;
	binding->unit = site_place(binding->row, binding->name.text);
	binding->unit->binding = binding;
}

/* Passes on to @binding what is known of the same device. */
static void inherit(struct binding *binding)
{
	for (struct binding *old = drivers.bindings; old; old = old->next) {
		if (strcmp(old->identity, binding->identity) != 0 ||
		    !vyoma_name_equal(&old->name, &binding->name) ||
		    (old->unit && !may_use(old->unit, binding->row)))
			continue;
		binding->journal = old->journal;
		old->journal = (struct journal_state){};
		if (old->unit)
			tie(binding);
		old->unit = NULL;
	}
}

static void detach(struct binding *old)
{
	struct unit *unit = old->unit;

	journal_end(old);
	if (!unit)
		return;
	unit->binding = NULL;
	if (unit->row->kind == VYOMA_ROW_APP)
		return;
	note_in_log(unit->name, unit->row->stale ? "its row has been changed or removed" :
						   "its device has gone");
	unit->removed |= !!unit->row->match.pattern;
	if (unit->row->match.pattern)
		state_note_instance(unit->name, unit->row->match.pattern);
	unit_stop(unit);
	/* It has the old device open, and the next one may be here before it notices. */
	if (unit->instance->runner && !unit->row->stale)
		runner_quit(unit->instance->runner);
}

static void refuse_twin(struct binding *binding, const struct unit *holder)
{
	binding->refused = true;
	if (!holder->row->file)
		binding->problem = vyoma_format(
			"the device at %s has no driver, as the name %s is another app's: change it",
			binding->device.port, holder->name);
	else if (holder->row != binding->row)
		binding->problem = vyoma_format(
			"the device at %s has no driver, as the name %s is that of %s:%u: change one",
			binding->device.port, holder->name, holder->row->file, holder->row->line);
	else
		binding->problem = vyoma_format(
			"the device at %s has no driver, as %s drives the one at %s: to run one for each, put {port} or {serial} in the name, as in name = \"meter-{port}\"",
			binding->device.port, holder->name, holder->binding->device.port);
}

static bool still_runs(const struct binding *binding)
{
	struct vyoma_status status;

	return !vyoma_endpoint_status(vyomad.endpoint, binding->name.text, &status) &&
	       runs_managed(&status);
}

static void attach(struct binding *binding)
{
	const struct unit *holder = unit_find(binding->name.text);
	bool known = binding->journal.remembered, was_running;

	if (!binding->problem && holder && (holder->binding || !may_use(holder, binding->row)))
		refuse_twin(binding, holder);
	if (binding->refused && !binding->journal.refused) {
		warnx("%s", binding->problem);
		note_in_log(binding->name.text, "%s", binding->problem);
		journal_record(binding, VYOMA_DEVICE_START_FAILED);
	}
	binding->journal.refused = binding->refused;
	if (binding->problem)
		return;

	/* This unit drove an earlier device, and is now taken from it. */
	if (holder)
		holder->instance->on_record = true;
	tie(binding);
	if (binding->row->match.pattern)
		state_note_instance(binding->name.text, binding->row->match.pattern);
	was_running = still_runs(binding);
	journal_begin(binding, site_adopt_or_start(binding->unit, known));
	/* That instance has the node of the device that was there before. */
	if (!known && was_running && binding->unit->wanted)
		unit_restart(binding->unit);
}

/* Nodes come after their devices, and a fixed one's folder may itself be yet to come. */
static void watch_nodes(void)
{
	const uint32_t changes = IN_CREATE | IN_DELETE | IN_MOVE;

	inotify_add_watch(notifier, "/dev", changes);
	for (size_t i = 0; i < drivers.row_count; i++) {
		__cleanup(freep) char *path =
			vyoma_need(strdup(drivers.rows[i]->match.device ?: "/dev/"));
		char *folder = drivers.rows[i]->match.device ? dirname(path) : path;

		while (inotify_add_watch(notifier, folder, changes) < 0 && errno == ENOENT)
			folder = dirname(folder);
	}
}

void drivers_sync(void)
{
	struct binding *plan, *binding, *in_doubt = NULL, **tail = &drivers.bindings;

	/* A driver may have died of its device going, and then is not to be restarted. */
	for (binding = drivers.bindings; binding; binding = binding->next)
		out_of_date |= binding->driver_died;
	out_of_date |= !vyoma_ms_until(next_look);
	if (!out_of_date || vyomad.shutting_down)
		return;
	out_of_date = false;
	next_look = drivers.row_count && notifier < 0 ? vyoma_deadline(LOOK_MS) : VYOMA_NEVER;
	watch_nodes();
	plan = bindings_plan(drivers.rows, drivers.row_count);
	for (binding = plan; binding; binding = binding->next)
		inherit(binding);
	while ((binding = drivers.bindings)) {
		drivers.bindings = binding->next;
		binding->next = NULL;
		if (rows_missing && binding->journal.remembered && still_runs(binding)) {
			binding->next = in_doubt;
			in_doubt = binding;
		} else {
			detach(binding);
			bindings_free(binding);
		}
	}
	drivers.bindings = plan;
	/* A device keeps the driver that it had under the daemon before us. */
	for (int remembered = 1; remembered >= 0; remembered--)
		for (binding = plan; binding; binding = binding->next)
			if (!binding->unit && binding->journal.remembered >= remembered)
				attach(binding);
	while (*tail)
		tail = &(*tail)->next;
	*tail = in_doubt;
	for (size_t i = 0; i < drivers.row_count; i++)
		if (drivers.rows[i]->match.pattern)
			retention_prune(drivers.rows[i]->match.pattern);
	state_save();
	journal_remember(drivers.bindings);
}

void drivers_set_rows(const struct vyoma_boot *boot, bool at_boot)
{
	while (drivers.row_count)
		vyoma_row_put(drivers.rows[--drivers.row_count]);
	drivers.rows = vyoma_need(
		reallocarray(drivers.rows, boot->row_count + 1, sizeof(struct vyoma_row *)));
	for (size_t i = 0; i < boot->row_count; i++)
		if (boot->rows[i]->kind != VYOMA_ROW_APP)
			drivers.rows[drivers.row_count++] = vyoma_row_get(boot->rows[i]);
	qsort(drivers.rows, drivers.row_count, sizeof(struct vyoma_row *), vyoma_row_compare);

	closep(&notifier);
	notifier = drivers.row_count ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;
	if (drivers.row_count && notifier < 0)
		warn("cannot watch for device nodes, so a driver may start late");
	rows_missing = boot->problems.count;
	if (at_boot)
		drivers.bindings = journal_recall();
	out_of_date = true;
	drivers_sync();
}

void drivers_look_again(void)
{
	out_of_date |= drivers.row_count;
}

int drivers_fd(void)
{
	return notifier;
}

void drivers_read(void)
{
	char changes[4096];

	while (read(notifier, changes, sizeof(changes)) > 0)
		drivers_look_again();
}

/* Records what has happened to the drivers, and returns when to come back. */
int64_t drivers_report(void)
{
	int64_t next = vyomad.shutting_down ? VYOMA_NEVER : out_of_date ? 0 : next_look;

	for (struct binding *binding = drivers.bindings; binding; binding = binding->next)
		if (binding->unit)
			next = sooner(next, journal_follow(binding));
	journal_remember(drivers.bindings);
	return next;
}
