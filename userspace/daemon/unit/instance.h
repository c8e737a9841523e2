/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_UNIT_INSTANCE_H
#define VYOMAD_UNIT_INSTANCE_H

#include <linux/vyoma_supcmd.h>

#include "daemon/unit/runner.h"

/* How far an instance has got. It stays there when it dies. */
enum phase {
	PHASE_PLANNED,
	PHASE_LAUNCHED,
	PHASE_NAMED,
	PHASE_READY,
};

/* One process of an app, from when it is asked for until nobody needs to know how it ended. */
struct instance {
	unsigned int refs;
	enum phase phase;
	bool ended; /* it has died, or never started, and nothing of it is left */
	struct runner *runner; /* one of its unit's; NULL while it is planned */
	uint64_t id; /* the kernel's, while it runs */
	uint64_t former_id; /* none up to this can be its id */
	int64_t began, died;
	struct vyoma_death death;

	struct vyoma_cmd *overrides; /* its core and peers, if a command has given them */
	bool inherits; /* it is an heir, or is to get the state that it handed over */

	/* For a driver's journal. */
	bool on_record; /* how its start went */
	bool swept;
};

static inline struct instance *instance_new(void)
{
	struct instance *instance = vyoma_need(calloc(1, sizeof(*instance)));

	instance->refs = 1;
	return instance;
}

static inline struct instance *instance_get(struct instance *instance)
{
	instance->refs++;
	return instance;
}

static inline void instance_put(struct instance *instance)
{
	if (!instance || --instance->refs)
		return;
	free(instance->overrides);
	free(instance);
}

#endif
