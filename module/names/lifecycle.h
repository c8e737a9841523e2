/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_NAMES_LIFECYCLE_H
#define VYOMA_NAMES_LIFECYCLE_H

#include "core/app.h"

struct vyoma_handover;

struct vyoma_app *vyoma_app_new(void);

int vyoma_names_claim(struct vyoma_app *app, enum vyoma_role role, struct vyoma_handover *handover);
int vyoma_names_reserve(const struct vyoma_name *name, u32 flags, u32 inbox_size,
			struct vyoma_topics *topics);
void vyoma_names_ready(struct vyoma_app *app);
void vyoma_names_end_hold(struct vyoma_app *app);
int vyoma_names_abandon(struct vyoma_app *app);
void vyoma_names_release(struct vyoma_app *app, const struct vyoma_death *death);
void vyoma_names_close_device(struct vyoma_app *end);
void vyoma_names_exit(void);

/* An app is ready at its first read, poll or message, unless it will say so itself. */
static inline void vyoma_names_active(struct vyoma_app *app)
{
	if (unlikely(!READ_ONCE(app->ready)) && !(app->flags & VYOMA_APP_NOTIFY))
		vyoma_names_ready(app);
}

#endif
