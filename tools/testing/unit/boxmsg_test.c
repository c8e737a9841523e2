// SPDX-License-Identifier: MIT
/* Messages between boxes, against bytes that are written out, and against random ones. */

#include <linux/vyoma_boxmsg.h>

#include <kselftest_harness.h>

#include "../random.h"

#define LINES_MAX 20

static char bytes[VYOMA_BOXMSG_MAX + 1];

static const char *verdict(const char *text)
{
	struct vyoma_boxmsg message;

	return vyoma_boxmsg_decode(&message, text, strlen(text)) ?: "sound";
}

static const char *head_of(struct vyoma_boxmsg message, enum vyoma_boxmsg_kind kind)
{
	message.kind = kind;
	bytes[vyoma_boxmsg_put_head(bytes, &message)] = '\0';
	return bytes;
}

TEST(heads_are_these_bytes)
{
	struct vyoma_boxmsg all = { .session = 1, .clock = 2, .stream = { 1, "a" }, .series = 3 };

	all.first = 4, all.seq = 5, all.done = 6, all.have = 7, all.round = 8, all.for_session = 9;
	all.id = 10, all.copy = 11, all.floor = 12, all.until = 13;
	EXPECT_STREQ("1 knock\n", head_of(all, VYOMA_BOXMSG_KNOCK));
	EXPECT_STREQ("1 here 1 2\n", head_of(all, VYOMA_BOXMSG_HERE));
	EXPECT_STREQ("1 lines a 3 4 5 8\n", head_of(all, VYOMA_BOXMSG_LINES));
	EXPECT_STREQ("1 ack 1 2 a 3 6 7 8\n", head_of(all, VYOMA_BOXMSG_ACK));
	EXPECT_STREQ("1 call 1 2 a 3 4 5 8 9 10 11 12 13\n", head_of(all, VYOMA_BOXMSG_CALL));
	EXPECT_STREQ("1 answer 1 2 9 10\n", head_of(all, VYOMA_BOXMSG_ANSWER));
	EXPECT_STREQ("1 failed 1 2 9 10\n", head_of(all, VYOMA_BOXMSG_FAILED));
	EXPECT_STREQ("1 stale 1 2 9 10 11\n", head_of(all, VYOMA_BOXMSG_STALE));
}

