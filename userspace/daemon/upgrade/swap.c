// SPDX-License-Identifier: MIT
/*
 * Takes one app to a new version: by handover, or else by a stop and a start; then
 * through its trial; and back, if need be. Each step looks at how things stand in the
 * kernel rather than at what has been heard, so a new daemon can go on from there.
 */

#include <linux/vyoma_text.h>
#include <signal.h>

#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/unit/follow.h"
#include "daemon/unit/launch.h"
#include "daemon/unit/unit.h"
#include "daemon/upgrade/swap.h"
#include "lib/client/endpoint.h"
#include "lib/store/resolve.h"

/* Nothing tells us when an app has shown that it lives, so we ask this often. */
#define ALIVE_POLL_MS 200

/* How long a version that has returned must live, or the upgrade says that it is down. */
#define RETURN_MS 2000

static void enter(struct swap *swap, enum swap_stage stage, int64_t ms)
{
	swap->stage = stage;
	swap->ends = swap->deadline = ms < 0 ? VYOMA_NEVER : vyoma_now_ms() + ms;
}

/* Where to record a failure: against the new version, or during a rollback against the old one. */
static char **fault_of(struct swap *swap)
{
	return swap->stage >= SWAP_RETURNING ? &swap->old_failure : &swap->failure;
}

static void blame_death(struct swap *swap, const char *when, const struct vyoma_death *death)
{
	char how[VYOMA_DEATH_TEXT_SIZE];

	vyoma_death_text(how, death, true);
	*fault_of(swap) = vyoma_format("died %s (%s)", when, how);
}

static void blame_delay(struct swap *swap)
{
	*fault_of(swap) =
		vyoma_format("was not ready after %g s", (double)swap->unit->row->ready_ms / 1000);
}

static void watch_instance(struct swap *swap, struct instance *instance, enum swap_stage stage)
{
	instance_put(swap->instance);
	swap->instance = instance_get(instance);
	enter(swap, stage, -1);
}

static void run_version(struct swap *swap, const char *version, enum swap_stage stage)
{
	struct unit *unit = swap->unit;

	snprintf(unit->version, sizeof(unit->version), "%s", version);
	watch_instance(swap, unit->next, stage);
	unit_restart(unit);
}

static void stop_and_start(struct swap *swap)
{
	state_set_order(swap->unit->name, swap->unit->row->autostart ? ORDER_NONE : ORDER_STARTED);
	note_in_log(swap->unit->name, "restarting as version %s", swap->version);
	run_version(swap, swap->version, SWAP_SWITCHING);
}

static struct swap *swap_new(struct unit *unit, const char *version)
{
	struct swap *swap = vyoma_need(malloc(sizeof(*swap)));

	*swap = (struct swap){ .unit = unit,
			       .version = version,
			       .was_wanted = unit->wanted,
			       .was_running = unit->instance->id,
			       .order = state_order(unit->name) };
	swap->was_reading = unit->instance->id &&
			    unit_check(unit, VYOMA_CONTROL_CHECK_READING, unit->row->ready_ms);
	unit->upgrading = true;
	return swap;
}

/* Two instances cannot share a port, or the bytes of one device. */
static bool can_hand_over(const struct unit *unit, const struct vyoma_spec *next)
{
	return unit->state == READY && unit->spec.handover && next->handover &&
	       unit->spec.flags & next->flags & VYOMA_APP_STDIO && !unit->spec.ports.count &&
	       !unit->binding;
}

static void add_other(struct unit *unit)
{
	unit->other = instance_new();
	unit->other->runner = unit_spare_runner(unit);
}

static int launch_heir(struct unit *unit, const struct vyoma_spec *spec)
{
	int err;

	add_other(unit);
	unit->other->inherits = true;
	err = launch(unit, unit->other, spec);
	if (err)
		unit_drop_other(unit);
	return err;
}

struct swap *swap_begin(struct unit *unit, const char *version)
{
	struct swap *swap = swap_new(unit, version);
	int err = vyoma_row_resolve(&swap->spec, unit->row, vyomad.state, vyomad.config, version,
				    NULL);

	if (!err && !can_hand_over(unit, &swap->spec)) {
		stop_and_start(swap);
		return swap;
	}
	if (err || launch_heir(unit, &swap->spec))
		swap->failure = vyoma_format("could not be started (%s)", vyoma_error());
	/* So that it reads nothing ahead, which it could take with it if it fails midway. */
	unit_control(unit, unit->instance->id, VYOMA_CONTROL_HOLD, true);
	enter(swap, swap->failure ? SWAP_OVER : SWAP_BESIDE, unit->row->ready_ms);
	return swap;
}

/* Returns NULL unless a daemon before us got as far as giving the new version the name. */
struct swap *swap_adopt(struct unit *unit, const char *version)
{
	__cleanup(vyoma_spec_clear) struct vyoma_spec spec = {};
	struct vyoma_status status;
	struct swap *swap;
	bool is_dead;

