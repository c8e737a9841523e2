// SPDX-License-Identifier: MIT
/* A record is the head of a run and then the text. A batch leaves out the heads that repeat. */

#include "link/lines/batch.h"

#define BODY_MAX (BATCH_BYTES + VYOMA_BOXMSG_RUN_MAX + VYOMA_TEXT_MAX + 2)

_Static_assert(VYOMA_BOXMSG_HEAD_MAX + BODY_MAX <= VYOMA_BOXMSG_MAX, "a batch fits a message");

struct batch {
	struct vyoma_boxmsg *message;
	const char *run; /* the latest head, in the body */
	size_t run_len;
};

static char body[BODY_MAX];

uint64_t batch_store(struct queue *queue, const struct vyoma_outbound *outbound,
		     const struct vyoma_name *to)
{
	char run[VYOMA_BOXMSG_RUN_MAX];
	size_t len = vyoma_boxmsg_put_run(run, (char)outbound->step, &outbound->from, to);

	return queue_add(queue, run, len, outbound->text, outbound->len);
}

/* Returns the length of the head of @record, or 0 if the other box would refuse that. */
static size_t check_run(const struct spool_record *record, const struct vyoma_name *stream)
{
	struct vyoma_boxmsg_line line;
	const char *end = vyoma_boxmsg_get_run(&line, record->data, record->data + record->len);

	if (!end || (line.step != VYOMA_LINK_LINE && line.step != VYOMA_LINK_REPLY) ||
	    !vyoma_name_equal(vyoma_boxmsg_stream_of(&line.to), stream))
		return 0;
	return end - record->data;
}

/* A damaged record would spoil its whole message, each time that it was sent. */
static bool append(struct batch *batch, const struct spool_record *record)
{
	struct vyoma_boxmsg *message = batch->message;
	bool repeats = batch->run && record->len >= batch->run_len &&
		       !memcmp(record->data, batch->run, batch->run_len);
	size_t head = repeats ? batch->run_len : check_run(record, &message->stream);
	size_t len = record->len - head;

	if (!head || len > VYOMA_TEXT_MAX || memchr(record->data + head, '\n', len))
		return false;
	if (!repeats) {
		batch->run = memcpy(body + message->len, record->data, head);
		batch->run_len = head;
		message->len += head;
	}
	message->len += vyoma_boxmsg_put_line(body + message->len, record->data + head, len);
	message->lines++;
	return true;
}

void batch_fill(struct vyoma_boxmsg *message, struct queue *queue, struct spool_record record,
		uint64_t before, size_t bytes)
{
	struct batch batch = { message };
	uint64_t series = record.series, seq = record.seq;

	message->body = body;
	while (record.series == series && record.seq == seq && append(&batch, &record)) {
		if (++seq >= before || message->len >= bytes || !queue_next(queue, &record))
			return;
	}
	queue_seek(queue, seq);
}
