/* SPDX-License-Identifier: MIT */
/* The calls that apps of this box have made to another. */
#ifndef VYOMA_LINK_CALLER_H
#define VYOMA_LINK_CALLER_H

#include <linux/vyoma_link.h>

#include "link/base/loop.h"
#include "link/lines/peer.h"

struct call {
	uint64_t id; /* among those to its peer */
	TAILQ_ENTRY(call) in_order;
	struct peer *peer;
	struct vyoma_name caller;
	uint64_t local_id; /* the module's */
	int64_t deadline;

	/* The link that may have it, or 0 if none can; and the deadline that this was given. */
	uint64_t session, until;
	uint64_t copies, first_copy; /* the first that went to that session */

	/* These are outlet.c's. */
	struct outlet *outlet;
	TAILQ_ENTRY(call) in_outlet;
	struct timer timer;
	uint64_t before; /* the number of the line that follows it, or 0 if there is none yet */
	bool sent;

	size_t len;
	char body[];
};

/* @to is the callee without its box. Returns NULL if the call has been failed instead. */
struct call *call_new(struct peer *peer, const struct vyoma_outbound *outbound,
		      const struct vyoma_name *to);
void call_free(struct call *call);

/* Fails a call for which there is no room. */
void call_refuse(const struct vyoma_outbound *outbound);

/*
 * Sends a copy, at the place in its stream that @message has. With -EAGAIN the peer's clock has to
 * be heard first. With -EMSGSIZE the call has been failed. It also fails as post() does.
 */
int call_send(struct call *call, struct vyoma_boxmsg *message);

/* Finds the call that an outcome from @peer is for, if that is still under way. */
struct call *call_find(struct peer *peer, const struct vyoma_boxmsg *outcome);

/* Tells the caller of an "answer" or of "failed". */
void call_conclude(const struct call *call, const struct vyoma_boxmsg *outcome);

/* Takes note of "stale". Returns true if that proves that the call has not run, and never will. */
bool call_was_turned_away(struct call *call, const struct vyoma_boxmsg *stale);

#endif
