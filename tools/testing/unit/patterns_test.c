// SPDX-License-Identifier: MIT
/* The topics of a manifest, and what a package's grant leaves of them. */

#include <kselftest_harness.h>

#include "lib/config/grants.h"
#include "lib/config/manifest.h"
#include "lib/config/patterns.h"
#include "site.h"

#define HEAD "[app]\nname = 'acme/meter'\nwasm = 'vyoma.toml'\n[capabilities]\npeers = []\n"
#define STDIO HEAD "stdio = true\n"

static const char *joined(const struct vyoma_strings *list)
{
	const char *all = "";

	for (size_t i = 0; i < list->count; i++)
		all = vyoma_format("%s%s%s", all, i ? "|" : "", list->items[i]);
	return all;
}

static int load(struct vyoma_spec *spec, const char *manifest)
{
	char *notice;

	*spec = (struct vyoma_spec){};
	save("vyoma.toml", manifest);
	return vyoma_manifest_load(spec, ".", &notice);
}

/* Returns what was not granted, or the error. */
static const char *narrow(struct vyoma_spec *spec, const char *manifest, const char *grant)
{
	struct vyoma_grants grants = {};
	struct vyoma_strings denied = {};

	save("grants/acme/meter.toml", grant);
	if (load(spec, manifest) ||
	    vyoma_grants_load(&grants, ".", &(struct vyoma_name){ 10, "acme/meter" }))
		return vyoma_error();
	vyoma_grants_apply(&grants, spec, &denied);
	return joined(&denied);
}

/* Returns @head and the rest of a list: @count patterns, each a number between two texts. */
static char *with_many(const char *head, const char *before, const char *after, int count)
{
	char *text;
	size_t len;
	FILE *out = vyoma_need(open_memstream(&text, &len));

	fputs(head, out);
	for (int i = 0; i < count; i++)
		fprintf(out, "\n'%s%d%s',", before, i, after);
	fputs("]\n", out);
	fclose(out);
	return text;
}

TEST_F(site, a_manifests_patterns_are_folded_and_reach_the_runner)
{
	struct vyoma_spec spec, other, copy = {};

	ASSERT_EQ(0, load(&spec, STDIO "Publish = ['Meter_1/#', 'meter-1/#', 7]\n"
				       "subscribe = ['+/ON']\nretain = ['+/power']"));
	ASSERT_EQ(0, vyoma_spec_read(&copy, vyoma_spec_write(&spec)));
	EXPECT_STREQ("meter-1/#|7", joined(&copy.publish));
	EXPECT_STREQ("+/on", joined(&copy.subscribe));
	EXPECT_STREQ("+/power", joined(&copy.retain));
	EXPECT_FALSE(copy.any_topic);

	/* An empty list is no change, so it restarts nothing at a reload. */
	ASSERT_EQ(0, load(&spec, HEAD));
	ASSERT_EQ(0, load(&other, HEAD "publish = []\nsubscribe = []\nretain = []"));
	EXPECT_EQ(vyoma_spec_tag(&spec), vyoma_spec_tag(&other));
}

TEST_F(site, a_mistake_says_where_and_why)
{
	static const char *const cases[][2] = {
		{ STDIO "publish = ['a',\n'a/#/b']", ":8: 'a/#/b' is not a pattern: '#' must be" },
		{ STDIO "subscribe = ['/a']", ":7: '/a' is not a pattern: a topic does not begin" },
		{ STDIO "subscribe = ['a/']", ":7: 'a/' is not a pattern: no level" },
		{ STDIO "subscribe = ['']", ":7: '' is not a pattern: a topic cannot be empty" },
		{ STDIO "retain = [\"a.\\u001b\"]", ":7: 'a.\\x1b' is not a pattern: a level" },
		{ STDIO "subscribe = 'a'", ":7: subscribe must be a list of strings" },
		{ STDIO "subscribes = []",
		  ":7: unknown key 'subscribes': did you mean 'subscribe'" },
		{ HEAD "subscribe = ['a']", ":6: subscribe needs stdio: set stdio = true" },
		{ HEAD "stdio = false\npublish = ['a']", ":7: publish needs stdio" },
		{ STDIO "retain = ['a']", ":7: retain has 'a', where the app may not publish" },
		{ STDIO "publish = ['a/+']\nretain = ['a/#', 'a']", ":8: retain has 'a', where" },
	};
	struct vyoma_spec spec;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_SAYS(cases[i][1], load(&spec, cases[i][0]));
	EXPECT_NE(NULL,
		  strstr(narrow(&spec, STDIO, "\npublish = ['a+']"), "meter.toml:2: 'a+' is"));
	EXPECT_NE(NULL, strstr(narrow(&spec, STDIO, "[capabilities]\nretain = ['a']"),
			       "meter.toml:2: retain has 'a'"));
}

