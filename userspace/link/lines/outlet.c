// SPDX-License-Identifier: MIT
/*
 * Lines stay in the spool until the other box has handed them in. A window of them is in flight. No
 * line is sent again on a guess: a stream that makes no progress knocks, and asks the box that
 * answers how far it has come. Since the broker keeps the order, what is missing then is lost.
 */

#include <inttypes.h>
#include <sys/param.h>

#include "link/base/counters.h"
#include "link/lines/batch.h"
#include "link/lines/caller.h"
#include "link/lines/outlet.h"

#define QUEUE_PREFIX "to/"
#define SALT_PREFIX "salt/"
#define KEY_SIZE (sizeof(SALT_PREFIX) + VYOMA_NAME_SIZE + BOX_SIZE)

#define OUTLETS_MAX 1024 /* to one box, whose senders can make our apps reply */
#define WINDOW_BYTES (128 << 10)

/* Once this many messages are in flight, new lines gather into larger ones. */
#define FLIGHTS_MAX 16

struct flight {
	uint64_t end; /* the number after its last line */
	size_t bytes;
};

struct outlet {
	char name[VYOMA_NAME_SIZE];
	struct vyoma_name stream;
	struct peer *peer;
	struct queue *queue;

	/* The lines from @acked up to @sent are in flight. They are of one series, with no gap. */
	uint64_t series, acked, sent;
	struct flight flights[FLIGHTS_MAX];
	size_t flight_count, flight_bytes;
	uint64_t never_sent; /* no run of this spool has sent a number from this on */
	bool has_asked, has_heard; /* in this run and series: see ask_position() */
	uint64_t salt; /* see renumber() */
	uint64_t round;
	bool may_rewind;
	size_t batch_bytes;

	TAILQ_HEAD(calls, call) calls;
	struct call *unsent; /* none before this one is to be sent */

	bool is_ready, is_busy;
	TAILQ_ENTRY(outlet) ready_link;
	LIST_ENTRY(outlet) busy_link;
	struct timer silence;
	int wait;
};

static TAILQ_HEAD(, outlet) ready = TAILQ_HEAD_INITIALIZER(ready);

static void take_turns(void *data);
static struct timer turns = { .fire = take_turns };

static void wake(void *data)
{
	struct outlet *outlet = data;

	if (outlet->is_ready)
		return;
	outlet->is_ready = true;
	TAILQ_INSERT_TAIL(&ready, outlet, ready_link);
	timer_soon(&turns);
}

static void wait_anew(struct outlet *outlet, int after)
{
	if (!outlet->is_busy)
		return;
	outlet->wait = longer_wait(after);
	timer_set(&outlet->silence, loop_now() + outlet->wait);
}

static void break_silence(void *data)
{
	struct outlet *outlet = data;

	peer_knock(outlet->peer);
	wait_anew(outlet, outlet->wait);
}

/* An outlet has a timer only while something waits in it. */
static void update_busy(struct outlet *outlet)
{
	bool is_busy = !TAILQ_EMPTY(&outlet->calls) || queue_length(outlet->queue);

	if (is_busy == outlet->is_busy)
		return;
	outlet->is_busy = is_busy;
	if (is_busy) {
		LIST_INSERT_HEAD(&outlet->peer->busy, outlet, busy_link);
		wait_anew(outlet, 0);
		return;
	}
	LIST_REMOVE(outlet, busy_link);
	timer_cancel(&outlet->silence);
	if (LIST_EMPTY(&outlet->peer->busy))
		peer_rest(outlet->peer);
}

/* A full spool may have dropped some of them, or all. */
static uint64_t first_in_flight(const struct outlet *outlet)
{
	return MIN(MAX(queue_first(outlet->queue), outlet->acked), outlet->sent);
}

static struct vyoma_boxmsg place_of(const struct outlet *outlet)
{
	return (struct vyoma_boxmsg){ .kind = VYOMA_BOXMSG_LINES,
				      .stream = outlet->stream,
				      .series = outlet->series ^ outlet->salt,
				      .first = first_in_flight(outlet),
				      .seq = outlet->sent,
				      .round = outlet->round };
}

