// SPDX-License-Identifier: MIT
/* Topics: who hears what, kept lines, and what a restart or a handover does to both. */

#include <kselftest_harness.h>

#include "helpers.h"

#define PUBLISH VYOMA_GRANT_PUBLISH
#define HEAR VYOMA_GRANT_SUBSCRIBED
#define MAY_HEAR VYOMA_GRANT_SUBSCRIBE
#define KEEP (VYOMA_GRANT_PUBLISH | VYOMA_GRANT_RETAIN)
#define T VYOMA_LINE_TOPIC
#define DONE VYOMA_LINE_DONE "\n"

#define AS(name, more) ((struct vyoma_register){ name, .flags = VYOMA_APP_STDIO | (more) })
#define APP(name, ...) app_granted(AS(name, 0), GRANTS(__VA_ARGS__))
#define HAND_OVER(name) CONTROL(name, .op = VYOMA_CONTROL_HAND_OVER, .value = 600000)

TEST(a_line_reaches_each_match_once)
{
	int pub = APP("pub", { "#", PUBLISH }), exact = APP("exact", { "Meter/1/x_y", HEAR });
	int one = APP("one", { "meter/+", HEAR }), none = APP("none", { "#", MAY_HEAR });
	int many =
		app_granted(AS("many", VYOMA_APP_SHOW_SENDER),
			    GRANTS({ "meter/#", HEAR }, { "+/1/+", HEAR }, { "meter/1/#", HEAR }));

	say(pub, "@/METER/1/X-y: a: b\n@/meter/1:\n@/meter:  c\n@/meters: d\n");
	EXPECT_STREQ(T "meter/1/x-y:a: b\n", heard_all(exact));
	EXPECT_STREQ(T "meter/1:\n", heard_all(one));
	EXPECT_STREQ(T "meter/1/x-y:a: b\n" T "meter/1:\n" T "meter: c\n", heard_all(many));
	EXPECT_STREQ("", heard_all(none));
	EXPECT_TRUE(usage_of("pub").published == 4 && usage_of("pub").unheard == 1);
	EXPECT_NO_EVENT("drop");
}

TEST(lines_keep_their_order_and_leave_the_reply_target)
{
	int pub = APP("pub", { "t", PUBLISH }), sub = APP("sub", { "t", HEAR }),
	    asker = app("asker");

	say(asker, "@sub: question\n");
	EXPECT_STREQ("question\n", heard(sub));
	say(pub, "@/t: 1\n@/t: VYOMA_TIMER:2\n@/t: 3\n");
	EXPECT_STREQ(T "t:1\n" T "t:VYOMA_TIMER:2\n" T "t:3\n", heard_all(sub));
	say(sub, "@reply: answer\n");
	EXPECT_STREQ("answer\n", heard(asker));

	/* By the third line the subscriber follows the log, and each other line must end that. */
	say(pub, "@/t: 1\n@/t: 2\n@/t: 3\n@sub: 4\n@/t: 5\n@/t: 6\n@/t: 7\n");
	say(asker, "@sub: 8\n");
	say(pub, "@/t: 9\n@/t: 10\n@/t: 11\n");
	EXPECT_EQ(15, status_of("sub").lines_in);
	EXPECT_STREQ(T "t:1\n" T "t:2\n" T "t:3\n4\n" T "t:5\n" T "t:6\n" T "t:7\n8\n" T "t:9\n" T
		       "t:10\n" T "t:11\n",
		     heard_all(sub));
}

TEST(what_is_not_granted_or_past_a_limit_is_dropped)
{
	int pub = APP("pub", { "a/#", PUBLISH }, { "b", VYOMA_GRANT_RETAIN });
	int sub = APP("sub", { "#", HEAR }), plain = app("plain");

	say(pub, "@/b: 1\n@/a/%0127d: 2\n@/a/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16/17: 3\n", 0);
	say(plain, "@/a: 4\n");
	EXPECT_STREQ("", heard_all(sub));
	EXPECT_EVENT("drop pub to=/b reason=denied count=1");
	EXPECT_EVENT("drop plain to=/a reason=denied count=1");
	EXPECT_EQ(2, status_of("pub").dropped_out[VYOMA_DROP_TOO_LONG]);

	say(pub, "@/a/%0126d: 5\n@/a/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16: %065536d\n", 0, 6);
	EXPECT_EQ(12 + 128 + 3 + 12 + 38 + 65538, strlen(heard_all(sub)));
}

