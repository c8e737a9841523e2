// SPDX-License-Identifier: MIT
/*
 * The oldest lines of the queue are in the window, and leave the queue in order once the broker has
 * accepted them.
 *
 * A refusal may be about one line, or the broker's rule may be wrong for all. So a line is given up
 * only if the broker accepts a later one, and then refuses it again. If the window has no such line,
 * a scout from further back in the queue is sent. Until one is accepted, nothing is dropped.
 */

#include <inttypes.h>
#include <linux/vyoma.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "link/base/backoff.h"
#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/broker/broker.h"
#include "link/spool/spool.h"
#include "link/topics/up.h"

#define STRIKES 8 /* refusals that give no reason, before a line is given up */
#define BAD_TOPICS_MAX 256
#define SCAN_IN_A_TURN 4096
#define GATHER_MS 20
#define GATHER_BYTES (8 * 1024)

enum fate {
	UNSENT,
	FLYING,
	REFUSED,
	SETTLED,
};

struct slot {
	uint64_t seq;
	uint32_t len;
	uint8_t fate; /* enum fate */
	uint8_t reason; /* of its last refusal */
	uint8_t strikes;
	bool on_trial; /* it was sent after a later line had been accepted */
};

static void pump(void *data);

static struct queue *queue;
static struct timer timer = { pump };
static bool stopped;
static char topic[VYOMA_BOX_MAX + VYOMA_TOPIC_MAX + 2], *own_levels;

static struct slot window[BROKER_WINDOW_MAX];
static unsigned int head, tail; /* they wrap around */
static unsigned int flying, refused, unsent;
static size_t window_bytes;
static uint64_t next_seq; /* nothing from here on has been in the window */
static int64_t filled_ms; /* when a line last entered the window */
static size_t added_bytes; /* since then */
static uint64_t highest_accepted;
static uint64_t scout_seq; /* the last that was accepted, which need not be sent again */

/* While the oldest line is refused. A round sends it again, and if that fails, a scout. */
static struct {
	int64_t retry_ms;
	unsigned int rounds;
	bool round_due, scout_due, scout_failed;
	bool has_scout; /* it is the line at @scan_seq */
	uint64_t scan_seq;
	struct vyoma_strings bad_topics;
	char sentence[320];
} trouble;

#define SLOT(index) (&window[(index) % BROKER_WINDOW_MAX])

static void set_fate(struct slot *slot, enum fate fate)
{
	refused += (fate == REFUSED) - (slot->fate == REFUSED);
	unsent += (fate == UNSENT) - (slot->fate == UNSENT);
	slot->fate = fate;
}

static void accept_line(uint64_t seq)
{
	count("sent", 1);
	highest_accepted = MAX(highest_accepted, seq);
}

static void refuse(struct slot *slot, int reason)
{
	slot->reason = reason;
	slot->strikes += slot->on_trial && reason != MQTT_RC_QUOTA_EXCEEDED;
	count("refusals", 1);
	if (slot->strikes < (broker_refuses_for_good(reason) ? 1 : STRIKES)) {
		set_fate(slot, REFUSED);
		return;
	}
	set_fate(slot, SETTLED);
	count_drop("refused", 1);
}

static void landed(void *data, uint64_t seq, enum broker_outcome outcome)
{
	struct slot *slot = data;

	flying--;
	timer_soon(&timer);
	if (outcome == BROKER_ACCEPTED) {
		set_fate(slot, SETTLED);
		accept_line(seq);
	} else if (outcome == BROKER_REFUSED) {
		refuse(slot, broker_refusal());
	} else {
		set_fate(slot, slot->reason ? REFUSED : UNSENT);
	}
}

/* Puts the record's topic into @topic, and returns its text; or NULL, if it has no topic. */
static const char *take_topic(const struct spool_record *record)
{
	const char *colon = memchr(record->data, ':', MIN(record->len, VYOMA_TOPIC_MAX + 1));

	if (!colon)
		return NULL;
	*(char *)mempcpy(own_levels, record->data, colon - record->data) = '\0';
	return colon + 1;
}

