// SPDX-License-Identifier: MIT
/*
 * Everything goes at QoS 0. The other box acknowledges what matters, so the broker's promise would
 * add nothing but packets, and copies in its memory for a box that is away.
 */

#include <sys/queue.h>

#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/broker/broker.h"
#include "link/lines/post.h"

#define TOPIC_SIZE (2 * BOX_SIZE + sizeof(VYOMA_BOXMSG_TOPIC))

/* Messages of lines that the connection has yet to write. Acks and calls wait behind no more. */
#define UNWRITTEN_MAX 4

/* A knock is made again long before this, unless its box has gone for good. */
#define KNOCK_SECS 3600

#define EARLY_BYTES_MAX (1 << 20)

/* A message that is to be read later. */
struct letter {
	STAILQ_ENTRY(letter) link;
	char box[BOX_SIZE];
	bool retained;
	size_t len;
	char data[];
};

STAILQ_HEAD(letters, letter);

/* A broker never sends a box its own messages, so those take a short cut. */
static struct letters own = STAILQ_HEAD_INITIALIZER(own);

/* Knocks come as soon as we subscribe, which is before the connection can carry an answer. */
static struct letters early = STAILQ_HEAD_INITIALIZER(early);
static size_t early_bytes;

static void (*on_message)(const char *box, const struct vyoma_boxmsg *message);
static void (*on_room)(void);
static const char *self;
static uint64_t session;
static unsigned int unwritten;

static void take(const char *box, const char *data, size_t len, bool retained)
{
	struct vyoma_boxmsg message;
	const char *flaw = vyoma_boxmsg_decode(&message, data, len);

	/* It would come again at each connection. */
	if (!flaw && retained && message.kind != VYOMA_BOXMSG_KNOCK)
		flaw = "malformed";
	if (flaw)
		count_drop(flaw, 1);
	else
		on_message(box, &message);
}

static void add_letter(struct letters *pile, const char *box, const char *data, size_t len,
		       bool retained)
{
	struct letter *letter = vyoma_need(malloc(sizeof(*letter) + len));

	stpcpy(letter->box, box);
	letter->retained = retained;
	letter->len = len;
	memcpy(letter->data, data, len);
	STAILQ_INSERT_TAIL(pile, letter, link);
}

static void read_letters(void *data)
{
	struct letters *pile = data;
	struct letter *letter = STAILQ_FIRST(pile), *next;

	STAILQ_INIT(pile);
	for (; letter; letter = next) {
		next = STAILQ_NEXT(letter, link);
		take(letter->box, letter->data, letter->len, letter->retained);
		free(letter);
	}
}

static void arrive(const struct broker_message *message, void *data)
{
	struct vyoma_name box;

	/* An empty one is the withdrawal of a knock. */
	if (!message->len)
		return;
	if (!vyoma_boxmsg_sender(&box, message->topic) || !strcmp(box.text, self)) {
		count_drop("malformed", 1);
	} else if (broker_state()->up) {
		take(box.text, message->payload, message->len, message->retained);
	} else if (early_bytes < EARLY_BYTES_MAX) {
		early_bytes += sizeof(struct letter) + message->len;
		add_letter(&early, box.text, message->payload, message->len, message->retained);
	}
}

static void connected(void *data)
{
	early_bytes = 0;
	read_letters(&early);
}

static int post_to_self(const char *data, size_t len)
{
	static struct timer delivery = { .fire = read_letters, .data = &own };

	add_letter(&own, self, data, len, false);
	timer_soon(&delivery);
	return 0;
}

static void written(void *data, uint64_t tag, enum broker_outcome outcome)
{
	if (unwritten-- == UNWRITTEN_MAX)
		on_room();
}

static int publish(const char *box, struct broker_publication publication)
{
	char topic[TOPIC_SIZE];

	snprintf(topic, sizeof(topic), VYOMA_BOXMSG_TOPIC, self, box);
	publication.topic = topic;
	publication.qos0 = true;
	return broker_publish(&publication);
}

int post(const char *box, struct vyoma_boxmsg *message)
{
	static char payload[VYOMA_BOXMSG_MAX];
	struct broker_publication publication = { .payload = payload };
	int err;

	message->session = session;
	message->clock = loop_now();
	publication.len = vyoma_boxmsg_put_head(payload, message);
	if (message->len)
		memcpy(payload + publication.len, message->body, message->len);
	publication.len += message->len;
	if (!strcmp(box, self))
		return post_to_self(payload, publication.len);
	if (message->kind == VYOMA_BOXMSG_KNOCK) {
		publication.retain = true;
		publication.expiry_secs = KNOCK_SECS;
	} else if (message->kind == VYOMA_BOXMSG_LINES && message->len) {
		publication.done = written;
	}
	err = publish(box, publication);
	unwritten += !err && publication.done;
	return err;
}

int post_knock(const char *box)
{
	return post(box, &(struct vyoma_boxmsg){ .kind = VYOMA_BOXMSG_KNOCK });
}

void post_withdraw_knock(const char *box)
{
	if (strcmp(box, self) != 0)
		publish(box, (struct broker_publication){ .payload = "", .retain = true });
}

bool post_is_open(const char *box)
{
	return broker_state()->up || !strcmp(box, self);
}

bool post_has_room(void)
{
	return unwritten < UNWRITTEN_MAX;
}

void post_on_room(void (*has_room)(void))
{
	on_room = has_room;
}

uint64_t post_session(void)
{
	return session;
}

void post_start(const char *own_box,
		void (*receive)(const char *box, const struct vyoma_boxmsg *message))
{
	static struct broker_listener listener = { .up = connected };
	static char filter[TOPIC_SIZE];

	self = own_box;
	on_message = receive;
	/* It goes into most messages, and 48 bits are enough to tell two starts apart. */
	arc4random_buf(&session, sizeof(session));
	session = session >> 16 | 1;
	snprintf(filter, sizeof(filter), VYOMA_BOXMSG_TOPIC, "+", self);
	broker_subscribe(filter, BROKER_RETAINED_ALWAYS, arrive, NULL);
	broker_listen(&listener);
}
