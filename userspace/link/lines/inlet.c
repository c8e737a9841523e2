// SPDX-License-Identifier: MIT
/*
 * A line is acknowledged once the module has it, and not before. What an app has no room for waits
 * here, in memory, and is still in its sender's spool. An inlet exists only while something waits
 * in it; of a stream at rest there is just its position.
 */

#include <inttypes.h>
#include <linux/vyoma_text.h>
#include <sys/queue.h>

#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/lines/admit.h"
#include "link/lines/callee.h"
#include "link/lines/inlet.h"
#include "link/lines/module.h"
#include "link/lines/position.h"
#include "link/lines/table.h"

/* Past any of these, messages are thrown away, and their senders send them again in time. */
#define INLET_BYTES_MAX (1 << 20)
#define APP_BYTES_MAX (4 << 20)
#define WAITING_BYTES_MAX (16 << 20)

/* The module does not say when an inbox has room again. */
#define RETRY_MIN_MS 1
#define RETRY_MAX_MS 1000

/* As for a reply on one box. Tools share a stream, so one that hangs would hold up the others. */
#define TOOL_PATIENCE_MS 2000

#define NOTES_PER_MINUTE 20

/* A copy of a message, and how far it has been handed in. */
struct parcel {
	TAILQ_ENTRY(parcel) link;
	size_t size;
	uint64_t tag; /* of a call */
	struct position at; /* of @line, or of what follows if there is no more */
	bool has_line;
	struct vyoma_boxmsg_line line;
	char body[];
};

/* What all boxes have waiting for one app, so that an absent one leaves room for the others. */
struct backlog {
	char app[VYOMA_NAME_SIZE];
	size_t bytes, inlets;
};

struct inlet {
	char key[POSITION_KEY_SIZE];
	char box[BOX_SIZE];
	struct vyoma_name stream;
	struct position done, have;
	bool is_worth_saving; /* strangers whose every line is refused leave no trace */
	TAILQ_HEAD(, parcel) parcels;
	size_t bytes;
	struct backlog *backlog;
	struct timer retry;
	int wait;
	int64_t moved_at;
};

static struct table inlets = { by_name }, backlogs = { by_name };
static size_t waiting_bytes;
static bool stopped;

static void acknowledge(const struct inlet *inlet, uint64_t missing_in_round)
{
	struct vyoma_boxmsg ack = { .kind = VYOMA_BOXMSG_ACK,
				    .stream = inlet->stream,
				    .series = inlet->have.series,
				    .have = inlet->have.seq,
				    .round = missing_in_round };

	ack.done = inlet->done.series == ack.series ? inlet->done.seq : 0;
	post(inlet->box, &ack);
}

static bool has_waited_enough(const struct inlet *inlet)
{
	return !strcmp(inlet->stream.text, VYOMA_BOXMSG_TOOLS) && !is_exposed(VYOMA_BOXMSG_TOOLS) &&
	       loop_now() - inlet->moved_at >= TOOL_PATIENCE_MS;
}

static const char *judge_run(struct inlet *inlet, struct vyoma_inbound *inbound,
			     const struct vyoma_boxmsg_line *line)
{
	const char *refusal = vyoma_drop_word(VYOMA_DROP_TOO_LONG);

	if (module_prepare(inbound, line, inlet->box))
		refusal = admit_refusal(inbound);
	inlet->is_worth_saving |= !refusal;
	return refusal;
}

/* Returns false if the app has no room for the next line. */
static bool hand_in_lines(struct inlet *inlet, struct parcel *parcel)
{
	struct vyoma_boxmsg_line *line = &parcel->line;
	const char *refusal = NULL;
	struct vyoma_inbound inbound;
	uint64_t delivered = 0;

	for (bool first = true; parcel->has_line; first = false) {
		if (first || line->begins_run)
			refusal = judge_run(inlet, &inbound, line);
		if (refusal) {
			count_drop(refusal, 1);
		} else if (module_hand_in(&inbound, line->text, line->len)) {
			inlet->moved_at = loop_now();
			if (inbound.dropped)
				count_drop(vyoma_drop_word(inbound.dropped), 1);
			delivered += !inbound.dropped;
		} else if (has_waited_enough(inlet)) {
			count_drop(vyoma_drop_word(VYOMA_DROP_STUCK), 1);
		} else {
			break;
		}
		parcel->at.seq++;
		parcel->has_line = vyoma_boxmsg_next(line);
	}
	if (delivered)
		count("lines-in", delivered);
	inlet->done = parcel->at;
	return !parcel->has_line;
}

static void remove_parcel(struct inlet *inlet, struct parcel *parcel)
{
	TAILQ_REMOVE(&inlet->parcels, parcel, link);
	inlet->bytes -= parcel->size;
	inlet->backlog->bytes -= parcel->size;
	waiting_bytes -= parcel->size;
	free(parcel);
}

