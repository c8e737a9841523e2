// SPDX-License-Identifier: MIT
/* Full inboxes: who waits, for how long, and what it costs. */

#include <sys/resource.h>
#include <sys/uio.h>

#include <kselftest_harness.h>

#include "helpers.h"

static int drain(int fd)
{
	int lines = 0;

	while (polls(fd, POLLIN, 0))
		lines += (int)count_of(heard(fd), "\n");
	return lines;
}

TEST(an_inbox_holds_256_kib)
{
	int a = app("a"), b = app("b"), sent = fill(a, "b");

	EXPECT_GT(sent * 100, 245 << 10);
	EXPECT_LT(sent * 100, 257 << 10);
	EXPECT_STREQ("b", status_of("a").waits_for);
	set_blocking(a, false);
	EXPECT_ERRNO(EAGAIN, write(a, "@b: x\n", 6));
	EXPECT_EQ(sent, drain(b));
	EXPECT_TRUE(polls(a, POLLOUT, 0));
	EXPECT_EQ(0, status_of("b").inbox_used);
}

TEST(a_named_line_waits_and_is_reported_as_a_stall)
{
	int a = app("a"), b = small_app("b"), sent = fill(a, "b");

	EXPECT_FALSE(polls(a, POLLOUT, 7000));
	EXPECT_NO_EVENT("stall");
	EXPECT_FALSE(polls(a, POLLOUT, 5500));
	EXPECT_EQ(1, count_of(events(), "stall a to=b\n"));
	EXPECT_EQ(sent, drain(b));
	EXPECT_NO_EVENT("drop");
}

TEST(waiting_senders_get_room_in_turn)
{
	int sink = small_app("sink"), hog = app("hog"), big = app("big");
	bool seen = false;

	fill(hog, "sink");
	set_blocking(big, false);
	say(big, "@sink: %03000d\n", 7);
	set_blocking(hog, false);

	/* The hog takes all the room it can, yet the line that needs the most gets in. */
	for (int i = 0; i < 200 && !seen; i++) {
		char line[100];

		ASSERT_LT(0, read(sink, line, sizeof(line)));
		while (write(hog, "@sink: more\n", 12) > 0)
			;
		seen = polls(big, POLLOUT, 0);
	}
	EXPECT_TRUE(seen);
}

TEST(fifty_senders_stay_whole_and_in_order)
{
	enum {
		SENDERS = 50
	};
	const int lines = 200 / slowdown();
	FILE *sink = fdopen(small_app("sink"), "r");
	int next[SENDERS] = {}, fd;

	for (int i = 0; i < SENDERS; i++) {
		char name[16];

		sprintf(name, "s%d", i);
		if (child_app(name, &fd))
			continue;
		for (int n = 0; n < lines; n++) {
			say(fd, "@sink: %d ", i);
			say(fd, "%d end\n", n);
		}
		_exit(0);
	}
	for (int total = 0; total < SENDERS * lines; total++) {
		char line[64], expected[64];
		long i;

		ASSERT_NE(NULL, fgets(line, sizeof(line), sink));
		i = strtol(line, NULL, 10) % SENDERS;
		sprintf(expected, "%ld %d end\n", i, next[i]++);
		ASSERT_STREQ(expected, line);
	}
	EXPECT_NO_EVENT("drop");
}

TEST(a_stuck_reader_holds_up_broadcasts_only_once)
{
	int a = app("a"), stuck = small_app("stuck"), b = app("b"), got;
	double start = coarse_seconds();

	for (int i = 0; i < 500; i++)
		say(a, "@broadcast: %099d\n", i);
	EXPECT_TRUE(seconds() - start > 1.9);
	EXPECT_EQ(500, drain(b));
	got = drain(stuck);
	EXPECT_EQ(500 - got, (int)status_of("stuck").dropped_in[VYOMA_DROP_STUCK]);
	EXPECT_EVENT("drop a to=stuck reason=stuck");

	say(a, "@broadcast: again\n");
	EXPECT_STREQ("again\n", heard(stuck));
}

TEST(a_stuck_client_does_not_freeze_a_server)
{
	int server = app("server"), stuck = small_app("stuck"), b = app("b");

	say(stuck, "@server: talk to me\n");
	heard(server);
	for (int i = 0; i < 500; i++)
		say(server, "@reply: %099d\n", i);
	say(b, "@server: and me\n");
	heard(server);
	say(server, "@reply: here\n");
	EXPECT_STREQ("here\n", heard(b));
	EXPECT_EVENT("drop server to=stuck reason=stuck");
}

