// SPDX-License-Identifier: MIT
/* What the kernel does for a daemon: the queue, held inboxes, stops, focus and the watchdog. */

#include <linux/vyoma_supcmd.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include <kselftest_harness.h>

#include "helpers.h"

#define EXPECT_BYTES(literal, bytes, len) \
	EXPECT_TRUE((len) == sizeof(literal) - 1 && !memcmp(literal, bytes, sizeof(literal) - 1))
#define COMMAND(literal, timeout) command(literal, sizeof(literal) - 1, timeout)

static char reply[256];
static struct {
	struct vyoma_frame frame;
	char bytes[VYOMA_CMD_MAX];
} item;

static int command(const char *bytes, size_t len, int timeout_ms)
{
	struct vyoma_command call = { (uintptr_t)bytes, (uintptr_t)reply, len, sizeof(reply),
				      timeout_ms };

	return ioctl(open_device(), VYOMA_IOC_COMMAND, &call);
}

static int supervise(void)
{
	return ioctl(open_device(), VYOMA_IOC_SUPERVISE, 0);
}

/* Returns the length of what follows the frame. */
static ssize_t next(int supervisor)
{
	return read(supervisor, &item, sizeof(item)) - (ssize_t)sizeof(item.frame);
}

static ssize_t answer(int supervisor, const char *bytes, size_t len)
{
	memcpy(item.bytes, bytes, len);
	return write(supervisor, &item, sizeof(item.frame) + len);
}

#define HOLDER(...) \
	((struct vyoma_register){ "a", .flags = VYOMA_APP_STDIO | VYOMA_APP_HOLD, __VA_ARGS__ })

TEST(there_is_one_supervisor)
{
	int first = supervise(), sealed = app("a");

	EXPECT_ERRNO(EBUSY, supervise());
	EXPECT_ERRNO(EINVAL, read(first, &item, 100));
	EXPECT_ERRNO(EINVAL, write(first, &item, sizeof(item.frame)));
	close(first);
	EXPECT_ERRNO(EPERM, ioctl(sealed, VYOMA_IOC_SUPERVISE, 0));
	EXPECT_ERRNO(EPERM, ioctl(sealed, VYOMA_IOC_COMMAND, &(struct vyoma_command){}));
	EXPECT_ERRNO(EPERM, ioctl(sealed, VYOMA_IOC_CONTROL, &(struct vyoma_control){}));
	EXPECT_LE(0, supervise());
}

TEST(notices_are_these_bytes_with_the_instance_beside_them)
{
	int supervisor = supervise(), fd;
	pid_t pid = child_app("job", NULL);
	uint64_t id;

	if (!pid)
		_exit(3);
	reap(pid);
	id = status_of("job").id;
	pid = child_app("job", &fd);
	if (!pid)
		_exit(ioctl(fd, VYOMA_IOC_END,
			    &(struct vyoma_end){ VYOMA_END_TRAP, 1, 0x7ffffff0 }));
	reap(pid);
	app("shell");
	kill_app(idle_app((struct vyoma_register){ "job" }, &fd));

	EXPECT_BYTES("job\0E\3\0\0\0", item.bytes, next(supervisor));
	EXPECT_TRUE(item.frame.type == VYOMA_FRAME_NOTICE && item.frame.id == id);
	EXPECT_BYTES("job\0F\1\xf0\xff\xff\x7f\0\0\0\0", item.bytes, next(supervisor));
	EXPECT_NE(id, item.frame.id);
	EXPECT_BYTES("job\0Kshell", item.bytes, next(supervisor));
	EXPECT_FALSE(polls(supervisor, POLLIN, 0));

	ASSERT_EQ(29, COMMAND("\1Xjob", 0));
	EXPECT_EQ(0, reply[0]);
	EXPECT_BYTES("\3\0\0\0", reply + 5, 4);
	EXPECT_BYTES("K\0\0\0\0\0\0\0\0\0\5shell", reply + 13, 16);
	ASSERT_EQ(24, COMMAND("\1Xnobody", 0));
	EXPECT_BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", reply + 5, 19);
}

TEST(a_read_that_faults_loses_no_notice)
{
	int supervisor = supervise(), fd;

	kill_app(idle_app(HOLDER(), &fd));
	set_blocking(supervisor, false);
	EXPECT_ERRNO(EFAULT, syscall(SYS_read, supervisor, NULL, sizeof(item)));
	EXPECT_LT(0, next(supervisor));
	EXPECT_STREQ("a", item.bytes);
	EXPECT_ERRNO(EAGAIN, next(supervisor));
}

