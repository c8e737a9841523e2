// SPDX-License-Identifier: MIT
/* Each ioctl, and each errno that Documentation/ioctls.rst lists. */

#include <stddef.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <termios.h>

#include <kselftest_harness.h>

#include "helpers.h"

#define BAD_POINTER ((void *)8)

static const unsigned long with_struct[] = {
	VYOMA_IOC_VERSION, VYOMA_IOC_REGISTER, VYOMA_IOC_SEND,	VYOMA_IOC_RECEIVE,
	VYOMA_IOC_END,	   VYOMA_IOC_STATUS,   VYOMA_IOC_WAIT,	VYOMA_IOC_COMMAND,
	VYOMA_IOC_CONTROL, VYOMA_IOC_GRANT,    VYOMA_IOC_USAGE, VYOMA_IOC_KEPT
};

#define REGISTER(fd, ...) ioctl(fd, VYOMA_IOC_REGISTER, &(struct vyoma_register){ __VA_ARGS__ })
#define STATUS(fd, ...) ioctl(fd, VYOMA_IOC_STATUS, &(struct vyoma_status){ __VA_ARGS__ })
#define WAIT(fd, ...) ioctl(fd, VYOMA_IOC_WAIT, &(struct vyoma_wait){ __VA_ARGS__ })
#define END(fd, ...) ioctl(fd, VYOMA_IOC_END, &(struct vyoma_end){ __VA_ARGS__ })
#define SEND(fd, ...) ioctl(fd, VYOMA_IOC_SEND, &(struct vyoma_io){ __VA_ARGS__ })
#define RECEIVE(fd, ...) ioctl(fd, VYOMA_IOC_RECEIVE, &(struct vyoma_io){ __VA_ARGS__ })
#define GRANT_LIST(fd, ...) ioctl(fd, VYOMA_IOC_GRANT, &(struct vyoma_grant_list){ __VA_ARGS__ })
#define GRANT_ONE(fd, ...) GRANT_LIST(fd, (uintptr_t)GRANTS({ __VA_ARGS__ }), 1)
#define USAGE(fd, ...) ioctl(fd, VYOMA_IOC_USAGE, &(struct vyoma_usage){ __VA_ARGS__ })
#define KEPT(fd, ...) ioctl(fd, VYOMA_IOC_KEPT, &(struct vyoma_kept){ __VA_ARGS__ })

TEST(the_numbers_are_fixed)
{
	EXPECT_EQ(0x8020b900, VYOMA_IOC_VERSION);
	EXPECT_EQ(0x0000b901, VYOMA_IOC_RUNNER);
	EXPECT_EQ(0x40c8b902, VYOMA_IOC_REGISTER);
	EXPECT_EQ(0xc018b903, VYOMA_IOC_SEND);
	EXPECT_EQ(0xc018b904, VYOMA_IOC_RECEIVE);
	EXPECT_EQ(0x4010b905, VYOMA_IOC_END);
	EXPECT_EQ(0xc378b906, VYOMA_IOC_STATUS);
	EXPECT_EQ(0x4098b907, VYOMA_IOC_WAIT);
	EXPECT_EQ(0x4020b908, VYOMA_IOC_COMMAND);
	EXPECT_EQ(0x40a0b909, VYOMA_IOC_CONTROL);
	EXPECT_EQ(0x0000b90a, VYOMA_IOC_SUPERVISE);
	EXPECT_EQ(0x0000b90b, VYOMA_IOC_REOPEN);
	EXPECT_EQ(0x0000b90c, VYOMA_IOC_ATTACH);
	EXPECT_EQ(0x4008b90d, VYOMA_IOC_CONFINE);
	EXPECT_EQ(0x0000b90e, VYOMA_IOC_HAS_PORT);
	EXPECT_EQ(0x4010b90f, VYOMA_IOC_GRANT);
	EXPECT_EQ(0xc0d0b910, VYOMA_IOC_USAGE);
	EXPECT_EQ(0xc128b911, VYOMA_IOC_KEPT);
	EXPECT_EQ(0xc130b912, VYOMA_IOC_INBOUND);
	/* No ioctl's number has this size in it. */
	EXPECT_EQ(144, sizeof(struct vyoma_grant));
}