static int publish(const struct spool_record *record,
		   void (*done)(void *data, uint64_t seq, enum broker_outcome outcome), void *data)
{
	static char series[17];
	static uint64_t shown;
	char seq[VYOMA_DECIMAL_SIZE], time[VYOMA_DECIMAL_SIZE];
	const char *text = take_topic(record);
	const struct broker_pair properties[] = {
		{ "seq", vyoma_decimal(seq, record->seq) },
		{ "time", vyoma_decimal(time, MAX(record->time_ms, 0)) },
		{ "series", series },
	};
	int err;

	if (!text)
		return -EINVAL;
	if (shown != record->series)
		snprintf(series, sizeof(series), "%" PRIx64, record->series);
	shown = record->series;
	err = broker_publish(&(struct broker_publication){
		topic, text, record->data + record->len - text, properties, ARRAY_SIZE(properties),
		.is_reading = true, .done = done, .data = data, .tag = record->seq });
	flying += !err;
	return err;
}

static void send_slot(struct slot *slot, const struct spool_record *record)
{
	int err = publish(record, landed, slot);

	slot->on_trial = slot->seq < highest_accepted;
	if (!err) {
		set_fate(slot, FLYING);
	} else if (err == -EMSGSIZE) {
		refuse(slot, MQTT_RC_PACKET_TOO_LARGE);
	} else if (err == -EINVAL) {
		set_fate(slot, SETTLED);
		count_drop("bad-topic", 1);
	}
	if (err && err != -ENOTCONN)
		timer_soon(&timer);
}

/* Returns false while the disk is read. A full spool may have dropped the line meanwhile. */
static bool resend(struct slot *slot)
{
	struct spool_record record;
	bool gone = slot->seq < queue_first(queue);

	queue_seek(queue, slot->seq);
	if (!gone && !queue_next(queue, &record))
		return false;
	if (gone || record.seq != slot->seq) {
		set_fate(slot, SETTLED);
		timer_soon(&timer);
	} else {
		send_slot(slot, &record);
	}
	return true;
}

static void release_settled(void)
{
	uint64_t first = queue_first(queue), last = 0;

	for (; head != tail; head++) {
		struct slot *slot = SLOT(head);

		if (slot->seq < first && slot->fate != FLYING)
			set_fate(slot, SETTLED);
		if (slot->fate != SETTLED)
			break;
		last = slot->seq;
		window_bytes -= slot->len;
	}
	if (last)
		queue_release(queue, last);
}

/*
 * A TLS record and a TCP segment cost more than the line in them. So lines that follow each other
 * closely wait a moment, and leave together. A lone line does not wait, and nor does a backlog.
 */
static bool is_gathering(void)
{
	uint64_t waiting = queue_length(queue), taken = tail - head;

	return waiting > taken && waiting - taken < broker_window() && added_bytes < GATHER_BYTES &&
	       loop_now() < filled_ms + GATHER_MS;
}

static void fill_window(void)
{
	unsigned int size = broker_window();
	struct spool_record record;

	for (unsigned int i = head; unsent && i != tail; i++)
		if (SLOT(i)->fate == UNSENT && (flying >= size || !resend(SLOT(i))))
			return;
	if (is_gathering()) {
		timer_by(&timer, filled_ms + GATHER_MS);
		return;
	}
	queue_seek(queue, next_seq);
	while (!refused && !unsent && tail - head < size && window_bytes < BROKER_WINDOW_BYTES &&
	       queue_next(queue, &record)) {
		struct slot *slot = SLOT(tail++);

		*slot = (struct slot){ record.seq, record.len, SETTLED };
		window_bytes += record.len;
		next_seq = record.seq + 1;
		filled_ms = loop_now();
		added_bytes = 0;
		if (record.seq == scout_seq) {
			timer_soon(&timer);
			continue;
		}
		set_fate(slot, UNSENT);
		send_slot(slot, &record);
	}
}

/* For the line that was sent last. No scout has a topic that is known to be refused. */
static void learn_from(int reason)
{
	if ((reason == MQTT_RC_NOT_AUTHORIZED || reason == MQTT_RC_TOPIC_NAME_INVALID) &&
	    trouble.bad_topics.count < BAD_TOPICS_MAX &&
	    !vyoma_strings_has(&trouble.bad_topics, topic))
		vyoma_strings_add(&trouble.bad_topics, topic);
}

static void scout_returned(uint64_t seq, bool accepted)
{
	trouble.scan_seq = seq + 1;
	trouble.has_scout = false;
	trouble.scout_failed = !accepted;
	timer_soon(&timer);
}

static void scout_landed(void *data, uint64_t seq, enum broker_outcome outcome)
{
	flying--;
	if (outcome == BROKER_LOST)
		return;
	scout_returned(seq, outcome == BROKER_ACCEPTED);
	if (outcome == BROKER_REFUSED) {
		learn_from(broker_refusal());
		return;
	}
	scout_seq = seq;
	accept_line(seq);
}

