// SPDX-License-Identifier: MIT
/* The actions of the life cycle. They may raise events, but only life.c sets a state. */

#include <linux/vyoma_text.h>
#include <signal.h>

#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/unit/binding.h"
#include "daemon/unit/launch.h"
#include "daemon/unit/list.h"
#include "daemon/unit/unit.h"
#include "lib/client/endpoint.h"

/* How long a native app that has read the end of its input has before SIGTERM. */
#define GRACE_MS 250

/* Errors are ignored: they mean that the instance has just died, and its notice will follow. */
void unit_control(const struct unit *unit, uint64_t id, enum vyoma_control_op op, uint32_t value)
{
	vyoma_endpoint_control(vyomad.endpoint, unit->name,
			       (struct vyoma_control){ .id = id, .op = op, .value = value });
}

static void control(const struct unit *unit, enum vyoma_control_op op, uint32_t value)
{
	unit_control(unit, unit->instance->id, op, value);
}

/* @op is one of the kernel's checks, and @ms how far back it looks. */
bool unit_check(const struct unit *unit, enum vyoma_control_op op, uint32_t ms)
{
	struct vyoma_control check = { .id = unit->instance->id, .op = op, .ms = ms };

	return !vyoma_endpoint_control(vyomad.endpoint, unit->name, check);
}

/* A restart that was asked for loses no line: the inbox waits for the next instance. */
static void hold_for_restart(const struct unit *unit)
{
	if (unit->restart_pending && unit->instance->id)
		control(unit, VYOMA_CONTROL_HOLD, true);
}

static void wait_ms(struct unit *unit, int64_t ms)
{
	unit->deadline = vyoma_now_ms() + ms;
}

/*
 * Grants wait on their endpoint for the next name that it reserves. So a subscriber's get an
 * endpoint of their own: if this fails, they go with that, and not to another app.
 */
static void do_reserve(struct unit *unit)
{
	const struct vyoma_spec *spec = &unit->spec;
	struct vyoma_control reserve = { .op = VYOMA_CONTROL_RESERVE,
					 .inbox = spec->inbox,
					 .flags = spec->flags };
	__cleanup(closep) int own = spec->subscribe.count ? vyoma_endpoint_open() : -1;
	bool granted = own >= 0 && !vyoma_endpoint_grant(own, spec);

	if (spec->subscribe.count && !granted)
		note_in_log(unit->name, "it hears no topic until it starts: %s", vyoma_error());
	vyoma_endpoint_control(granted ? own : vyomad.endpoint, unit->name, reserve);
}

static void release_inbox(const struct unit *unit)
{
	control(unit, VYOMA_CONTROL_RELEASE, 0);
}

/* Makes the planned instance the latest. It has the runner of the one before. */
static struct instance *begin_instance(struct unit *unit, enum phase phase)
{
	struct instance *instance = unit->next;

	instance->runner = unit->instance->runner;
	instance->phase = phase;
	instance->began = vyoma_now_ms();
	instance_put(unit->instance);
	unit->instance = instance;
	unit->next = instance_new();
	return instance;
}

static void expect_ready(struct unit *unit)
{
	if (unit->ready_by == VYOMA_NEVER && !unit->late)
		unit->ready_by = vyoma_now_ms() + unit->row->ready_ms;
}

static void do_launch(struct unit *unit)
{
	struct instance *instance = begin_instance(unit, PHASE_LAUNCHED);
	__cleanup(freep) char *problem = NULL;
	struct vyoma_status status;

	vyoma_endpoint_status(vyomad.endpoint, unit->name, &status);
	instance->former_id = status.id;
	expect_ready(unit);
	if (!launch_check(unit) && !launch_resolve(unit) && !launch(unit, instance, &unit->spec))
		return;
	problem = vyoma_format("cannot start: %s", vyoma_error());
	vyoma_problem_set(VYOMA_PROBLEM_START, unit->name, problem);
	note_in_log(unit->name, "%s", problem);
	unit_died(unit, &(struct vyoma_death){ .how = VYOMA_HOW_EXITED, .status = 125 });
}

static void do_cancel(struct unit *unit)
{
	wait_ms(unit, unit->row->stop_ms);
}

static void do_abort(struct unit *unit)
{
	runner_kill(unit->instance->runner);
}

