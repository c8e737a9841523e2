// SPDX-License-Identifier: MIT
/* Topic patterns, against the same rules as regular expressions. */

#include <ctype.h>
#include <linux/vyoma_topic.h>
#include <regex.h>

#include <kselftest_harness.h>

#include "../random.h"

#define LEVEL "([A-Za-z0-9_-]+|\\+)"
#define ROUNDS 50000
#define DEPTH 3 /* of the patterns that are all tried against each other */
#define LIST_MAX 512

struct list {
	char texts[LIST_MAX][32];
	int count;
};

static const char *refusal(const char *text)
{
	struct vyoma_pattern pattern;

	return vyoma_pattern_parse(&pattern, text, strlen(text)) ?: "";
}

TEST(patterns_match_the_grammar)
{
	regex_t grammar;
	int legal = 0;

	ASSERT_EQ(0, regcomp(&grammar, "^(" LEVEL "/){0,15}(" LEVEL "|#)$", REG_EXTENDED));
	for (int round = 0; round < ROUNDS; round++) {
		struct vyoma_pattern pattern;
		size_t len = below(9);
		char text[16];

		random_text(text, len, below(4) ? "aZ_///++#" : "aZ9_-//+#*$ :\xc3");
		ASSERT_EQ(!regexec(&grammar, text, 0, NULL, 0),
			  !vyoma_pattern_parse(&pattern, text, len))
		TH_LOG("'%s'", text);
		if (*refusal(text) || !strcmp(text, "+/#"))
			continue;
		for (size_t i = 0; i <= len; i++)
			ASSERT_EQ(text[i] == '_' ? '-' : tolower(text[i]), pattern.text[i]);
		legal++;
	}
	EXPECT_GT(legal, ROUNDS / 20);
	regfree(&grammar);
}

TEST(a_pattern_has_at_most_16_levels_in_128_bytes)
{
	char text[VYOMA_TOPIC_MAX + 2];

	EXPECT_STREQ("", refusal(random_text(text, 128, "a")));
	EXPECT_NE(NULL, strstr(refusal(random_text(text, 129, "a")), "128 bytes"));
	EXPECT_STREQ("", refusal("1/2/3/4/5/6/7/8/9/10/11/12/13/14/+/#"));
	EXPECT_NE(NULL, strstr(refusal("1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16/#"), "16 levels"));
}

TEST(a_refusal_names_its_cause)
{
	static const char *const cases[][2] = {
		{ "", "empty" },   { "/a", "begin" }, { "a/", "empty" },   { "a//b", "empty" },
		{ "a+", "'+'" },   { "+a/b", "'+'" }, { "a#", "'#'" },	   { "#/a", "'#'" },
		{ "a.b", "only" }, { "a/*", "only" }, { "a b/c", "only" },
	};
	struct vyoma_pattern pattern;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_NE(NULL, strstr(refusal(cases[i][0]), cases[i][1]))
		TH_LOG("'%s': %s", cases[i][0], refusal(cases[i][0]));
	}
	EXPECT_NE(NULL, vyoma_pattern_parse(&pattern, "a\0b", 3));
}

/* Adds every text of up to @depth levels, each of which is one of the four @levels. */
static void list_all(struct list *list, const char *const levels[4], int depth)
{
	for (int count = 1; count <= depth; count++) {
		for (int digits = 0; digits < 1 << 2 * count; digits++) {
			char *end = list->texts[list->count++];

			for (int i = 0; i < count; i++)
				end += sprintf(end, "%s%s", i ? "/" : "",
					       levels[digits >> 2 * i & 3]);
		}
	}
}

/* The expression is for a topic with a '/' after each level, so that '#' can stand for none. */
static void match_all(const char *pattern, const struct list *topics, bool *matches)
{
	char text[64] = "^", *end = text + 1;
	regex_t regex;

	for (; *pattern; pattern++)
		end = stpcpy(end, *pattern == '+' ? "[^/]+" :
				  *pattern == '#' ? ".*" :
						    (char[]){ *pattern, 0 });
	stpcpy(end, end[-1] == '*' ? "$" : "/$");
	if (regcomp(&regex, text, REG_EXTENDED))
		abort();
	for (int i = 0; i < topics->count; i++) {
		sprintf(text, "%s/", topics->texts[i]);
		matches[i] = !regexec(&regex, text, 0, NULL, 0);
	}
	regfree(&regex);
}

/* The topics go a level deeper than the patterns, and have a level that no pattern names. */
TEST(a_pattern_covers_another_if_it_matches_all_its_topics)
{
	static bool matches[LIST_MAX][LIST_MAX];
	static struct list patterns, topics;

	list_all(&topics, (const char *[]){ "a", "b", "ab", "other" }, DEPTH + 1);
	list_all(&patterns, (const char *[]){ "a", "b", "ab", "+" }, DEPTH);
	for (int i = patterns.count - 1; i >= 0; i--)
		stpcpy(stpcpy(patterns.texts[patterns.count++], patterns.texts[i]), "/#");
	stpcpy(patterns.texts[patterns.count++], "#");
	for (int i = 0; i < patterns.count; i++) {
		struct vyoma_pattern pattern;

		match_all(patterns.texts[i], &topics, matches[i]);
		ASSERT_EQ(NULL, vyoma_pattern_parse(&pattern, patterns.texts[i],
						    strlen(patterns.texts[i])));
		stpcpy(patterns.texts[i], pattern.text);
	}

	for (int wide = 0; wide < patterns.count; wide++) {
		const char *text = patterns.texts[wide];

		for (int i = 0; i < topics.count; i++) {
			ASSERT_EQ(matches[wide][i], vyoma_pattern_covers(text, topics.texts[i]))
			TH_LOG("%s and the topic %s", text, topics.texts[i]);
		}
		for (int narrow = 0; narrow < patterns.count; narrow++) {
			bool all = true;

			for (int i = 0; i < topics.count; i++)
				all &= matches[wide][i] || !matches[narrow][i];
			EXPECT_EQ(all, vyoma_pattern_covers(text, patterns.texts[narrow]))
			TH_LOG("%s and %s", text, patterns.texts[narrow]);
		}
	}
}

TEST_HARNESS_MAIN