TEST(a_managed_app_is_followed)
{
	int supervisor = supervise(), fd = app_flags("a", VYOMA_APP_STDIO | VYOMA_APP_MANAGED);

	EXPECT_BYTES("a", item.bytes, next(supervisor));
	EXPECT_EQ(VYOMA_FRAME_CHANGE, item.frame.type);
	heard(app("unmanaged"));
	EXPECT_FALSE(polls(supervisor, POLLIN, 0));
	heard(fd);
	EXPECT_BYTES("a", item.bytes, next(supervisor));
}

TEST(a_command_gets_its_reply_or_the_reason_why_not)
{
	int supervisor;

	EXPECT_BYTES("\1vyomad is not running", reply, COMMAND("\1M", 0));
	supervisor = supervise();
	EXPECT_BYTES("\2", reply, COMMAND("a\0E\0\0\0\0", 0));
	EXPECT_BYTES("\2", reply, command(item.bytes, VYOMA_CMD_MAX + 1, 0));
	EXPECT_ERRNO(ETIMEDOUT, COMMAND("\1M", 10));
	EXPECT_ERRNO(EFAULT, command(NULL, 2, 0));
	EXPECT_ERRNO(EMSGSIZE, ioctl(open_device(), VYOMA_IOC_COMMAND, &(struct vyoma_command){}));
	EXPECT_FALSE(polls(supervisor, POLLIN, 0));

	if (!fork()) {
		if (next(supervisor) == 2 && item.bytes[1] == 'M')
			answer(supervisor, "\0\0", 2);
		next(supervisor);
		_exit(0);
	}
	close(supervisor);
	EXPECT_BYTES("\0\0", reply, COMMAND("\1M", -1));
	EXPECT_BYTES("\1vyomad ended before it answered", reply, COMMAND("\1Wa", -1));
}

TEST(spawn_and_restart_are_passed_on_within_a_bound)
{
	int supervisor = supervise(), shell = app_flags("shell", VYOMA_APP_STDIO | VYOMA_APP_SHELL);

	say(shell, "@supervisor: spawn A\n@supervisor: restart b\n");
	EXPECT_BYTES("\1S\xff\xff\xff\xff\x61", item.bytes, next(supervisor));
	ASSERT_LT(0, answer(supervisor, "\0", 1));
	EXPECT_ERRNO(ESRCH, answer(supervisor, "\0", 1));
	EXPECT_BYTES("\1R\xff\xff\xff\xff\x62", item.bytes, next(supervisor));
	answer(supervisor, "\1no\nVYOMA_INPUT:", 16);
	EXPECT_STREQ("error: no\n", heard(shell));

	for (int i = 0; i < 17; i++)
		say(shell, "@supervisor: spawn a\n");
	EXPECT_STREQ("error: vyomad has too many commands to answer\n", heard(shell));
	close(supervisor);
	EXPECT_EQ(16, count_of(heard(shell), "error: vyomad ended"));
}

TEST(control_checks_its_arguments)
{
	app("a");
	EXPECT_ERRNO(EINVAL, CONTROL("a", .op = 99));
	EXPECT_ERRNO(EINVAL, CONTROL("a", .op = VYOMA_CONTROL_STOP, .pad = 1));
	EXPECT_ERRNO(EINVAL, CONTROL("a", .op = VYOMA_CONTROL_SIGNAL, .value = 99));
	EXPECT_ERRNO(EINVAL, CONTROL("a", .op = VYOMA_CONTROL_LOG_LEVEL, .value = 4));
	EXPECT_ERRNO(EINVAL, CONTROL("reply", .op = VYOMA_CONTROL_RESERVE));
	EXPECT_ERRNO(EINVAL, CONTROL("a\nb", .op = VYOMA_CONTROL_KEY));
	EXPECT_ERRNO(EADDRINUSE, CONTROL("a", .op = VYOMA_CONTROL_RESERVE));
	EXPECT_ERRNO(ESRCH, CONTROL("b", .op = VYOMA_CONTROL_STOP));
	EXPECT_ERRNO(ESRCH,
		     CONTROL("a", status_of("a").id + 1, VYOMA_CONTROL_SIGNAL, .signal = SIGKILL));
}

TEST(lines_wait_for_a_reserved_name)
{
	int sender = app("sender");

	ASSERT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_RESERVE, .flags = VYOMA_APP_STDIO));
	ASSERT_EQ(0, CONTROL("b", .op = VYOMA_CONTROL_RESERVE, .flags = VYOMA_APP_STDIO));
	ASSERT_EQ(0, CONTROL("left", .op = VYOMA_CONTROL_RESERVE, .flags = VYOMA_APP_STDIO));
	say(sender, "@a: early\n@b: early\n@left: for rmmod to free\n@supervisor: list\n");
	EXPECT_STREQ("sender\n", heard(sender));
	EXPECT_STREQ("early\n", heard(app("a")));
	ASSERT_EQ(0, CONTROL("b", .op = VYOMA_CONTROL_RELEASE));
	say(sender, "@b: late\n");
	EXPECT_STREQ("", heard(app("b")));
	EXPECT_EVENT("drop sender to=b reason=not-running count=1\n");
}

