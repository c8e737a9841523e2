/* SPDX-License-Identifier: MIT */
/* For spool.c: what the queues need of the disk, and what it has done for them. */
#ifndef VYOMA_LINK_QUEUE_H
#define VYOMA_LINK_QUEUE_H

#include "link/spool/spool.h"
#include "link/spool/store.h"

/* Takes over what an open has found. @changed is called when there is work for the disk. */
void queues_start(const struct job *open, void (*changed)(void));

/* The bytes of the records that are in memory only. */
size_t queues_unsaved(void);

/* When the oldest change was made that the disk lacks, or VYOMA_NEVER. */
int64_t queues_dirty_since(void);

void queues_save(struct job *commit);

/* Returns whether a queue waits for records, which @load then asks for. */
bool queues_want_load(struct job *load);

/* Takes the outcome of a commit or a load. */
void queues_finish(struct job *job);

/* Drops the oldest records that are in memory only, until at most @most bytes of them are left. */
void queues_shed(size_t most, const char *reason);

void queues_state(struct spool_state *state);

#endif
