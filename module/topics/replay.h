/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_TOPICS_REPLAY_H
#define VYOMA_TOPICS_REPLAY_H

#include "inbox/transfer.h"

void vyoma_replay_start(struct vyoma_app *app);
void vyoma_replay_more(struct vyoma_app *app);

/* An heir fetches its kept lines as it reads its state, and so pays for them itself. */
static inline void vyoma_replay_if_due(struct vyoma_app *app)
{
	if (unlikely(READ_ONCE(app->inbox.kept_due)) && vyoma_transfer_take_due(app))
		vyoma_replay_start(app);
}

#endif
