/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_UNIT_TYPES_H
#define VYOMAD_UNIT_TYPES_H

#include <sys/queue.h>

#include "daemon/unit/instance.h"
#include "daemon/unit/life.h"
#include "lib/config/package.h"

/* One app that the daemon runs, and how it is doing. */
struct unit {
	struct vyoma_row *row; /* which the instances of a driver share */
	char name[VYOMA_NAME_SIZE];
	struct vyoma_spec spec; /* as it last started, or is to start; or empty if unknown */
	struct binding *binding; /* a driver's device, while that is there */
	enum life_state state;
	int64_t deadline; /* of ON_TIMEOUT */

	bool wanted; /* it should be running */
	bool restart_pending; /* it is being stopped only to be started anew */
	bool removed; /* from boot.toml, and goes once it has stopped */

	/* While an upgrade has it, which then decides what follows a death. */
	bool upgrading;
	char version[VYOMA_VERSION_SIZE]; /* to run, if not the installed one */

	struct instance *instance; /* the latest; before the first, one that is planned and ended */
	struct instance *next; /* the one that is to follow it */
	struct instance *other; /* in a handover, the heir and then the old version; or NULL */
	struct runner runners[2];

	int64_t stop_began;
	int64_t ready_by; /* after which nobody waits for it any longer */
	bool late;
	unsigned int failures;

	/* For list.c. */
	uint64_t rank; /* higher for one that starts later */
	bool is_pending;
	TAILQ_ENTRY(unit) pending;
};

/* The one that its latest instance does not use. */
static inline struct runner *unit_spare_runner(struct unit *unit)
{
	return &unit->runners[unit->instance->runner == unit->runners];
}

/* Its row has gone from boot.toml, so another may have its name. */
static inline bool unit_is_leaving(const struct unit *unit)
{
	return unit->row->stale || unit->removed;
}

static inline bool unit_is_of(const struct unit *unit, const struct vyoma_name *package)
{
	return vyoma_name_equal(&unit->row->package, package);
}

#endif
