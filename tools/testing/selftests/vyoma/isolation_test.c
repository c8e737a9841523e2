// SPDX-License-Identifier: MIT
/* What one app that misbehaves, or a user with no privilege, cannot do to the rest. */

#include <dirent.h>
#include <linux/userfaultfd.h>
#include <linux/vyoma_netlink.h>
#include <linux/vyoma_supcmd.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <kselftest_harness.h>

#include "helpers.h"

#define NOBODY 65534
#define STDIO VYOMA_APP_STDIO
#define HAND_OVER(name) CONTROL(name, .op = VYOMA_CONTROL_HAND_OVER, .value = 600000)

static void become_nobody(void)
{
	must(!setresgid(NOBODY, NOBODY, NOBODY) && !setresuid(NOBODY, NOBODY, NOBODY));
}

static int reopen(int fd)
{
	char path[32];

	sprintf(path, "/proc/self/fd/%d", fd);
	return open(path, O_RDWR);
}

TEST(an_app_cannot_get_a_second_name)
{
	struct vyoma_register heir = { "victim", .flags = STDIO | VYOMA_APP_HEIR };
	int rogue = app_flags("rogue", STDIO | VYOMA_APP_SHELL);

	app("victim");
	EXPECT_ERRNO(EPERM, ioctl(rogue, VYOMA_IOC_REGISTER, &heir));
	become_nobody();
	EXPECT_ERRNO(EACCES, reopen(rogue));
}

TEST(root_of_a_user_namespace_has_no_privilege)
{
	struct stat st;
	int fd;

	/* Through a node that anyone may open. */
	ASSERT_EQ(0, stat("/dev/vyoma", &st));
	ASSERT_EQ(0, mknod("/dev/vyoma-for-all", S_IFCHR, st.st_rdev));
	fd = open("/dev/vyoma-for-all", O_PATH);
	ASSERT_EQ(0, chmod("/dev/vyoma-for-all", 0666));
	ASSERT_EQ(0, unlink("/dev/vyoma-for-all"));
	become_nobody();
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	fd = reopen(fd);
	ASSERT_LE(0, fd);
	EXPECT_ERRNO(EPERM, ioctl(fd, VYOMA_IOC_REGISTER, &(struct vyoma_register){ "a" }));
	EXPECT_ERRNO(EPERM, ioctl(fd, VYOMA_IOC_STATUS, &(struct vyoma_status){}));
	EXPECT_ERRNO(ENOTCONN, write(fd, "@a: x\n", 6));
}

TEST(a_bystander_has_no_part_in_a_handover)
{
	int rogue = app_flags("rogue", STDIO | VYOMA_APP_SHELL), old = app("a");
	int heir = app_flags("a", STDIO | VYOMA_APP_HEIR);

	say(app("client"), "@a: secret\n");
	EXPECT_STREQ("", heard(heir));
	ASSERT_EQ(0, HAND_OVER("a"));
	say(rogue, "@supervisor: state false\n@supervisor: done\n@a: " VYOMA_LINE_DONE "\n");
	say(heir, "@supervisor: done\n");
	EXPECT_EQ(2, count_of(heard(rogue), "error: no handover"));
	EXPECT_EQ(VYOMA_HANDOVER_OFFERED, status_of("a").handover);

	say(old, "@supervisor: state true\n@supervisor: done\n");
	EXPECT_STREQ(VYOMA_LINE_STATE "true\n" VYOMA_LINE_DONE "\n", heard(heir));
	EXPECT_STREQ("secret\n", heard(heir));
	EXPECT_STREQ("", heard(rogue));
}