static void do_run(struct unit *unit)
{
	vyoma_problem_set(VYOMA_PROBLEM_START, unit->name, NULL);
	expect_ready(unit);
	/* Only an instance that we started gets the focus. An adopted one has already had it. */
	if (unit->row->focus && unit->instance->runner->serial) {
		__cleanup(freep) char *focus = vyoma_format("focus %s", unit->name);

		vyoma_send("supervisor", focus, 0);
	}
}

/* An app that has been sent nothing and awaits no outcome has nothing to finish before SIGTERM. */
static bool is_idle(const struct unit *unit)
{
	struct vyoma_status status;
	struct vyoma_usage usage;

	/* In this order, so that a call which ends meanwhile is seen by its outcome. */
	if (!vyoma_endpoint_usage(vyomad.endpoint, unit->name, &usage) && usage.calls)
		return false;
	return vyoma_endpoint_status(vyomad.endpoint, unit->name, &status) ||
	       !(status.marks & VYOMA_MARK_GOT_LINES);
}

static void do_drain(struct unit *unit)
{
	bool idle = is_idle(unit);

	hold_for_restart(unit);
	control(unit, VYOMA_CONTROL_STOP, 0);
	unit->stop_began = vyoma_now_ms();
	wait_ms(unit,
		idle && GRACE_MS < unit->row->stop_ms / 2 ? GRACE_MS : unit->row->stop_ms / 2);
}

static void do_hasten(struct unit *unit)
{
	if (vyoma_ms_until(unit->deadline) > GRACE_MS)
		wait_ms(unit, GRACE_MS);
}

/* The link exits by itself, once what it has read is on the disk. SIGTERM could cut that short. */
static void do_terminate(struct unit *unit)
{
	if (unit->spec.native && !vyoma_row_is_link(unit->row))
		control(unit, VYOMA_CONTROL_SIGNAL, SIGTERM);
	unit->deadline = unit->stop_began + unit->row->stop_ms;
}

static void do_kill(struct unit *unit)
{
	control(unit, VYOMA_CONTROL_SIGNAL, SIGKILL);
}

static void note_end(struct unit *unit)
{
	struct instance *instance = unit->instance;
	char how[VYOMA_DEATH_TEXT_SIZE];
	__cleanup(freep) char *text = NULL;

	instance->ended = true;
	vyoma_death_text(how, &instance->death, true);
	text = vyoma_format("%s: %s", instance->phase >= PHASE_NAMED ? "ended" : "did not start",
			    how);
	if (!runner_note(instance->runner, text))
		note_in_log(unit->name, "%s", text);
}

/* The notice comes before the dead app's files are closed, so its ports may still be taken. */
static bool clear(struct unit *unit)
{
	struct runner *runner = unit->instance->runner;

	if (unit->other || !runner_dismiss(unit_spare_runner(unit)))
		return false;
	if (!unit->instance->ended) {
		if (!runner_settle(runner))
			return false;
		note_end(unit);
	}
	return (unit->wanted || unit->upgrading) && !runner->quitting ? true :
									runner_dismiss(runner);
}

static void do_clear(struct unit *unit)
{
	if (clear(unit))
		unit_event(unit, ON_CLEARED);
	else
		wait_ms(unit, RUNNER_RECHECK_MS);
}

/* A stop that was asked for is no failure to start. */
static void note_driver_death(const struct unit *unit, struct binding *binding)
{
	binding->driver_died = true;
	if (unit->wanted && !unit->restart_pending && unit->instance->phase < PHASE_READY &&
	    !unit->instance->on_record)
		binding->journal.failed = true;
}

static void do_bury(struct unit *unit)
{
	struct instance *instance = unit->instance;

	instance->id = 0;
	instance->died = vyoma_now_ms();
	if (unit->binding)
		note_driver_death(unit, unit->binding);
	if (!unit->restart_pending && !life_restarts(unit->row->restart, &instance->death))
		unit->wanted = false;
	do_clear(unit);
}

static void do_settle(struct unit *unit)
{
	if (unit->upgrading && !unit->restart_pending)
		return;
	if (!unit->wanted)
		release_inbox(unit);
	else if (unit->restart_pending)
		unit_start(unit, ON_START);
	else
		unit_event(unit, ON_RETRY);
}

