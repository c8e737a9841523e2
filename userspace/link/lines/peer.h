/* SPDX-License-Identifier: MIT */
/* A box that this one sends to: whether it answers, and what its clock says. */
#ifndef VYOMA_LINK_PEER_H
#define VYOMA_LINK_PEER_H

#include <sys/queue.h>

#include "link/lines/post.h"
#include "link/lines/table.h"

struct peer {
	char box[BOX_SIZE];
	LIST_ENTRY(peer) link;

	/* From its latest message. The session is 0 until there is one. */
	uint64_t session, clock;
	int64_t heard_at;

	bool knock_stands; /* the broker may have one */
	int knock_wait; /* 0 if the last knock was answered */
	int64_t next_knock;

	/* These are outlet.c's. */
	struct table outlets;
	LIST_HEAD(, outlet) busy; /* those that wait for the peer */

	/* And these are caller.c's. */
	struct table calls;
	TAILQ_HEAD(, call) calls_in_order;
	uint64_t last_call;
};

struct peer *peer_find(const char *box);

/* Finds or makes one, which lasts until the end. Returns NULL if there are too many. */
struct peer *peer_get(const char *box);

void peer_heard(struct peer *peer, const struct vyoma_boxmsg *message);

/* Returns the pause that follows one of @wait ms, which is 0 at first. */
int longer_wait(int wait);

/* Asks for a "here". While the peer is silent, it does that more and more rarely. */
void peer_knock(struct peer *peer);

/* Nothing waits for the peer any longer. */
void peer_rest(struct peer *peer);

/* The broker is back, and may have lost both messages and knocks. */
void peers_knock_again(void);

/*
 * Finds a time that the peer's clock is sure to have reached by our @deadline. Returns false if
 * that clock has not been heard lately, or the peer has since fallen silent.
 */
bool peer_deadline(const struct peer *peer, int64_t deadline, uint64_t *until);

#endif