TEST(no_line_becomes_a_notice)
{
	static const char lines[] = "@supervisor: victim\0Kkernel\n@supervisor:\1Xvictim\n"
				    "@supervisor: spawn victim\0Kkernel\nvictim\0E\0\0\0\0\n";
	int supervisor = ioctl(open_device(), VYOMA_IOC_SUPERVISE, 0);
	int rogue = app_flags("rogue", STDIO | VYOMA_APP_SHELL);

	app("victim");
	ASSERT_EQ(sizeof(lines) - 1, write(rogue, lines, sizeof(lines) - 1));
	EXPECT_EQ(3, count_of(heard(rogue), "error: "));
	EXPECT_FALSE(polls(supervisor, POLLIN, 0));
	EXPECT_NO_EVENT(" death victim ");
}

/* The end of a line must never be read as the start of one. */
TEST(no_cut_turns_a_message_into_a_key)
{
	struct vyoma_register reg = { "victim", .flags = STDIO | VYOMA_APP_HOLD };
	int rogue = app("rogue"), victim;
	pid_t pid = idle_app(reg, &victim);

	for (const char *byte = "@victim: " VYOMA_LINE_KEY "a\n"; *byte; byte++)
		say(rogue, "%c", *byte);
	say(rogue, "@victim: x\r" VYOMA_LINE_KEY "b\n");
	say(rogue, "@victim: %0*d" VYOMA_LINE_KEY "c\n", VYOMA_TEXT_MAX, 0);
	EXPECT_STREQ("", heard(victim));

	say(rogue, "@victim: x" VYOMA_LINE_KEY "d\n@victim: next\n");
	ASSERT_EQ(1, read(victim, &(char){ 0 }, 1));
	kill_app(pid);
	EXPECT_STREQ("next\n", heard(app("victim")));
}

static int publisher(void)
{
	return app_granted((struct vyoma_register){ "publisher", .flags = STDIO },
			   GRANTS({ "#", VYOMA_GRANT_PUBLISH | VYOMA_GRANT_RETAIN }));
}

static int subscriber(const char *name, unsigned int flags, const char *pattern)
{
	struct vyoma_register reg = { .flags = STDIO | flags };
	struct vyoma_grant grants[2] = { { .uses = VYOMA_GRANT_SUBSCRIBED } };

	snprintf(reg.name, sizeof(reg.name), "%s", name);
	snprintf(grants[0].pattern, sizeof(grants[0].pattern), "%s", pattern);
	return app_granted(reg, grants);
}

TEST(no_pattern_gets_an_app_more_than_its_grant)
{
	static const char *const wider[] = { "#",	 "+/+",	     "+/secret",	"open/#",
					     "open",	 "open/+/+", "open/+/#",	"opener/+",
					     "Secret/1", "secret/#", "open/../secret/1" };
	int from = publisher();
	int rogue =
		app_granted((struct vyoma_register){ "rogue", .flags = STDIO | VYOMA_APP_SHELL },
			    GRANTS({ "open/+", VYOMA_GRANT_SUBSCRIBE },
				   { "#", VYOMA_GRANT_PUBLISH | VYOMA_GRANT_RETAIN }));
	int mute =
		app_granted((struct vyoma_register){ "mute" }, GRANTS({ "#", VYOMA_GRANT_USES }));

	say(from, "@/secret/1: kept\n@/open: kept\n@/open/1/secret: kept\n");
	for (size_t i = 0; i < ARRAY_SIZE(wider); i++) {
		say(rogue, "@supervisor: subscribe %s\n", wider[i]);
		EXPECT_EQ(0, strncmp(heard(rogue), VYOMA_LINE_ERROR, strlen(VYOMA_LINE_ERROR)));
	}
	say(rogue, "@supervisor: subscribe open/+\n");

	/* A run of lines shares its memory, and a reader follows that by itself. */
	for (int i = 0; i < 3; i++)
		say(from,
		    "@/open/1: a\n@/open/1: b\n@/secret/1: x\n@/open: x\n@/open/1/secret: x\n");
	EXPECT_EQ(6, count_of(heard_all(rogue), "\n"));
	EXPECT_EQ(0, count_of(heard_all(mute), "\n"));
	EXPECT_EQ(3 + 9, usage_of("publisher").unheard);
}

