// SPDX-License-Identifier: MIT
/* A driver's device end, and the journal. */

#include <linux/vyoma_device.h>
#include <signal.h>
#include <sys/wait.h>

#include <kselftest_harness.h>

#include "helpers.h"

static int driver(unsigned int flags, int *device)
{
	struct vyoma_register reg = { "meter", .flags = VYOMA_APP_STDIO | flags,
				      .inbox = VYOMA_INBOX_MIN };
	int fd = open_device();

	*device = ioctl(fd, VYOMA_IOC_RUNNER, VYOMA_RUNNER_DEVICE);
	must(*device >= 0 && !ioctl(fd, VYOMA_IOC_REGISTER, &reg));
	return fd;
}

TEST(a_device_end_carries_only_a_devices_lines)
{
	int device, meter = driver(0, &device), asker = app("asker");
	struct vyoma_end refused = { .flags = VYOMA_END_REFUSED };

	say(asker, "@meter: question\n");
	EXPECT_STREQ("question\n", heard(meter));
	say(device, "VYOMA_INPUT:key:a\nplain\n@asker: hi\nVYOMA_DEVICE:data:1\n");
	EXPECT_STREQ("VYOMA_DEVICE:data:1\n", heard(meter));
	EXPECT_EQ(3, status_of("meter").dropped_in[VYOMA_DROP_FORGED]);
	say(meter, "@reply: answer\n@device: order\n");
	EXPECT_STREQ("answer\n", heard(asker));
	EXPECT_STREQ("order\n", heard(device));

	EXPECT_ERRNO(EINVAL, ioctl(meter, VYOMA_IOC_END, &refused));
	EXPECT_EQ(0, ioctl(device, VYOMA_IOC_END, &refused));
	EXPECT_EVENT("drop meter to=device reason=refused count=1");
	EXPECT_EQ(0, CONTROL("meter", .op = VYOMA_CONTROL_STOP));
	say(device, "VYOMA_DEVICE:data:2\n");
	EXPECT_STREQ("EOF", heard(meter));
	close(device);
	say(meter, "@device: order\n");
	EXPECT_EQ(1, status_of("meter").dropped_out[VYOMA_DROP_NO_DEVICE]);
}

TEST(a_driver_that_drops_its_oldest_keeps_its_greeting)
{
	int device, meter = driver(VYOMA_APP_DROP_OLDEST, &device);

	set_blocking(device, false);
	say(device, "VYOMA_DEVICE:attached id=\n");
	for (int i = 0; i < 1000; i++)
		say(device, "VYOMA_DEVICE:data:%d\n", i);
	EXPECT_STREQ("VYOMA_DEVICE:attached id=\n", heard(meter));
	for (int i = (int)status_of("meter").dropped_in[VYOMA_DROP_OLDEST]; i < 1000; i++)
		ASSERT_EQ(i, strtol(heard(meter) + strlen(VYOMA_LINE_DATA), NULL, 10));
	EXPECT_LT(700, status_of("meter").dropped_in[VYOMA_DROP_OLDEST]);
}

/* Starts a driver of the device's @end, or of a new one if that is -1. */
static pid_t idle_driver(unsigned int flags, int *end, int *fd)
{
	struct vyoma_register reg = { "meter", .flags = VYOMA_APP_STDIO | flags,
				      .inbox = VYOMA_INBOX_MIN };
	pid_t pid;

	*fd = open_device();
	if (*end < 0)
		*end = ioctl(*fd, VYOMA_IOC_RUNNER, VYOMA_RUNNER_DEVICE);
	else
		must(!ioctl(*fd, VYOMA_IOC_ATTACH, *end));
	pid = fork();
	if (!pid) {
		close(*end);
		must(!ioctl(*fd, VYOMA_IOC_REGISTER, &reg));
		raise(SIGSTOP);
	}
	waitpid(pid, NULL, WUNTRACED);
	return pid;
}

TEST(the_next_driver_gets_all_that_the_last_has_not_read)
{
	for (int holds = 0; holds < 2; holds++) {
		int end = -1, fd, failed, sent = 0, asker = app(holds ? "b" : "a");
		pid_t pid = idle_driver(holds ? VYOMA_APP_HOLD : 0, &end, &fd);
		char line[64];

		say(end, VYOMA_LINE_ATTACHED "x\n" VYOMA_LINE_DATA "read\n" VYOMA_LINE_DATA "0\n");
		EXPECT_STREQ(VYOMA_LINE_ATTACHED "x\n", heard(fd));
		EXPECT_STREQ(VYOMA_LINE_DATA "read\n", heard(fd));
		say(asker, "@meter: question\n");
		kill_app(pid);
		close(fd);

		/* Until one has to wait, and for longer than a message would. */
		set_blocking(end, false);
		while (polls(end, POLLOUT, 0))
			say(end, VYOMA_LINE_DATA "%d\n", ++sent);
		EXPECT_FALSE(polls(end, POLLOUT, 2500));
		failed = open_device();
		EXPECT_EQ(0, ioctl(failed, VYOMA_IOC_ATTACH, end));
		close(failed);

		pid = idle_driver(VYOMA_APP_SHOW_SENDER, &end, &fd);
		EXPECT_STREQ(VYOMA_LINE_ATTACHED "x\n", heard(fd));
		for (int i = 0; i <= sent; i++) {
			const char *got = heard(fd);

			if (holds && !strcmp(got, "@b: question\n"))
				got = heard(fd);
			sprintf(line, VYOMA_LINE_DATA "%d\n", i);
			ASSERT_STREQ(line, got);
		}
		EXPECT_EQ(1, status_of("meter").dropped_in[VYOMA_DROP_UNREAD]);
		say(fd, "@device: order\n");
		EXPECT_STREQ("order\n", heard(end));
		kill_app(pid);
		close(end);
	}
}

