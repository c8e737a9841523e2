// SPDX-License-Identifier: MIT
/* The line parser, against the same rules written another way. */

#include <ctype.h>
#include <linux/vyoma_line.h>
#include <linux/vyoma_text.h>
#include <regex.h>

#include <kselftest_harness.h>

#include "../random.h"

#define NAME "[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)?"
#define ROUNDS 50000

TEST(every_byte_folds_or_is_refused)
{
	for (int c = 0; c < 256; c++) {
		char text = (char)c;
		struct vyoma_name name;
		bool legal = c < 128 && (isalnum(c) || c == '-' || c == '_');

		ASSERT_EQ(legal, vyoma_name_parse(&name, &text, 1));
		if (legal)
			ASSERT_EQ(c == '_' ? '-' : tolower(c), name.text[0]);
	}
}

TEST(a_name_has_at_most_128_bytes)
{
	struct vyoma_name name;
	char text[130];

	random_text(text, 129, "a");
	EXPECT_TRUE(vyoma_name_parse(&name, text, 128));
	EXPECT_FALSE(vyoma_name_parse(&name, text, 129));
	EXPECT_FALSE(vyoma_name_parse(&name, text, 0));
}

TEST(heads_match_the_grammar)
{
	regmatch_t match[2];
	regex_t grammar;
	int messages = 0;

	ASSERT_EQ(0, regcomp(&grammar, "^@(" NAME "|(/[A-Za-z0-9_-]+)+): ?", REG_EXTENDED));
	for (int round = 0; round < ROUNDS; round++) {
		struct vyoma_head target = {};
		char line[16];
		int head;

		random_text(line, 1 + below(10), "aZ9_-/::  @\xc3");
		line[0] = below(8) ? '@' : 'a';
		head = vyoma_head_parse(&target, line, strlen(line));
		if (regexec(&grammar, line, 2, match, 0)) {
			ASSERT_LE(head, 0);
			continue;
		}
		ASSERT_EQ(match[0].rm_eo, head);
		ASSERT_EQ(match[1].rm_eo - 1, target.target.len);
		/* However it is cut, no start of it may pass for plain output. */
		for (int len = 1; len < head; len++)
			ASSERT_NE(VYOMA_HEAD_PLAIN, vyoma_head_parse(&target, line, len));
		messages++;
	}
	EXPECT_GT(messages, ROUNDS / 20);
	regfree(&grammar);
}

TEST(a_head_is_decided_within_its_limit)
{
	struct vyoma_head target;
	char line[VYOMA_HEAD_MAX + 1];

	random_text(line, VYOMA_HEAD_MAX, "a")[0] = '@';
	EXPECT_EQ(VYOMA_HEAD_UNDECIDED, vyoma_head_parse(&target, line, 129));
	EXPECT_EQ(VYOMA_HEAD_PLAIN, vyoma_head_parse(&target, line, 130));
	line[129] = ':';
	EXPECT_EQ(130, vyoma_head_parse(&target, line, 130));
}

TEST(breaks_are_found_where_strcspn_finds_them)
{
	for (int round = 0; round < ROUNDS; round++) {
		char text[100];
		size_t len = below(sizeof(text)), from = below(len + 1);

		random_text(text, len,
			    below(2) ? "abcdefghijklmnop\t\v\x0e\x8a\x8d\n\r" : "ab\xff");
		ASSERT_EQ(strcspn(text + from, "\r\n"), vyoma_find_break(text + from, len - from));
	}
}

TEST(no_padding_hides_a_forgery)
{
	static const char *const spaces[] = { " ",	"\t",	    "\v",     "\f",
					      "\x1f",	"\xc2\x85", "\u00a0", "\u1680",
					      "\u2000", "\u200a",   "\u2028", "\u2029",
					      "\u202f", "\u205f",   "\u3000", "\ufeff" };
	static const char *const forged[] = { "VYOMA_INPUT:", "VYOMA_SYSTEM:", "VYOMA_DEVICE:",
					      "VYOMA_HANDOVER:" };
	static const char *const honest[] = { "xVYOMA_INPUT:",	    "VYOMA_INPUT", "VYOMA_OTHER:",
					      "\u00e9VYOMA_INPUT:", "\xe2\x80",	   "" };

	for (int round = 0; round < ROUNDS; round++) {
		char text[64], *end = text;

		for (unsigned int n = below(6); n; n--)
			end = stpcpy(end, PICK(spaces));
		ASSERT_TRUE(vyoma_text_forged(text, stpcpy(end, PICK(forged)) - text));
		ASSERT_FALSE(vyoma_text_forged(text, stpcpy(end, PICK(honest)) - text));
	}
}

TEST(durations_read_as_documented)
{
	char text[VYOMA_DURATION_SIZE];

	vyoma_duration_text(text, 3661);
	EXPECT_STREQ("1h1m1s", text);
	vyoma_duration_text(text, 120);
	EXPECT_STREQ("2m0s", text);
	vyoma_duration_text(text, 7);
	EXPECT_STREQ("7s", text);
}

TEST_HARNESS_MAIN