/* One run of lines, of which an app with "open/#" may hear every other one. */
static void publish_mixed(int fd)
{
	say(fd, "@/secret: 1\n@/open: 2\n@/secret: 3\n@/open: 4\n@/secret: 5\n");
}

static void expect_only_open(struct __test_metadata *_metadata, int fd)
{
	char text[256] = "";
	size_t len = 0;

	/* By the byte, so that no read ends where a check might be. */
	set_blocking(fd, false);
	while (len < sizeof(text) - 1 && read(fd, text + len, 1) == 1)
		len++;
	EXPECT_EQ(NULL, strstr(text, "secret"));
	EXPECT_NE(NULL, strstr(text, VYOMA_LINE_TOPIC "open:2\n" VYOMA_LINE_TOPIC "open:4\n"));
	EXPECT_EQ(3, status_of("publisher").dropped_out[VYOMA_DROP_DENIED]);
}

TEST(a_held_inbox_gives_no_topic_beyond_the_grant)
{
	int from = publisher(), admin = open_device();

	grant(admin, GRANTS({ "#", VYOMA_GRANT_SUBSCRIBED }));
	ASSERT_EQ(0, ioctl(admin, VYOMA_IOC_CONTROL,
			   &(struct vyoma_control){ "a", .op = VYOMA_CONTROL_RESERVE,
						    .flags = STDIO }));
	publish_mixed(from);
	expect_only_open(_metadata, subscriber("a", 0, "open/#"));
}

TEST(a_handover_gives_no_topic_beyond_the_grant)
{
	int from = publisher(), old = subscriber("a", 0, "#");
	int heir = subscriber("a", VYOMA_APP_HEIR, "open/#");

	publish_mixed(from);
	ASSERT_EQ(0, HAND_OVER("a"));
	say(from, "@/secret: 6\n");
	say(old, "@supervisor: done\n");
	expect_only_open(_metadata, heir);
}

TEST(a_line_that_waits_for_room_is_not_passed_beyond_the_grant)
{
	struct vyoma_register reg = { "a", .flags = STDIO, .inbox = VYOMA_INBOX_MIN };
	int from = publisher(), old = app_granted(reg, GRANTS({ "#", VYOMA_GRANT_SUBSCRIBED }));
	int heir = subscriber("a", VYOMA_APP_HEIR, "open/#"), sent = fill(from, "/secret");

	ASSERT_EQ(0, HAND_OVER("a"));
	say(old, "@supervisor: done\n");
	EXPECT_STREQ(VYOMA_LINE_DONE "\n", heard_all(heir));
	EXPECT_EQ(sent, status_of("publisher").dropped_out[VYOMA_DROP_DENIED]);
}

TEST(only_the_reader_of_a_call_can_answer_it)
{
	struct vyoma_register reg = { "callee", .flags = STDIO | VYOMA_APP_SHOW_SENDER };
	int caller = app("caller"), rogue = app_flags("rogue", STDIO | VYOMA_APP_SHELL);
	int callee = app_with(reg), heir = app_flags("callee", STDIO | VYOMA_APP_HEIR);
	unsigned long long id;

	app("other");
	say(caller, "@supervisor: deadline 600000\n@callee?read: x\n@callee?unread: x\n");
	say(caller, "@rogue: makes the caller its reply target\n");
	id = strtoull(heard(callee) + strlen("@caller#"), NULL, 10);
	heard(rogue);
	for (unsigned long long guess = id - 1; guess <= id + 2; guess++) {
		say(rogue, "@caller#%llu: false\n@callee#%llu: false\n", guess, guess);
		say(heir, "@caller#%llu: false\n", guess);
		say(caller, "@caller#%llu: false\n", guess);
		say(callee, "@%s#%llu: false\n", guess == id ? "other" : "caller", guess);
	}
	say(rogue, "@reply: a mere line\n");
	EXPECT_STREQ("a mere line\n", heard_all(caller));
	EXPECT_EQ(8, status_of("rogue").dropped_out[VYOMA_DROP_LATE]);

	say(callee, "@caller#%llu: true\n", id);
	EXPECT_STREQ(VYOMA_LINE_ANSWER "read:true\n", heard_all(caller));
}