TEST(a_slow_reader_loses_no_reply)
{
	int server = app("server"), slow = small_app("slow");
	char byte;

	say(slow, "@server: talk to me\n");
	heard(server);
	fill(server, "reply");
	for (int i = 0; i < 7; i++) {
		usleep(500000);
		ASSERT_EQ(1, read(slow, &byte, 1));
	}
	EXPECT_NO_EVENT("drop");
}

TEST(a_cycle_of_senders_is_broken)
{
	int a = small_app("a"), b = small_app("b"), c = small_app("c");
	struct pollfd any[] = { { a, POLLOUT, 0 }, { b, POLLOUT, 0 }, { c, POLLOUT, 0 } };
	double start;

	fill(a, "b");
	fill(b, "c");
	EXPECT_EQ(0, poll(any, 2, 3000));
	start = coarse_seconds();
	fill(c, "a");
	EXPECT_LT(0, poll(any, 3, 20000));
	EXPECT_TRUE(seconds() - start > 1.9);
	EXPECT_EVENT("reason=deadlock count=1\n");
}

TEST(two_apps_that_flood_each_other_both_finish)
{
	static const char *const names[] = { "a", "b" };
	pid_t pids[2];
	int fd;

	for (int i = 0; i < 2; i++) {
		pids[i] = child_app(names[i], &fd);
		if (pids[i])
			continue;
		raise(SIGSTOP);
		for (int n = 0; n < 10000; n++)
			say(fd, "@%s: %099d\n", names[!i], n);
		_exit(0);
	}
	for (int i = 0; i < 2; i++)
		waitpid(pids[i], NULL, WUNTRACED);
	kill(0, SIGCONT);
	EXPECT_EQ(0, reap(pids[0]) | reap(pids[1]));
	EXPECT_EVENT("reason=deadlock");

	for (int i = 0; i < 2; i++) {
		struct vyoma_status status = status_of(names[i]);
		uint64_t dropped = 0;

		for (int reason = 0; reason < VYOMA_DROP_COUNT; reason++)
			dropped += status.dropped_out[reason];
		EXPECT_EQ(10000, dropped);
	}
}

TEST(drop_oldest_makes_nobody_wait)
{
	int a = app("a"), b = app_flags("b", VYOMA_APP_STDIO | VYOMA_APP_DROP_OLDEST), kept;
	const char *text;

	say(b, "@supervisor: version\n");
	set_blocking(a, false);
	for (int i = 0; i < 10000; i++)
		say(a, "@b: %099d\n", i);
	EXPECT_STREQ("Vyoma " VYOMA_RELEASE "\n", heard(b));
	text = heard(b);
	kept = (int)count_of(text, "\n");
	EXPECT_GT(kept, 2400);
	EXPECT_EQ(10000 - kept, strtol(text, NULL, 10));
	EXPECT_EQ(10000 - kept, (int)status_of("b").dropped_in[VYOMA_DROP_OLDEST]);
}

TEST(own_lines_have_room_reserved_and_a_bound)
{
	int a = app("a"), b = app("b");

	fill(a, "b");
	say(b, "@supervisor: version\n");
	EXPECT_NO_EVENT("drop");
	for (int i = 0; i < 10000; i++)
		say(b, "@supervisor: version\n");
	EXPECT_EVENT("drop supervisor to=b reason=full");
	EXPECT_LT(status_of("b").inbox_used, 390 << 10);
}

TEST(a_waiting_sender_is_freed_by_the_targets_death)
{
	pid_t pid = child_app("b", NULL);
	int a, sent;

	if (!pid)
		pause();
	a = app("a");
	sent = fill(a, "b");
	kill(pid, SIGKILL);
	reap(pid);
	EXPECT_TRUE(polls(a, POLLOUT, 0));
	EXPECT_EVENT("drop a to=b reason=not-running count=1\n");
	EXPECT_EQ(sent - 1, (int)status_of("a").dropped_out[VYOMA_DROP_UNREAD]);
}

TEST(a_waiting_line_outlives_its_sender)
{
	int b = small_app("b"), fd;
	pid_t pid = child_app("a", &fd);

	if (!pid)
		for (;;)
			say(fd, "@b: %099d\n", 0);
	ASSERT_TRUE(comes_to_wait("a"));
	kill(pid, SIGKILL);
	reap(pid);
	usleep(500000);
	EXPECT_EQ((int)status_of("a").lines_out, drain(b));
}

