// SPDX-License-Identifier: MIT
/*
 * A box does not know who has lines for it. So whoever waits leaves a knock with the broker, which
 * the box finds when it connects, and answers. Nobody polls quickly, and nothing goes to all boxes.
 */

#include "link/base/loop.h"
#include "link/lines/peer.h"

#define PEERS_MAX 8192
#define WAIT_MIN_MS 1000
#define WAIT_MAX_MS (5 * 60 * 1000)

/* Two clocks drift apart by one part in 1,000 at worst, if NTP pulls each its own way. */
#define DRIFT_PARTS 500
#define CLOCK_FRESH_MS (60 * 1000)

/* Both clocks are cut off at a millisecond, and the module's timer starts after one is read. */
#define MARGIN_MS 3

static struct table peers = { by_name };
static LIST_HEAD(, peer) all;

struct peer *peer_find(const char *box)
{
	return table_find(&peers, box);
}

struct peer *peer_get(const char *box)
{
	struct peer *peer = peer_find(box);

	if (peer || peers.count == PEERS_MAX)
		return peer;
	peer = vyoma_need(calloc(1, sizeof(*peer)));
	snprintf(peer->box, sizeof(peer->box), "%s", box);
	peer->outlets.compare = by_name;
	peer->calls.compare = by_number;
	TAILQ_INIT(&peer->calls_in_order);
	table_add(&peers, peer);
	LIST_INSERT_HEAD(&all, peer, link);
	return peer;
}

/* The loop's time would not do: the message may have been sent after the loop woke. */
void peer_heard(struct peer *peer, const struct vyoma_boxmsg *message)
{
	peer->session = message->session;
	peer->clock = message->clock;
	peer->heard_at = vyoma_now_ms();
	peer->knock_wait = 0;
}

int longer_wait(int wait)
{
	if (!wait)
		return WAIT_MIN_MS;
	return wait < WAIT_MAX_MS / 2 ? 2 * wait : WAIT_MAX_MS;
}

void peer_knock(struct peer *peer)
{
	if ((peer->knock_wait && loop_now() < peer->next_knock) || post_knock(peer->box))
		return;
	peer->knock_stands = true;
	peer->knock_wait = longer_wait(peer->knock_wait);
	peer->next_knock = loop_now() + peer->knock_wait;
}

/* A knock that was not answered stays, so that the peer's return ends the backoff. */
void peer_rest(struct peer *peer)
{
	if (peer->knock_stands && !peer->knock_wait) {
		post_withdraw_knock(peer->box);
		peer->knock_stands = false;
	}
}

void peers_knock_again(void)
{
	struct peer *peer;

	LIST_FOREACH(peer, &all, link)
	{
		peer->knock_wait = 0;
		if (!LIST_EMPTY(&peer->busy))
			peer_knock(peer);
	}
}

/* The peer read its clock before we heard of it, so the time on the way only makes this earlier. */
bool peer_deadline(const struct peer *peer, int64_t deadline, uint64_t *until)
{
	int64_t span = deadline - peer->heard_at;

	if (!peer->session || peer->knock_wait || loop_now() - peer->heard_at > CLOCK_FRESH_MS)
		return false;
	span -= span / DRIFT_PARTS + MARGIN_MS;
	*until = peer->clock + (span > 0 ? span : 0);
	return true;
}