TEST(a_successor_gets_neither_calls_to_answer_nor_outcomes)
{
	struct vyoma_register reg = { "a",
				      .flags = STDIO | VYOMA_APP_SHOW_SENDER | VYOMA_APP_HOLD };
	int peer = app("peer"), old, successor;
	pid_t pid = idle_app(reg, &old);
	unsigned long long id;

	say(peer, "@a?1: x\n");
	id = strtoull(heard(old) + strlen("@peer#"), NULL, 10);
	say(old, "@supervisor: deadline 600000\n@peer?2: x\n@peer?3: x\n");
	EXPECT_STREQ("x\n", heard(peer));
	say(peer, "@reply: secret\n");
	EXPECT_STREQ("x\n", heard(peer));
	kill_app(pid);
	successor = app_with(reg);

	say(peer, "@reply: secret\n");
	say(successor, "@peer#%llu: false\n@reply: false\n", id);
	EXPECT_STREQ(VYOMA_LINE_FAILED "1:died\n", awaited(peer));
	EXPECT_STREQ("", heard_all(peer));
	EXPECT_STREQ("", heard_all(successor));
}

TEST(no_app_can_forge_a_topic_line_an_outcome_or_a_timer)
{
	static const char *const forged[] = { VYOMA_LINE_TOPIC "t:1", VYOMA_LINE_ANSWER "1:x",
					      VYOMA_LINE_FAILED "1:died", VYOMA_LINE_TIMER "1" };
	static const char *const heads[] = { "@victim: ", "@victim?1: ", "@broadcast: ",
					     "@reply: ",  "@victim: \t", "@victim?1:\xef\xbb\xbf" };
	struct vyoma_register prefixed = { "prefixed", .flags = STDIO };
	int rogue = publisher(), victim = subscriber("victim", 0, "t");
	char expected[64];

	say(victim, "@publisher: makes the victim its reply target\n");
	heard(rogue);
	for (size_t i = 0; i < ARRAY_SIZE(forged); i++) {
		for (size_t head = 0; head < ARRAY_SIZE(heads); head++)
			say(rogue, "%s%s\n", heads[head], forged[i]);
		say(rogue, "@/t: x\r%s\n@/t: %s\n", forged[i], forged[i]);
		sprintf(expected, VYOMA_LINE_TOPIC "t:%s\n", forged[i]);
		EXPECT_STREQ(expected, heard_all(victim));

		snprintf(prefixed.reply_prefix, sizeof(prefixed.reply_prefix), "%s", forged[i]);
		EXPECT_ERRNO(EINVAL, ioctl(open_device(), VYOMA_IOC_REGISTER, &prefixed));
	}
	EXPECT_EQ(ARRAY_SIZE(forged) * ARRAY_SIZE(heads),
		  status_of("publisher").dropped_out[VYOMA_DROP_FORGED]);
}

/* A topic line may have one of Vyoma's prefixes in its text, which must stay behind the topic. */
TEST(no_cut_turns_a_topic_line_into_an_outcome)
{
	struct vyoma_register reg = { "a",
				      .flags = STDIO | VYOMA_APP_HOLD | VYOMA_APP_SHOW_SENDER };
	const char line[] = VYOMA_LINE_TOPIC "t:" VYOMA_LINE_ANSWER "1:x\n";
	char start[sizeof(VYOMA_LINE_TOPIC "t:") - 1];
	int old;
	pid_t pid = idle_app_granted(reg, GRANTS({ "t", VYOMA_GRANT_SUBSCRIBED }), &old);

	/* Its "@SENDER: " would be as long as that start, if a successor were to take it off. */
	int rogue = app_granted((struct vyoma_register){ "eleven-long", .flags = STDIO },
				GRANTS({ "t", VYOMA_GRANT_PUBLISH }));

	say(rogue, "@/t: %s@/t: %s", line + sizeof(start), line + sizeof(start));
	ASSERT_EQ(sizeof(start), read(old, start, sizeof(start)));
	kill_app(pid);
	EXPECT_STREQ(line, heard_all(subscriber("a", 0, "#")));
}