TEST(a_held_inbox_passes_on_whole_lines_sent_by_name)
{
	int sender = app("sender"), fd;
	pid_t pid = idle_app(HOLDER(), &fd);
	char begun[2];

	say(fd, "@sender: question\n@supervisor: ping\n");
	heard(sender);
	heard(fd);
	say(sender, "@a: torn\n@a: one\n@reply: private\n@a: two\n");
	say(fd, "@supervisor: ping\n");
	ASSERT_EQ(2, read(fd, begun, 2));
	kill_app(pid);
	EXPECT_STREQ("EOF", heard(fd));
	close(fd);
	say(sender, "@a: three\n@reply: too late\n");
	EXPECT_STREQ("one\ntwo\nthree\n", heard(app("a")));
}

TEST(a_held_inbox_passes_on_a_broadcast_that_follows_a_reply)
{
	int b = app("b"), a;
	pid_t pid = idle_app(HOLDER(), &a);

	say(a, "@b: question\n");
	heard(b);
	say(b, "@reply: 1\n@reply: 2\n@broadcast: 3\n");
	kill_app(pid);
	EXPECT_STREQ("3\n", heard(app("a")));
}

TEST(a_sender_waits_two_seconds_for_a_held_inbox)
{
	int sender = app("sender"), fd, sent;
	pid_t pid = idle_app(HOLDER(.inbox = VYOMA_INBOX_MIN), &fd);
	double start;

	sent = fill(sender, "a");
	kill_app(pid);
	pid = idle_app(HOLDER(.inbox = VYOMA_INBOX_MIN), &fd);
	EXPECT_FALSE(polls(sender, POLLOUT, 2500));
	start = coarse_seconds();
	kill_app(pid);
	EXPECT_TRUE(polls(sender, POLLOUT, 20000));
	EXPECT_TRUE(seconds() - start > 1.9);
	say(sender, "@a: %099d\n", 0);
	EXPECT_EVENT("drop sender to=a reason=not-running count=2\n");
	EXPECT_EQ(sent - 1, count_of(heard(app("a")), "\n"));
}

TEST(a_stop_ends_the_input_after_what_is_there)
{
	int sender = app("sender"), b = app("b"), fd;
	pid_t pid = idle_app(HOLDER(), &fd);

	say(sender, "@a: one\n@b: one\n");
	say(b, "@sender: it has spoken, yet is given no time\n");
	ASSERT_EQ(0,
		  CONTROL("a", .op = VYOMA_CONTROL_STOP) | CONTROL("b", .op = VYOMA_CONTROL_STOP));
	say(sender, "@a: two\n@b: two\n");
	EXPECT_STREQ("one\ntwo\n", heard(b));
	EXPECT_STREQ("EOF", heard(b));
	EXPECT_TRUE(status_of("b").marks & VYOMA_MARK_DRAINED);
	EXPECT_STREQ("one\n", heard(fd));
	EXPECT_STREQ("EOF", heard(fd));
	kill_app(pid);
	EXPECT_STREQ("two\n", heard(app("a")));
}

TEST(focus_returns_to_the_app_before)
{
	int shell = app_flags("shell", VYOMA_APP_STDIO | VYOMA_APP_SHELL), b = app("b"), fd;
	pid_t pid = idle_app(HOLDER(), &fd);

	EXPECT_ERRNO(ESRCH, CONTROL("x", .op = VYOMA_CONTROL_KEY));
	say(b, "@supervisor: focus b\n");
	EXPECT_STREQ("error: focus needs the shell grant\n", heard(b));
	say(shell, "@supervisor: focus b\n@supervisor: focus a\n");
	ASSERT_EQ(0, CONTROL("ctrl+c", .op = VYOMA_CONTROL_KEY));
	EXPECT_STREQ("VYOMA_INPUT:key:ctrl+c\n", heard(fd));
	kill_app(pid);
	ASSERT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_KEY));
	EXPECT_STREQ("VYOMA_INPUT:key:a\n", heard(b));
}

TEST(a_key_for_one_instance_reaches_no_other)
{
	int shell = app_flags("shell", VYOMA_APP_STDIO | VYOMA_APP_SHELL), a = app("a"),
	    b = app("b");
	uint64_t id = status_of("a").id;

	say(shell, "@supervisor: focus a\n");
	EXPECT_EQ(0, CONTROL("x", id, VYOMA_CONTROL_KEY));
	say(shell, "@supervisor: focus b\n");
	EXPECT_ERRNO(ESRCH, CONTROL("y", id, VYOMA_CONTROL_KEY));
	EXPECT_STREQ("VYOMA_INPUT:key:x\n", heard(a));
	EXPECT_STREQ("", heard(b));
}

