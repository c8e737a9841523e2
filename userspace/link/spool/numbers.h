/* SPDX-License-Identifier: MIT */
/*
 * Keeps numbers from being used twice, without a write for each. The disk says how far they may go,
 * and a start after an unclean end begins beyond that. Where the disk cannot, the series changes.
 */
#ifndef VYOMA_LINK_NUMBERS_H
#define VYOMA_LINK_NUMBERS_H

#include "link/spool/store.h"

/*
 * Takes what an open found, and the highest number that any queue has used. Returns whether the
 * queues can go on from where they were, which needs @may_go_on and a clean end.
 */
bool numbers_start(const struct job *open, uint64_t highest, bool may_go_on);

/* The first number of a queue that has none yet, or cannot go on. */
uint64_t numbers_floor(void);

/* Before a record gets the number @seq. That may change the series. */
void numbers_use(uint64_t seq);

bool numbers_are_dirty(void);
void numbers_save(struct job *job);
void numbers_saved(bool durable);
void numbers_unsave(void);

#endif
