/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_INBOX_AUDIENCE_H
#define VYOMA_INBOX_AUDIENCE_H

#include <linux/cleanup.h>

#include "core/endpoint.h"

struct vyoma_audience *vyoma_audiences_new(void);
void vyoma_audiences_free(struct vyoma_audience *audiences);

/* Listing the members anew: under the caller's lock, add each and end; unlocked, grow if need be. */
void vyoma_audience_add_new(struct vyoma_audience *audience, struct vyoma_app *app);
bool vyoma_audience_end_list(struct vyoma_audience *audience);
int vyoma_audience_grow(struct vyoma_audience *audience);

static inline void vyoma_audience_begin_list(struct vyoma_audience *audience)
{
	audience->gathered = 0;
	audience->generation = 0;
}

static inline void vyoma_audience_add(struct vyoma_audience *audience, struct vyoma_app *app)
{
	if (audience->gathered >= audience->count ||
	    audience->members[audience->gathered].app != app)
		vyoma_audience_add_new(audience, app);
	audience->gathered++;
}

int vyoma_audience_append(struct vyoma_audience *audience, const char *text, size_t len);
void vyoma_audience_trim(struct vyoma_audience *audience);

/* Whether the latest line has yet to be posted to @member. */
static inline bool vyoma_member_lacks_line(const struct vyoma_member *member)
{
	/* Pairs with the release in vyoma_inbox_unfollow(). */
	return !smp_load_acquire(&member->following) && member->line != member->audience->lines;
}

void vyoma_inbox_follow(struct vyoma_member *member);
void vyoma_inbox_unfollow(struct vyoma_inbox *inbox);

/* Comes before any change to the end of the queue, and before any use of the inbox's counts. */
static __always_inline void vyoma_inbox_catch_up(struct vyoma_inbox *inbox)
{
	if (unlikely(inbox->following))
		vyoma_inbox_unfollow(inbox);
}

static inline void vyoma_inbox_lock(struct vyoma_app *app) __acquires(&app->inbox.lock)
{
	spin_lock(&app->inbox.lock);
	vyoma_inbox_catch_up(&app->inbox);
}

DEFINE_GUARD(inbox, struct vyoma_app *, vyoma_inbox_lock(_T), spin_unlock(&_T->inbox.lock))

/* Brings the inbox's counts up to date. */
static inline void vyoma_inbox_sync(struct vyoma_app *app)
{
	vyoma_inbox_lock(app);
	spin_unlock(&app->inbox.lock);
}

#endif