TEST(the_device_is_for_root_and_gives_its_version)
{
	struct vyoma_version version;
	int fd = open_device();
	struct stat st;

	ASSERT_EQ(0, fstat(fd, &st));
	EXPECT_EQ(S_IFCHR | 0600, st.st_mode);
	ASSERT_EQ(0, ioctl(fd, VYOMA_IOC_VERSION, &version));
	EXPECT_EQ(VYOMA_ABI, version.abi);
	EXPECT_EQ(VYOMA_REVISION, version.revision);
	EXPECT_STREQ(VYOMA_RELEASE, version.release);
	EXPECT_ERRNO(ESPIPE, lseek(fd, 0, SEEK_SET));
}

TEST(a_second_file_has_the_same_endpoint_and_flags_of_its_own)
{
	int first = open_device(), second = ioctl(first, VYOMA_IOC_REOPEN, 0);
	struct stat st;

	ASSERT_LE(0, second);
	EXPECT_ERRNO(EINVAL, ioctl(first, VYOMA_IOC_REOPEN, 1));
	ASSERT_EQ(0, REGISTER(first, "a", .flags = VYOMA_APP_STDIO));
	set_blocking(first, false);
	EXPECT_EQ(O_RDWR, fcntl(second, F_GETFL) & (O_ACCMODE | O_NONBLOCK));
	EXPECT_EQ(FD_CLOEXEC, fcntl(second, F_GETFD));
	EXPECT_TRUE(!fstat(second, &st) && S_ISCHR(st.st_mode));
	say(first, "@a: begun");
	close(first);
	say(second, " and ended\n");
	EXPECT_STREQ("begun and ended\n", heard(second));
}

TEST(bad_pointers_and_numbers_get_an_errno)
{
	int fd = open_device(), a = app("a");
	void *volatile bad = BAD_POINTER;

	for (size_t i = 0; i < ARRAY_SIZE(with_struct); i++) {
		EXPECT_ERRNO(EFAULT, ioctl(fd, with_struct[i], bad));
		EXPECT_ERRNO(ENOTTY, ioctl(fd, with_struct[i] + (1 << _IOC_SIZESHIFT), bad));
	}
	EXPECT_ERRNO(ENOTTY, ioctl(fd, _IO(VYOMA_IOC_TYPE, 99)));
	EXPECT_ERRNO(EFAULT, REGISTER(fd, .name = "b", .flags = VYOMA_APP_PEERS, .peers = 8,
				      .peer_count = 1));
	EXPECT_ERRNO(EFAULT, write(a, bad, 5));
	EXPECT_ERRNO(EFAULT, SEND(a, .buf = ~0ULL - 2, .len = 5));

	say(a, "@a: kept\n");
	EXPECT_ERRNO(EFAULT, read(a, bad, 5));
	EXPECT_STREQ("kept\n", heard(a));
}

TEST(register_checks_every_field)
{
	static const char *const reserved[] = { "broadcast", "Reply",	  "supervisor",
						"device",    "kernel",	  "oom_killer",
						"watchdog",  "vyomactl/1" };
	char peers[1][VYOMA_NAME_SIZE] = { "no name" };
	struct vyoma_register reg = {};
	int fd = open_device();

	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = ""));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a b"));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a/b/c"));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a\0b"));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a", .flags = 1U << 31));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a", .flags = VYOMA_APP_TOOL));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a", .inbox = VYOMA_INBOX_MIN - 1));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a", .inbox = VYOMA_INBOX_MAX + 1));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a", .rate = VYOMA_RATE_MAX + 1));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a", .reply_prefix = "a\nb"));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a", .peer_count = 1));
	EXPECT_ERRNO(EINVAL, REGISTER(fd, .name = "a", .flags = VYOMA_APP_PEERS,
				      .peers = (uintptr_t)peers, .peer_count = 1));
	EXPECT_ERRNO(E2BIG, REGISTER(fd, .name = "a", .flags = VYOMA_APP_PEERS,
				     .peer_count = VYOMA_PEERS_MAX + 1));
	memset(reg.name, 'a', sizeof(reg.name));
	EXPECT_ERRNO(EINVAL, ioctl(fd, VYOMA_IOC_REGISTER, &reg));
	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++) {
		strncpy(reg.name, reserved[i], sizeof(reg.name) - 1);
		reg.name[sizeof(reg.name) - 1] = '\0';
		EXPECT_ERRNO(EADDRNOTAVAIL, ioctl(fd, VYOMA_IOC_REGISTER, &reg));
	}
	EXPECT_NO_EVENT("spawn");
}

