// SPDX-License-Identifier: MIT
/* Turns what the kernel and the runners say of an app into the events of its life cycle. */

#include <signal.h>

#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/unit/follow.h"
#include "daemon/unit/launch.h"
#include "daemon/unit/unit.h"
#include "lib/client/endpoint.h"

static bool is_launching(const struct unit *unit)
{
	return unit->state == LAUNCHING || unit->state == CANCELLING;
}

static void take_name(struct unit *unit, const struct vyoma_status *status)
{
	struct instance *instance =
		is_launching(unit) ? unit->instance : unit_adopt_instance(unit, (pid_t)status->pid);

	instance->phase = PHASE_NAMED;
	instance->id = status->id;
	instance->began = (int64_t)(status->started_ns / 1000000);
	if (unit->state == STOPPED)
		unit->wanted = !vyomad.shutting_down && !launch_check(unit) &&
			       state_order(unit->name) != ORDER_STOPPED;
	unit_event(unit, ON_NAMED);
	if (!unit->wanted)
		unit_event(unit, ON_STOP);
	else if (unit->spec.program && status->tag != vyoma_spec_tag(&unit->spec))
		unit_restart(unit);
}

/* Catches up with the instance that holds the name, if that is one of a daemon's. */
void unit_changed(struct unit *unit)
{
	struct vyoma_status status;

	if (vyoma_endpoint_status(vyomad.endpoint, unit->name, &status) || !runs_managed(&status))
		return;
	if (!unit->instance->id && life_table[unit->state][ON_NAMED].action != IGNORE)
		take_name(unit, &status);
	/* The previous daemon started this heir, and nobody is carrying that upgrade on. */
	if (status.other && status.handover <= VYOMA_HANDOVER_POISED && !unit->upgrading)
		unit_control(unit, status.other, VYOMA_CONTROL_SIGNAL, SIGKILL);
	if (unit->instance->id != status.id)
		return;
	if (status.state == VYOMA_STATE_READY) {
		unit->instance->phase = PHASE_READY;
		unit->late = false;
		unit->ready_by = VYOMA_NEVER;
		unit_event(unit, ON_READY);
	}
	if (status.marks & VYOMA_MARK_DRAINED)
		unit_event(unit, ON_DRAINED);
}

void unit_take_notice(struct unit *unit, const struct vyoma_frame *frame,
		      const struct vyoma_death *death)
{
	struct instance *instance = unit->instance;
	struct vyoma_status status;

	if (unit->other && frame->flags & VYOMA_APP_HEIR && frame->id != instance->id)
		unit->other->death = *death;
	/* An instance can die before we have seen it run, and then we do not know its id yet. */
	if (instance->id ? instance->id != frame->id :
			   !is_launching(unit) || frame->id <= instance->former_id)
		return;
	if (instance->phase < PHASE_NAMED)
		instance->phase = PHASE_NAMED;
	/* The kernel's record knows the signal, and whether it got ready. */
	if (!vyoma_endpoint_status(vyomad.endpoint, unit->name, &status) &&
	    status.id == frame->id) {
		death = &status.death;
		if (status.marks & VYOMA_MARK_WAS_READY)
			instance->phase = PHASE_READY;
	}
	unit_died(unit, death);
}

/* Called when one of the unit's runners has sent a message, after any earlier death notice. */
void unit_hear_runner(struct unit *unit)
{
	const struct runner *runner = unit->instance->runner;

	if (unit->state == CLEARING) {
		unit_event(unit, ON_TIMEOUT);
		return;
	}
	if (!is_launching(unit) || runner->busy)
		return;
	/* It may have lost the name to an instance that the daemon before us had just asked for. */
	unit_changed(unit);
	if (is_launching(unit))
		unit_died(unit, &(struct vyoma_death){ .how = VYOMA_HOW_EXITED,
						       .status = runner->status });
}