static void end_call(void *data)
{
	struct call *call = data;
	struct outlet *outlet = call->outlet;

	if (outlet->unsent == call) {
		outlet->unsent = TAILQ_NEXT(call, in_outlet);
		wake(outlet);
	}
	TAILQ_REMOVE(&outlet->calls, call, in_outlet);
	timer_cancel(&call->timer);
	call_free(call);
	update_busy(outlet);
}

static bool has_sent_all(const struct outlet *outlet)
{
	return queue_length(outlet->queue) <= outlet->sent - first_in_flight(outlet);
}

/* Sends the calls whose turn has come. Returns false if lines must wait behind one of them. */
static bool send_calls(struct outlet *outlet)
{
	struct call *call;

	while ((call = outlet->unsent)) {
		struct vyoma_boxmsg message = place_of(outlet);
		int err = 0;

		if (!call->sent && call->deadline > loop_now()) {
			if ((!call->before || outlet->sent < call->before) && !has_sent_all(outlet))
				break;
			err = call_send(call, &message);
		}
		if (err == -EAGAIN)
			peer_knock(outlet->peer);
		if (err && err != -EMSGSIZE)
			return false;
		call->sent = true;
		outlet->unsent = TAILQ_NEXT(call, in_outlet);
		if (err)
			end_call(call);
	}
	return true;
}

/*
 * The other box is told of a gap by the first number that it is to wait for. So a gap is crossed
 * only when all before it has arrived. These two return false until then.
 */
static bool skip_to(struct outlet *outlet, uint64_t series, uint64_t seq)
{
	queue_seek(outlet->queue, outlet->flight_count ? outlet->sent : seq);
	if (outlet->flight_count)
		return false;
	if (series != outlet->series)
		outlet->has_asked = outlet->has_heard = false;
	outlet->series = series;
	outlet->acked = outlet->sent = seq;
	return true;
}

static bool drop_next(struct outlet *outlet, const char *reason)
{
	if (!skip_to(outlet, outlet->series, outlet->sent + 1))
		return false;
	queue_release(outlet->queue, outlet->sent - 1);
	count_drop(reason, 1);
	outlet->batch_bytes = BATCH_BYTES;
	return true;
}

/*
 * No line goes before the other box has said how far it has come. After that, its position could
 * not be told from one that our own lines had led to, and renumber() would never be called.
 */
static void ask_position(struct outlet *outlet, struct vyoma_boxmsg *probe)
{
	queue_seek(outlet->queue, outlet->sent);
	outlet->has_asked = outlet->has_asked || !post(outlet->peer->box, probe);
}

/* Returns whether there may be more to do at once. */
static bool send_lines(struct outlet *outlet)
{
	uint64_t before = outlet->unsent ? outlet->unsent->before : 0;
	struct vyoma_boxmsg message = place_of(outlet);
	struct spool_record record;
	int err;

	if (outlet->flight_count == FLIGHTS_MAX || outlet->flight_bytes >= WINDOW_BYTES ||
	    !queue_next(outlet->queue, &record))
		return false;
	if (record.series != outlet->series || record.seq != outlet->sent)
		return skip_to(outlet, record.series, record.seq);
	if (!outlet->has_heard) {
		ask_position(outlet, &message);
		return false;
	}
	batch_fill(&message, outlet->queue, record, before ?: UINT64_MAX, outlet->batch_bytes);
	if (!message.lines)
		return drop_next(outlet, "damaged");
	err = post(outlet->peer->box, &message);
	if (err == -EMSGSIZE && message.lines == 1)
		return drop_next(outlet, "too-long");
	if (err) {
		/* The broker's limit is not known until a message is past it. */
		if (err == -EMSGSIZE)
			outlet->batch_bytes = MIN(message.len, BATCH_BYTES) / 2;
		queue_seek(outlet->queue, outlet->sent);
		return err == -EMSGSIZE;
	}
	outlet->sent += message.lines;
	outlet->flights[outlet->flight_count++] = (struct flight){ outlet->sent, message.len };
	outlet->flight_bytes += message.len;
	return true;
}

/* Each outlet sends one batch, and then goes to the back. */
static void take_turns(void *data)
{
	struct outlet *outlet;

	while (post_has_room() && (outlet = TAILQ_FIRST(&ready))) {
		TAILQ_REMOVE(&ready, outlet, ready_link);
		outlet->is_ready = false;
		if (post_is_open(outlet->peer->box) && send_calls(outlet) && send_lines(outlet) &&
		    (outlet->unsent || !has_sent_all(outlet)))
			wake(outlet);
		update_busy(outlet);
	}
}