TEST(a_name_has_one_holder)
{
	int fd = open_device();

	app("my-app");
	EXPECT_ERRNO(EADDRINUSE, REGISTER(fd, .name = "My_App"));
	EXPECT_EQ(0, REGISTER(fd, .name = "acme/my-app"));
}

TEST(an_unsealed_endpoint_cannot_talk)
{
	int fd = open_device();
	char byte;

	EXPECT_ERRNO(ENOTCONN, write(fd, "@a: x\n", 6));
	EXPECT_ERRNO(ENOTCONN, read(fd, &byte, 1));
	EXPECT_ERRNO(ENOTCONN, SEND(fd, .len = 0));
	EXPECT_ERRNO(ENOTCONN, END(fd, .flags = VYOMA_END_INPUT));
	EXPECT_TRUE(polls(fd, POLLERR, 0));
}

static void expect_unprivileged(struct __test_metadata *_metadata, int fd)
{
	EXPECT_ERRNO(EPERM, REGISTER(fd, .name = "b"));
	EXPECT_ERRNO(EPERM, ioctl(fd, VYOMA_IOC_RUNNER, 0));
	EXPECT_ERRNO(EPERM, ioctl(fd, VYOMA_IOC_REOPEN, 0));
	EXPECT_ERRNO(EPERM, ioctl(fd, VYOMA_IOC_ATTACH, 0));
	EXPECT_ERRNO(EPERM, STATUS(fd, .name = "a"));
	EXPECT_ERRNO(EPERM, WAIT(fd, .name = "a"));
	EXPECT_ERRNO(EPERM, GRANT_ONE(fd, "#", VYOMA_GRANT_USES));
	EXPECT_ERRNO(EPERM, USAGE(fd, .name = "a"));
	EXPECT_ERRNO(EPERM, KEPT(fd, .topic = ""));
}

TEST(a_sealed_endpoint_can_widen_nothing)
{
	expect_unprivileged(_metadata, app("a"));
	expect_unprivileged(_metadata, ioctl(open_device(), VYOMA_IOC_RUNNER, 0));
}

TEST(privilege_is_that_of_the_opener)
{
	int fd;

	ASSERT_EQ(0, chown("/dev/vyoma", 1000, 0));
	ASSERT_EQ(0, seteuid(1000));
	fd = open("/dev/vyoma", O_RDWR);
	ASSERT_EQ(0, seteuid(0));
	ASSERT_EQ(0, chown("/dev/vyoma", 0, 0));
	expect_unprivileged(_metadata, fd);
}

TEST(an_app_has_one_runner)
{
	int fd = open_device(), spare = open_device();

	EXPECT_ERRNO(EINVAL, ioctl(fd, VYOMA_IOC_RUNNER, 2));
	EXPECT_EQ(FD_CLOEXEC, fcntl(ioctl(fd, VYOMA_IOC_RUNNER, 0), F_GETFD));
	EXPECT_ERRNO(EBUSY, ioctl(fd, VYOMA_IOC_RUNNER, 0));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }));
	EXPECT_ERRNO(EMFILE, ioctl(spare, VYOMA_IOC_RUNNER, 0));
}