TEST(more_writers_get_no_more_turns)
{
	int rogue = app("rogue"), polite = app("polite"), server = small_app("server");
	int queued = fill(rogue, "server"), lines = 0;
	const char *text;

	set_blocking(rogue, false);
	for (int i = 0; i < 8; i++) {
		pid_t pid = fork();

		if (!pid)
			_exit(dprintf(rogue, "@server: %099d\n", 0) > 0);
		EXPECT_EQ(0, reap(pid));
	}
	set_blocking(polite, false);
	say(polite, "@server: polite\n");
	for (text = heard(server); *text && !strstr(text, "polite"); text = heard(server))
		lines += (int)count_of(text, "\n");
	EXPECT_STREQ("polite\n", text);
	EXPECT_EQ(queued, lines);
}

TEST(one_app_cannot_flush_the_drops_of_another)
{
	int rogue = app("rogue");

	say(app("a"), "@absent: x\n");
	for (int i = 0; i < 2000; i++)
		say(rogue, "@n%d: x\n@m%d: " VYOMA_LINE_KEY "\n", i, i);
	EXPECT_EVENT(" drop a to=absent ");
	EXPECT_EVENT(" spawn a ");
}

/* Makes the kernel keep all that an app can, and never reads. */
static void hoard(int fd)
{
	for (int i = 0; i < 2 * VYOMA_WATCHES_MAX; i++)
		say(fd, "@supervisor: watch w%d\n@supervisor: list\n@supervisor: spawn a\n", i);
	say(fd, "@supervisor: loglevel debug\n");
	for (int i = 0; i < 50; i++)
		say(fd, "@supervisor: state %060000d\n@absent: %060000d\n", 0, 0);
}

TEST(an_app_holds_bounded_memory_on_its_own_account)
{
	struct vyoma_register reg = { "rogue",
				      .flags = STDIO | VYOMA_APP_SHELL | VYOMA_APP_MANAGED };
	int rogue = open_device(), stat;
	long before, held;

	ASSERT_LE(0, ioctl(open_device(), VYOMA_IOC_SUPERVISE, 0));
	ASSERT_LE(0, ioctl(rogue, VYOMA_IOC_RUNNER, VYOMA_RUNNER_STDIO));
	ASSERT_EQ(0, ioctl(rogue, VYOMA_IOC_REGISTER, &reg));
	stat = account_memory();
	before = kernel_bytes(stat);
	hoard(rogue);
	hoard(rogue);

	/* With a line waiting, neither a write nor the end of its output adds another. */
	set_blocking(rogue, false);
	for (int i = 0; i < 1000; i++) {
		dprintf(rogue, "%02000d\n@unfinished", 0);
		ioctl(rogue, VYOMA_IOC_END, &(struct vyoma_end){ VYOMA_END_OUTPUT });
	}
	held = kernel_bytes(stat) - before;
	TH_LOG("%ld bytes", held);
	EXPECT_GT(held, 512 << 10);
	/* KASAN pads each allocation. */
	EXPECT_LT(held, (slowdown() > 1 ? 6 : 2) << 20);
}