static void do_back_off(struct unit *unit)
{
	if (unit->instance->died - unit->instance->began >= LIFE_STABLE_MS)
		unit->failures = 0;
	unit->failures += unit->failures < UINT16_MAX;
	if (!(unit->row->spec.flags & VYOMA_APP_HOLD))
		release_inbox(unit);
	wait_ms(unit, life_backoff_ms(unit->failures));
}

void unit_event(struct unit *unit, enum life_event event)
{
	static void (*const actions[ACTION_COUNT])(struct unit *) = {
		[DO_RESERVE] = do_reserve,   [DO_LAUNCH] = do_launch,
		[DO_CANCEL] = do_cancel,     [DO_ABORT] = do_abort,
		[DO_RUN] = do_run,	     [DO_DRAIN] = do_drain,
		[DO_HASTEN] = do_hasten,     [DO_TERMINATE] = do_terminate,
		[DO_KILL] = do_kill,	     [DO_BURY] = do_bury,
		[DO_CLEAR] = do_clear,	     [DO_SETTLE] = do_settle,
		[DO_BACK_OFF] = do_back_off,
	};
	struct life_step step = life_table[unit->state][event];

	unit_set_pending(unit, true);
	if (event == ON_TIMEOUT || (step.action != IGNORE && step.next != unit->state))
		unit->deadline = VYOMA_NEVER;
	if (step.action == IGNORE)
		return;
	unit->state = step.next;
	if (actions[step.action])
		actions[step.action](unit);
}

/* Whether it has a process, or is about to. */
bool unit_runs(const struct unit *unit)
{
	return unit->state >= LAUNCHING && unit->state <= KILLING;
}

const char *unit_state_word(const struct unit *unit)
{
	if (unit->state == STOPPED && state_order(unit->name) != ORDER_STOPPED &&
	    launch_check(unit))
		return launch_check(unit) == -ENOPKG ? "not-installed" : "absent";
	return life_state_word(unit->state);
}

void unit_start(struct unit *unit, enum life_event how)
{
	unit->wanted = true;
	unit->restart_pending = unit->state == CLEARING;
	unit->failures = 0;
	unit->late = false;
	unit->ready_by = VYOMA_NEVER;
	unit_event(unit, how);
}

void unit_stop(struct unit *unit)
{
	unit->wanted = unit->restart_pending = false;
	unit->ready_by = VYOMA_NEVER;
	free(unit->next->overrides);
	unit->next->overrides = NULL;
	unit_event(unit, ON_STOP);
}

/*
 * For an app that does not read, and has just been told to stop: the wait for it to read the
 * end of its input counts from @began. A native app still has its whole time after SIGTERM.
 */
void unit_backdate_stop(struct unit *unit, int64_t began)
{
	if (unit->state != DRAINING || unit->stop_began <= began)
		return;
	unit->deadline -= unit->stop_began - began;
	if (!unit->spec.native)
		unit->stop_began = began;
}

void unit_restart(struct unit *unit)
{
	if (!unit_runs(unit)) {
		unit_start(unit, ON_START);
		return;
	}
	unit->wanted = unit->restart_pending = true;
	hold_for_restart(unit);
	unit_event(unit, ON_STOP);
}

void unit_died(struct unit *unit, const struct vyoma_death *death)
{
	if (life_table[unit->state][ON_DIED].action == IGNORE)
		return;
	unit->instance->death = *death;
	unit_event(unit, ON_DIED);
}

/* Takes up an instance that an earlier daemon has started, and that runs as @pid, or has died. */
struct instance *unit_adopt_instance(struct unit *unit, pid_t pid)
{
	struct instance *instance = begin_instance(unit, PHASE_NAMED);
	struct runner *runners = unit->runners;

	if (pid && cgroup_holds(&runners[0].cgroup, pid))
		instance->runner = &runners[0];
	else if (pid && cgroup_holds(&runners[1].cgroup, pid))
		instance->runner = &runners[1];
	else
		/* It is being compiled, outside its cgroup; or it is dead. */
		instance->runner =
			&runners[!runner_adopt(&runners[0]) && runner_adopt(&runners[1])];
	runner_adopt(instance->runner);
	return instance;
}

void unit_drop_other(struct unit *unit)
{
	instance_put(unit->other);
	unit->other = NULL;
	if (unit->state == CLEARING)
		unit_event(unit, ON_TIMEOUT);
}
