// SPDX-License-Identifier: MIT
/* Commands that are answered once what they ask for has happened. */

#include <linux/vyoma_text.h>

#include "daemon/base/reply.h"
#include "daemon/control/waiters.h"
#include "daemon/site/order.h"
#include "daemon/site/packages.h"
#include "daemon/unit/launch.h"
#include "daemon/unit/list.h"
#include "daemon/upgrade/upgrade.h"

struct waiter {
	struct waiter *next;
	uint64_t id;
	enum vyoma_op op;
	struct vyoma_name name; /* of the unit or the package */
	struct instance *instance; /* that is to start or stop, with a reference; or NULL */
};

static struct waiter *waiters;

void waiters_add(uint64_t id, const struct vyoma_cmd *cmd, struct instance *instance)
{
	struct waiter *waiter = vyoma_need(malloc(sizeof(*waiter)));

	*waiter = (struct waiter){ waiters, id, cmd->op, cmd->name,
				   instance ? instance_get(instance) : NULL };
	waiters = waiter;
}

static int launch_outcome(const struct waiter *waiter, const struct unit *unit)
{
	bool until_ready = waiter->op == VYOMA_OP_START_READY ||
			   waiter->op == VYOMA_OP_RESTART_READY;
	const struct instance *instance = waiter->instance;
	char how[VYOMA_DEATH_TEXT_SIZE];

	if (instance->phase >= (until_ready ? PHASE_READY : PHASE_NAMED))
		return 0;
	if (instance->ended) {
		vyoma_death_text(how, &instance->death, true);
		return vyoma_fail(ESRCH, "%s %s: %s", waiter->name.text,
				  instance->phase == PHASE_NAMED ? "died before it was ready" :
								   "could not be started",
				  how);
	}
	if (!unit || (instance != unit->instance && instance != unit->next))
		return vyoma_fail(ESRCH, "the app has left boot.toml");
	if (!unit->wanted && unit->state != CLEARING)
		return vyoma_fail(ECANCELED, "%s has been told to stop meanwhile", unit->name);
	if (unit->late && instance == unit->instance)
		return vyoma_fail(ETIMEDOUT, "%s is not ready after %g s: see 'vyomactl logs %s'",
				  unit->name, (double)unit->row->ready_ms / 1000, unit->name);
	return NOT_YET;
}

static int outcome(const struct waiter *waiter)
{
	const struct unit *unit = unit_find(waiter->name.text);

	switch (waiter->op) {
	case VYOMA_OP_BOOTED:
	case VYOMA_OP_RELOAD:
		return order_is_booted() ? 0 : NOT_YET;
	case VYOMA_OP_SHUTDOWN:
		return order_is_stopped() && !upgrades_busy(NULL) ? 0 : NOT_YET;
	case VYOMA_OP_INSTALL:
		return packages_started(&waiter->name);
	case VYOMA_OP_UNINSTALL:
	case VYOMA_OP_PURGE:
		return packages_stopped(&waiter->name);
	case VYOMA_OP_STOP:
		return unit && unit->instance == waiter->instance && unit->state != STOPPED ?
			       NOT_YET :
			       0;
	default:
		return launch_outcome(waiter, unit);
	}
}

static void answer(struct waiter *waiter, int result)
{
	if (!result && (waiter->op == VYOMA_OP_UNINSTALL || waiter->op == VYOMA_OP_PURGE))
		result = packages_delete(&waiter->name, waiter->op == VYOMA_OP_PURGE);
	reply_result(waiter->id, result, "");
	instance_put(waiter->instance);
	free(waiter);
}

/*
 * The stand-in passes @only_instances. The other commands depend on the whole set of units, which
 * the main thread may be halfway through changing.
 */
void waiters_settle(bool only_instances)
{
	for (struct waiter **link = &waiters; *link;) {
		struct waiter *waiter = *link;
		int result = only_instances && !waiter->instance ? NOT_YET : outcome(waiter);

		if (result == NOT_YET) {
			link = &waiter->next;
			continue;
		}
		*link = waiter->next;
		answer(waiter, result);
		/* The reply may have blocked while the stand-in changed the list, so start over. */
		link = &waiters;
	}
}
