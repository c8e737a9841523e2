// SPDX-License-Identifier: MIT
/* Calls: each has exactly one outcome, whatever happens to its line or to either side. */

#include <kselftest_harness.h>

#include "helpers.h"

#define ANSWER VYOMA_LINE_ANSWER
#define FAILED VYOMA_LINE_FAILED
#define DONE VYOMA_LINE_DONE "\n"

#define AS(name, more) ((struct vyoma_register){ name, .flags = VYOMA_APP_STDIO | (more) })
#define HAND_OVER(name) CONTROL(name, .op = VYOMA_CONTROL_HAND_OVER, .value = 600000)

/* The ID of the call that @fd reads next, which must be from "a" and have @text. */
static unsigned long long read_call(int fd, const char *text)
{
	const char *line = heard(fd);
	unsigned long long id;
	char *rest;

	must(!strncmp(line, "@a#", 3));
	id = strtoull(line + 3, &rest, 10);
	must(!strncmp(rest, ": ", 2) && !strcmp(rest + 2, text));
	return id;
}

TEST(the_first_reply_is_the_answer)
{
	int a = app("a"), b = app("b");

	say(a, "@b: 0\n@B?Tag_1: one\n@b?2: two\n@b: 3\n");
	EXPECT_STREQ("0\n", heard(b));
	EXPECT_STREQ("one\n", heard(b));
	say(b, "@reply: first\n@reply: second\n");
	EXPECT_STREQ("two\n", heard(b));
	say(b, "@reply:\n");
	EXPECT_STREQ("3\n", heard(b));
	say(b, "@reply: plain\n");
	EXPECT_STREQ(ANSWER "Tag_1:first\n", heard(a));
	EXPECT_STREQ(ANSWER "2:\n", heard(a));
	EXPECT_STREQ("plain\n", heard(a));
	EXPECT_EVENT("drop b to=a reason=late count=1");
	EXPECT_TRUE(usage_of("a").calls_made == 2 && !usage_of("a").calls);
	EXPECT_EQ(2, usage_of("b").calls_answered);
}

TEST(an_app_can_ask_another_before_it_replies)
{
	int client = app("client"), front = app("front"), back = app("back");

	say(client, "@front?1: request\n");
	heard(front);
	say(front, "@back?2: question\n@nobody?3: question\n");
	heard(back);
	say(back, "@reply: fact\n");
	EXPECT_STREQ(FAILED "3:not-running\n" ANSWER "2:fact\n", heard_all(front));
	say(front, "@reply: result\n");
	EXPECT_STREQ(ANSWER "1:result\n", heard(client));
}

TEST(with_show_sender_answers_come_in_any_order)
{
	int a = app("a"), b = app_with(AS("b", VYOMA_APP_SHOW_SENDER | VYOMA_APP_PEERS)),
	    c = app("c");
	unsigned long long one, two;

	say(a, "@b?x: one\n@b?x: two\n");
	one = read_call(b, "one\n");
	two = read_call(b, "two\n");
	say(c, "@a#%llu: not mine\n", one);
	say(b, "@c#%llu: not hers\n@a#0: none\n", one);
	say(b, "@a#%llu: 2\n@A#%llu: 1\n@a#%llu: again\n@reply: again\n", two, one, one);
	EXPECT_STREQ(ANSWER "x:2\n" ANSWER "x:1\n", heard_all(a));
	EXPECT_EQ(1, status_of("c").dropped_out[VYOMA_DROP_LATE]);
	EXPECT_EQ(4, status_of("b").dropped_out[VYOMA_DROP_LATE]);
}