TEST(commands_change_subscriptions_within_the_grant)
{
	int pub = APP("pub", { "#", PUBLISH }), sub = APP("sub", { "m/+/p", HEAR });
	char patterns[64] = "";
	struct vyoma_usage usage = { "sub", (uintptr_t)patterns, sizeof(patterns) };

	say(sub, "@supervisor: unsubscribe M/+/p\n@supervisor: subscribe m/1/p\n");
	say(sub, "@supervisor: subscribe  m/1/P \n@supervisor: subscribe m/3/p\n");
	say(pub, "@/m/1/p: 1\n@/m/2/p: 2\n");
	EXPECT_STREQ(T "m/1/p:1\n", heard_all(sub));
	ASSERT_EQ(0, ioctl(open_device(), VYOMA_IOC_USAGE, &usage));
	EXPECT_STREQ("m/1/p\nm/3/p\n", patterns);

	say(sub, "@supervisor: subscribe m/#\n@supervisor: subscribe +/1/p\n");
	say(sub, "@supervisor: subscribe m/#/p\n@supervisor: unsubscribe m/2/p\n");
	EXPECT_STREQ(
		"error: the subscribe grant does not cover m/#\n"
		"error: the subscribe grant does not cover +/1/p\n"
		"error: subscribe needs a pattern: '#' must be the whole last level, as in meter/#\n"
		"error: not subscribed to m/2/p: give the pattern as it was subscribed to\n",
		heard_all(sub));

	for (int i = 2; i <= VYOMA_PATTERNS_MAX; i++)
		say(sub, "@supervisor: subscribe m/x%d/p\n", i);
	EXPECT_STREQ("error: an app can subscribe to at most 1024 patterns\n", heard_all(sub));
}

TEST(a_stuck_subscriber_is_treated_as_for_a_broadcast)
{
	struct vyoma_register small = { "stuck", .flags = VYOMA_APP_STDIO,
					.inbox = VYOMA_INBOX_MIN };
	int stuck = app_granted(small, GRANTS({ "t", HEAR })), sub = APP("sub", { "t", HEAR });
	int pub = APP("pub", { "t", PUBLISH });

	for (int i = 0; i < 1000; i++)
		say(pub, "@/t: %d\n", i);
	EXPECT_EQ(1000, count_of(heard_all(sub), "\n"));
	EXPECT_EQ(1000 - status_of("stuck").dropped_in[VYOMA_DROP_STUCK],
		  count_of(heard_all(stuck), "\n"));
	EXPECT_EVENT("drop pub to=stuck reason=stuck");
}

TEST(a_new_subscriber_reads_the_kept_lines_first)
{
	int pub, sub, late = APP("late", { "#", MAY_HEAR });
	pid_t pid = idle_app_granted(AS("pub", 0), GRANTS({ "k/#", KEEP }, { "x", PUBLISH }), &pub);
	char text[8] = "";
	struct vyoma_kept kept = { "k", (uintptr_t)text, 2 };

	say(pub, "@/k/b: 1\n@/k/b: 222\n@/x: 3\n@/k: 4\n@/k/a: 5\n");
	sub = APP("sub", { "k/+", HEAR }, { "#", HEAR });
	say(pub, "@/k/a: 6\n");
	EXPECT_STREQ(T "k/b:222\n" T "k:4\n" T "k/a:5\n" T "k/a:6\n", heard_all(sub));
	say(late, "@supervisor: subscribe k/b\n@supervisor: subscribe k/#\n");
	EXPECT_STREQ(T "k/b:222\n" T "k:4\n" T "k/a:6\n", heard_all(late));

	strcpy(kept.topic, "k/a");
	ASSERT_EQ(0, ioctl(open_device(), VYOMA_IOC_KEPT, &kept));
	EXPECT_TRUE(!strcmp(kept.topic, "k/b") && !strcmp(kept.publisher, "pub"));
	EXPECT_TRUE(kept.text_len == 3 && !strcmp(text, "22"));

	kill_app(pid);
	EXPECT_STREQ("", heard_all(APP("after", { "#", HEAR })));
	EXPECT_EQ(0, usage_of("pub").kept);
}

TEST(kept_lines_have_a_limit_and_all_reach_a_small_inbox)
{
	struct vyoma_register small = { "sub", .flags = VYOMA_APP_STDIO, .inbox = VYOMA_INBOX_MIN };
	int pub = APP("pub", { "#", KEEP }), other = APP("other", { "#", KEEP }), sub;

	for (int i = 0; i <= VYOMA_KEPT_MAX; i++)
		say(pub, "@/t/%d: x\n", i);
	EXPECT_STREQ("error: an app can keep at most 4096 topics, so t/4096 is not kept\n",
		     heard_all(pub));
	say(other, "@/t/0: mine\n");
	EXPECT_TRUE(usage_of("pub").kept == VYOMA_KEPT_MAX - 1 && usage_of("other").kept == 1);

	sub = app_granted(small, GRANTS({ "t/#", HEAR }));
	say(sub,
	    "@supervisor: subscribe t/1\n@supervisor: unsubscribe t/#\n@supervisor: subscribe t/x\n");
	say(pub, "@/t/1: live\n");
	EXPECT_TRUE(polls(pub, POLLOUT, 0));
	EXPECT_EQ(VYOMA_KEPT_MAX + 1, count_of(heard_all(sub), "\n"));
}