TEST_F(site, a_list_has_at_most_1024_different_patterns)
{
	struct vyoma_spec spec;

	ASSERT_EQ(0, load(&spec, with_many(STDIO "subscribe = ['T/5',", "t/", "", 1024)));
	EXPECT_EQ(1024, spec.subscribe.count);
	EXPECT_SAYS(":1032: a list can have 1024 patterns",
		    load(&spec, with_many(STDIO "subscribe = [", "t/", "", 200000)));
}

#define ASKS STDIO "publish = ['meter/+/power', 'a']\nsubscribe = ['#']\nretain = ['meter/#']\n"

TEST_F(site, a_package_gets_the_topics_that_both_lists_match)
{
	struct vyoma_spec spec;

	EXPECT_STREQ("publish: meter/+/power|publish: a|subscribe: #", narrow(&spec, ASKS, ""));
	EXPECT_FALSE(spec.publish.count || spec.subscribe.count || spec.any_topic);
	EXPECT_STREQ("",
		     narrow(&spec, STDIO, "publish = ['#']\nsubscribe = ['#']\nretain = ['#']"));
	EXPECT_FALSE(spec.publish.count || spec.subscribe.count || spec.retain.count);
	EXPECT_STREQ("", narrow(&spec, ASKS, "publish = ['meter/1/#', '#']\nsubscribe = ['#']"));
	EXPECT_STREQ("meter/+/power|a", joined(&spec.publish));
	EXPECT_STREQ("meter/#", joined(&spec.retain));

	EXPECT_STREQ("publish: meter/+/power, given meter/1/power|"
		     "subscribe: #, given a, b, c and 2 more|retain: meter/#, given meter/1/#",
		     narrow(&spec, ASKS,
			    "publish = ['meter/1/#', '+/1/+', 'A/#']\nretain = ['+/1/#']\n"
			    "subscribe = ['a', 'b', 'c', 'd', 'e/#']"));
	EXPECT_STREQ("meter/1/power|a", joined(&spec.publish));
	EXPECT_STREQ("a|b|c|d|e/#", joined(&spec.subscribe));
	EXPECT_STREQ("retain: meter/#",
		     narrow(&spec, ASKS, "publish = ['#']\nsubscribe = ['#']\nretain = []"));
	EXPECT_EQ(0, spec.retain.count);
}

TEST_F(site, a_pattern_with_too_many_parts_is_withheld_and_the_rest_are_not)
{
	char *grant = with_many("subscribe = ['z',", "+/", "", 600);
	struct vyoma_spec spec;

	EXPECT_STREQ("subscribe: a/+, given a/0, a/1, a/2 and 597 more|"
		     "subscribe: b/+, whose granted parts make over 1024 patterns",
		     narrow(&spec, STDIO "subscribe = ['a/+', 'b/+', 'z']", grant));
	ASSERT_EQ(601, spec.subscribe.count);
	EXPECT_STREQ("z", spec.subscribe.items[600]);

	/* These would make a million. */
	narrow(&spec, with_many(STDIO "subscribe = ['z',", "", "/+", 1023),
	       with_many("subscribe = ['z',", "+/", "", 1023));
	ASSERT_EQ(1024, spec.subscribe.count);
	EXPECT_STREQ("z", spec.subscribe.items[0]);
}

