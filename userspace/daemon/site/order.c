// SPDX-License-Identifier: MIT
/* Whose turn it is: the order of starts and stops, and each unit's deadlines. */

#include "daemon/base/settings.h"
#include "daemon/site/order.h"
#include "daemon/site/units.h"
#include "daemon/unit/list.h"
#include "daemon/unit/unit.h"

static int64_t shutdown_began;

void order_shut_down(void)
{
	struct unit *unit;

	if (!vyomad.shutting_down)
		shutdown_began = vyoma_now_ms();
	vyomad.shutting_down = true;
	/* Apps with no row may have been left running while boot.toml had an error. */
	site_stop_strays();
	for_each_unit(unit) {
		unit->wanted = unit->restart_pending = false;
		if (!unit_runs(unit))
			unit_stop(unit);
	}
}

static bool is_blocked(const struct unit *unit)
{
	for (size_t i = 0; i < unit->row->after.count; i++) {
		const struct unit *other = unit_find(unit->row->after.items[i]);

		if (other && other->wanted && other->state != READY && !other->late)
			return true;
	}
	return false;
}

static void advance(struct unit *unit, int64_t now)
{
	if (unit->deadline <= now)
		unit_event(unit, ON_TIMEOUT);
	if (unit->ready_by <= now) {
		unit->late = true;
		unit->ready_by = VYOMA_NEVER;
	}
	if (unit->state == WAITING && !is_blocked(unit))
		unit_event(unit, ON_START);
}

/* Whether it has not looked at its input for as long as a stop may take. */
static bool is_deaf(const struct unit *unit)
{
	return unit->instance->id &&
	       !unit_check(unit, VYOMA_CONTROL_CHECK_READING, unit->row->stop_ms);
}

/* Whether an app that is still stopping may be using it, even though it is not reading. */
static bool is_needed(size_t index)
{
	const struct unit *unit = units.items[index];

	for (size_t i = index + 1; i < units.count; i++)
		if (units.items[i]->state != STOPPED &&
		    (unit->spec.ports.count || vyoma_row_is_link(unit->row) ||
		     vyoma_strings_has(&units.items[i]->row->after, unit->name)))
			return true;
	return false;
}

/*
 * Stops the apps one at a time, from the last. An app that does not read can hear nobody's last
 * lines, so once the shutdown has lasted its stop_secs, it no longer waits for its turn.
 * Returns when to come back.
 */
static int64_t stop_in_turn(void)
{
	bool has_turn = true;

	for (size_t i = units.count; i--;) {
		struct unit *unit = units.items[i];
		int64_t overdue = shutdown_began + unit->row->stop_ms;

		if (unit->state == STOPPED)
			continue;
		if (unit->state == STARTING || unit->state == READY) {
			bool deaf = is_deaf(unit);

			if (!has_turn && vyoma_ms_until(overdue))
				return overdue;
			if (!has_turn && (!deaf || is_needed(i)))
				break;
			unit_stop(unit);
			if (deaf)
				unit_backdate_stop(unit, shutdown_began);
		} else if (has_turn) {
			unit_stop(unit);
		}
		has_turn = false;
		/*
		 * Run the timeouts at once, so that apps which stop together still get their
		 * signals in order.
		 */
		while (unit_runs(unit) && unit->deadline <= vyoma_now_ms())
			unit_event(unit, ON_TIMEOUT);
	}
	return VYOMA_NEVER;
}

/* Whether nothing is to be done for it until its next event. */
static bool is_at_rest(const struct unit *unit)
{
	return unit->deadline == VYOMA_NEVER && unit->ready_by == VYOMA_NEVER &&
	       unit->state != WAITING && !(unit->removed && unit->state == STOPPED);
}

/* Does what is due, and returns when to come back. */
int64_t order_advance(void)
{
	int64_t now = vyoma_now_ms(), next = VYOMA_NEVER;
	struct unit *unit, *later;

	TAILQ_FOREACH(unit, &units.pending, pending)
		advance(unit, now);
	if (vyomad.shutting_down)
		next = stop_in_turn();
	for (unit = TAILQ_FIRST(&units.pending); unit; unit = later) {
		later = TAILQ_NEXT(unit, pending);
		next = sooner(next, sooner(unit->deadline, unit->ready_by));
		if (is_at_rest(unit))
			unit_set_pending(unit, false);
	}
	return next;
}

/* Whether each app that is to run has been tried, and each that is to go has gone. */
bool order_is_booted(void)
{
	struct unit *unit;

	for_each_unit(unit)
		if (unit->restart_pending || unit->removed ||
		    (unit->wanted && (unit->instance->phase == PHASE_PLANNED ||
				      (unit->state == LAUNCHING && !unit->failures))))
			return false;
	return true;
}

bool order_is_stopped(void)
{
	struct unit *unit;

	for_each_unit(unit)
		if (unit->state != STOPPED)
			return false;
	return true;
}
