// SPDX-License-Identifier: MIT
/* The kernel's part of a handover. The test plays the daemon, and both versions. */

#include <kselftest_harness.h>

#include "helpers.h"

#define OFFER VYOMA_LINE_OFFER "\n"
#define DONE VYOMA_LINE_DONE "\n"
#define HAND_OVER(ms) CONTROL("a", .op = VYOMA_CONTROL_HAND_OVER, .value = (ms))
#define LONG 600000

static int old, heir, client;
static pid_t old_pid, heir_pid;

static struct vyoma_register version(unsigned int flags)
{
	return (struct vyoma_register){ "a", .flags = VYOMA_APP_STDIO | flags,
					.inbox = VYOMA_INBOX_MIN };
}

static void start_both(unsigned int old_flags, unsigned int heir_flags)
{
	client = app("client");
	old_pid = idle_app(version(old_flags), &old);
	heir_pid = idle_app(version(VYOMA_APP_HEIR | heir_flags), &heir);
}

TEST(the_name_moves_in_one_step)
{
	int watcher = app_flags("watcher", VYOMA_APP_STDIO | VYOMA_APP_SHELL);

	start_both(0, 0);
	say(watcher, "@supervisor: watch a\n@supervisor: focus a\n");
	EXPECT_EQ(VYOMA_HANDOVER_BESIDE, status_of("a").handover);
	say(heir, "@client: early\n");
	EXPECT_EQ(VYOMA_HANDOVER_POISED, status_of("a").handover);
	say(client, "@a: 1\n@supervisor: list\n");
	EXPECT_STREQ("a|client|watcher\n", heard_all(client));

	ASSERT_EQ(0, HAND_OVER(LONG));
	EXPECT_ERRNO(ESRCH, HAND_OVER(LONG));
	EXPECT_EQ(heir_pid, status_of("a").pid);
	EXPECT_TRUE(status_of("a").marks & VYOMA_MARK_FOCUSED);
	say(client, "@a: 2\n");
	say(watcher, "@broadcast: 3\n");
	EXPECT_FALSE(polls(heir, POLLIN, 0));
	EXPECT_STREQ("1\n" OFFER, heard_all(old));
	say(old, "@reply: one\n@supervisor: state  a b \n@supervisor: state\n@supervisor: done\n");
	EXPECT_STREQ("EOF", heard(old));
	EXPECT_STREQ(VYOMA_LINE_STATE " a b \n" VYOMA_LINE_STATE "\n" DONE "2\n3\n",
		     heard_all(heir));
	say(heir, "@client: late\n");
	EXPECT_STREQ("3\none\nearly\nlate\n", heard_all(client));

	EXPECT_ERRNO(EBUSY, CONTROL("a", .op = VYOMA_CONTROL_FORGET));
	kill_app(old_pid);
	EXPECT_TRUE(status_of("a").handover == VYOMA_HANDOVER_DONE && !status_of("a").other);
	EXPECT_TRUE(status_of("a").deaths == 1 && status_of("a").state == VYOMA_STATE_READY);
	EXPECT_STREQ("VYOMA_SYSTEM:up:a\n3\n", heard_all(watcher));
	EXPECT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_FORGET));
	EXPECT_EQ(VYOMA_HANDOVER_NONE, status_of("a").handover);
}

TEST(replies_go_to_the_old_version_and_then_to_its_heir)
{
	int stranger;

	start_both(0, 0);
	say(old, "@client: question\n");
	EXPECT_STREQ("question\n", heard(client));
	ASSERT_EQ(0, HAND_OVER(LONG));
	say(client, "@reply: 1\n");
	EXPECT_STREQ(OFFER "1\n", heard_all(old));
	say(client, "@reply: 2\n");
	say(old, "@supervisor: done\n");
	say(client, "@reply: 3\n");
	kill_app(old_pid);
	say(client, "@reply: 4\n");
	EXPECT_STREQ(DONE "2\n3\n4\n", heard_all(heir));

	kill_app(heir_pid);
	stranger = app("a");
	say(client, "@reply: 5\n");
	EXPECT_STREQ("", heard(stranger));
	EXPECT_EQ(1, status_of("client").dropped_out[VYOMA_DROP_NOT_RUNNING]);
}

