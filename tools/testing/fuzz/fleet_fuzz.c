// SPDX-License-Identifier: MIT
/* All that a box reads from an operator, and an operator from a box. Each parser gets each input. */

#include "fleet/format/command.h"
#include "fleet/format/report.h"
#include "fleet/format/upload.h"
#include "lib/base/text.h"
#include "pack/pack.h"
#include "target.h"

#define ID "\"0123456789abcdef0123456789abcdef\""
#define HASH "\"0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef\""

static struct vyoma_secret_key key;
static char *genuine;

static bool try_command(const char *data, size_t len)
{
	__cleanup(freep) char *text = NULL;
	struct command command, again;
	size_t line = strcspn(genuine, "\n") + 1;

	/* Only one line has ever been signed where the fuzzer could see it. */
	if (accepted(command_verify(data, len, "ops.pub")))
		HOLDS(len > line && !memcmp(data, genuine, line));
	if (!accepted(command_parse(&command, data, len)))
		return false;
	HOLDS(*command.ticket ||
	      (command.kind == COMMAND_UPGRADE && !command.upgrade.allow_downgrade));
	HOLDS(command.kind == COMMAND_LOGS ||
	      is_hex(command.upgrade.sha256, VYOMA_FLEET_HASH_SIZE));
	text = command_sign(&command, &key);
	HOLDS(strlen(text) <= VYOMA_FLEET_COMMAND_MAX);
	HOLDS(!command_parse(&again, text, strlen(text)));
	HOLDS(!strcmp(again.box.text, command.box.text) && !strcmp(again.ticket, command.ticket));
	return true;
}

static void check_all_printable(json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		HOLDS(is_printable(json_string_value(json_array_get(list, i))));
}

static bool try_status(const char *data, size_t len)
{
	__cleanup(status_clear) struct box_status status = {}, again = {};
	__cleanup(freep) char *text = NULL;
	struct upgrade_record record;
	const char *name;
	json_t *value;

	if (!accepted(status_parse(&status, data, len)))
		return false;
	check_all_printable(status.down);
	check_all_printable(status.problems);
	HOLDS(is_printable(status.last_refusal) && is_printable(status.release));
	json_object_foreach(status.packages, name, value)
		HOLDS(is_printable(name) && is_printable(json_string_value(value)));
	json_object_foreach(status.upgrades, name, value)
		HOLDS(is_printable(name) && status_record(&status, name, &record) &&
		      is_printable(record.detail) && is_printable(record.version));
	text = status_write(&status);
	HOLDS(!status_parse(&again, text, strlen(text)));
	HOLDS(json_equal(again.problems, status.problems) &&
	      json_equal(again.packages, status.packages));
	return true;
}

static bool try_answer(const char *data, size_t len)
{
	__cleanup(answer_clear) struct answer answer = {}, again = {};
	__cleanup(freep) char *text = NULL;

	if (!accepted(answer_parse(&answer, data, len)))
		return false;
	HOLDS(is_printable(answer.detail));
	text = answer_write(&answer);
	HOLDS(!answer_parse(&again, text, strlen(text)));
	HOLDS(again.refusal == answer.refusal && again.sealed.len == answer.sealed.len &&
	      !memcmp(again.sealed.data, answer.sealed.data, answer.sealed.len));
	return true;
}

static bool try_others(const char *data, size_t len)
{
	struct transfer transfer;
	struct upload upload;
	bool online;

	if (accepted(transfer_parse(&transfer, data, len)))
		HOLDS(transfer.received <= transfer.size && is_printable(transfer.problem));
	else if (accepted(upload_parse(&upload, data, len)))
		HOLDS(upload.sent <= upload.pieces);
	else
		return accepted(online_parse(&online, data, len));
	return true;
}

bool fuzz_one(const char *data, size_t len)
{
	int taken = try_command(data, len);

	taken += try_status(data, len);
	taken += try_answer(data, len);
	return taken + try_others(data, len);
}

/* Always the same key, so that a seed gives the same run. */
static void make_key(void)
{
	struct vyoma_public_key public = { .algorithm = { 'E', 'd' } };
	const uint8_t fixed[crypto_sign_SEEDBYTES] = { 1 };
	char text[128];

	crypto_sign_seed_keypair(public.key, key.sealed.key, fixed);
	sodium_bin2base64(text, sizeof(text), (uint8_t *)&public, sizeof(public),
			  sodium_base64_VARIANT_ORIGINAL);
	save("ops.pub", text, strlen(text));
}

void fuzz_start(void)
{
	static const char upgrade[] =
		"{\"version\":1,\"do\":\"upgrade\",\"box\":\"one\",\"ticket\":null,\"package\":\"a/b\","
		"\"to\":\"2\",\"sha256\":" HASH ",\"size\":9,\"rollout\":" ID
		",\"allow_downgrade\":false}";
	struct command command;

	make_key();
	HOLDS(!command_parse(&command, upgrade, strlen(upgrade)));
	genuine = command_sign(&command, &key);
	HOLDS(!command_verify(genuine, strlen(genuine), "ops.pub"));
	seed(genuine, strlen(genuine));
	SEED("{\"version\":1,\"do\":\"logs\",\"box\":\"one\",\"ticket\":" ID
	     ",\"app\":\"a\",\"lines\":5,"
	     "\"since\":\"10m\",\"json\":true,\"seal_key\":" HASH "}\n");
	SEED("{\"version\":1,\"logs_ticket\":" ID ",\"upgrade_ticket\":" ID ",\"release\":\"0.1\","
	     "\"running\":2,\"down\":[\"a\"],\"problems\":[\"\\u001b[2J\\n\"],\"packages\":{\"a/b\":\"1\"},"
	     "\"upgrades\":{\"a/b\":{\"ticket\":" ID ",\"command\":" ID ",\"rollout\":" ID
	     ",\"sha256\":" HASH ",\"to\":\"2\",\"state\":\"failed\",\"detail\":\"\\u202e\"}},"
	     "\"refused\":1,\"last_refusal\":\"\\r\"}");
	SEED("{\"version\":1,\"command\":" ID
	     ",\"refused\":\"box\",\"detail\":\"\\u009b\",\"cut\":false,"
	     "\"sealed\":\"AAEC\"}");
	SEED("{\"version\":1,\"command\":" ID
	     ",\"received\":1,\"size\":2,\"problem\":\"\\u0007\"}");
	SEED("{\"version\":1,\"package\":\"a/b\",\"pieces\":3,\"sent\":2}");
	SEED("{\"version\":1,\"online\":true}");
}