	if (vyoma_endpoint_status(vyomad.endpoint, unit->name, &status) ||
	    !(status.flags & VYOMA_APP_MANAGED) || status.handover == VYOMA_HANDOVER_BESIDE ||
	    status.handover == VYOMA_HANDOVER_POISED ||
	    (status.state == VYOMA_STATE_GONE && !state_is_ours(&status.death)) ||
	    vyoma_row_resolve(&spec, unit->row, vyomad.state, vyomad.config, version, NULL) ||
	    status.tag != vyoma_spec_tag(&spec))
		return NULL;

	swap = swap_new(unit, version);
	swap->was_wanted = swap->was_running = true;
	snprintf(unit->version, sizeof(unit->version), "%s", version);
	launch_resolve(unit);
	unit_changed(unit);
	is_dead = !unit->instance->id;
	if (is_dead) {
		vyoma_endpoint_status(vyomad.endpoint, unit->name, &status);
		unit_adopt_instance(unit, 0);
		if (status.marks & VYOMA_MARK_WAS_READY)
			unit->instance->phase = PHASE_READY;
	}
	if (status.other)
		add_other(unit);
	watch_instance(swap, unit->instance, SWAP_SWITCHING);
	if (is_dead)
		unit_died(unit, &status.death);
	return swap;
}

/* The heir has the name, and is the unit's instance from here on. */
static void promote(struct swap *swap, uint64_t id)
{
	struct unit *unit = swap->unit;
	struct instance *heir = unit->other;

	note_in_log(unit->name, "handing over to version %s", swap->version);
	snprintf(unit->version, sizeof(unit->version), "%s", swap->version);
	vyoma_spec_clear(&unit->spec);
	unit->spec = swap->spec;
	swap->spec = (struct vyoma_spec){};
	unit->other = unit->instance;
	unit->instance = heir;
	heir->phase = PHASE_READY;
	heir->id = id;
	heir->began = vyoma_now_ms();
	watch_instance(swap, heir, SWAP_SWITCHING);
}

static void wait_for_heir(struct swap *swap, const struct vyoma_status *status, bool undo)
{
	struct unit *unit = swap->unit;
	struct vyoma_control offer = { .id = unit->instance->id,
				       .op = VYOMA_CONTROL_HAND_OVER,
				       .ms = unit->row->handover_ms };
	const struct instance *heir = unit->other;

	if (undo || unit->state != READY) {
		/* The upgrade is off for a reason that is not the new version's fault. */
	} else if (status->handover == VYOMA_HANDOVER_POISED) {
		if (!vyoma_endpoint_control(vyomad.endpoint, unit->name, offer)) {
			promote(swap, status->other);
			return;
		}
		/* Most likely one of the two has just died, and we are about to hear of it. */
		if (vyoma_ms_until(swap->deadline))
			return;
	} else if (!heir->runner->busy && heir->death.how) {
		blame_death(swap, "before it took over", &heir->death);
	} else if (!heir->runner->busy) {
		swap->failure = vyoma_need(strdup("could not be started"));
	} else if (!vyoma_ms_until(swap->deadline)) {
		blame_delay(swap);
	} else {
		return;
	}
	if (status->other)
		unit_control(unit, status->other, VYOMA_CONTROL_SIGNAL, SIGKILL);
	else if (heir->runner->busy)
		runner_kill(heir->runner);
	enter(swap, SWAP_DISMISSING, 0);
}

/* Whether the second instance has gone, with all that it started. */
static bool is_alone(struct swap *swap, const struct vyoma_status *status)
{
	struct unit *unit = swap->unit;

	if (!unit->other)
		return true;
	swap->deadline = status->other ? VYOMA_NEVER : vyoma_now_ms() + RUNNER_RECHECK_MS;
	if (status->other || !runner_dismiss(unit->other->runner))
		return false;
	swap->deadline = VYOMA_NEVER;
	unit_drop_other(unit);
	return true;
}

static bool has_died(const struct swap *swap)
{
	return swap->instance->death.how;
}

static bool is_late(const struct swap *swap)
{
	return swap->instance->phase >= PHASE_LAUNCHED && swap->unit->late;
}

/*
 * Whether the stage's time is up, and the app has been seen alive since. One that dumps core is
 * waited for until it has died, and one that hangs until its watchdog kills it. With no
 * watchdog, only lines that it leaves unread tell of a hang, and it gets ready_secs for those.
 */
static bool has_outlived_stage(struct swap *swap, const struct vyoma_status *status)
{
	const struct unit *unit = swap->unit;
	int64_t since = vyoma_now_ms() - swap->ends;
	bool has_work = swap->was_reading && status->inbox_used;

	if (vyoma_ms_until(swap->deadline))
		return false;
	swap->deadline = vyoma_now_ms() + ALIVE_POLL_MS;
	if (!unit->spec.watchdog_secs && !has_work)
		return unit_check(unit, VYOMA_CONTROL_CHECK_ALIVE, VYOMA_WAIT_FOREVER);
	if (unit_check(unit, VYOMA_CONTROL_CHECK_ALIVE, sooner(since, INT32_MAX)))
		return true;
	if (!unit->spec.watchdog_secs && since > unit->row->ready_ms)
		*fault_of(swap) = vyoma_format("hung, and left its lines unread for %g s",
					       (double)unit->row->ready_ms / 1000);
	return false;
}

