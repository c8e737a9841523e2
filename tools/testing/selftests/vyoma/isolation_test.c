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
	struct uffdio_register page = { .range.len = 4096, .mode = UFFDIO_REGISTER_MODE_MISSING };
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