static void resume_turns(void)
{
	timer_soon(&turns);
}

static void resend_calls(struct outlet *outlet)
{
	struct call *call;

	TAILQ_FOREACH(call, &outlet->calls, in_outlet)
		call->sent = false;
	outlet->unsent = TAILQ_FIRST(&outlet->calls);
	wake(outlet);
}

static void land_oldest(struct outlet *outlet)
{
	outlet->flight_bytes -= outlet->flights[0].bytes;
	memmove(outlet->flights, outlet->flights + 1,
		--outlet->flight_count * sizeof(outlet->flights[0]));
}

/* What the other box has, but has not handed in, stays in flight. */
static void rewind_to(struct outlet *outlet, uint64_t have)
{
	outlet->sent = MAX(have, outlet->acked);
	while (outlet->flight_count) {
		size_t last = outlet->flight_count - 1;

		if ((last ? outlet->flights[last - 1].end : outlet->acked) < outlet->sent) {
			outlet->flights[last].end = outlet->sent;
			break;
		}
		outlet->flight_bytes -= outlet->flights[last].bytes;
		outlet->flight_count--;
	}
	queue_seek(outlet->queue, outlet->sent);
	outlet->round++;
	outlet->may_rewind = false;
	count("resends", 1);
	resend_calls(outlet);
}

static char *key_of(char key[KEY_SIZE], const char *prefix, const char *stream, const char *box)
{
	snprintf(key, KEY_SIZE, "%s%s@%s", prefix, stream, box);
	return key;
}

/*
 * The other box has seen numbers that we have yet to give out, so our disk was put back to an older
 * state. It would take our new lines for repeats, unless they come in a series of their own.
 */
static void renumber(struct outlet *outlet)
{
	char key[KEY_SIZE], value[sizeof("18446744073709551615")];

	arc4random_buf(&outlet->salt, sizeof(outlet->salt));
	snprintf(value, sizeof(value), "%" PRIu64, outlet->salt);
	spool_set(key_of(key, SALT_PREFIX, outlet->name, outlet->peer->box), value);
	note("%s@%s has seen more lines than this spool has sent, which may be an old copy: some may come twice",
	     outlet->name, outlet->peer->box);
	outlet->has_heard = true;
	rewind_to(outlet, outlet->acked);
}

static void release_below(struct outlet *outlet, uint64_t done)
{
	uint64_t first = first_in_flight(outlet);

	queue_release(outlet->queue, done - 1);
	count("lines-out", done > first ? done - first : 0);
	outlet->acked = done;
	while (outlet->flight_count && outlet->flights[0].end <= done)
		land_oldest(outlet);
	outlet->may_rewind = true;
	wait_anew(outlet, 0);
	wake(outlet);
}

void outlet_acked(struct peer *peer, const struct vyoma_boxmsg *ack)
{
	struct outlet *outlet = table_find(&peer->outlets, ack->stream.text);
	uint64_t done;

	if (!outlet || ack->series != (outlet->series ^ outlet->salt))
		return;
	outlet->never_sent = MAX(outlet->never_sent, outlet->sent);
	if (outlet->series == spool_series() && ack->have > outlet->never_sent) {
		if (outlet->may_rewind)
			renumber(outlet);
		return;
	}
	if (!outlet->has_heard)
		wake(outlet);
	outlet->has_heard = true;
	/* After a restart it can be ahead of us, but a later number may be of another series. */
	done = MIN(ack->done, outlet->sent);
	if (done > outlet->acked)
		release_below(outlet, done);
	/* A box that has no room would otherwise get the same lines again as fast as it said so. */
	if (ack->round == outlet->round && ack->have < outlet->sent && outlet->may_rewind)
		rewind_to(outlet, ack->have);
}

void outlets_probe(struct peer *peer)
{
	struct outlet *outlet;

	LIST_FOREACH(outlet, &peer->busy, busy_link)
	{
		struct vyoma_boxmsg probe = place_of(outlet);

		outlet->may_rewind = true;
		outlet->has_asked = false;
		if (outlet->flight_count)
			post(peer->box, &probe);
		resend_calls(outlet);
	}
	if (LIST_EMPTY(&peer->busy))
		peer_rest(peer);
}