TEST(send_and_receive_check_their_arguments)
{
	int a = app("a"), read_only = open("/dev/vyoma", O_RDONLY);
	char buf[8];

	EXPECT_ERRNO(EINVAL, SEND(a, .flags = 2));
	EXPECT_ERRNO(EINVAL, SEND(a, .plain = 1));
	EXPECT_ERRNO(EINVAL, RECEIVE(a, .dropped = 1));
	EXPECT_ERRNO(EINVAL, RECEIVE(a, .len = 1U << 31));
	EXPECT_ERRNO(EBADF, SEND(read_only, .len = 0));
	EXPECT_ERRNO(EAGAIN, RECEIVE(a, .buf = (uintptr_t)buf, .len = 8, .flags = VYOMA_IO_NOWAIT));
	EXPECT_EQ(0, RECEIVE(a, .len = 0));
}

TEST(send_tells_of_plain_output_and_drops)
{
	static const char text[] = "plain\n@nobody: x\n";
	struct vyoma_io io = { .buf = (uintptr_t)text, .len = strlen(text) };
	int fd = open_device(), runner = ioctl(fd, VYOMA_IOC_RUNNER, 0);

	ASSERT_EQ(0, REGISTER(fd, .name = "a", .flags = VYOMA_APP_STDIO));
	EXPECT_EQ(6, ioctl(fd, VYOMA_IOC_SEND, &io));
	EXPECT_EQ(6, io.plain);
	EXPECT_STREQ("plain\n", heard(runner));

	io = (struct vyoma_io){ .buf = (uintptr_t)text + 6, .len = 11 };
	EXPECT_EQ(11, ioctl(fd, VYOMA_IOC_SEND, &io));
	EXPECT_EQ(0, io.plain);
	EXPECT_EQ(VYOMA_DROP_NOT_RUNNING, io.dropped);
}

TEST(end_checks_its_arguments)
{
	int fd = open_device();

	ASSERT_LE(0, ioctl(fd, VYOMA_IOC_RUNNER, 0));
	ASSERT_EQ(0, REGISTER(fd, .name = "a", .flags = VYOMA_APP_STDIO));
	EXPECT_ERRNO(EINVAL, END(fd, .flags = 1U << 31));
	EXPECT_ERRNO(EINVAL, END(fd, .flags = VYOMA_END_INPUT, .addr = 1));
	EXPECT_ERRNO(EINVAL, END(fd, .flags = VYOMA_END_TRAP, .kind = VYOMA_FAULT_COUNT));

	small_app("b");
	fill(fd, "b");
	set_blocking(fd, false);
	say(fd, "@held");
	EXPECT_ERRNO(EAGAIN, END(fd, .flags = VYOMA_END_OUTPUT));
}

TEST(listening_makes_an_app_ready_unless_it_notifies)
{
	struct vyoma_status a = { .name = "a" }, b = { .name = "b" };
	int plain = open_device(), notifying = open_device(), admin = open_device();

	ASSERT_EQ(0, REGISTER(plain, .name = "a", .flags = VYOMA_APP_STDIO));
	ASSERT_EQ(0, REGISTER(notifying, .name = "b", .flags = VYOMA_APP_STDIO | VYOMA_APP_NOTIFY));
	ASSERT_EQ(0, END(plain, .flags = 0));
	ASSERT_EQ(0, ioctl(admin, VYOMA_IOC_STATUS, &a));
	EXPECT_EQ(VYOMA_STATE_RUNNING, a.state);

	ASSERT_EQ(0, END(plain, .flags = VYOMA_END_LISTENING));
	ASSERT_EQ(0, END(notifying, .flags = VYOMA_END_LISTENING));
	a = (struct vyoma_status){ .name = "a" };
	ASSERT_EQ(0, ioctl(admin, VYOMA_IOC_STATUS, &a));
	ASSERT_EQ(0, ioctl(admin, VYOMA_IOC_STATUS, &b));
	EXPECT_EQ(VYOMA_STATE_READY, a.state);
	EXPECT_EQ(VYOMA_STATE_RUNNING, b.state);
}

