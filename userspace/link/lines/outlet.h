/* SPDX-License-Identifier: MIT */
/* The sending end of a stream: all lines and calls for one app of another box. */
#ifndef VYOMA_LINK_OUTLET_H
#define VYOMA_LINK_OUTLET_H

#include <linux/vyoma_link.h>

#include "link/lines/peer.h"

/* Takes up the lines that the spool has kept. */
void outlets_start(void);

void outlet_send(const struct vyoma_outbound *outbound);

/* What @peer has said: "here", "ack", and the three outcomes of a call. */
void outlets_probe(struct peer *peer);
void outlet_acked(struct peer *peer, const struct vyoma_boxmsg *ack);
void outlet_outcome(struct peer *peer, const struct vyoma_boxmsg *outcome);

#endif
