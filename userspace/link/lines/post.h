/* SPDX-License-Identifier: MIT */
/* Messages to and from other boxes, as the broker carries them: at most once, and in order. */
#ifndef VYOMA_LINK_POST_H
#define VYOMA_LINK_POST_H

#include <linux/vyoma_boxmsg.h>

#include "lib/base/util.h"

#define BOX_SIZE (VYOMA_BOX_MAX + 1)

/* @receive gets each sound message for this box. */
void post_start(const char *own_box,
		void (*receive)(const char *box, const struct vyoma_boxmsg *message));

uint64_t post_session(void);

/* Fills in the session and the clock, and sends. It fails as broker_publish() does. */
int post(const char *box, struct vyoma_boxmsg *message);

/* Whether a message for @box would get on its way. */
bool post_is_open(const char *box);

/* Whether more lines may be posted. If not, the function of post_on_room() is called in time. */
bool post_has_room(void);
void post_on_room(void (*has_room)(void));

/* The broker keeps a knock until it is withdrawn, so @box hears it whenever it connects. */
int post_knock(const char *box);
void post_withdraw_knock(const char *box);

#endif