TEST(status_finds_by_name_and_walks_by_id)
{
	int fd = open_device(), a = app("a");
	struct vyoma_status status, next = {};

	app_flags("", VYOMA_APP_TOOL);
	app("b");
	say(a, "@b: one\n@nobody: two\n");
	status = status_of("A");
	EXPECT_STREQ("a", status.name);
	EXPECT_EQ(getpid(), (pid_t)status.pid);
	EXPECT_EQ(2, status.lines_out);
	EXPECT_EQ(1, status.dropped_out[VYOMA_DROP_NOT_RUNNING]);

	next.id = status.id;
	ASSERT_EQ(0, ioctl(fd, VYOMA_IOC_STATUS, &next));
	EXPECT_STREQ("b", next.name);
	EXPECT_EQ(1, next.lines_in);
	EXPECT_EQ(VYOMA_INBOX_DEFAULT, next.inbox_size);
	EXPECT_ERRNO(ESRCH, STATUS(fd, .id = next.id));
	EXPECT_ERRNO(ESRCH, STATUS(fd, .name = "nobody"));
	EXPECT_ERRNO(EINVAL, STATUS(fd, .name = "a", .id = 1));
	EXPECT_ERRNO(EINVAL, STATUS(fd, .name = "a", .death.pad = 1));
}

/* The patterns to which an app is subscribed, each with a newline. */
static const char *subscriptions(const char *name)
{
	static char text[256];
	struct vyoma_usage usage = { .patterns = (uintptr_t)text,
				     .patterns_size = sizeof(text) - 1 };

	snprintf(usage.name, sizeof(usage.name), "%s", name);
	must(!ioctl(open_device(), VYOMA_IOC_USAGE, &usage));
	text[usage.patterns_len] = '\0';
	return text;
}

TEST(grant_checks_every_field)
{
	static const char illegal[][VYOMA_NAME_SIZE] = {
		"",   "/a",  "a/",  "a//b", "a+",
		"a#", "#/a", "a b", "a\0b", "1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16/17"
	};
	struct vyoma_grant grant = { .uses = VYOMA_GRANT_SUBSCRIBED };
	int fd = open_device();

	ASSERT_EQ(0, GRANT_ONE(fd, "Good_One/+", VYOMA_GRANT_SUBSCRIBED));
	for (size_t i = 0; i < ARRAY_SIZE(illegal); i++) {
		memcpy(grant.pattern, illegal[i], sizeof(grant.pattern));
		EXPECT_ERRNO(EINVAL, GRANT_LIST(fd, (uintptr_t)&grant, 1));
	}
	for (size_t len = VYOMA_TOPIC_MAX + 1; len <= sizeof(grant.pattern); len++) {
		memset(grant.pattern, 'a', len);
		EXPECT_ERRNO(EINVAL, GRANT_LIST(fd, (uintptr_t)&grant, 1));
	}
	EXPECT_ERRNO(EINVAL, GRANT_ONE(fd, "a", 0));
	EXPECT_ERRNO(EINVAL, GRANT_ONE(fd, "a", VYOMA_GRANT_USES + 1));
	EXPECT_ERRNO(EINVAL, GRANT_ONE(fd, "a", VYOMA_GRANT_PUBLISH, .pad = 1));
	EXPECT_ERRNO(EINVAL, GRANT_LIST(fd, .pad = 1));
	EXPECT_ERRNO(EFAULT, GRANT_LIST(fd, .grants = 8, .count = 1));
	EXPECT_ERRNO(EFAULT, GRANT_LIST(fd, .grants = ~0ULL - 2, .count = 1));

	/* None of those has done anything. */
	ASSERT_EQ(0, REGISTER(fd, .name = "a", .flags = VYOMA_APP_STDIO));
	EXPECT_STREQ("good-one/+\n", subscriptions("a"));
}