TEST(an_heir_that_dies_first_is_never_noticed)
{
	struct vyoma_register second = version(VYOMA_APP_HEIR);

	start_both(0, 0);
	EXPECT_ERRNO(EADDRINUSE, ioctl(open_device(), VYOMA_IOC_REGISTER, &second));
	say(heir, "@client: never\n");
	say(old, "@supervisor: state x\n");
	EXPECT_NE(NULL, strstr(heard(old), "error: no handover"));
	EXPECT_EQ(0, CONTROL("a", status_of("a").other, VYOMA_CONTROL_SIGNAL, .signal = SIGKILL));
	reap(heir_pid);
	close(heir);
	EXPECT_ERRNO(ESRCH, HAND_OVER(LONG));
	EXPECT_TRUE(!status_of("a").handover && !status_of("a").deaths);
	EXPECT_STREQ("", heard(old));
	EXPECT_STREQ("", heard(client));
	EXPECT_EVENT("drop a to=client reason=closed count=1");
}

TEST(an_old_version_that_hangs_is_killed)
{
	start_both(0, 0);
	say(client, "@a: 1\n");
	ASSERT_EQ(0, HAND_OVER(4000));
	say(client, "@a: 2\n");
	say(old, "@supervisor: state partial\n");
	EXPECT_EQ(SIGKILL, WTERMSIG(reap(old_pid)));
	EXPECT_STREQ(DONE "1\n2\n", heard_all(heir));
	EXPECT_EQ(VYOMA_HANDOVER_LOST, status_of("a").handover);
	EXPECT_STREQ("kernel", status_of("a").death.by);
}

TEST(waiting_senders_and_a_change_of_show_sender_lose_nothing)
{
	static char expected[1 << 16];
	int count;

	for (unsigned int shown = 0; shown <= VYOMA_APP_SHOW_SENDER;
	     shown += VYOMA_APP_SHOW_SENDER) {
		int sender = app(shown ? "y" : "x");
		char *at = expected + sprintf(expected, DONE);

		old_pid = idle_app(version(shown ^ VYOMA_APP_SHOW_SENDER), &old);
		heir_pid = idle_app(version(VYOMA_APP_HEIR | shown), &heir);
		say(sender, "@broadcast: all\n");
		at += sprintf(at, "%sall\n", shown ? "@y: " : "");
		count = fill(sender, "a");
		for (int i = 0; i < count; i++)
			at += sprintf(at, "%s%099d\n", shown ? "@y: " : "", i);
		ASSERT_EQ(0, HAND_OVER(LONG));
		kill_app(old_pid);
		EXPECT_STREQ(expected, heard_all(heir));
		kill_app(heir_pid);
	}
}

TEST(the_two_second_rules_rest)
{
	int server = app("server");

	start_both(0, 0);
	say(old, "@server: question\n");
	heard(server);
	ASSERT_EQ(0, HAND_OVER(LONG));
	fill(server, "reply");
	fill(app("filler"), "a");
	set_blocking(client, false);
	say(client, "@broadcast: patient\n");
	sleep(3);
	say(old, "@supervisor: done\n");
	EXPECT_NE(NULL, strstr(heard_all(heir), "\npatient\n"));
	EXPECT_NO_EVENT(" drop ");
}

static void hand_over_the_largest_state(void)
{
	start_both(0, 0);
	must(!HAND_OVER(LONG));
	for (int i = 0; i < 1024; i++)
		say(old, "@supervisor: state %01024d\n", i);
	say(old, "@supervisor: done\n");
}