TEST(what_an_heir_said_early_is_charged_to_it)
{
	struct vyoma_register reg = { "a", .flags = STDIO | VYOMA_APP_HEIR };
	int old = app("a"), heir = app_granted(reg, GRANTS({ "t", VYOMA_GRANT_PUBLISH })), stat;
	long before;

	reg.flags = STDIO;
	for (int i = 0; i < 50; i++) {
		sprintf(reg.name, "deaf-%d", i);
		app_granted(reg, GRANTS({ "t", VYOMA_GRANT_SUBSCRIBED }));
	}
	stat = account_memory();
	before = kernel_bytes(stat);
	/* Lines of two kinds in turn cost each reader a chunk for each. */
	for (int i = 0; i < 250; i++)
		say(heir, "@broadcast: x\n@/t: x\n");
	say(heir, "@deaf-0: last\n");
	ASSERT_EQ(0, HAND_OVER("a"));
	say(old, "@supervisor: done\n");
	while (status_of("deaf-0").lines_in < 501)
		usleep(10000);
	EXPECT_GT(kernel_bytes(stat) - before, 50 * 500 * 48);
}

/* Whether the kernel's memory in the cgroup comes to be below @bytes. Some is freed in the background. */
static bool falls_below(int stat, long bytes)
{
	for (int tries = 0; tries < 200 * slowdown(); tries++) {
		if (kernel_bytes(stat) < bytes)
			return true;
		usleep(50000);
	}
	return false;
}

/* The kernel adds up a cgroup's figures in batches, so each may be off by this much. */
#define SLACK (512L << 10)

TEST(kept_lines_are_charged_to_their_publisher_until_it_dies)
{
	struct vyoma_register reg = { "a", .flags = STDIO };
	int fd, stat;
	pid_t pid = idle_app_granted(reg, GRANTS({ "#", VYOMA_GRANT_PUBLISH | VYOMA_GRANT_RETAIN }),
				     &fd);
	long before;

	stat = account_memory();
	before = kernel_bytes(stat);
	for (int i = 0; i < 3000; i++)
		say(fd, "@/t/%d: %01900d\n", i % 1000, i);
	EXPECT_GT(kernel_bytes(stat) - before, 1000 * 1900 - SLACK);
	EXPECT_LT(kernel_bytes(stat) - before, (slowdown() > 1 ? 3 : 1) * 2500 * 1000 + SLACK);
	kill_app(pid);
	EXPECT_TRUE(falls_below(stat, before + SLACK));
}

TEST(subscriptions_calls_and_timers_are_bounded_and_charged_to_their_app)
{
	struct vyoma_register reg = { "rogue", .flags = STDIO };
	int rogue, stat;
	pid_t pid = idle_app_granted(reg, GRANTS({ "#", VYOMA_GRANT_SUBSCRIBE }), &rogue);
	int callee =
		app_with((struct vyoma_register){ "callee", .flags = STDIO, .inbox = 1 << 20 });
	long before, held;

	stat = account_memory();
	before = kernel_bytes(stat);
	say(rogue, "@supervisor: deadline 600000\n");
	for (int i = 0; i < 3 * VYOMA_CALLS_MAX; i++)
		say(rogue,
		    "@supervisor: subscribe %d/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16\n"
		    "@supervisor: after 600000 t%d\n@callee?1: x\n",
		    i, i);
	held = kernel_bytes(stat) - before;
	TH_LOG("%ld bytes", held);
	EXPECT_GT(held, 1 << 20);
	EXPECT_LT(held, (slowdown() > 1 ? 12 : 4) << 20);
	EXPECT_EQ(VYOMA_CALLS_MAX, count_of(heard_all(callee), "\n"));

	/* Its calls go once they are answered, or their callee is gone. */
	kill_app(pid);
	close(rogue);
	close(callee);
	EXPECT_TRUE(falls_below(stat, before + SLACK));
}

