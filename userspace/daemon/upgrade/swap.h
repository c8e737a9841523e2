/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_UPGRADE_SWAP_H
#define VYOMAD_UPGRADE_SWAP_H

#include "daemon/base/state.h"
#include "daemon/unit/types.h"

enum swap_stage {
	SWAP_BESIDE, /* the heir is getting ready */
	SWAP_DISMISSING, /* it will not take over, and has to go */
	SWAP_SWITCHING, /* until the new version is ready and the old has gone */
	SWAP_ON_TRIAL,
	SWAP_PASSED, /* so far: it is watched until all have */
	SWAP_RETURNING,
	SWAP_RETURNED, /* and is watched for a moment */
	SWAP_OVER, /* it is back, or has nothing to prove */
};

struct swap {
	struct swap *next;
	struct unit *unit;
	const char *version; /* the new one */
	enum swap_stage stage;
	int64_t ends; /* when the stage's time is up */
	int64_t deadline; /* of the next look */
	char *failure; /* what the new version did, if it is at fault */
	char *old_failure; /* and the old one, if that has not come back */

	struct vyoma_spec spec; /* the heir's */

	bool was_wanted, was_running, was_reading;
	enum order order;
	bool live;
	struct instance *instance; /* the one that is watched; holds a reference */
};

struct swap *swap_begin(struct unit *unit, const char *version);
struct swap *swap_adopt(struct unit *unit, const char *version);
bool swap_advance(struct swap *swap, bool undo);
void swap_end(struct swap *swap);

#endif