TEST(the_state_has_a_limit_apart_from_the_inbox)
{
	hand_over_the_largest_state();
	set_blocking(client, false);
	say(client, "@a: 1\n@a: 2\n");
	EXPECT_EQ(1024, count_of(heard_all(heir), VYOMA_LINE_STATE));
	kill_app(old_pid);

	old = heir;
	heir_pid = idle_app(version(VYOMA_APP_HEIR), &heir);
	ASSERT_EQ(0, HAND_OVER(LONG));
	for (int i = 0; i <= 1024; i++)
		say(old, "@supervisor: state %01024d\n", i);
	EXPECT_NE(NULL, strstr(heard_all(old), "error: the state is more than 1 MiB"));
	say(old, "@supervisor: state small\n@supervisor: done\n");
	EXPECT_STREQ(DONE, heard_all(heir));
	EXPECT_EQ(VYOMA_HANDOVER_LOST, status_of("a").handover);
}

TEST(what_has_been_read_of_a_state_is_no_room_for_senders)
{
	hand_over_the_largest_state();
	for (int left = 1000 << 10; left > 0;) {
		char piece[4096];
		ssize_t len = read(heir, piece, sizeof(piece));

		ASSERT_LT(0, len);
		left -= (int)len;
	}
	EXPECT_LT(fill(client, "a") * 100, 2 * VYOMA_INBOX_MIN);
}

TEST(a_state_with_a_line_missing_is_no_state)
{
	start_both(0, 0);
	ASSERT_EQ(0, HAND_OVER(LONG));
	say(old, "@supervisor: state 1\n@supervisor: state %070000d\n@supervisor: done\n", 2);
	EXPECT_STREQ(DONE, heard_all(heir));
	EXPECT_EQ(VYOMA_HANDOVER_LOST, status_of("a").handover);
}

TEST(the_rate_does_not_hold_the_state_up)
{
	old_pid =
		idle_app((struct vyoma_register){ "a", .flags = VYOMA_APP_STDIO, .rate = 1 }, &old);
	heir_pid = idle_app(version(VYOMA_APP_HEIR), &heir);
	ASSERT_EQ(0, HAND_OVER(LONG));
	set_blocking(old, false);
	for (int i = 0; i < 100; i++)
		say(old, "@supervisor: state %d\n", i);
	say(old, "@supervisor: done\n");
	EXPECT_EQ(100, count_of(heard_all(heir), VYOMA_LINE_STATE));
}

TEST(a_version_that_returns_gets_its_state_back)
{
	struct vyoma_register again = version(VYOMA_APP_HEIR);

	start_both(0, VYOMA_APP_HOLD);
	ASSERT_EQ(0, HAND_OVER(LONG));
	say(client, "@a: 1\n");
	kill_app(heir_pid);
	say(client, "@a: 2\n");
	EXPECT_ERRNO(EADDRINUSE, ioctl(open_device(), VYOMA_IOC_REGISTER, &again));
	say(old, "@supervisor: state 7\n@supervisor: done\n");
	kill_app(old_pid);
	heir = app_with(again);
	EXPECT_STREQ(VYOMA_LINE_STATE "7\n" DONE "1\n2\n", heard_all(heir));
	EXPECT_EQ(VYOMA_HANDOVER_NONE, status_of("a").handover);
}

TEST(an_heir_that_says_much_has_to_wait)
{
	int count;

	start_both(0, 0);
	count = fill(heir, "client");
	EXPECT_STREQ("", heard(client));
	ASSERT_EQ(0, HAND_OVER(LONG));
	say(old, "@supervisor: done\n");
	EXPECT_TRUE(polls(heir, POLLOUT, 60000));
	EXPECT_EQ(count, count_of(heard_all(client), "\n"));
}

TEST(any_running_app_can_be_made_to_hold)
{
	client = app("client");
	old_pid = idle_app(version(0), &old);
	EXPECT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_HOLD, .value = 1));
	kill_app(old_pid);
	say(client, "@a: kept\n");
	EXPECT_STREQ("kept\n", heard(app("a")));
}

TEST_HARNESS_MAIN
