// SPDX-License-Identifier: MIT

#include <search.h>
#include <time.h>

#include "fleet/format/command.h"
#include "fleet/operator/boxes.h"
#include "fleet/operator/session.h"
#include "link/broker/broker.h"

#define PING_AGAIN_MS 5000

/* A broker may send what it has kept a little after it has acknowledged the subscription. */
#define RETAINED_MS 1000

struct box *boxes;
size_t box_count;

static void *by_name;
static unsigned int followed_in; /* the session's number */
static int64_t retained_by;
static void (*on_status)(struct box *box);

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct box *)a)->name, ((const struct box *)b)->name);
}

struct box *box_find(const char *name, size_t len)
{
	__cleanup(freep) char *whole = vyoma_need(strndup(name, len));
	struct box **found = tfind(&(struct box){ .name = whole }, &by_name, compare_names);

	return found ? *found : NULL;
}

static void hear_online(struct box *box, const struct broker_message *message)
{
	uint32_t left = broker_expiry(message);
	bool online;

	if (online_parse(&online, message->payload, message->len))
		return;
	if (!online)
		box->presence = BOX_OFFLINE;
	else if (box->presence != BOX_ONLINE)
		box->presence = BOX_SILENT;
	/* Some brokers cut an expiry down to days, and what is left of it then tells no age. */
	if (!message->retained)
		box->since = time(NULL);
	else if (left > VYOMA_FLEET_ONLINE_SECS / 2 && left <= VYOMA_FLEET_ONLINE_SECS)
		box->since = time(NULL) - (VYOMA_FLEET_ONLINE_SECS - left);
}

static void hear_status(struct box *box, const struct broker_message *message)
{
	struct box_status status = {};

	if (status_parse(&status, message->payload, message->len)) {
		sentence_copy(box->flaw, DETAIL_SIZE, vyoma_error());
		status_clear(&status);
		return;
	}
	status_clear(&box->status);
	box->status = status;
	box->has_status = true;
	*box->flaw = '\0';
	if (!message->retained)
		box->presence = BOX_ONLINE;
	if (on_status)
		on_status(box);
}

static void hear_answer(struct box *box, const struct broker_message *message)
{
	struct answer answer = {};

	if (answer_parse(&answer, message->payload, message->len) || box->has_answer ||
	    strcmp(answer.command, box->awaited) != 0) {
		answer_clear(&answer);
		return;
	}
	box->answer = answer;
	box->has_answer = true;
}

static void hear(const struct broker_message *message, void *unused)
{
	struct box *box = box_find(message->topic, strcspn(message->topic, "/"));
	const char *last = strrchr(message->topic, '/') + 1;

	if (!box)
		return;
	if (!strcmp(last, VYOMA_FLEET_ONLINE))
		hear_online(box, message);
	else if (!strcmp(last, VYOMA_FLEET_STATUS))
		hear_status(box, message);
	else if (!strcmp(last, VYOMA_FLEET_ANSWER))
		hear_answer(box, message);
	else if (!strcmp(last, VYOMA_FLEET_TRANSFER) &&
		 transfer_parse(&box->transfer, message->payload, message->len))
		box->transfer = (struct transfer){};
	session_wake();
}

static char *filter_of(const char *name)
{
	return vyoma_format(VYOMA_FLEET_FROM "+", name);
}

void boxes_init(const struct vyoma_strings *names, void (*heard)(struct box *box))
{
	static char *filter;

	on_status = heard;
	box_count = names->count;
	boxes = vyoma_need(calloc(box_count, sizeof(*boxes)));
	for (size_t i = 0; i < box_count; i++) {
		boxes[i].name = names->items[i];
		vyoma_need(tsearch(&boxes[i], &by_name, compare_names));
	}
	filter = filter_of("+");
	broker_route(filter, hear, NULL);
}

static char *ping_topic(const struct box *box)
{
	return vyoma_format(VYOMA_FLEET_TO VYOMA_FLEET_PING, box->name);
}

void box_ping(const struct box *box)
{
	__cleanup(freep) char *topic = ping_topic(box);

	session_post(topic, "", 0, false);
}

void box_await(struct box *box, const char *command_text)
{
	command_id(box->awaited, command_text, strlen(command_text));
	answer_clear(&box->answer);
	box->has_answer = false;
}

/*
 * One subscription for each box, at the pace of the pings' acknowledgements. For a wildcard, a
 * broker may queue all that it has kept at once, and drop what is over its limit.
 */
int boxes_follow(void)
{
	int err = 0;

	followed_in = session_number();
	for (size_t i = 0; !err && i < box_count; i++) {
		__cleanup(freep) char *filter = filter_of(boxes[i].name);
		__cleanup(freep) char *topic = ping_topic(&boxes[i]);

		broker_follow(filter);
		err = session_publish(topic, "", 0, false);
	}
	err = err ?: session_flush();
	retained_by = vyoma_deadline(RETAINED_MS);
	return err;
}

static int check_connection(void)
{
	if (broker_state()->up && followed_in == session_number())
		return 0;
	return vyoma_fail(ENOTCONN, "the connection to the broker was lost: run the command again");
}

int boxes_await_retained(void)
{
	while (vyoma_ms_until(retained_by))
		session_wait(retained_by);
	return check_connection();
}

static int ping_silent(void)
{
	int err = 0;

	for (size_t i = 0; !err && i < box_count; i++) {
		__cleanup(freep) char *topic = ping_topic(&boxes[i]);

		if (boxes[i].presence == BOX_SILENT)
			err = session_publish(topic, "", 0, false);
	}
	return err;
}

static bool is_settled(const struct box *box, bool retained_has_come)
{
	if (box->presence == BOX_SILENT)
		return *box->flaw;
	return box->presence == BOX_ONLINE || retained_has_come ||
	       (box->presence == BOX_OFFLINE && box->has_status);
}

int boxes_survey(int64_t deadline)
{
	int err = boxes_follow();
	int64_t ping = vyoma_deadline(PING_AGAIN_MS);

	for (size_t i = 0; !err && i < box_count && vyoma_ms_until(deadline);) {
		int64_t next = vyoma_ms_until(retained_by) ? retained_by : ping;

		err = check_connection();
		if (err)
			return err;
		if (is_settled(&boxes[i], !vyoma_ms_until(retained_by))) {
			i++;
		} else if (vyoma_ms_until(ping)) {
			session_wait(next < deadline ? next : deadline);
		} else {
			err = ping_silent();
			ping = vyoma_deadline(PING_AGAIN_MS);
		}
	}
	return err;
}