TEST(each_flaw_is_refused)
{
	static const char *const malformed[] = {
		"1",
		"1 knock",
		"1 knock\nmore",
		"1 shout\n",
		"1 here 1\n",
		"1 here 1 2 3\n",
		"1 here 01 2\n",
		"1 here -1 2\n",
		"1 here 1 18446744073709551616\n",
		"1 here 1 2\r\n",
		"1 answer 1 2 3 4\ntwo\nlines",
		"1 lines a 1 2 1 1\n",
		"1 lines a 1 1 1 0\n",
		"1 lines A 1 1 1 1\n",
		"1 lines a 1 1 18446744073709551615 1\nL b a\n x\n",
		"1 lines a 1 1 1 1\n no run\n",
		"1 lines a 1 1 1 1\nL b a\n",
		"1 lines a 1 1 1 1\nL b a\n no end",
		"1 lines a 1 1 1 1\nL b c\n for another stream\n",
		"1 lines a 1 1 1 1\nL b@box a\n names a box\n",
		"1 lines a 1 1 1 1\nL b_c a\n x\n",
		"1 lines a 1 1 1 1\nC b a\n x\n",
		"1 lines a 1 1 1 1\nF b a\n x\n",
		"1 call 1 2 a 1 1 1 1 1 1 1 1 1\n",
		"1 call 1 2 a 1 1 1 1 1 1 1 1 1\nL b a\n x\n",
		"1 call 1 2 a 1 1 1 1 1 1 1 1 1\nC b a\n x\n y\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		EXPECT_STREQ("", strcmp("malformed", verdict(malformed[i])) ? malformed[i] : "");
	EXPECT_STREQ("sound", verdict("1 here 0 18446744073709551615\n"));
	EXPECT_STREQ("sound", verdict("1 call 1 2 a 1 1 1 1 1 1 1 1 1\nC b a\n x\n"));
	EXPECT_STREQ("unknown-version", verdict("2 knock\n"));
}

TEST(the_longest_line_fits_and_no_longer_one)
{
	static const char form[] = "1 lines a 1 1 1 1\nL b a\n %*s\n";

	sprintf(bytes, form, VYOMA_TEXT_MAX, "");
	EXPECT_STREQ("sound", verdict(bytes));
	sprintf(bytes, form, VYOMA_TEXT_MAX + 1, "");
	EXPECT_STREQ("malformed", verdict(bytes));
	memset(bytes, '1', sizeof(bytes));
	EXPECT_STREQ("too-long",
		     vyoma_boxmsg_decode(&(struct vyoma_boxmsg){ 0 }, bytes, sizeof(bytes)));
}

TEST(a_box_has_one_spelling)
{
	struct vyoma_name box;

	ASSERT_TRUE(vyoma_boxmsg_sender(&box, "plant-7/$to/office"));
	EXPECT_STREQ("plant-7", box.text);
	EXPECT_FALSE(vyoma_boxmsg_sender(&box, "Plant-7/$to/office"));
	EXPECT_FALSE(vyoma_boxmsg_sender(&box, "plant_7/$to/office"));
	EXPECT_FALSE(vyoma_boxmsg_sender(&box, "a@plant-7/$to/office"));
	EXPECT_FALSE(vyoma_boxmsg_sender(&box, "/$to/office"));
}

static __u64 random_number(void)
{
	return ((__u64)below(~0U) << 33 ^ below(~0U)) >> below(64);
}

static struct vyoma_name random_name(void)
{
	struct vyoma_name name = { below(4) ? 1 + below(8) : VYOMA_NAME_MAX };

	random_text(name.text, name.len, "az09-");
	return name;
}

TEST(any_head_comes_back_and_fits)
{
	for (int round = 0; round < 20000; round++) {
		struct vyoma_boxmsg message = { below(VYOMA_BOXMSG_KINDS),
						.stream = random_name() };
		unsigned int fields = vyoma_boxmsg_shape(message.kind).fields;
		struct vyoma_boxmsg back;
		size_t len;

		for (int i = 0; i < VYOMA_BOXMSG_FIELDS; i++)
			if (fields & 1U << i && i != VYOMA_BOXMSG_STREAM)
				message.numbers[i] = round % 9 ? random_number() | 1 : ~1ULL;
		message.seq = message.seq < message.first ? message.first : message.seq;
		len = vyoma_boxmsg_put_head(bytes, &message);
		ASSERT_LE(len, VYOMA_BOXMSG_HEAD_MAX);
		if (message.kind == VYOMA_BOXMSG_CALL) {
			len += vyoma_boxmsg_put_run(bytes + len, 'C', &message.stream,
						    &message.stream);
			len += vyoma_boxmsg_put_line(bytes + len, "", 0);
		}
		ASSERT_NE(NULL, vyoma_boxmsg_decode(&back, bytes, below(len)));
		ASSERT_EQ(NULL, vyoma_boxmsg_decode(&back, bytes, len));
		ASSERT_EQ(message.kind, back.kind);
		ASSERT_EQ(0, memcmp(message.numbers, back.numbers, sizeof(back.numbers)));
	}
}

/* The texts are made of what the format itself is, so that one might pass for the head of a run. */
TEST(any_lines_come_back_with_their_senders)
{
	for (int round = 0; round < 5000; round++) {
		struct vyoma_boxmsg message = { VYOMA_BOXMSG_LINES, .round = 1,
						.stream = random_name() };
		size_t count = below(LINES_MAX), len = vyoma_boxmsg_put_head(bytes, &message);
		struct vyoma_boxmsg_line sent[LINES_MAX], line;
		char texts[LINES_MAX][12];

		for (size_t i = 0; i < count; i++) {
			if (i && below(2)) {
				sent[i] = sent[i - 1];
			} else {
				sent[i].step = "LR"[below(2)];
				sent[i].from = random_name();
				len += vyoma_boxmsg_put_run(bytes + len, (char)sent[i].step,
							    &sent[i].from, &message.stream);
			}
			sent[i].len = below(sizeof(texts[i]));
			random_text(texts[i], sent[i].len, "LR a1\r\377");
			texts[i][below(sizeof(texts[i]))] = '\0';
			len += vyoma_boxmsg_put_line(bytes + len, texts[i], sent[i].len);
		}
		ASSERT_EQ(NULL, vyoma_boxmsg_decode(&message, bytes, len));
		ASSERT_EQ(count, message.lines);
		line = (struct vyoma_boxmsg_line){ message.body, message.body + message.len };
		for (size_t i = 0; i < count; i++) {
			ASSERT_TRUE(vyoma_boxmsg_next(&line));
			ASSERT_TRUE(line.step == sent[i].step && line.len == sent[i].len);
			ASSERT_STREQ(sent[i].from.text, line.from.text);
			ASSERT_EQ(0, memcmp(texts[i], line.text, line.len));
		}
		ASSERT_FALSE(vyoma_boxmsg_next(&line));
	}
}

TEST_HARNESS_MAIN