/* The line ahead of them can wait for days. */
static void remove_late_calls(struct inlet *inlet)
{
	for (struct parcel *parcel = TAILQ_FIRST(&inlet->parcels), *next; parcel; parcel = next) {
		next = TAILQ_NEXT(parcel, link);
		if (!parcel->tag || !callee_is_over(parcel->tag))
			continue;
		callee_fail(parcel->tag, vyoma_drop_word(VYOMA_DROP_TIMEOUT));
		remove_parcel(inlet, parcel);
	}
}

static struct backlog *join_backlog(const char *app)
{
	struct backlog *backlog = table_find(&backlogs, app);

	if (!backlog) {
		backlog = vyoma_need(calloc(1, sizeof(*backlog)));
		stpcpy(backlog->app, app);
		table_add(&backlogs, backlog);
	}
	backlog->inlets++;
	return backlog;
}

static void leave_backlog(struct backlog *backlog)
{
	if (--backlog->inlets)
		return;
	table_remove(&backlogs, backlog);
	free(backlog);
}

/* Hands in as much as the app takes. Returns whether that has moved the position. */
static bool drain(struct inlet *inlet)
{
	struct position before = inlet->done;
	struct parcel *parcel;

	while ((parcel = TAILQ_FIRST(&inlet->parcels)) &&
	       (parcel->tag ? callee_start(parcel->tag, &parcel->line) :
			      hand_in_lines(inlet, parcel))) {
		remove_parcel(inlet, parcel);
		inlet->wait = 0;
	}
	if (before.series == inlet->done.series && before.seq == inlet->done.seq)
		return false;
	if (inlet->is_worth_saving)
		position_save(inlet->key, inlet->done);
	inlet->wait = 0;
	return true;
}

/* Frees an inlet that is empty, and comes back later to one that is not. */
static void leave(struct inlet *inlet)
{
	if (TAILQ_EMPTY(&inlet->parcels)) {
		timer_cancel(&inlet->retry);
		leave_backlog(inlet->backlog);
		table_remove(&inlets, inlet);
		free(inlet);
	} else if (!timer_is_set(&inlet->retry)) {
		inlet->wait = inlet->wait ? 2 * inlet->wait : RETRY_MIN_MS;
		inlet->wait = inlet->wait < RETRY_MAX_MS ? inlet->wait : RETRY_MAX_MS;
		/* Those that have waited long share one wake-up. */
		timer_set(&inlet->retry, (loop_now() / inlet->wait + 1) * inlet->wait);
	}
}

static void retry(void *data)
{
	struct inlet *inlet = data;
	size_t bytes = inlet->bytes;

	if (stopped)
		return;
	/* A slow reader takes a few lines at a time. Only a whole message frees the sender's window. */
	if (drain(inlet) && inlet->bytes < bytes)
		acknowledge(inlet, 0);
	if (inlet->wait == RETRY_MAX_MS)
		remove_late_calls(inlet);
	leave(inlet);
}

static struct inlet *get_inlet(const char *box, const struct vyoma_name *stream)
{
	char key[POSITION_KEY_SIZE];
	struct inlet *inlet;

	position_key(key, stream->text, box);
	inlet = table_find(&inlets, key);
	if (inlet)
		return inlet;
	inlet = vyoma_need(calloc(1, sizeof(*inlet)));
	stpcpy(inlet->key, key);
	stpcpy(inlet->box, box);
	inlet->stream = *stream;
	inlet->backlog = join_backlog(stream->text);
	inlet->done = inlet->have = position_load(key);
	inlet->is_worth_saving = inlet->done.seq || is_exposed(stream->text);
	TAILQ_INIT(&inlet->parcels);
	inlet->retry = (struct timer){ .fire = retry, .data = inlet };
	inlet->moved_at = loop_now();
	table_add(&inlets, inlet);
	return inlet;
}

static bool may_note(void)
{
	static int64_t minute;
	static unsigned int notes;

	if (minute != loop_now() / 60000) {
		minute = loop_now() / 60000;
		notes = 0;
	}
	return notes++ < NOTES_PER_MINUTE;
}