/* Each subscription makes the kernel queue the kept line of the moment, which is never read. */
TEST(a_subscriber_cannot_make_a_publisher_pay_for_more_than_an_inbox)
{
	int from = publisher(), stat;
	int rogue = app_granted((struct vyoma_register){ "rogue", .flags = STDIO },
				GRANTS({ "t", VYOMA_GRANT_SUBSCRIBE }));
	long before, held;

	stat = account_memory();
	before = kernel_bytes(stat);
	for (int i = 0; i < 200; i++) {
		say(from, "@/t: %060000d\n", i);
		say(rogue, "@supervisor: subscribe t\n@supervisor: unsubscribe t\n");
	}
	held = kernel_bytes(stat) - before;
	TH_LOG("%ld bytes", held);
	EXPECT_LT(held, (slowdown() > 1 ? 3 : 1) * 2 * VYOMA_INBOX_DEFAULT + SLACK);
}

TEST(a_user_gets_the_events_and_nothing_else)
{
	struct nl_sock *socket = nl_socket_alloc();
	struct sockaddr_nl to = { .nl_family = AF_NETLINK };
	struct nlmsghdr forged = { .nlmsg_len = sizeof(forged) };
	struct dirent **entries;
	int family;

	say(app("a"), "@a: secret\n@absent: secret\n");
	become_nobody();
	EXPECT_ERRNO(EACCES, open("/dev/vyoma", O_RDONLY));
	EXPECT_ERRNO(EACCES, open(EVENTS, O_WRONLY));
	EXPECT_EQ(3, scandir("/sys/kernel/vyoma", &entries, NULL, NULL));
	EXPECT_ERRNO(ENOENT, access("/sys/module/vyoma/parameters", F_OK));
	EXPECT_EVENT(" drop a to=absent ");
	EXPECT_NO_EVENT("secret");

	/* The family takes no command, and its listeners hear from the kernel alone. */
	ASSERT_EQ(0, genl_connect(socket));
	family = genl_ctrl_resolve(socket, VYOMA_NL_FAMILY);
	ASSERT_LT(0, family);
	for (int cmd = 0; cmd <= VYOMA_NL_CMD_MESSAGE; cmd++) {
		ASSERT_LT(0, genl_send_simple(socket, family, cmd, VYOMA_NL_VERSION, 0));
		EXPECT_EQ(-NLE_OPNOTSUPP, nl_wait_for_ack(socket));
	}
	to.nl_groups =
		1U << (genl_ctrl_resolve_grp(socket, VYOMA_NL_FAMILY, VYOMA_NL_EVENTS) - 1) % 32;
	EXPECT_ERRNO(EPERM, sendto(nl_socket_get_fd(socket), &forged, sizeof(forged), 0,
				   (struct sockaddr *)&to, sizeof(to)));
}

static char *absent_page;

static void *read_into_absent_page(void *fd)
{
	must(read(*(int *)fd, absent_page, 100) > 0);
	return NULL;
}

TEST(a_reader_that_outlasts_its_app_sees_no_line_of_the_successor)
{
	int faults = (int)syscall(SYS_userfaultfd, 0), sender = app("sender"), old, successor;
	pid_t pid = idle_app((struct vyoma_register){ "a", .flags = STDIO | VYOMA_APP_HOLD }, &old);
	struct uffdio_register page = { .range.len = getpagesize(),
					.mode = UFFDIO_REGISTER_MODE_MISSING };
	struct uffd_msg fault;
	pthread_t reader;

	absent_page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	page.range.start = (uintptr_t)absent_page;
	ASSERT_EQ(0, ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	ASSERT_EQ(0, ioctl(faults, UFFDIO_REGISTER, &page));

	/* The reader stops in the midst of its copy, until the descriptor is closed. */
	say(sender, "@a: public\n");
	ASSERT_EQ(0, pthread_create(&reader, NULL, read_into_absent_page, &old));
	ASSERT_EQ(sizeof(fault), read(faults, &fault, sizeof(fault)));
	kill_app(pid);
	successor = app("a");
	EXPECT_STREQ("public\n", heard(successor));
	say(sender, "@a: secret\n");
	close(faults);
	pthread_join(reader, NULL);
	EXPECT_STREQ("public\n", absent_page);
	EXPECT_STREQ("secret\n", heard(successor));
}

TEST_HARNESS_MAIN