TEST(an_inbox_that_is_to_be_held_is_read_a_line_at_a_time)
{
	int sender = app("sender"), fd, waiting;
	pid_t pid = idle_app(HOLDER(), &fd);

	say(sender, "@a: one\n@a: two\n@a: three\n@a: four\n");
	EXPECT_TRUE(!ioctl(fd, FIONREAD, &waiting) && waiting == 4);
	EXPECT_STREQ("one\n", heard(fd));
	EXPECT_STREQ("two\n", heard(fd));
	kill_app(pid);
	EXPECT_STREQ("three\nfour\n", heard(app("a")));
	EXPECT_NO_EVENT("drop");
}

TEST(a_reader_that_is_killed_in_its_sleep_takes_no_line)
{
	int sender = app("sender"), fd = open_device();
	cpu_set_t one = {};
	pid_t pid;

	/* On our CPU and behind us, so that it cannot run between the kill and the line. */
	CPU_SET(0, &one);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(one), &one));
	pid = fork();
	if (!pid) {
		must(!ioctl(fd, VYOMA_IOC_REGISTER, &HOLDER()));
		_exit((int)read(fd, item.bytes, sizeof(item.bytes)));
	}
	ASSERT_EQ(0, ioctl(open_device(), VYOMA_IOC_WAIT,
			   &(struct vyoma_wait){ "a", VYOMA_STATE_READY, VYOMA_WAIT_FOREVER }));
	usleep(200000);
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	kill(pid, SIGKILL);
	say(sender, "@a: for the next\n");
	reap(pid);
	EXPECT_STREQ("for the next\n", heard(app("a")));
}

TEST(lines_that_a_crash_takes_from_a_buffer_are_counted)
{
	int sender = app("sender"), a, b;
	pid_t busy = idle_app((struct vyoma_register){ "a", .flags = VYOMA_APP_STDIO }, &a);
	pid_t done = idle_app((struct vyoma_register){ "b", .flags = VYOMA_APP_STDIO }, &b);
	char buffer[7];

	say(sender, "@a: 1\n@a: 2\n@a: 3\n@a: 4\n@a: 5\n@b: 1\n@b: 2\n");
	ASSERT_EQ(7, read(a, buffer, sizeof(buffer)));
	EXPECT_STREQ("1\n2\n", heard(b));
	EXPECT_FALSE(polls(b, POLLIN, 0));
	kill_app(busy);
	kill_app(done);
	close(a);
	EXPECT_EVENT("drop sender to=a reason=buffered count=2\n");
	EXPECT_EVENT("drop sender to=a reason=unread count=2\n");
	EXPECT_NO_EVENT("to=b");
}

TEST(checks_tell_whether_an_app_reads_or_lives)
{
	int fd;
	pid_t pid = idle_app(HOLDER(), &fd);

	EXPECT_ERRNO(ETIME, CONTROL("a", .op = VYOMA_CONTROL_CHECK_ALIVE, .value = 600000));
	EXPECT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_CHECK_ALIVE, .value = VYOMA_WAIT_FOREVER));
	say(fd, "plain\n");
	EXPECT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_CHECK_ALIVE, .value = 600000));
	EXPECT_ERRNO(ETIME, CONTROL("a", .op = VYOMA_CONTROL_CHECK_READING, .value = 600000));
	heard(fd);
	EXPECT_EQ(0, CONTROL("a", .op = VYOMA_CONTROL_CHECK_READING, .value = 600000));
	usleep(100000);
	EXPECT_ERRNO(ETIME, CONTROL("a", .op = VYOMA_CONTROL_CHECK_READING, .value = 10));
	EXPECT_ERRNO(ETIME, CONTROL("a", .op = VYOMA_CONTROL_CHECK_ALIVE, .value = 10));
	kill_app(pid);
	EXPECT_ERRNO(ESRCH, CONTROL("a", .op = VYOMA_CONTROL_CHECK_ALIVE));
}

TEST(the_watchdog_trusts_epoll_only_while_there_is_nothing_to_read)
{
	int sender = app("sender");
	pid_t pid = fork();

	if (!pid) {
		int fd = app_with((struct vyoma_register){ "a", .flags = VYOMA_APP_STDIO,
							   .watchdog_secs = 1 });

		epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN });
		pause();
	}
	sleep(3);
	EXPECT_NO_EVENT("death");
	say(sender, "@a: ignored\n");
	reap(pid);
	EXPECT_EVENT("death a how=killed signal=9 by=watchdog\n");
}

TEST_HARNESS_MAIN
