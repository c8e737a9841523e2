// SPDX-License-Identifier: MIT
/* Timers. No test bounds how late a line is, since a busy host can make any line late. */

#include <kselftest_harness.h>

#include "helpers.h"

#define TIMER VYOMA_LINE_TIMER

TEST(after_fires_once_and_not_early)
{
	int a = app("a"), asker = app("asker");
	double began = seconds();

	say(asker, "@a: question\n");
	heard(a);
	say(a, "@supervisor: after 200 Late_1\n@supervisor: AFTER  0  now \n");
	EXPECT_STREQ(TIMER "now\n", awaited(a));
	EXPECT_STREQ(TIMER "Late_1\n", awaited(a));
	EXPECT_GE(seconds() - began, 0.2);
	EXPECT_FALSE(polls(a, POLLIN, 300));
	EXPECT_EQ(0, usage_of("a").timers);
	say(a, "@reply: answer\n");
	EXPECT_STREQ("answer\n", heard(asker));
}

TEST(every_has_one_line_waiting_and_keeps_its_grid)
{
	int a = app("a"), on_grid = 0;
	double began = seconds();

	say(a, "@supervisor: every 200 t\n");
	usleep(700000);
	ASSERT_TRUE(polls(a, POLLIN, 10000));
	EXPECT_EQ(1, status_of("a").lines_in);
	/* Each is read half a period late. A timer that drifted would come 300 ms after the last. */
	for (int i = 0; i < 8; i++) {
		ASSERT_STREQ(TIMER "t\n", heard(a));
		ASSERT_TRUE(polls(a, POLLIN, 10000));
		on_grid += (int)((seconds() - began) * 1000) % 200 < 100;
		usleep(100000);
	}
	EXPECT_GT(on_grid, 4);
}

TEST(cancel_and_a_new_setting_withdraw_the_unread_line)
{
	int a = app("a");

	say(a, "@supervisor: every 1 x\n@supervisor: after 1 y\n@supervisor: after 1 X\n");
	while (status_of("a").lines_in < 3)
		usleep(1000);
	say(a, "@supervisor: cancel x\n@supervisor: after 600000 y\n@supervisor: cancel none\n");
	EXPECT_STREQ(TIMER "X\n", heard_all(a));
	EXPECT_FALSE(polls(a, POLLIN, 50));
	EXPECT_EQ(1, usage_of("a").timers);
}

TEST(a_line_that_is_partly_read_stays_whole)
{
	int a = app("a");
	char start[7] = "";

	say(a, "@supervisor: every 1 x\n");
	ASSERT_EQ(6, read(a, start, 6));
	usleep(20000);
	say(a, "@supervisor: cancel x\n");
	EXPECT_STREQ("TIMER:x\n", heard_all(a));
}

TEST(mistakes_and_the_limit_are_answered)
{
	int a = app("a");

	say(a, "@supervisor: every 0 t\n@supervisor: after 4294967296 t\n@supervisor: after t\n");
	say(a, "@supervisor: after 5s t\n");
	EXPECT_EQ(4, count_of(heard_all(a), " needs whole milliseconds, from "));
	say(a, "@supervisor: after 1\n@supervisor: after 1 a b\n@supervisor: cancel %033d\n", 0);
	EXPECT_EQ(3, count_of(heard_all(a), " needs a tag of up to 32 "));

	for (int i = 0; i <= VYOMA_TIMERS_MAX; i++)
		say(a, "@supervisor: after 4294967295 %d\n", i);
	say(a, "@supervisor: after 0 7\n");
	EXPECT_STREQ("error: an app can have at most 256 timers: cancel one\n", heard(a));
	EXPECT_STREQ(TIMER "7\n", awaited(a));
}

TEST(timers_end_with_their_app)
{
	struct vyoma_register reg = { "a", .flags = VYOMA_APP_STDIO | VYOMA_APP_HOLD };
	int a;
	pid_t pid = idle_app(reg, &a);

	say(a, "@supervisor: every 1 x\n@supervisor: after 50 y\n");
	ASSERT_TRUE(polls(a, POLLIN, 10000));
	kill_app(pid);
	EXPECT_FALSE(polls(app("a"), POLLIN, 200));
}

TEST(a_timer_keeps_input_open_until_a_stop)
{
	int a = app("a");

	say(a, "@supervisor: after 2500 x\n@supervisor: every 600000 y\n");
	ASSERT_EQ(0, ioctl(a, VYOMA_IOC_END, &(struct vyoma_end){ VYOMA_END_INPUT }));
	EXPECT_STREQ(TIMER "x\n", awaited(a));
	ASSERT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_STOP));
	say(a, "@supervisor: every 1 z\n");
	usleep(20000);
	EXPECT_STREQ("EOF", heard(a));
}

TEST_HARNESS_MAIN
