/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_INBOX_TRANSFER_H
#define VYOMA_INBOX_TRANSFER_H

#include "core/app.h"

void vyoma_hold_begin(struct vyoma_app *app);
void vyoma_hold_end(struct vyoma_app *app);
void vyoma_hold_pass(struct vyoma_app *old, struct vyoma_app *new);

void vyoma_inbox_drive(struct vyoma_app *app);

/* Under vyoma_names_lock. */
void vyoma_transfer_count(struct vyoma_app *app);
void vyoma_transfer_device(struct vyoma_app *end, struct vyoma_app *old, struct vyoma_app *new);
void vyoma_transfer_device_end(struct vyoma_app *end, struct vyoma_app *driver);

/* What a handover puts into inboxes. Each is allocated ahead, and is NULL once it is delivered. */
struct vyoma_handover_lines {
	struct vyoma_chunk *offer;
	struct vyoma_chunk *view; /* of the state */
	struct vyoma_chunk *done;
};

void vyoma_transfer_state(struct vyoma_app *heir, struct vyoma_handover_lines *lines,
			  struct vyoma_chunk *state);
bool vyoma_transfer_begin(struct vyoma_app *old, struct vyoma_app *heir,
			  struct vyoma_handover_lines *lines);
void vyoma_transfer_finish(struct vyoma_app *old, struct vyoma_app *heir,
			   struct vyoma_handover_lines *lines, struct vyoma_chunk *state,
			   bool by_force);
bool vyoma_transfer_take_due(struct vyoma_app *heir);

#endif