static void watch_new_version(struct swap *swap, const struct vyoma_status *status)
{
	struct unit *unit = swap->unit;
	bool ready = swap->instance->phase == PHASE_READY;

	if (has_died(swap) && (swap->was_running ||
			       life_restarts(VYOMA_RESTART_ON_FAILURE, &swap->instance->death))) {
		blame_death(swap, ready ? "on trial" : "before it was ready",
			    &swap->instance->death);
	} else if (has_died(swap)) {
		/* A one-shot app that exits 0 passes its trial. */
		enter(swap, SWAP_OVER, -1);
	} else if (is_late(swap)) {
		blame_delay(swap);
	} else if (swap->stage == SWAP_SWITCHING && ready && is_alone(swap, status)) {
		swap->live = status->handover == VYOMA_HANDOVER_DONE;
		if (status->handover == VYOMA_HANDOVER_LOST)
			note_in_log(unit->name, "the old version did not hand over its state");
		enter(swap, SWAP_ON_TRIAL, unit->row->trial_ms);
	} else if (swap->stage == SWAP_ON_TRIAL && has_outlived_stage(swap, status)) {
		enter(swap, SWAP_PASSED, -1);
	}
}

static void go_back(struct swap *swap, const struct vyoma_status *status)
{
	struct unit *unit = swap->unit;

	state_set_order(unit->name, swap->order);
	if (swap->was_wanted && !vyomad.shutting_down) {
		unit->next->inherits = status->handover == VYOMA_HANDOVER_DONE;
		run_version(swap, "", SWAP_RETURNING);
		return;
	}
	if (!vyomad.shutting_down)
		unit_stop(unit);
	enter(swap, SWAP_OVER, -1);
}

/* The new version may have left /data in a form that the old one cannot read. */
static void watch_old_version(struct swap *swap, const struct vyoma_status *status)
{
	struct unit *unit = swap->unit;
	bool ready = swap->instance->phase == PHASE_READY;

	if (has_died(swap)) {
		if (life_restarts(VYOMA_RESTART_ON_FAILURE, &swap->instance->death))
			blame_death(swap, ready ? "at once" : "before it was ready",
				    &swap->instance->death);
	} else if (is_late(swap)) {
		blame_delay(swap);
	} else if (unit->wanted && swap->stage == SWAP_RETURNING) {
		if (ready)
			enter(swap, SWAP_RETURNED, RETURN_MS);
		return;
	} else if (unit->wanted && !has_outlived_stage(swap, status) && !swap->old_failure) {
		return;
	}
	enter(swap, SWAP_OVER, -1);
}

/* Takes one step, forwards or, with @undo, back. Returns whether there was one to take. */
bool swap_advance(struct swap *swap, bool undo)
{
	enum swap_stage before = swap->stage;
	const char *failure = swap->failure;
	struct unit *unit = swap->unit;
	struct vyoma_status status;

	vyoma_endpoint_status(vyomad.endpoint, unit->name, &status);
	/* It may be the new version that has thrown the device off the bus. */
	if (unit->row->kind != VYOMA_ROW_APP && !unit->binding && swap->stage != SWAP_OVER) {
		swap->failure = swap->failure ?: vyoma_need(strdup("lost its device on trial"));
		enter(swap, SWAP_OVER, -1);
	}

	switch (swap->stage) {
	case SWAP_BESIDE:
		wait_for_heir(swap, &status, undo);
		break;
	case SWAP_DISMISSING:
		if (!is_alone(swap, &status))
			break;
		if (undo || swap->failure)
			enter(swap, SWAP_OVER, -1);
		else
			stop_and_start(swap);
		break;
	case SWAP_SWITCHING:
	case SWAP_ON_TRIAL:
	case SWAP_PASSED:
		if (!undo && !swap->failure)
			watch_new_version(swap, &status);
		else if (is_alone(swap, &status))
			go_back(swap, &status);
		break;
	case SWAP_RETURNING:
	case SWAP_RETURNED:
		watch_old_version(swap, &status);
		break;
	case SWAP_OVER:
		swap->deadline = VYOMA_NEVER;
		break;
	}
	return swap->stage != before || swap->failure != failure;
}

/* Ends the upgrade's control of the unit, whose row decides on restarts again. */
void swap_end(struct swap *swap)
{
	struct unit *unit = swap->unit;

	unit->upgrading = unit->next->inherits = false;
	unit->version[0] = '\0';
	if (unit->other)
		unit_drop_other(unit);
	if (unit->state == STOPPED)
		unit_event(unit, unit->wanted ? ON_RETRY : ON_STOP);
	instance_put(swap->instance);
	vyoma_spec_clear(&swap->spec);
	free(swap->failure);
	free(swap->old_failure);
	free(swap);
}