static void look_for_scout(void)
{
	struct spool_record record;

	queue_seek(queue, MAX(trouble.scan_seq, next_seq));
	for (int i = 0; i < SCAN_IN_A_TURN; i++) {
		if (!queue_next(queue, &record))
			return;
		trouble.has_scout = take_topic(&record) &&
				    !vyoma_strings_has(&trouble.bad_topics, topic);
		trouble.scan_seq = record.seq + !trouble.has_scout;
		if (trouble.has_scout)
			return;
	}
	timer_by(&timer, loop_now() + 1);
}

static void send_scout(void)
{
	struct spool_record record;

	/* The broker may have hung up for the oldest before it came to these. */
	for (unsigned int i = head; i != tail; i++) {
		if (SLOT(i)->fate == UNSENT) {
			trouble.scout_due = !resend(SLOT(i));
			trouble.scout_failed = true;
			return;
		}
	}
	queue_seek(queue, trouble.scan_seq);
	if (!queue_next(queue, &record))
		return;
	trouble.scout_due = false;
	if (publish(&record, scout_landed, NULL))
		scout_returned(record.seq, false);
}

/* Sends the lines again whose refusal would now be final. Returns whether there were any. */
static bool hold_trials(void)
{
	bool any = false;

	for (unsigned int i = head; i != tail; i++) {
		struct slot *slot = SLOT(i);

		if (slot->fate != REFUSED || slot->seq >= highest_accepted ||
		    !broker_refuses_for_good(slot->reason))
			continue;
		any = true;
		if (!resend(slot))
			break;
	}
	return any;
}

static void begin_round(struct slot *oldest, bool with_scout)
{
	trouble.round_due = !resend(oldest);
	if (trouble.round_due)
		return;
	learn_from(oldest->reason);
	snprintf(trouble.sentence, sizeof(trouble.sentence),
		 "the broker refuses %s (%s): check its rule and its limits", topic,
		 mosquitto_reason_string(oldest->reason));
	trouble.retry_ms = loop_now() + backoff_ms(&trouble.rounds);
	trouble.scout_due = with_scout;
	if (trouble.rounds == 2)
		note("%s", trouble.sentence);
	status_changed();
}

/* A scout only ever follows the oldest, so that it cannot overtake once the rule is mended. */
static void handle_refusals(void)
{
	struct slot *oldest = SLOT(head);
	bool scouting = oldest->seq >= highest_accepted && oldest->reason != MQTT_RC_QUOTA_EXCEEDED;

	if (hold_trials())
		return;
	if (oldest->fate != REFUSED) {
		resend(oldest);
		return;
	}
	if (trouble.scout_due) {
		send_scout();
		return;
	}
	if (scouting && trouble.rounds && !trouble.round_due && !trouble.has_scout && !unsent)
		look_for_scout();
	scouting &= trouble.has_scout || unsent;
	if (trouble.round_due || loop_now() >= trouble.retry_ms ||
	    (scouting && !trouble.scout_failed))
		begin_round(oldest, scouting);
	else
		timer_by(&timer, trouble.retry_ms);
}

/* The oldest has gone, so the broker may take the others too. */
static void end_trouble(void)
{
	for (unsigned int i = head; i != tail; i++)
		if (SLOT(i)->fate == REFUSED)
			set_fate(SLOT(i), UNSENT);
	vyoma_strings_clear(&trouble.bad_topics);
	memset(&trouble, 0, sizeof(trouble));
	status_changed();
}

static void pump(void *data)
{
	unsigned int old_head = head;

	release_settled();
	if (trouble.rounds && head != old_head)
		end_trouble();
	if (stopped || !broker_state()->up)
		return;
	if (!refused && !trouble.rounds)
		fill_window();
	else if (!flying)
		handle_refusals();
}

static void wake(void *data)
{
	timer_soon(&timer);
}

void up_start(void)
{
	static struct broker_listener listener = { .up = wake };

	own_levels = stpcpy(stpcpy(topic, broker_box()), "/");
	queue = spool_queue(SPOOL_TOPICS);
	queue_on_ready(queue, wake, NULL);
	broker_listen(&listener);
}

void up_add(const char *line, size_t len)
{
	added_bytes += len;
	queue_add(queue, NULL, 0, line, len);
}

void up_stop(void)
{
	stopped = true;
}

const char *up_refusal(void)
{
	return trouble.rounds > 1 ? trouble.sentence : NULL;
}