TEST(grant_takes_patterns_up_to_its_limits)
{
	static struct vyoma_grant grants[VYOMA_GRANTS_MAX + 1];
	int fd = open_device();

	for (size_t i = 0; i < ARRAY_SIZE(grants); i++) {
		sprintf(grants[i].pattern, "t/%zu", i);
		grants[i].uses = i < VYOMA_PATTERNS_MAX ? VYOMA_GRANT_USES : VYOMA_GRANT_PUBLISH;
	}
	EXPECT_ERRNO(E2BIG, GRANT_LIST(fd, (uintptr_t)grants, VYOMA_GRANTS_MAX + 1));
	EXPECT_ERRNO(E2BIG, GRANT_LIST(fd, (uintptr_t)grants, UINT32_MAX));
	EXPECT_EQ(0, GRANT_LIST(fd, (uintptr_t)grants, VYOMA_GRANTS_MAX));
	grants[VYOMA_PATTERNS_MAX].uses = VYOMA_GRANT_SUBSCRIBED;
	EXPECT_ERRNO(E2BIG, GRANT_LIST(fd, (uintptr_t)grants, VYOMA_PATTERNS_MAX + 1));

	ASSERT_EQ(0, REGISTER(fd, .name = "a", .flags = VYOMA_APP_STDIO));
	EXPECT_EQ(VYOMA_PATTERNS_MAX, usage_of("a").subscriptions);
	say(fd, "@/t/%d: x\n@/t/%d: x\n", VYOMA_GRANTS_MAX - 1, VYOMA_GRANTS_MAX);
	EXPECT_EQ(1, status_of("a").dropped_out[VYOMA_DROP_DENIED]);
}

TEST(a_grant_serves_the_next_app_alone)
{
	struct vyoma_control reserve = { "b", .op = VYOMA_CONTROL_RESERVE,
					 .flags = VYOMA_APP_STDIO };
	int fd = open_device(), other = open_device();

	app("taken");
	ASSERT_EQ(0, GRANT_ONE(fd, "first", VYOMA_GRANT_SUBSCRIBED));
	ASSERT_EQ(0, GRANT_ONE(fd, "second", VYOMA_GRANT_SUBSCRIBED));
	EXPECT_ERRNO(EADDRINUSE, REGISTER(fd, .name = "taken", .flags = VYOMA_APP_STDIO));
	ASSERT_EQ(0, REGISTER(fd, .name = "a", .flags = VYOMA_APP_STDIO));
	EXPECT_STREQ("second\n", subscriptions("a"));

	ASSERT_EQ(0, GRANT_ONE(other, "reserved", VYOMA_GRANT_SUBSCRIBED));
	ASSERT_EQ(0, ioctl(other, VYOMA_IOC_CONTROL, &reserve));
	reserve.name[0] = 'c';
	ASSERT_EQ(0, ioctl(other, VYOMA_IOC_CONTROL, &reserve));
	EXPECT_STREQ("reserved\n", subscriptions("b"));
	EXPECT_STREQ("", subscriptions("c"));

	ASSERT_EQ(0, GRANT_ONE(other, "withdrawn", VYOMA_GRANT_SUBSCRIBED));
	ASSERT_EQ(0, GRANT_LIST(other, .count = 0));
	ASSERT_EQ(0, REGISTER(other, .name = "d", .flags = VYOMA_APP_STDIO));
	EXPECT_STREQ("", subscriptions("d"));
}

/* Whether @call refuses @arg, which is sound, once any byte from @from on is set. */
static bool refuses_each_byte(unsigned long call, void *arg, size_t from)
{
	int fd = open_device();

	for (char *byte = (char *)arg + from; byte < (char *)arg + _IOC_SIZE(call); byte++) {
		*byte = 1;
		if (ioctl(fd, call, arg) != -1 || errno != EINVAL)
			return false;
		*byte = 0;
	}
	return !ioctl(fd, call, arg);
}

