// SPDX-License-Identifier: MIT
/* fleet logs: the end of one app's log on one box. */

#include "ctl/view/print.h"
#include "fleet/format/command.h"
#include "fleet/operator/boxes.h"
#include "fleet/operator/logs.h"
#include "fleet/operator/session.h"
#include "lib/base/text.h"

static uint8_t seal_public[crypto_box_PUBLICKEYBYTES], seal_secret[crypto_box_SECRETKEYBYTES];

static void fill_command(struct command *command, const struct options *options)
{
	*command = (struct command){ .kind = COMMAND_LOGS,
				     .logs = { .lines = options->lines, .json = options->json } };
	if (vyoma_parse_name(&command->logs.app, options->args[1]))
		errx(EXIT_USAGE, "%s", vyoma_error());
	sentence_copy(command->logs.since, COMMAND_SINCE_SIZE, options->since ?: "");
	vyoma_box_parse(&command->box, boxes->name, strlen(boxes->name));
	crypto_box_keypair(seal_public, seal_secret);
	sodium_bin2hex(command->logs.seal_key, VYOMA_FLEET_HASH_SIZE, seal_public,
		       sizeof(seal_public));
}

static void wait_for(const struct box *box, int64_t deadline)
{
	if (box->presence == BOX_OFFLINE || box->presence == BOX_UNKNOWN)
		errx(EXIT_OFFLINE, "%s is not online: see 'vyomactl fleet status %s'", box->name,
		     box->name);
	if (*box->flaw)
		errx(EXIT_FAILURE, "the status of %s cannot be read: %s", box->name, box->flaw);
	if (!vyoma_ms_until(deadline))
		errx(EXIT_FAILURE, "%s has not answered in time: try a longer --timeout",
		     box->name);
	must(session_refusal());
	session_wait(deadline);
}

/* Another operator may use the box's ticket first. Then it asks for the next one. */
static void ask(struct box *box, struct command *command, const struct vyoma_secret_key *key,
		int64_t deadline)
{
	__cleanup(freep) char *topic = vyoma_format(VYOMA_FLEET_TO VYOMA_FLEET_LOGS, box->name);

	for (;;) {
		__cleanup(freep) char *text = NULL;

		while (box->presence != BOX_ONLINE ||
		       !strcmp(command->ticket, box->status.logs_ticket))
			wait_for(box, deadline);
		memcpy(command->ticket, box->status.logs_ticket, VYOMA_FLEET_ID_SIZE);
		text = command_sign(command, key);
		box_await(box, text);
		session_post(topic, text, strlen(text), false);
		while (!box->has_answer)
			wait_for(box, deadline);
		if (box->answer.refusal != REFUSED_TICKET || !vyoma_ms_until(deadline))
			return;
		box_ping(box);
	}
}

/* The box is not trusted to have made its text safe, nor its JSON. */
static void print_line(const char *line, size_t len, bool json)
{
	__cleanup(freep) char *shown = vyoma_escape(line, len);
	json_t *object = json ? json_loadb(line, len, 0, NULL) : NULL;

	if (object)
		json_print_line(object);
	else if (json)
		warnx("a line is not JSON: %s", shown);
	else
		puts(shown);
}

static void print_answer(const struct box *box, bool json)
{
	const struct vyoma_blob *sealed = &box->answer.sealed;
	__cleanup(freep) char *text = vyoma_need(malloc(sealed->len + 1));
	const char *end;

	if (crypto_box_seal_open((uint8_t *)text, (uint8_t *)sealed->data, sealed->len, seal_public,
				 seal_secret))
		errx(EXIT_FAILURE, "the answer of %s is damaged: try again", box->name);
	if (box->answer.cut)
		warnx("only the last %d KiB are shown", VYOMA_FLEET_LOGS_MAX >> 10);
	end = text + sealed->len - crypto_box_SEALBYTES;
	for (const char *line = text, *newline; line < end; line = newline + 1) {
		newline = memchr(line, '\n', end - line) ?: end;
		print_line(line, newline - line, json);
	}
}

int fleet_logs(const struct settings *settings, const struct options *options)
{
	static struct vyoma_strings names;
	struct vyoma_secret_key key;
	struct command command;
	int64_t deadline;

	if (add_box_name(&names, options->args[0]))
		errx(EXIT_USAGE, "%s", vyoma_error());
	boxes_init(&names, NULL);
	fill_command(&command, options);
	must(settings_open_key(settings, &key));
	deadline = vyoma_now_ms() + options->timeout_ms;
	must(session_start(&settings->link, options->timeout_ms) ?: boxes_survey(deadline));
	ask(boxes, &command, &key, deadline);
	sodium_memzero(&key, sizeof(key));
	if (boxes->answer.refusal)
		errx(EXIT_FAILURE, "%s refuses the command: %s", boxes->name, boxes->answer.detail);
	if (*boxes->answer.detail)
		errx(EXIT_FAILURE, "%s: %s", boxes->name, boxes->answer.detail);
	print_answer(boxes, options->json);
	return 0;
}
