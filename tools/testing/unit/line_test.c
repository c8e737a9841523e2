// SPDX-License-Identifier: MIT
/* The line parser, against the same rules written another way. */

#include <ctype.h>
#include <linux/vyoma_line.h>
#include <linux/vyoma_text.h>
#include <regex.h>

#include <kselftest_harness.h>

#include "../random.h"

#define PART "[A-Za-z0-9_-]+"
#define NAME "(" PART "(/" PART ")?)"
#define HEAD "^@(((/" PART ")+)|(" NAME "(@" PART ")?)(\\?" NAME "|#([0-9]+))?): ?"
#define ROUNDS 50000

/* The groups of HEAD. */
enum {
	TOPIC = 2,
	TARGET = 4,
	BOX = 7,
	TAG = 9,
	ID = 11,
	GROUPS
};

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

/* @parts are the grammar's groups. */
static bool head_agrees(const struct vyoma_head *head, const char *line, const regmatch_t *parts)
{
	const regmatch_t *target = &parts[parts[TOPIC].rm_so > 0 ? TOPIC : TARGET];

	for (int i = 1; i < target->rm_eo; i++)
		if (head->target.text[i - 1] != (line[i] == '_' ? '-' : tolower(line[i])))
			return false;
	if (head->target.len != target->rm_eo - 1 || head->target.text[head->target.len] ||
	    head->too_long || head->remote != (parts[BOX].rm_so > 0))
		return false;
	if (parts[TAG].rm_so > 0)
		return head->to == VYOMA_TO_CALL && head->tag == line + parts[TAG].rm_so &&
		       head->tag_len == parts[TAG].rm_eo - parts[TAG].rm_so;
	if (parts[ID].rm_so > 0)
		return head->to == VYOMA_TO_ANSWER &&
		       head->id == strtoull(line + parts[ID].rm_so, NULL, 10);
	return head->to == (parts[TOPIC].rm_so > 0 ? VYOMA_TO_TOPIC : VYOMA_TO_NAME);
}

TEST(heads_match_the_grammar)
{
	static const char *const starts[] = { "@",   "@",      "@/", "@/a", "@a?",
					      "@a#", "@a/b#1", "a",  "@a@", "@a@b?" };
	int messages[VYOMA_TO_ANSWER + 1] = {};
	regmatch_t parts[GROUPS];
	regex_t grammar;

	ASSERT_EQ(0, regcomp(&grammar, HEAD, REG_EXTENDED));
	for (int round = 0; round < ROUNDS; round++) {
		struct vyoma_head head;
		char line[24];
		int len;

		random_text(stpcpy(line, PICK(starts)), below(10),
			    below(2) ? "aZ09_-//:::  ?#+@\xc3" : "a019/:: ");
		len = vyoma_head_parse(&head, line, strlen(line));
		if (regexec(&grammar, line, GROUPS, parts, 0)) {
			ASSERT_TRUE(len == VYOMA_HEAD_PLAIN || (len < 0 && !strchr(line, ':')))
			TH_LOG("'%s'", line);
			continue;
		}
		ASSERT_TRUE(len == parts[0].rm_eo && head_agrees(&head, line, parts))
		TH_LOG("'%s'", line);
		messages[head.to]++;
		/* However it is cut, it is undecided up to its colon. */
		for (int cut = 1; cut < len; cut++)
			ASSERT_EQ(line[cut - 1] == ':' ? cut : VYOMA_HEAD_UNDECIDED,
				  vyoma_head_parse(&head, line, cut));
	}
	EXPECT_GT(messages[VYOMA_TO_NAME], ROUNDS / 100);
	for (int to = VYOMA_TO_TOPIC; to <= VYOMA_TO_ANSWER; to++)
		EXPECT_GT(messages[to], ROUNDS / 100);
	regfree(&grammar);
}

TEST(a_head_is_decided_within_its_limit)
{
	static const struct {
		const char *start;
		int legal, longest; /* how many bytes can follow in a good message, and in any */
	} forms[] = { { "@", 128, 128 },
		      { "@/", 128, 512 },
		      { "@a?", 32, 128 },
		      { "@a#", 19, 19 },
		      { "@a@", 63, 63 } };
	struct vyoma_head head;
	char line[600];

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		for (int more = 1; more <= forms[i].longest + 1; more++) {
			int len = (int)strlen(forms[i].start) + more;
			bool message = more <= forms[i].longest;

			random_text(stpcpy(line, forms[i].start), more, "9");
			line[len] = ':';
			ASSERT_EQ(message ? VYOMA_HEAD_UNDECIDED : VYOMA_HEAD_PLAIN,
				  vyoma_head_parse(&head, line, len));
			ASSERT_EQ(message ? len + 1 : VYOMA_HEAD_PLAIN,
				  vyoma_head_parse(&head, line, len + 1));
			ASSERT_TRUE(!message || head.too_long == (more > forms[i].legal));
		}
	}
	EXPECT_EQ(VYOMA_HEAD_PLAIN, vyoma_head_parse(&head, "@/a/+:", 6));
	EXPECT_EQ(34, vyoma_head_parse(&head, "@/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a:", 34));
	EXPECT_FALSE(head.too_long);
	EXPECT_EQ(36, vyoma_head_parse(&head, "@/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a:", 36));
	EXPECT_TRUE(head.too_long);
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
	static const char *const forged[] = { "VYOMA_INPUT:",	 "VYOMA_SYSTEM:", "VYOMA_DEVICE:",
					      "VYOMA_HANDOVER:", "VYOMA_TOPIC:",  "VYOMA_ANSWER:",
					      "VYOMA_FAILED:",	 "VYOMA_TIMER:" };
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