TEST(a_dropped_call_or_answer_fails_at_once)
{
	int a = app("a"), b = app("b"), limited = app_with(AS("limited", VYOMA_APP_PEERS));

	app_flags("mute", 0);
	say(limited, "@b?1: x\n");
	EXPECT_STREQ(FAILED "1:denied\n", heard(limited));
	say(a, "@mute?1: x\n@broadcast?2: x\n@b?3: VYOMA_ANSWER:1:x\n@b?4: a\rb\n@b?5: %065537d\n",
	    0);
	say(a, "@b?%033d: x\n", 6);
	EXPECT_STREQ(FAILED "1:denied\n" FAILED "2:denied\n" FAILED "3:forged\n" FAILED
			    "4:stray-cr\n" FAILED "5:too-long\n" FAILED
			    "000000000000000000000000000000006:too-long\n",
		     heard_all(a));
	EXPECT_STREQ("", heard(b));

	say(a, "@b?7: x\n");
	heard(b);
	say(b, "@reply: %065537d\n", 0);
	EXPECT_STREQ(FAILED "7:too-long\n", heard(a));
	EXPECT_TRUE(usage_of("a").calls_made == 7 && usage_of("a").calls_failed == 7);
}

TEST(the_deadline_withdraws_an_unread_call_and_makes_an_answer_late)
{
	int a = app("a"), b = app("b");
	double began;

	say(a, "@b?slow: 1\n@supervisor: deadline 300\n");
	began = seconds();
	say(a, "@b?unread: 2\n@b: 3\n");
	EXPECT_STREQ("1\n", heard(b));
	EXPECT_STREQ(FAILED "unread:timeout\n", awaited(a));
	EXPECT_GE(seconds() - began, 0.3);
	EXPECT_EVENT("drop a to=b reason=timeout count=1");
	EXPECT_STREQ(FAILED "slow:timeout\n", awaited(a));
	EXPECT_GE(seconds() - began, 4.5);
	say(b, "@reply: late\n");
	EXPECT_STREQ("3\n", heard_all(b));
	EXPECT_STREQ("", heard(a));

	say(a, "@supervisor: deadline 0\n@supervisor: deadline 1.5\n@supervisor: deadline 1 s\n");
	EXPECT_EQ(3, count_of(heard_all(a), "error: deadline"));
}

TEST(the_deadline_frees_a_caller_that_waits_for_room)
{
	int a = app("a"), b = small_app("b");

	fill(app("filler"), "b");
	say(a, "@supervisor: deadline 100\n@b?1: waits\n");
	EXPECT_STREQ(FAILED "1:timeout\n", awaited(a));
	EXPECT_EQ(NULL, strstr(heard_all(b), "waits"));
}

TEST(a_death_fails_what_was_read_and_what_was_not)
{
	int a = app("a"), b;
	pid_t pid = idle_app(AS("b", 0), &b);

	say(a, "@supervisor: deadline 600000\n@b?read: 1\n@b?unread: 2\n");
	heard(b);
	kill_app(pid);
	EXPECT_STREQ(FAILED "read:died\n", awaited(a));
	EXPECT_STREQ(FAILED "unread:unread\n", awaited(a));
}

TEST(a_call_waits_through_a_restart_and_is_made_once)
{
	int a = app("a"), b;
	pid_t pid = idle_app(AS("b", VYOMA_APP_HOLD), &b);

	say(a, "@supervisor: deadline 600000\n@b?begun: 11\n@b?unread: 2\n");
	EXPECT_EQ(1, read(b, &(char){ 0 }, 1));
	kill_app(pid);
	EXPECT_STREQ(FAILED "begun:died\n", awaited(a));
	say(a, "@b?held: 3\n@supervisor: deadline 1\n@b?brief: 4\n");
	EXPECT_STREQ(FAILED "brief:timeout\n", awaited(a));

	b = app_with(AS("b", VYOMA_APP_SHOW_SENDER));
	say(b, "@a#%llu: two\n", read_call(b, "2\n"));
	say(b, "@a#%llu: three\n", read_call(b, "3\n"));
	EXPECT_STREQ("", heard(b));
	EXPECT_STREQ(ANSWER "unread:two\n" ANSWER "held:three\n", heard_all(a));
}