TEST(a_device_has_one_driver_at_a_time)
{
	int device, meter = driver(0, &device), second = open_device();

	EXPECT_EQ(0, ioctl(second, VYOMA_IOC_ATTACH, device));
	EXPECT_ERRNO(EBUSY, ioctl(second, VYOMA_IOC_REGISTER,
				  &(struct vyoma_register){ "other", .flags = VYOMA_APP_STDIO }));
	say(device, VYOMA_LINE_DATA "1\n");
	EXPECT_STREQ(VYOMA_LINE_DATA "1\n", heard(meter));
}

TEST(a_devices_line_counts_once_however_long_it_waits)
{
	int end = -1, fd;

	kill_app(idle_driver(0, &end, &fd));
	say(end, VYOMA_LINE_DATA "1\n");
	EXPECT_EQ(0, CONTROL("meter", .op = VYOMA_CONTROL_RESERVE, .flags = VYOMA_APP_STDIO));
	say(end, VYOMA_LINE_DATA "2\n");
	idle_driver(0, &end, &fd);
	EXPECT_EQ(2, status_of("meter").lines_in);
}

TEST(a_driver_that_is_stopped_reads_the_messages_that_wait)
{
	int device, meter = driver(0, &device), count = fill(app("asker"), "meter");

	EXPECT_EQ(0, CONTROL("meter", .op = VYOMA_CONTROL_STOP));
	say(device, VYOMA_LINE_DATA "late\n");
	for (const char *got; strcmp(got = heard(meter), "EOF") != 0 && *got;)
		count -= (int)count_of(got, "\n");
	EXPECT_EQ(0, count);
	EXPECT_EQ(1, status_of("meter").dropped_in[VYOMA_DROP_NOT_RUNNING]);
}

TEST(what_waits_for_a_driver_is_counted_when_the_end_closes)
{
	int end = -1, fd, other = open_device();

	kill_app(idle_driver(0, &end, &fd));
	say(end, VYOMA_LINE_DATA "1\n" VYOMA_LINE_DATA "2\n");
	EXPECT_ERRNO(EINVAL, ioctl(other, VYOMA_IOC_ATTACH, fd));
	EXPECT_ERRNO(EINVAL, ioctl(other, VYOMA_IOC_ATTACH, STDERR_FILENO));
	EXPECT_ERRNO(EBADF, ioctl(other, VYOMA_IOC_ATTACH, -1));
	EXPECT_EQ(0, ioctl(other, VYOMA_IOC_ATTACH, end));
	EXPECT_ERRNO(EBUSY, ioctl(other, VYOMA_IOC_ATTACH, end));
	close(end);
	close(fd);
	EXPECT_EQ(2, status_of("meter").dropped_in[VYOMA_DROP_UNREAD]);
}

TEST(the_journal_keeps_the_latest_and_counts_all)
{
	static __u8 reply[VYOMA_REPLY_MAX];
	struct vyoma_command call = { (uintptr_t) "\1E", (uintptr_t)reply, 2, sizeof(reply) };
	struct vyoma_bytes in = { .data = reply, .at = 1 };
	struct vyoma_events_head head;
	struct vyoma_event_entry event;

	EXPECT_ERRNO(EINVAL, CONTROL("a", .op = VYOMA_CONTROL_RECORD, .value = 0));
	EXPECT_ERRNO(EINVAL, CONTROL("a", .op = VYOMA_CONTROL_RECORD, .value = 7));
	for (unsigned int i = 0; i < 300; i++)
		ASSERT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_RECORD, .value = i % 6 + 1,
				     .flags = i * 0x10001));
	EXPECT_EVENT(" restarted a\n");
	EXPECT_EVENT(" attached a id=0002:0002\n");

	in.size = ioctl(open_device(), VYOMA_IOC_COMMAND, &call);
	vyoma_get_events_head(&in, &head);
	ASSERT_TRUE(head.recorded == 300 && head.count == 255);
	for (unsigned int i = 45; i < 300; i++) {
		vyoma_get_event(&in, &event);
		ASSERT_TRUE(event.code == i % 6 + 1 && event.vid == i && event.pid == i);
	}
	EXPECT_TRUE(vyoma_bytes_done(&in));
}

TEST_HARNESS_MAIN