/* Moves on to where the sender says that the stream begins. No loss passes in silence. */
static void catch_up(struct inlet *inlet, const struct vyoma_boxmsg *message)
{
	struct position *have = &inlet->have;
	bool same_series = have->seq && have->series == message->series;

	if (same_series && have->seq >= message->first)
		return;
	if (have->seq) {
		count("gaps", 1);
		if (!same_series && may_note())
			note("%s has begun a new series of lines for %s: it has lost its spool, and what was in that",
			     inlet->box, inlet->stream.text);
		else if (same_series && may_note())
			note("the lines from %s for %s jump from number %" PRIu64 " to %" PRIu64
			     ": its spool was full, or a link has not ended in good order",
			     inlet->box, inlet->stream.text, have->seq, (uint64_t)message->first);
	}
	*have = (struct position){ message->series, message->first };
	if (!TAILQ_EMPTY(&inlet->parcels))
		return;
	inlet->done = *have;
	if (inlet->is_worth_saving)
		position_save(inlet->key, inlet->done);
}

static struct parcel *add_parcel(struct inlet *inlet, const struct vyoma_boxmsg *message)
{
	size_t size = sizeof(struct parcel) + message->len;
	struct parcel *parcel = vyoma_need(malloc(size));

	*parcel = (struct parcel){ .size = size + sizeof(*inlet),
				   .at = { message->series, message->seq },
				   .line = { parcel->body, parcel->body + message->len } };
	memcpy(parcel->body, message->body, message->len);
	parcel->has_line = vyoma_boxmsg_next(&parcel->line);
	TAILQ_INSERT_TAIL(&inlet->parcels, parcel, link);
	inlet->bytes += parcel->size;
	inlet->backlog->bytes += parcel->size;
	waiting_bytes += parcel->size;
	return parcel;
}

/* Whether what waits in all inlets, less @own bytes of this one, is within its bounds. */
static bool others_leave_room(const struct inlet *inlet, size_t own)
{
	return inlet->backlog->bytes - own < APP_BYTES_MAX &&
	       waiting_bytes - own < WAITING_BYTES_MAX;
}

/* An empty inlet always has room, since its app may well take all at once. */
static bool has_room(const struct inlet *inlet)
{
	return !inlet->bytes || (inlet->bytes < INLET_BYTES_MAX && others_leave_room(inlet, 0));
}

/* Tries the one parcel of an inlet at once, and keeps what is left of it if there is room. */
static void try_first(struct inlet *inlet)
{
	uint64_t tag = TAILQ_FIRST(&inlet->parcels)->tag;

	drain(inlet);
	if (!inlet->bytes || others_leave_room(inlet, inlet->bytes))
		return;
	remove_parcel(inlet, TAILQ_FIRST(&inlet->parcels));
	inlet->have = inlet->done;
	if (tag)
		callee_fail(tag, vyoma_drop_word(VYOMA_DROP_FULL));
}

static void take_lines(struct inlet *inlet, const struct vyoma_boxmsg *message)
{
	uint64_t end = message->seq + message->lines;
	struct parcel *parcel;

	if (end > inlet->have.seq && has_room(inlet)) {
		parcel = add_parcel(inlet, message);
		for (; parcel->at.seq < inlet->have.seq; parcel->at.seq++)
			vyoma_boxmsg_next(&parcel->line);
		inlet->have.seq = end;
		if (parcel != TAILQ_FIRST(&inlet->parcels))
			return;
		try_first(inlet);
	}
	acknowledge(inlet, 0);
}

static void take_call(struct inlet *inlet, const struct vyoma_boxmsg *message)
{
	uint64_t tag = callee_accept(inlet->box, message);
	struct parcel *parcel;

	if (!tag)
		return;
	if (!has_room(inlet)) {
		callee_fail(tag, vyoma_drop_word(VYOMA_DROP_FULL));
		return;
	}
	parcel = add_parcel(inlet, message);
	parcel->tag = tag;
	if (parcel == TAILQ_FIRST(&inlet->parcels))
		try_first(inlet);
}

/* The answer is the same for every copy, so nothing need be remembered. */
static void deny_call(const char *box, const struct vyoma_boxmsg *call)
{
	const char *word = vyoma_drop_word(VYOMA_DROP_DENIED);

	count_drop("not-exposed", 1);
	post(box, &(struct vyoma_boxmsg){ .kind = VYOMA_BOXMSG_FAILED,
					  .for_session = call->session,
					  .id = call->id,
					  .body = word,
					  .len = strlen(word) });
}

void inlet_receive(const char *box, const struct vyoma_boxmsg *message)
{
	bool is_call = message->kind == VYOMA_BOXMSG_CALL;
	struct inlet *inlet;

	if (stopped || (is_call && !callee_is_new(box, message)))
		return;
	if (is_call && !is_exposed(message->stream.text)) {
		deny_call(box, message);
		return;
	}
	inlet = get_inlet(box, &message->stream);
	catch_up(inlet, message);
	if (message->seq > inlet->have.seq)
		acknowledge(inlet, message->round);
	else if (is_call)
		take_call(inlet, message);
	else
		take_lines(inlet, message);
	leave(inlet);
}

void inlets_stop(void)
{
	stopped = true;
}