TEST(a_callers_successor_gets_no_outcome)
{
	int a, b = app("b");
	pid_t pid = idle_app(AS("a", VYOMA_APP_HOLD), &a);

	say(a, "@b?1: 1\n@b?2: 2\n");
	heard(b);
	say(b, "@reply: unread\n");
	kill_app(pid);
	a = app("a");
	EXPECT_STREQ("2\n", heard(b));
	say(b, "@reply: too late\n");
	EXPECT_STREQ("", heard(a));
	EXPECT_EVENT("drop b to=a reason=not-running");
}

TEST(calls_survive_the_callees_handover)
{
	int a = app("a"), old = app_with(AS("b", VYOMA_APP_SHOW_SENDER));
	int heir = app_with(AS("b", VYOMA_APP_SHOW_SENDER | VYOMA_APP_HEIR));
	unsigned long long one, two;

	say(a, "@supervisor: deadline 600000\n@b?1: 1\n@b?2: 2\n@b?3: 3\n@b?4: 4\n");
	one = read_call(old, "1\n");
	two = read_call(old, "2\n");
	read_call(old, "3\n");
	ASSERT_EQ(0, HAND_OVER("b"));
	say(a, "@b?5: 5\n");
	say(old, "@supervisor: done\n@a#%llu: by the old\n", two);
	EXPECT_STREQ(DONE, heard(heir));
	say(heir, "@reply: three\n@a#%llu: one\n", one);
	say(heir, "@a#%llu: four\n", read_call(heir, "4\n"));
	say(heir, "@a#%llu: five\n", read_call(heir, "5\n"));
	EXPECT_STREQ(ANSWER "2:by the old\n" ANSWER "3:three\n" ANSWER "1:one\n" ANSWER
			    "4:four\n" ANSWER "5:five\n",
		     heard_all(a));
}

TEST(calls_survive_the_callers_handover)
{
	int b = app("b"), old, heir;
	pid_t pid = idle_app(AS("a", 0), &old);

	heir = app_with(AS("a", VYOMA_APP_HEIR));
	say(heir, "@supervisor: deadline 600000\n@b?early: 0\n");
	say(old, "@supervisor: deadline 600000\n@b?unread: 1\n@b?later: 2\n");
	heard(b);
	say(b, "@reply: one\n");
	ASSERT_EQ(0, HAND_OVER("a"));
	say(old, "@supervisor: done\n");
	EXPECT_STREQ("EOF", heard(old));
	kill_app(pid);
	heard(b);
	say(b, "@reply: two\n");
	EXPECT_STREQ("0\n", awaited(b));
	close(b);
	EXPECT_STREQ(DONE, heard(heir));
	EXPECT_STREQ(ANSWER "unread:one\n", heard(heir));
	EXPECT_STREQ(ANSWER "later:two\n", heard(heir));
	EXPECT_STREQ(FAILED "early:closed\n", awaited(heir));
}

TEST(an_old_version_is_done_with_its_outcomes_and_its_heirs_calls)
{
	int old = app("a"), heir = app_with(AS("a", VYOMA_APP_HEIR | VYOMA_APP_SHOW_SENDER));
	int b = app("b");
	char start[5];

	say(old, "@supervisor: deadline 600000\n@b?slow: x\n@nobody?1: x\n");
	ASSERT_EQ(0, HAND_OVER("a"));
	ASSERT_EQ(sizeof(start), read(old, start, sizeof(start)));
	say(old, "@supervisor: done\n");
	EXPECT_STREQ("EOF", heard(old));
	EXPECT_EQ(1, usage_of("a").calls);

	say(b, "@a?new: x\n");
	EXPECT_STREQ(DONE, heard(heir));
	say(old, "@b#%llu: not asked\n", strtoull(heard(heir) + strlen("@b#"), NULL, 10));
	EXPECT_STREQ("x\n", heard_all(b));
}

