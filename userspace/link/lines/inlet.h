/* SPDX-License-Identifier: MIT */
/* The receiving end of a stream: all lines and calls from one box for one app of this one. */
#ifndef VYOMA_LINK_INLET_H
#define VYOMA_LINK_INLET_H

#include "link/lines/post.h"

/* Takes "lines" or a "call". */
void inlet_receive(const char *box, const struct vyoma_boxmsg *message);

/* Nothing more is handed in, so the positions that the spool has are final. */
void inlets_stop(void);

#endif
