/* SPDX-License-Identifier: MIT */
/* Lines for another box as records of the spool, and a run of those as the body of one message. */
#ifndef VYOMA_LINK_BATCH_H
#define VYOMA_LINK_BATCH_H

#include <linux/vyoma_boxmsg.h>
#include <linux/vyoma_link.h>

#include "link/spool/spool.h"

/* A batch ends with the line that takes it to this size. */
#define BATCH_BYTES (32 << 10)

/* @to is the target without its box. Returns the line's number. */
uint64_t batch_store(struct queue *queue, const struct vyoma_outbound *outbound,
		     const struct vyoma_name *to);

/*
 * Fills in the body and the lines of @message, whose stream is set. It begins with @record, just read
 * from @queue, and goes on while numbers follow each other, below the number @before and the size
 * @bytes. The cursor is left behind the last line. There is none if @record is damaged. The body
 * lasts until the next call.
 */
void batch_fill(struct vyoma_boxmsg *message, struct queue *queue, struct spool_record record,
		uint64_t before, size_t bytes);

#endif
