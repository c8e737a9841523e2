// SPDX-License-Identifier: MIT
/* The fleet's commands and what a box tells, with no broker. */

#include <kselftest_harness.h>
#include <sys/mman.h>

#include "../random.h"
#include "fleet/format/command.h"
#include "fleet/format/report.h"
#include "lib/base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define HEX "0123456789abcdef"
#define HOSTILE "ab \"\\\n\r\t\x1b\x7f\x9b\xc2\xe2\x80\xae\xff"

struct keys {
	struct vyoma_secret_key secret;
	char path[32]; /* of the public one */
};

static struct keys new_keys(void)
{
	struct vyoma_public_key public = { .algorithm = { 'E', 'd' } };
	int fd = memfd_create("key", 0);
	struct keys keys = {};
	char text[128];

	crypto_sign_keypair(public.key, keys.secret.sealed.key);
	dprintf(fd, "%s\n",
		sodium_bin2base64(text, sizeof(text), (uint8_t *)&public, sizeof(public),
				  sodium_base64_VARIANT_ORIGINAL));
	snprintf(keys.path, sizeof(keys.path), "/proc/self/fd/%d", fd);
	return keys;
}

static void random_name(struct vyoma_name *name, size_t most)
{
	name->len = strlen(random_text(name->text, 3 + below(most - 2), LETTERS));
}

static void random_command(struct command *command)
{
	memset(command, 0, sizeof(*command));
	command->kind = below(2);
	random_name(&command->box, VYOMA_BOX_MAX);
	random_text(command->ticket, 32, HEX);
	if (command->kind == COMMAND_LOGS) {
		random_name(&command->logs.app, VYOMA_NAME_MAX);
		command->logs.lines = below(COMMAND_LINES_MAX + 1);
		random_text(command->logs.since, below(COMMAND_SINCE_SIZE), "1m :\"\\\x01");
		command->logs.json = below(2);
		random_text(command->logs.seal_key, 64, HEX);
		return;
	}
	random_name(&command->upgrade.package.name, VYOMA_NAME_MAX);
	command->upgrade.package.name.text[1] = '/';
	random_text(command->upgrade.package.version, 1 + below(VYOMA_VERSION_MAX), HEX);
	random_text(command->upgrade.sha256, 64, HEX);
	command->upgrade.size = 1 + below(VYOMA_FLEET_FILE_MAX);
	random_text(command->upgrade.rollout, 32, HEX);
	command->upgrade.allow_downgrade = below(2);
}

TEST(a_command_is_read_as_it_was_signed_and_fits_in_a_request)
{
	struct keys keys = new_keys(), other = new_keys();

	for (int round = 0; round < 200; round++) {
		__cleanup(freep) char *text = NULL, *again = NULL;
		struct command command, parsed;

		random_command(&command);
		text = command_sign(&command, &keys.secret);
		ASSERT_LE(strlen(text), VYOMA_FLEET_COMMAND_MAX);
		ASSERT_EQ(0, command_verify(text, strlen(text), keys.path));
		ASSERT_EQ(-EKEYREJECTED, command_verify(text, strlen(text), other.path));
		ASSERT_EQ(0, command_parse(&parsed, text, strlen(text)));
		ASSERT_EQ(command.upgrade.size, parsed.upgrade.size);
		ASSERT_STREQ(command.logs.since, parsed.logs.since);
		again = command_sign(&parsed, &keys.secret);
		ASSERT_STREQ(text, again);
	}
}

TEST(no_change_to_the_signed_line_passes)
{
	struct keys keys = new_keys();

	for (int round = 0; round < 500; round++) {
		__cleanup(freep) char *text = NULL;
		struct command command;
		size_t len, line;

		random_command(&command);
		text = command_sign(&command, &keys.secret);
		len = strlen(text);
		line = strcspn(text, "\n") + 1;
		ASSERT_EQ(-EKEYREJECTED, command_verify(text, below(len - 2), keys.path));
		((uint8_t *)text)[below(line)] ^= 1 + below(255);
		ASSERT_EQ(-EKEYREJECTED, command_verify(text, len, keys.path));
	}
}

TEST(only_a_plain_upgrade_may_lack_a_ticket)
{
	struct keys keys = new_keys();

	for (int round = 0; round < 50; round++) {
		__cleanup(freep) char *text = NULL;
		struct command command;
		bool plain;

		random_command(&command);
		*command.ticket = '\0';
		plain = command.kind == COMMAND_UPGRADE && !command.upgrade.allow_downgrade;
		text = command_sign(&command, &keys.secret);
		ASSERT_EQ(plain ? 0 : -EBADMSG, command_parse(&command, text, strlen(text)));
	}
}

TEST(a_later_format_is_named_as_such)
{
	static const char text[] = "{\"version\":2,\"online\":true}";
	bool online;

	ASSERT_EQ(-EPROTONOSUPPORT, online_parse(&online, text, strlen(text)));
	ASSERT_NE(NULL, strstr(vyoma_error(), "format 2"));
}

TEST(any_sentence_is_cut_to_one_that_json_and_a_terminal_take)
{
	for (int round = 0; round < 2000; round++) {
		__cleanup(answer_clear) struct answer answer = { .refusal =
									 below(REFUSED_FAULT + 1) };
		__cleanup(answer_clear) struct answer parsed = {};
		__cleanup(freep) char *text = NULL;
		char sentence[700];

		random_text(sentence, below(sizeof(sentence)), HOSTILE);
		sentence_copy(answer.detail, DETAIL_SIZE, sentence);
		ASSERT_TRUE(vyoma_is_printable(answer.detail, strlen(answer.detail)));
		random_text(answer.command, 32, HEX);
		text = answer_write(&answer);
		ASSERT_EQ(0, answer_parse(&parsed, text, strlen(text)));
		ASSERT_STREQ(answer.detail, parsed.detail);
		ASSERT_EQ(answer.refusal, parsed.refusal);
	}
}

TEST(the_largest_answer_fits_in_a_message)
{
	struct answer answer = { .sealed.len = VYOMA_FLEET_LOGS_MAX + crypto_box_SEALBYTES };
	__cleanup(freep) char *bytes = calloc(1, answer.sealed.len), *text = NULL;

	answer.sealed.data = bytes;
	text = answer_write(&answer);
	ASSERT_LE(strlen(text), VYOMA_FLEET_REPORT_MAX);
}

TEST(the_pieces_of_a_file_add_up)
{
	for (int round = 0; round < 2000; round++) {
		uint32_t size = (1 + below(40)) * VYOMA_FLEET_PIECE_SIZE - 1 + below(3), sum = 0;

		for (uint32_t piece = 0; piece < vyoma_fleet_pieces(size); piece++) {
			ASSERT_NE(0, vyoma_fleet_piece_len(size, piece));
			sum += vyoma_fleet_piece_len(size, piece);
		}
		ASSERT_EQ(size, sum);
	}
}

TEST_HARNESS_MAIN
