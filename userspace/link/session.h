/* SPDX-License-Identifier: MIT */
/* The broker keeps a box's subscriptions for good. This ends those that it no longer wants. */
#ifndef VYOMA_LINK_SESSION_H
#define VYOMA_LINK_SESSION_H

/* After every broker_subscribe(), and broker_start(). */
void session_start(void);

#endif