TEST(usage_fills_each_field_and_no_more_of_a_buffer_than_it_has)
{
	char text[16] = "...............";
	struct vyoma_usage usage = { "A", (uintptr_t)text, 7 };
	int fd = open_device(), a = open_device();

	ASSERT_EQ(0, GRANT_ONE(a, "t/#", VYOMA_GRANT_USES & ~VYOMA_GRANT_SUBSCRIBED));
	ASSERT_EQ(0, REGISTER(a, .name = "a", .flags = VYOMA_APP_STDIO));
	say(a, "@a?1: x\n");
	EXPECT_STREQ("x\n", heard(a));
	say(a, "@reply: x\n@supervisor: subscribe t/1\n@supervisor: subscribe t/2\n");
	EXPECT_STREQ(VYOMA_LINE_ANSWER "1:x\n", heard(a));
	for (int i = 0; i < 7; i++)
		say(a, "@/t/%d: x\n@/t/%d: x\n", i, i);
	for (int i = 0; i < 3; i++)
		say(a, "@supervisor: after 999999 t%d\n@nobody?1: x\n@nobody?2: x\n", i);
	heard_all(a);
	say(a, "@supervisor: deadline 999999\n@a?1: x\n@a?2: x\n@a?3: x\n@a?4: x\n");

	ASSERT_EQ(0, ioctl(fd, VYOMA_IOC_USAGE, &usage));
	EXPECT_EQ(4, usage.patterns_len);
	EXPECT_STREQ("t/1\n...........", text);
	EXPECT_EQ(14, usage.published);
	EXPECT_EQ(10, usage.unheard);
	EXPECT_EQ(11, usage.calls_made);
	EXPECT_EQ(6, usage.calls_failed);
	EXPECT_EQ(1, usage.calls_answered);
	EXPECT_EQ(2, usage.subscriptions);
	EXPECT_EQ(7, usage.kept);
	EXPECT_EQ(4, usage.calls);
	EXPECT_EQ(3, usage.timers);

	EXPECT_ERRNO(ESRCH, USAGE(fd, .name = "nobody"));
	EXPECT_ERRNO(EINVAL, USAGE(fd, .name = ""));
	EXPECT_ERRNO(EINVAL, USAGE(fd, .name = "a b"));
	EXPECT_ERRNO(EINVAL, USAGE(fd, .name = "a\0b"));
	EXPECT_ERRNO(EFAULT, USAGE(fd, "a", .patterns = 8, .patterns_size = 100));
	EXPECT_EQ(0, USAGE(fd, "a", (uintptr_t)text, .patterns_size = UINT32_MAX));
	EXPECT_TRUE(refuses_each_byte(VYOMA_IOC_USAGE, &(struct vyoma_usage){ "a" },
				      offsetof(struct vyoma_usage, patterns_len)));
}

TEST(kept_walks_by_topic_and_fills_no_more_of_a_buffer_than_it_has)
{
	char text[8] = ".......";
	struct vyoma_kept kept = { "", (uintptr_t)text, 3 };
	int fd = open_device(), a = open_device();

	EXPECT_ERRNO(ESRCH, KEPT(fd, .topic = ""));
	ASSERT_EQ(0, GRANT_ONE(a, "#", VYOMA_GRANT_PUBLISH | VYOMA_GRANT_RETAIN));
	ASSERT_EQ(0, REGISTER(a, .name = "a", .flags = VYOMA_APP_STDIO));
	say(a, "@/t/3:\n@/T/1: first\n");

	ASSERT_EQ(0, ioctl(fd, VYOMA_IOC_KEPT, &kept));
	EXPECT_STREQ("t/1", kept.topic);
	EXPECT_STREQ("a", kept.publisher);
	EXPECT_STREQ("fir....", text);
	EXPECT_EQ(5, kept.text_len);
	EXPECT_LE(status_of("a").started_ns, kept.uptime_ns);

	/* The topic to continue after may have gone since. */
	kept = (struct vyoma_kept){ "t/2" };
	ASSERT_EQ(0, ioctl(fd, VYOMA_IOC_KEPT, &kept));
	EXPECT_STREQ("t/3", kept.topic);
	EXPECT_EQ(0, kept.text_len);
	EXPECT_ERRNO(ESRCH, KEPT(fd, .topic = "t/3"));

	EXPECT_ERRNO(EINVAL, KEPT(fd, .topic = "a\0b"));
	memset(memset(&kept, 0, sizeof(kept)), 'a', sizeof(kept.topic));
	EXPECT_ERRNO(EINVAL, ioctl(fd, VYOMA_IOC_KEPT, &kept));
	EXPECT_ERRNO(EFAULT, KEPT(fd, .text = 8, .text_size = 100));
	EXPECT_EQ(0, KEPT(fd, .text = (uintptr_t)text, .text_size = UINT32_MAX));
	EXPECT_TRUE(refuses_each_byte(VYOMA_IOC_KEPT, &(struct vyoma_kept){},
				      offsetof(struct vyoma_kept, text_len)));
}

