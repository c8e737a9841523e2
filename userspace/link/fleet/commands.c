// SPDX-License-Identifier: MIT
/*
 * The commands that have come, on their way through the agent. The link never looks inside one.
 * An upgrade that the agent finds sound is fetched, confirmed, and then handed over again.
 */

#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/broker/broker.h"
#include "link/fleet/agent.h"
#include "link/fleet/commands.h"
#include "link/fleet/publish.h"
#include "link/fleet/transfer.h"

#define WAITING_MAX 256
#define CONFIRM_MS 60000
#define BUSY_MS 5000

struct command {
	struct command *older;
	char *topic;
	bool retained;
	bool is_sound;
	struct parcel parcel; /* if it is */
	size_t len;
	char text[];
};

static struct command *newest;
static struct command *at_agent; /* NULL if it has been dropped meanwhile */
static enum vyoma_fleet_step last_step;
static bool wants_status;
static char *ping_topic;

/* The one upgrade that is under way. */
static struct {
	struct command *command;
	enum {
		FETCHING,
		CONFIRMING, /* that the broker still has the command, and has no stop for it */
		PAUSED, /* while the agent is busy with another */
		TO_APPLY,
		TO_STOP,
	} phase;
	bool is_second_try;
} upgrade;

static void advance(void *unused);
static void end_wait(void *unused);
static struct timer soon = { .fire = advance }, patience = { .fire = end_wait };

static char *stop_filter(const char *rollout)
{
	return vyoma_format(VYOMA_FLEET_FROM VYOMA_FLEET_STOP "/%s", "+", rollout);
}

static void leave_phase(void)
{
	if (upgrade.phase == CONFIRMING)
		broker_unfollow(upgrade.command->topic);
	transfer_cancel();
	timer_cancel(&patience);
	timer_soon(&soon);
}

static void drop(struct command *command)
{
	struct command **link = &newest;

	if (command == upgrade.command) {
		__cleanup(freep) char *filter = stop_filter(command->parcel.rollout);

		leave_phase();
		broker_unfollow(filter);
		upgrade.command = NULL;
	}
	if (command == at_agent)
		at_agent = NULL;
	while (*link != command)
		link = &(*link)->older;
	*link = command->older;
	free(command->topic);
	free(command);
}

/* The same, for one of which the operator has no more to hear from the link. */
static void drop_quietly(struct command *command)
{
	if (command == upgrade.command)
		fleet_publish(VYOMA_FLEET_TRANSFER, "", true, 0);
	drop(command);
}

static void drop_on_topic(struct command *from, const char *topic)
{
	for (struct command *older; from; from = older) {
		older = from->older;
		if (!strcmp(from->topic, topic))
			drop_quietly(from);
	}
}

void commands_forget(void)
{
	while (newest)
		drop(newest);
}

void commands_want_status(void)
{
	wants_status = true;
	timer_soon(&soon);
}

static void begin_upgrade(struct command *command)
{
	__cleanup(freep) char *filter = stop_filter(command->parcel.rollout);

	upgrade.command = command;
	upgrade.phase = FETCHING;
	upgrade.is_second_try = false;
	if (command == newest && !command->older)
		transfer_remove(command->parcel.sha256, true);
	broker_follow(filter);
	transfer_start(&command->parcel, false);
}

/*
 * A command may have waited in the box's session, and been withdrawn since. So it counts only if
 * a new subscription brings it again. Any stop, which was asked for earlier, has come by then.
 */
static void confirm(void)
{
	upgrade.phase = CONFIRMING;
	broker_follow(upgrade.command->topic);
	timer_set(&patience, loop_now() + CONFIRM_MS);
}

static void end_wait(void *unused)
{
	if (upgrade.phase == PAUSED) {
		confirm();
		return;
	}
	transfer_tell_problem(&upgrade.command->parcel,
			      "the broker does not keep its command: run the command again");
	drop(upgrade.command);
}

static void fetched(bool whole)
{
	if (!whole) {
		drop(upgrade.command);
		return;
	}
	transfer_remove(upgrade.command->parcel.sha256, true);
	confirm();
}

static void ask(enum vyoma_fleet_step step, struct command *command)
{
	last_step = step;
	at_agent = command;
	if (command)
		agent_ask(step, command->text, command->len, command->retained);
	else
		agent_ask(step, "", 0, false);
}

static struct command *find(bool sound)
{
	struct command *command = newest;

	while (command && command->is_sound != sound)
		command = command->older;
	return command;
}

/* The newest is checked first, and pings take turns with commands, so a flood delays little. */
static void advance(void *unused)
{
	struct command *unchecked = find(false);

	if (!upgrade.command && find(true))
		begin_upgrade(find(true));
	if (!agent_is_free())
		return;
	if (upgrade.command && upgrade.phase >= TO_APPLY) {
		ask(upgrade.phase == TO_APPLY ? VYOMA_FLEET_STEP_APPLY : VYOMA_FLEET_STEP_STOP,
		    upgrade.command);
	} else if (wants_status && (!unchecked || last_step != VYOMA_FLEET_STEP_STATUS)) {
		wants_status = false;
		ask(VYOMA_FLEET_STEP_STATUS, NULL);
	} else if (unchecked) {
		ask(VYOMA_FLEET_STEP_CHECK, unchecked);
	}
}

