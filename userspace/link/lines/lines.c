// SPDX-License-Identifier: MIT
/* Sorts what comes from the module, and what comes from other boxes. */

#include "link/lines/lines.h"
#include "link/broker/broker.h"
#include "link/lines/admit.h"
#include "link/lines/callee.h"
#include "link/lines/inlet.h"
#include "link/lines/outlet.h"
#include "link/lines/position.h"

/* Of a box that we have sent nothing to, nothing is kept. */
static void hear_back(struct peer *peer, const struct vyoma_boxmsg *message)
{
	if (!peer)
		return;
	peer_heard(peer, message);
	if (message->kind == VYOMA_BOXMSG_HERE)
		outlets_probe(peer);
	else if (message->kind == VYOMA_BOXMSG_ACK)
		outlet_acked(peer, message);
	else
		outlet_outcome(peer, message);
}

static void receive(const char *box, const struct vyoma_boxmsg *message)
{
	if (message->kind == VYOMA_BOXMSG_KNOCK)
		post(box, &(struct vyoma_boxmsg){ .kind = VYOMA_BOXMSG_HERE });
	else if (message->kind == VYOMA_BOXMSG_LINES || message->kind == VYOMA_BOXMSG_CALL)
		inlet_receive(box, message);
	else
		hear_back(peer_find(box), message);
}

static void connected(void *data)
{
	peers_knock_again();
}

void lines_start(const struct vyoma_link_settings *settings)
{
	static struct broker_listener listener = { .up = connected };

	admit_start(&settings->expose);
	positions_start(settings->expose.count);
	post_start(settings->box, receive);
	outlets_start();
	broker_listen(&listener);
}

bool lines_read(const char *line, size_t len)
{
	struct vyoma_outbound outbound;

	if (!vyoma_outbound_parse(&outbound, line, len))
		return callee_read(line, len);
	if (outbound.step != VYOMA_LINK_CALL)
		admit_replies(&outbound.from, outbound.to.text);
	outlet_send(&outbound);
	return true;
}

void lines_stop(void)
{
	inlets_stop();
	positions_stop();
}