static void ignore(int sig)
{
}

TEST(wait_follows_a_name_or_an_instance)
{
	int fd = open_device(), a = app("a");
	pid_t pid = child_app("b", NULL);
	uint64_t id;

	if (!pid)
		pause();
	id = status_of("b").id;
	EXPECT_EQ(0, WAIT(fd, "a", VYOMA_STATE_RUNNING, 0, 0));
	EXPECT_ERRNO(ETIMEDOUT, WAIT(fd, "a", VYOMA_STATE_READY, 20, 0));
	heard(a);
	EXPECT_EQ(0, WAIT(fd, "a", VYOMA_STATE_READY, 0, 0));
	EXPECT_ERRNO(EINVAL, WAIT(fd, "a", 3, 0, 0));

	kill(pid, SIGKILL);
	EXPECT_ERRNO(ESRCH, WAIT(fd, "b", VYOMA_STATE_READY, VYOMA_WAIT_FOREVER, id));
	app("b");
	EXPECT_EQ(0, WAIT(fd, "b", VYOMA_STATE_GONE, 0, id));

	signal(SIGALRM, ignore);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 50000 }, { 0, 50000 } }, NULL);
	EXPECT_ERRNO(EINTR, WAIT(fd, "b", VYOMA_STATE_GONE, VYOMA_WAIT_FOREVER, 0));
}

TEST(an_endpoint_passes_for_a_terminal)
{
	struct termios settings;
	struct winsize size;
	int a = app("a"), waiting;

	EXPECT_TRUE(isatty(a));
	ASSERT_EQ(0, tcgetattr(a, &settings));
	EXPECT_EQ(0, tcsetattr(a, TCSADRAIN, &settings));
	ASSERT_EQ(0, ioctl(a, TIOCGWINSZ, &size));
	EXPECT_EQ(80, size.ws_col);
	say(a, "@a: four\n");
	ASSERT_EQ(0, ioctl(a, FIONREAD, &waiting));
	EXPECT_EQ(5, waiting);
}

TEST(random_arguments_do_no_harm)
{
	int fds[] = { open_device(), app("a") }, refused = 0;

	for (int round = 0; round < 20000; round++) {
		unsigned char arg[sizeof(struct vyoma_status)] = {};
		unsigned long cmd = PICK(with_struct);

		/* Mostly zeroes, to get past the first check. WAIT and RECEIVE would sleep. */
		for (unsigned int n = below(4); n; n--)
			arg[below(_IOC_SIZE(cmd))] = below(256);
		if (cmd != VYOMA_IOC_WAIT && cmd != VYOMA_IOC_RECEIVE)
			refused += ioctl(PICK(fds), cmd, arg) < 0;
	}
	EXPECT_GT(refused, 5000);
	heard(fds[1]);
	say(fds[1], "\n@a: alive\n");
	EXPECT_STREQ("alive\n", heard(fds[1]));
}

TEST_HARNESS_MAIN
