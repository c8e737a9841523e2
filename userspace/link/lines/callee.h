/* SPDX-License-Identifier: MIT */
/* The calls that other boxes have made to apps of this one. */
#ifndef VYOMA_LINK_CALLEE_H
#define VYOMA_LINK_CALLEE_H

#include "link/lines/post.h"

/* Returns whether @call is new and in time. If not, its box has been told what there is to tell. */
bool callee_is_new(const char *box, const struct vyoma_boxmsg *call);

/* Records a new call, so that no copy of it runs. Returns its tag, or 0 if there is no room. */
uint64_t callee_accept(const char *box, const struct vyoma_boxmsg *call);

/* Hands in the call with @tag, unless it is over. Returns false if that is to be tried later. */
bool callee_start(uint64_t tag, const struct vyoma_boxmsg_line *line);

/* Whether its caller has stopped waiting for it. */
bool callee_is_over(uint64_t tag);

void callee_fail(uint64_t tag, const char *reason);

/* Takes a line of the link's stdin. Returns false if it is not the outcome of a call. */
bool callee_read(const char *line, size_t len);

#endif