void outlet_outcome(struct peer *peer, const struct vyoma_boxmsg *outcome)
{
	struct call *call = call_find(peer, outcome);

	if (!call)
		return;
	if (outcome->kind != VYOMA_BOXMSG_STALE) {
		call_conclude(call, outcome);
		wait_anew(call->outlet, 0);
		end_call(call);
	} else if (call_was_turned_away(call, outcome)) {
		call->sent = false;
		call->outlet->unsent = TAILQ_FIRST(&call->outlet->calls);
		wake(call->outlet);
	}
}

static struct outlet *add_outlet(struct peer *peer, const struct vyoma_name *stream,
				 struct queue *queue)
{
	struct outlet *outlet = vyoma_need(calloc(1, sizeof(*outlet)));
	char key[KEY_SIZE];

	memcpy(outlet->name, stream->text, stream->len);
	outlet->stream = *stream;
	outlet->peer = peer;
	outlet->queue = queue;
	outlet->series = spool_series();
	outlet->acked = outlet->sent = queue_first(queue);
	outlet->never_sent = queue_end(queue);
	outlet->salt = strtoull(spool_get(key_of(key, SALT_PREFIX, stream->text, peer->box)) ?: "0",
				NULL, 10);
	outlet->round = 1;
	outlet->may_rewind = true;
	outlet->batch_bytes = BATCH_BYTES;
	TAILQ_INIT(&outlet->calls);
	outlet->silence = (struct timer){ .fire = break_silence, .data = outlet };
	table_add(&peer->outlets, outlet);
	queue_on_ready(queue, wake, outlet);
	return outlet;
}

/* Finds or makes the outlet for NAME@BOX, and leaves NAME in @to. */
static struct outlet *get_outlet(const struct vyoma_name *address, struct vyoma_name *to)
{
	const char *box = vyoma_name_box(address);
	struct peer *peer = peer_get(box);
	const struct vyoma_name *stream;
	struct outlet *outlet;
	struct queue *queue;
	char key[KEY_SIZE];

	*to = *address;
	to->len = box - 1 - address->text;
	to->text[to->len] = '\0';
	stream = vyoma_boxmsg_stream_of(to);
	outlet = peer ? table_find(&peer->outlets, stream->text) : NULL;
	if (outlet || !peer || peer->outlets.count == OUTLETS_MAX)
		return outlet;
	queue = spool_queue(key_of(key, QUEUE_PREFIX, stream->text, box));
	return queue ? add_outlet(peer, stream, queue) : NULL;
}

static void add_call(struct outlet *outlet, struct call *call)
{
	call->outlet = outlet;
	call->timer = (struct timer){ .fire = end_call, .data = call };
	timer_set(&call->timer, call->deadline);
	TAILQ_INSERT_TAIL(&outlet->calls, call, in_outlet);
	outlet->unsent = outlet->unsent ?: call;
}

static void add_line(struct outlet *outlet, uint64_t seq)
{
	struct call *call = TAILQ_LAST(&outlet->calls, calls);

	for (; call && !call->before; call = TAILQ_PREV(call, calls, in_outlet))
		call->before = seq;
}

void outlet_send(const struct vyoma_outbound *outbound)
{
	struct vyoma_name to;
	struct outlet *outlet = get_outlet(&outbound->to, &to);
	struct call *call;

	if (!outlet) {
		if (outbound->step == VYOMA_LINK_CALL)
			call_refuse(outbound);
		else
			count_drop("too-many", 1);
		return;
	}
	if (outbound->step == VYOMA_LINK_CALL) {
		call = call_new(outlet->peer, outbound, &to);
		if (call)
			add_call(outlet, call);
	} else {
		add_line(outlet, batch_store(outlet->queue, outbound, &to));
	}
	wake(outlet);
}

static void resume(struct queue *queue, const char *name)
{
	const char *text = name + strlen(QUEUE_PREFIX);
	struct vyoma_name address, to;
	struct outlet *outlet;

	if (!vyoma_address_parse(&address, text, strlen(text)))
		return;
	outlet = get_outlet(&address, &to);
	if (outlet)
		wake(outlet);
}

void outlets_start(void)
{
	post_on_room(resume_turns);
	spool_each_queue(QUEUE_PREFIX, resume);
}