TEST(an_heirs_early_calls_keep_their_deadlines)
{
	int old = app("a"), heir = app_with(AS("a", VYOMA_APP_HEIR));

	app("b");
	say(heir,
	    "@supervisor: deadline 1\n@b?brief: x\n@supervisor: deadline 600000\n@b?long: x\n");
	ASSERT_EQ(0, HAND_OVER("a"));
	say(old, "@supervisor: done\n");
	EXPECT_STREQ(DONE, heard(heir));
	EXPECT_STREQ(FAILED "brief:timeout\n", awaited(heir));
}

TEST(a_long_deadline_is_kept_only_for_a_caller_that_lives)
{
	int a, b = app("b"), live = app("live");
	pid_t pid = idle_app(AS("a", 0), &a);
	double began = seconds();

	say(a, "@supervisor: deadline 4294967295\n@b?1: x\n");
	say(live, "@supervisor: deadline 5500\n@b?2: x\n");
	heard_all(b);
	kill_app(pid);
	EXPECT_STREQ(FAILED "2:timeout\n", awaited(live));
	EXPECT_GE(seconds() - began, 5.5);
	EXPECT_EQ(1, usage_of("a").calls_failed);
}

TEST(all_outcomes_of_the_most_calls_reach_a_small_inbox)
{
	int a = small_app("a"), b = app("b");

	say(a, "@supervisor: deadline 600000\n");
	for (int i = 0; i <= VYOMA_CALLS_MAX; i++)
		say(a, "@b?%032d: x\n", i);
	EXPECT_STREQ(FAILED "00000000000000000000000000001024:too-many\n", heard(a));
	EXPECT_EQ(VYOMA_CALLS_MAX, usage_of("a").calls);

	/* The caller reads nothing, so its inbox is soon stuck. */
	for (int i = 0; i < VYOMA_CALLS_MAX; i++) {
		heard(b);
		say(b, "@reply: %0200d\n", i);
	}
	for (int i = 0; i < VYOMA_CALLS_MAX; i++)
		ASSERT_NE(NULL, strstr(awaited(a), "VYOMA_"));
	EXPECT_STREQ("", heard(a));
	EXPECT_GT(usage_of("a").calls_failed, VYOMA_CALLS_MAX / 2);
	EXPECT_EQ(0, usage_of("a").calls);
}

TEST(refused_calls_have_their_outcomes_in_a_full_inbox)
{
	int a = app("a");

	fill(app("filler"), "a");
	for (int i = 0; i < VYOMA_CALLS_MAX; i++)
		say(a, "@nobody?%032d: x\n", i);
	say(a, "@supervisor: version\n");
	EXPECT_EQ(VYOMA_CALLS_MAX, count_of(heard_all(a), ":not-running\n"));
	EXPECT_NO_EVENT("reason=full");
}

TEST(a_call_that_makes_way_for_newer_lines_fails)
{
	struct vyoma_register reg = AS("b", VYOMA_APP_DROP_OLDEST);
	int a = app("a");

	reg.inbox = VYOMA_INBOX_MIN;
	app_with(reg);
	say(a, "@b?1: x\n@b: %04000d\n", 0);
	EXPECT_STREQ(FAILED "1:oldest\n", awaited(a));
}

TEST(input_does_not_end_before_an_outcome)
{
	int a = app("a"), b = app("b"), held = app_with(AS("held", VYOMA_APP_HOLD));

	say(a, "@supervisor: deadline 2500\n@b?1: x\n");
	ASSERT_EQ(0, ioctl(a, VYOMA_IOC_END, &(struct vyoma_end){ VYOMA_END_INPUT }));
	EXPECT_STREQ(FAILED "1:timeout\n", awaited(a));

	say(held, "@supervisor: deadline 600000\n@b?2: x\n@b?3: x\n");
	ASSERT_EQ(0, CONTROL("held", .op = VYOMA_CONTROL_STOP));
	say(a, "@held: for the successor\n");
	heard(b);
	say(b, "@reply: y\n");
	EXPECT_STREQ(ANSWER "2:y\n", heard(held));
	/* A stop waits only so long. */
	EXPECT_STREQ("EOF", awaited(held));
}

TEST_HARNESS_MAIN