TEST(a_held_inbox_hears_and_its_successor_gets_each_line_once)
{
	int pub = APP("pub", { "k/#", KEEP }, { "#", PUBLISH }), daemon = open_device(), sub;
	struct vyoma_control reserve = { "sub", .op = VYOMA_CONTROL_RESERVE,
					 .flags = VYOMA_APP_STDIO };
	pid_t pid;

	say(pub, "@/k/old: 1\n@/k/new: 2\n");
	grant(daemon, GRANTS({ "#", HEAR }));
	ASSERT_EQ(0, ioctl(daemon, VYOMA_IOC_CONTROL, &reserve));
	say(pub, "@/k/new: 3\n@/k/new: 4\n");
	pid = idle_app_granted(AS("sub", VYOMA_APP_HOLD), GRANTS({ "#", HEAR }), &sub);
	EXPECT_STREQ(T "k/old:1\n", heard(sub));
	EXPECT_STREQ(T "k/new:3\n", heard(sub));

	kill_app(pid);
	say(pub, "@/secret: 5\n@/secret: 6\n@/open: 7\n@/secret: 8\n@/open: 9\n@/secret: 10\n");
	sub = APP("sub", { "k/#", HEAR }, { "open", HEAR });
	EXPECT_STREQ(T "k/old:1\n" T "k/new:4\n" T "open:7\n" T "open:9\n", heard_all(sub));
	EXPECT_EQ(4, status_of("sub").dropped_in[VYOMA_DROP_DENIED]);
}

TEST(a_kept_line_is_neither_doubled_nor_put_after_a_newer_one)
{
	struct vyoma_register reg = AS("sub", VYOMA_APP_HOLD);
	int pub = APP("pub", { "#", KEEP }), other = APP("other", { "#", PUBLISH }), sub;
	const char *text;

	reg.inbox = VYOMA_INBOX_MIN;
	kill_app(idle_app_granted(reg, GRANTS({ "#", HEAR }), &sub));
	say(pub, "@/t: 1\n");
	say(other, "@/t: 2\n");
	fill(other, "sub");
	set_blocking(pub, false);
	say(pub, "@/parked: %0200d\n", 3);
	text = heard_all(app_granted(reg, GRANTS({ "#", HEAR })));
	EXPECT_EQ(1, count_of(text, T "t:1\n"));
	EXPECT_EQ(1, count_of(text, T "parked:"));
}

TEST(renewing_a_subscription_cannot_pile_kept_lines_up)
{
	int pub = APP("pub", { "#", KEEP }), sub = APP("sub", { "#", MAY_HEAR });

	for (int i = 0; i < 20; i++) {
		say(pub, "@/t: %060000d\n", i);
		say(sub, "@supervisor: subscribe t\n@supervisor: unsubscribe t\n");
	}
	EXPECT_LT(status_of("sub").inbox_used, 2 * VYOMA_INBOX_DEFAULT);
	heard_all(sub);
	for (int i = 0; i < 300; i++)
		say(sub, "@supervisor: subscribe t\n@supervisor: unsubscribe t\n");
	EXPECT_LT(status_of("sub").inbox_used, 17 << 20);
	while (*heard(sub))
		continue;
	say(sub, "@supervisor: subscribe t\n");
	EXPECT_EQ(1, count_of(heard_all(sub), T "t:"));
}

TEST(a_publisher_learns_that_a_held_subscriber_has_no_room)
{
	struct vyoma_register reg = AS("held", VYOMA_APP_HOLD);
	int pub = APP("pub", { "t", PUBLISH }), fd;
	struct vyoma_io io = {};

	reg.inbox = VYOMA_INBOX_MIN;
	app_granted((struct vyoma_register){ "lossy",
					     .flags = VYOMA_APP_STDIO | VYOMA_APP_DROP_OLDEST,
					     .inbox = VYOMA_INBOX_MIN },
		    GRANTS({ "t", HEAR }));
	kill_app(idle_app_granted(reg, GRANTS({ "t", HEAR }), &fd));
	for (int i = 0; i < 4; i++)
		say(pub, "@/t: %03000d\n", i);
	ASSERT_EQ(0, ioctl(pub, VYOMA_IOC_SEND, &io));
	EXPECT_EQ(VYOMA_DROP_STUCK, io.dropped);
	EXPECT_EQ(3, status_of("lossy").dropped_in[VYOMA_DROP_OLDEST]);
}