TEST(an_intersection_is_no_longer_than_a_topic)
{
	char *first = vyoma_format("%063d/+/#", 1);
	struct vyoma_pattern both;

	ASSERT_TRUE(vyoma_pattern_intersect(&both, first, vyoma_format("+/%062d/#", 2)));
	EXPECT_STREQ(vyoma_format("%063d/%062d/#", 1, 2), both.text);
	for (int len = 63; len <= 64; len++) {
		ASSERT_TRUE(
			vyoma_pattern_intersect(&both, first, vyoma_format("+/%0*d/#", len, 2)));
		EXPECT_STREQ(vyoma_format("%063d/%0*d", 1, len, 2), both.text);
	}
	EXPECT_FALSE(vyoma_pattern_intersect(&both, first, vyoma_format("+/%065d/#", 2)));
	EXPECT_FALSE(vyoma_pattern_intersect(&both, vyoma_format("%0126d/+", 1),
					     vyoma_format("+/%0126d", 2)));
}

/* MQTT's rule, character by character, which shares no code with what it judges. */
static bool matches(const char *pattern, const char *topic)
{
	if (*pattern == '#' || (!*topic && !strcmp(pattern, "/#")))
		return true;
	if (*pattern == '+')
		return matches(pattern + 1, strchrnul(topic, '/'));
	return *pattern == *topic && (!*topic || matches(pattern + 1, topic + 1));
}

static bool any_matches(const struct vyoma_strings *list, const char *topic)
{
	for (size_t i = 0; i < list->count; i++)
		if (matches(list->items[i], topic))
			return true;
	return false;
}

static void add_random_patterns(struct vyoma_strings *list)
{
	static const char *const levels[] = { "/a", "/ab", "/b", "/+", "/+" };

	for (unsigned int count = below(4); count; count--) {
		char text[32], *end = text;

		for (unsigned int depth = below(4); depth; depth--)
			end = stpcpy(end, PICK(levels));
		if (end == text || !below(3))
			stpcpy(end, "/#");
		vyoma_patterns_add(list, text + 1);
	}
}

/* Adds all the topics of up to @depth levels under @above. No pattern names "c". */
static void add_topics(struct vyoma_strings *topics, const char *above, int depth)
{
	static const char *const levels[] = { "a", "ab", "b", "c" };

	for (size_t i = 0; depth && i < ARRAY_SIZE(levels); i++) {
		char *topic = vyoma_format("%s%s%s", above, *above ? "/" : "", levels[i]);

		vyoma_strings_add(topics, topic);
		add_topics(topics, topic, depth - 1);
	}
}

TEST(a_topic_is_given_exactly_if_it_is_asked_for_and_allowed)
{
	struct vyoma_strings topics = {};
	int narrowed = 0;

	add_topics(&topics, "", 4);
	for (int round = 0; round < 3000; round++) {
		__cleanup(vyoma_spec_clear) struct vyoma_spec asked = {}, got = {};
		__cleanup(vyoma_strings_clear) struct vyoma_strings denied = {};
		__cleanup(vyoma_grants_clear) struct vyoma_grants grants = {};
		bool lost = false;

		add_random_patterns(&asked.subscribe);
		add_random_patterns(&grants.allowed.subscribe);
		vyoma_spec_copy(&got, &asked);
		vyoma_grants_apply(&grants, &got, &denied);
		for (size_t i = 0; i < topics.count; i++) {
			const char *topic = topics.items[i];
			bool wanted = any_matches(&asked.subscribe, topic);
			bool allowed = any_matches(&grants.allowed.subscribe, topic);

			ASSERT_EQ(wanted && allowed, any_matches(&got.subscribe, topic))
			TH_LOG("%s: %s under %s gave %s", topic, joined(&asked.subscribe),
			       joined(&grants.allowed.subscribe), joined(&got.subscribe));
			lost |= wanted && !allowed;
		}
		ASSERT_TRUE(!lost || denied.count);
		narrowed += lost && got.subscribe.count;
	}
	EXPECT_GT(narrowed, 300);
}

TEST_HARNESS_MAIN