/* A power cut can spoil the end of the file, so one more try is worth it. */
static void fetch_again(void)
{
	if (upgrade.is_second_try) {
		transfer_tell_problem(
			&upgrade.command->parcel,
			"its pieces on the broker are damaged: run the command again");
		transfer_remove(upgrade.command->parcel.sha256, false);
		drop(upgrade.command);
		return;
	}
	upgrade.is_second_try = true;
	upgrade.phase = FETCHING;
	transfer_start(&upgrade.command->parcel, true);
}

static void wait_and_confirm(void)
{
	upgrade.phase = PAUSED;
	timer_set(&patience, loop_now() + BUSY_MS);
}

static void judged(char verdict, const struct parcel *parcel)
{
	struct command *command = at_agent;
	bool applying = command && command == upgrade.command && upgrade.phase == TO_APPLY;

	at_agent = NULL;
	timer_soon(&soon);
	if (verdict == AGENT_SILENT) {
		wants_status = broker_state()->up;
		if (applying)
			wait_and_confirm();
		return;
	}
	if (verdict == VYOMA_FLEET_TAKEN &&
	    (!upgrade.command || upgrade.command == command ||
	     strcmp(upgrade.command->parcel.sha256, parcel->sha256) != 0))
		transfer_remove(parcel->sha256, false);
	if (!command)
		return;
	if (verdict == VYOMA_FLEET_FETCH) {
		command->is_sound = true;
		command->parcel = *parcel;
		drop_on_topic(command->older, command->topic);
	} else if (verdict == VYOMA_FLEET_BUSY && applying) {
		wait_and_confirm();
	} else if (verdict == VYOMA_FLEET_DAMAGED && applying) {
		fetch_again();
	} else if (verdict != VYOMA_FLEET_BUSY && verdict != VYOMA_FLEET_DAMAGED) {
		drop_quietly(command);
	}
}

static void add(const struct broker_message *message, size_t len)
{
	struct command *command = vyoma_need(malloc(sizeof(*command) + len));
	struct command *oldest_unchecked = NULL;
	size_t waiting = 0;

	*command = (struct command){ .older = newest,
				     .topic = vyoma_need(strdup(message->topic)),
				     .retained = message->retained,
				     .len = len };
	memcpy(command->text, message->payload, len);
	for (newest = command; command; command = command->older, waiting++)
		if (!command->is_sound)
			oldest_unchecked = command;
	if (waiting > WAITING_MAX) {
		drop(oldest_unchecked);
		count_drop("fleet-flood", 1);
	}
	timer_soon(&soon);
}

static struct command *find_same(const struct broker_message *message, size_t len)
{
	struct command *command = newest;

	while (command &&
	       (command->len != len || memcmp(command->text, message->payload, len) != 0 ||
		strcmp(command->topic, message->topic) != 0))
		command = command->older;
	return command;
}

static void take_command(const struct broker_message *message, void *unused)
{
	/* One that is too long is cut short, so the agent refuses it and says so. */
	size_t len = message->len < VYOMA_FLEET_COMMAND_MAX ? message->len :
							      VYOMA_FLEET_COMMAND_MAX;
	struct command *same = find_same(message, len);

	if (!strcmp(message->topic, ping_topic)) {
		commands_want_status();
	} else if (strlen(message->topic) > strlen(ping_topic) + VYOMA_FLEET_COMMAND_MAX) {
		count_drop("fleet-flood", 1);
	} else if (!len) {
		drop_on_topic(newest, message->topic);
	} else if (!same) {
		add(message, len);
	} else if (same == upgrade.command && upgrade.phase == CONFIRMING && message->retained) {
		leave_phase();
		upgrade.phase = TO_APPLY;
	}
}

static void take_stop(const struct broker_message *message, void *unused)
{
	if (!upgrade.command || !message->len ||
	    strcmp(strrchr(message->topic, '/') + 1, upgrade.command->parcel.rollout) != 0)
		return;
	leave_phase();
	upgrade.phase = TO_STOP;
}

void commands_start(const struct vyoma_link_settings *settings)
{
	static char *to_us, *stops;

	ping_topic = vyoma_format(VYOMA_FLEET_TO VYOMA_FLEET_PING, settings->box);
	to_us = vyoma_format(VYOMA_FLEET_TO "#", settings->box);
	stops = stop_filter("+");
	agent_start(settings->run_dir, judged);
	transfer_init(settings->spool_dir, fetched);
	broker_subscribe(to_us, BROKER_RETAINED_ALWAYS, take_command, NULL);
	broker_route(stops, take_stop, NULL);
}