TEST(a_dead_or_released_name_hears_nothing)
{
	int pub = APP("pub", { "t", PUBLISH }), fd;

	kill_app(idle_app_granted(AS("dead", 0), GRANTS({ "t", HEAR }), &fd));
	kill_app(idle_app_granted(AS("held", VYOMA_APP_HOLD), GRANTS({ "t", HEAR }), &fd));
	say(pub, "@/t: 1\n");
	EXPECT_EQ(0, usage_of("pub").unheard);
	ASSERT_EQ(0, CONTROL("held", .op = VYOMA_CONTROL_RELEASE));
	say(pub, "@/t: 2\n");
	EXPECT_EQ(1, usage_of("pub").unheard);
	EXPECT_EQ(0, usage_of("dead").subscriptions + usage_of("held").subscriptions);
}

TEST(a_subscribers_handover_loses_and_doubles_nothing)
{
	int pub = APP("pub", { "#", KEEP }), old = APP("sub", { "a", HEAR });
	int heir = app_granted(AS("sub", VYOMA_APP_HEIR), GRANTS({ "a", HEAR }, { "b", HEAR }));

	say(pub, "@/b: 0\n@/a: 1\n@/a: 2\n@/a: 3\n");
	EXPECT_STREQ("", heard_all(heir));
	ASSERT_EQ(0, HAND_OVER("sub"));
	EXPECT_STREQ(T "a:1\n" T "a:2\n" T "a:3\n" VYOMA_LINE_OFFER "\n", heard_all(old));
	say(old, "@supervisor: done\n");
	EXPECT_STREQ(DONE T "b:0\n", heard_all(heir));
	say(pub, "@/a: 4\n");
	EXPECT_STREQ(T "a:4\n", heard_all(heir));
}

TEST(an_heir_that_gets_no_state_is_a_new_subscriber)
{
	int pub = APP("pub", { "#", KEEP }), old, heir;
	pid_t pid = idle_app_granted(AS("sub", 0), GRANTS({ "#", HEAR }), &old);

	heir = app_granted(AS("sub", VYOMA_APP_HEIR), GRANTS({ "#", HEAR }));
	say(pub, "@/read: 1\n");
	heard(old);
	say(pub, "@/unread: 2\n");
	ASSERT_EQ(0, HAND_OVER("sub"));
	say(pub, "@/later: 3\n");
	kill_app(pid);
	EXPECT_STREQ(DONE T "read:1\n" T "unread:2\n" T "later:3\n", heard_all(heir));
}

TEST(a_publishers_handover_keeps_what_the_heir_retains)
{
	int old, heir;
	pid_t old_pid = idle_app_granted(AS("pub", 0), GRANTS({ "#", KEEP }), &old);
	pid_t heir_pid =
		idle_app_granted(AS("pub", VYOMA_APP_HEIR), GRANTS({ "a/#", KEEP }), &heir);

	say(old, "@/a/1: 1\n@/b: 2\n");
	ASSERT_EQ(0, HAND_OVER("pub"));
	say(old, "@/a/2: 3\n@/c: 4\n@supervisor: done\n");
	kill_app(old_pid);
	EXPECT_STREQ(T "a/1:1\n" T "a/2:3\n", heard_all(APP("sub", { "#", HEAR })));
	kill_app(heir_pid);
	EXPECT_STREQ("", heard_all(APP("late", { "#", HEAR })));
}

/* Returns the last number read, having checked that each is one more than that before. */
static long read_numbers(int fd, long last)
{
	for (const char *line = heard_all(fd); *line; line = strchr(line, '\n') + 1) {
		long number = strtol(line + strlen(T "n:"), NULL, 10);

		must(last < 0 || number == last + 1);
		last = number;
	}
	return last;
}

TEST(joining_a_stream_gives_no_gap_and_no_repeat)
{
	int pub = APP("pub", { "n", KEEP });
	pid_t pid = fork();

	if (!pid)
		for (long n = 0;; n++)
			say(pub, "@/n: %ld\n", n);
	for (int round = 0; round < 100; round++) {
		int sub = app_granted(AS("", VYOMA_APP_TOOL),
				      GRANTS({ "n", round % 2 ? HEAR : MAY_HEAR }));
		long last = -1;

		say(sub, "@supervisor: subscribe n\n");
		for (int reads = 0; reads < 3; reads++) {
			ASSERT_TRUE(polls(sub, POLLIN, 10000));
			last = read_numbers(sub, last);
		}
		close(sub);
	}
	kill_app(pid);
}

TEST_HARNESS_MAIN
