/* SPDX-License-Identifier: MIT */
/* One box in a roll-out: where it stands, and what it needs next. Nothing here publishes. */
#ifndef VYOMA_FLEET_TARGET_H
#define VYOMA_FLEET_TARGET_H

#include "fleet/format/command.h"
#include "fleet/operator/boxes.h"

/* By the box's last status. */
enum standing {
	NEEDS_IT, /* or has never told */
	HAS_IT,
	HAS_NEWER,
	LACKS_PACKAGE,
};

enum progress {
	UNDER_WAY,
	FINISHED, /* its standing says how */
	GONE_OFFLINE, /* before it began to install */
	STUCK, /* vyoma_error() says why */
	TIMED_OUT, /* likewise */
};

struct target {
	struct box *box;
	bool is_chosen; /* by the command line */
	bool had_turn; /* in a wave */
	bool is_active;

	char *text; /* its signed command; or NULL */
	char ticket[VYOMA_FLEET_ID_SIZE]; /* in that */
	unsigned int signings;
	unsigned int posted_in; /* the session's number, or 0 */

	char forgiven[VYOMA_FLEET_ID_SIZE]; /* the command whose failure is tried again */

	/* What it had come to when it last made progress. */
	uint32_t received;
	bool was_installing;
	int64_t progress_ms, online_ms;
};

/* @command is the same for all targets but for the box and the ticket. Both must last. */
void targets_init(const struct command *command, const struct vyoma_secret_key *key,
		  int64_t patience_ms);

enum standing target_standing(const struct target *target);

/* Whether this very file has failed there. If so, it fills @record. */
bool target_has_failed(const struct target *target, struct upgrade_record *record);
bool target_is_installing(const struct target *target);

void target_sign(struct target *target);
void target_begin(struct target *target);

/* For an active one. It signs a new command whenever the box needs one. */
enum progress target_advance(struct target *target);

#endif