TEST(a_writer_that_is_killed_leaves_no_half_line)
{
	int a = app("a"), c = app("c"), b = small_app("b");
	pid_t pid;

	fill(a, "b");
	pid = fork();
	if (!pid)
		say(a, "@b: %0600d\n", 0);
	usleep(500000);
	kill(pid, SIGKILL);
	reap(pid);
	drain(b);
	say(a, "@c: hello\n");
	EXPECT_STREQ("hello\n", heard(c));
}

TEST(a_long_write_does_not_put_off_a_kill)
{
	static char lines[1 << 20];
	struct iovec parts[1000];
	int fd;
	pid_t pid = child_app("a", &fd);

	if (!pid) {
		for (size_t at = 0; at < sizeof(lines); at++)
			lines[at] = "@b:\n"[at % 4];
		for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
			parts[i] = (struct iovec){ lines, sizeof(lines) };
		_exit(writev(fd, parts, ARRAY_SIZE(parts)) < 0);
	}
	while (!status_of("a").lines_out)
		usleep(10000);
	kill(pid, SIGKILL);
	reap(pid);
	EXPECT_LT(status_of("a").lines_out, 100000000);
}

TEST(the_lines_of_dead_senders_are_bounded)
{
	int a = app("a"), fd;

	small_app("b");
	fill(a, "b");
	for (int i = 0; i < 10; i++) {
		pid_t pid = child_app("brief", &fd);

		if (!pid) {
			set_blocking(fd, false);
			say(fd, "@b: %03000d\n", 0);
			_exit(0);
		}
		reap(pid);
	}
	for (int i = 0; i < 100 && status_of("b").dropped_in[VYOMA_DROP_FULL] < 8; i++)
		usleep(50000);
	EXPECT_EQ(8, status_of("b").dropped_in[VYOMA_DROP_FULL]);
}

TEST(a_tool_that_gives_up_takes_its_line_back)
{
	int b = small_app("b"), tool = app_flags("", VYOMA_APP_STDIO | VYOMA_APP_TOOL);
	int sent = fill(tool, "b");

	close(tool);
	EXPECT_EQ(sent - 1, drain(b));
	EXPECT_NO_EVENT("vyomactl");
}

/* KASAN pads each allocation, and the padding is charged too. */
static long padded(long bytes)
{
	return slowdown() > 1 ? 3 * bytes : bytes;
}

TEST(an_idle_endpoint_holds_at_most_8_kib)
{
	enum {
		APPS = 2000
	};
	int stat = account_memory();
	long before = kernel_bytes(stat), each;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3 * APPS, 3 * APPS }));
	for (int i = 0; i < APPS; i++) {
		struct vyoma_register reg = { .flags = VYOMA_APP_STDIO };
		int fd = open_device();

		/* With its runner's end, and once it has been busy. */
		sprintf(reg.name, "idle-%d", i);
		ASSERT_LE(0, ioctl(fd, VYOMA_IOC_RUNNER, 0));
		ASSERT_EQ(0, ioctl(fd, VYOMA_IOC_REGISTER, &reg));
		say(fd, "@%s: %09000d\n", reg.name, 0);
		heard(fd);
	}
	each = (kernel_bytes(stat) - before) / APPS;
	TH_LOG("%ld bytes for each idle app", each);
	EXPECT_GT(each, 1024);
	EXPECT_LE(each, padded(8192));
}

TEST(queued_lines_are_charged_to_their_sender)
{
	int a = app("a"), stat;
	long before;

	app_with(
		(struct vyoma_register){ .name = "b", .flags = VYOMA_APP_STDIO, .inbox = 8 << 20 });
	stat = account_memory();
	before = kernel_bytes(stat);
	fill(a, "b");
	EXPECT_GT(kernel_bytes(stat) - before, 7 << 20);
	EXPECT_LT(kernel_bytes(stat) - before, padded(10 << 20));
}

TEST(the_number_of_apps_is_bounded)
{
	struct vyoma_register reg = { .flags = VYOMA_APP_TOOL };
	struct rlimit files = { 2 * VYOMA_APPS_MAX, 2 * VYOMA_APPS_MAX };

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files));
	for (int i = 0; i < VYOMA_APPS_MAX; i++)
		app_with(reg);
	EXPECT_ERRNO(ENOSPC, ioctl(open_device(), VYOMA_IOC_REGISTER, &reg));
}

TEST_HARNESS_MAIN
