// SPDX-License-Identifier: MIT
/* Commands and notices, against bytes written out by hand. */

#include <linux/vyoma_supcmd.h>

#include <kselftest_harness.h>

#include "../random.h"

#define NAME(text)                     \
	{                              \
		sizeof(text) - 1, text \
	}
#define EXPECT_BYTES(literal, bytes, len) \
	EXPECT_TRUE((len) == sizeof(literal) - 1 && !memcmp(literal, bytes, sizeof(literal) - 1))
#define DECODES(cmd, literal) vyoma_cmd_decode(cmd, literal, sizeof(literal) - 1)

TEST(commands_are_these_bytes)
{
	struct vyoma_cmd cmd = { VYOMA_OP_SPAWN, 0x01020304, 0,
				 NAME("pong"),	 2,	     { NAME("a"), NAME("x/y") } };
	__u8 bytes[VYOMA_CMD_MAX];

	EXPECT_BYTES("\1S\4\3\2\1pong\0a\0x/y", bytes, vyoma_cmd_encode(bytes, &cmd));
	cmd = (struct vyoma_cmd){ VYOMA_OP_RESTART, VYOMA_CMD_ANY_CORE, 0, NAME("pong") };
	EXPECT_BYTES("\1R\xff\xff\xff\xffpong", bytes, vyoma_cmd_encode(bytes, &cmd));
	cmd.op = VYOMA_OP_DEATH;
	EXPECT_BYTES("\1Xpong", bytes, vyoma_cmd_encode(bytes, &cmd));
	cmd = (struct vyoma_cmd){ VYOMA_OP_HANDOVER, .name = NAME("a/b"), .version = "1.0" };
	EXPECT_BYTES("\1Ha/b 1.0", bytes, vyoma_cmd_encode(bytes, &cmd));
	cmd.op = VYOMA_OP_MANAGED;
	EXPECT_BYTES("\1M", bytes, vyoma_cmd_encode(bytes, &cmd));
	cmd.index = 255;
	EXPECT_BYTES("\1M\xff\0\0\0", bytes, vyoma_cmd_encode(bytes, &cmd));
}

TEST(the_longest_command_fits)
{
	struct vyoma_cmd cmd = { VYOMA_OP_SPAWN, .name.len = 128, .peer_count = 6 }, back;
	__u8 bytes[VYOMA_CMD_MAX];

	random_text(cmd.name.text, 128, "ab");
	for (int i = 0; i < 6; i++)
		cmd.peers[i] = cmd.name;
	EXPECT_EQ(909, VYOMA_CMD_MAX);
	EXPECT_EQ(908, vyoma_cmd_encode(bytes, &cmd));
	EXPECT_TRUE(vyoma_cmd_decode(&back, bytes, 908));
	cmd.peer_count = 7;
	EXPECT_EQ(0, vyoma_cmd_encode(bytes, &cmd));
}

TEST(malformed_commands_are_refused)
{
	struct vyoma_cmd cmd;

	EXPECT_TRUE(DECODES(&cmd, "\1S\0\0\0\0My_App"));
	EXPECT_STREQ("my-app", cmd.name.text);
	EXPECT_TRUE(DECODES(&cmd, "\1S\0\0\0\0a\0b@C"));
	EXPECT_STREQ("b@c", cmd.peers[0].text);
	EXPECT_FALSE(DECODES(&cmd, "\1S\0\0\0\0a@c"));
	EXPECT_FALSE(DECODES(&cmd, ""));
	EXPECT_FALSE(DECODES(&cmd, "\1"));
	EXPECT_FALSE(DECODES(&cmd, "\2M"));
	EXPECT_FALSE(DECODES(&cmd, "\1Z"));
	EXPECT_FALSE(DECODES(&cmd, "\1M\0"));
	EXPECT_FALSE(DECODES(&cmd, "\1X"));
	EXPECT_FALSE(DECODES(&cmd, "\1Ia/b"));
	EXPECT_FALSE(DECODES(&cmd, "\1Ia/b "));
	EXPECT_FALSE(DECODES(&cmd, "\1Ia/b 1 2"));
	EXPECT_FALSE(DECODES(&cmd, "\1Xa\0b"));
	EXPECT_FALSE(DECODES(&cmd, "\1S\0\0\0"));
	EXPECT_FALSE(DECODES(&cmd, "\1S\0\0\0\0"));
	EXPECT_FALSE(DECODES(&cmd, "\1S\0\0\0\0a\0"));
	EXPECT_FALSE(DECODES(&cmd, "\1S\0\0\0\0a\0b\0c\0d\0e\0f\0g\0h"));
}

TEST(what_decodes_encodes_to_the_same)
{
	static const char alphabet[] = "\0\0ab-/\xff";
	int decoded = 0;

	for (int round = 0; round < 200000; round++) {
		__u8 bytes[16] = { 1, PICK("SRXWtl") }, again[VYOMA_CMD_MAX];
		size_t len = below(sizeof(bytes));
		struct vyoma_cmd cmd = {};

		for (size_t i = 2; i < len; i++)
			bytes[i] = PICK(alphabet);
		if (!vyoma_cmd_decode(&cmd, bytes, len))
			continue;
		ASSERT_EQ(len, vyoma_cmd_encode(again, &cmd));
		ASSERT_EQ(0, memcmp(bytes, again, len));
		decoded++;
	}
	EXPECT_GT(decoded, 1000);
}

TEST(notices_are_read_from_these_bytes)
{
	static __u8 killed[] = "pong\0Kshell", fault[] = "a\0F\3\x10\x32\0\0\0\0\0\x80",
		    exited[] = "a\0E\3\0\0\0";
	struct vyoma_death death;
	struct vyoma_name name;

	ASSERT_TRUE(vyoma_get_notice(&(struct vyoma_bytes){ killed, 11 }, &name, &death));
	EXPECT_STREQ("pong", name.text);
	EXPECT_STREQ("shell", death.by);
	ASSERT_TRUE(vyoma_get_notice(&(struct vyoma_bytes){ fault, 12 }, &name, &death));
	EXPECT_EQ(VYOMA_FAULT_ILLEGAL, death.kind);
	EXPECT_EQ(0x8000000000003210, death.addr);
	ASSERT_TRUE(vyoma_get_notice(&(struct vyoma_bytes){ exited, 7 }, &name, &death));
	EXPECT_EQ(3, death.status);
	for (size_t len = 0; len < 12; len++)
		EXPECT_FALSE(vyoma_get_notice(&(struct vyoma_bytes){ fault, len }, &name, &death));
}

TEST_HARNESS_MAIN
