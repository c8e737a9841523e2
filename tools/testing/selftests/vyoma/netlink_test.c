// SPDX-License-Identifier: MIT
/* Who gets copies of messages. Kernels differ in what they check, and when. */

#include <linux/vyoma_netlink.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include <kselftest_harness.h>

#include "helpers.h"

#define NOBODY 65534

static int group_of_messages(void)
{
	struct nl_sock *socket = nl_socket_alloc();
	int group;

	must(socket && !genl_connect(socket));
	group = genl_ctrl_resolve_grp(socket, VYOMA_NL_FAMILY, VYOMA_NL_MESSAGES);
	must(group > 0);
	nl_socket_free(socket);
	return group;
}

/* Returns a socket of @user's, and leaves in @err why it could not join @group, or 0. */
static int listener(uid_t user, int group, int *err)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK };
	int fd;

	must(!seteuid(user));
	fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
	must(fd >= 0 && !bind(fd, (struct sockaddr *)&address, sizeof(address)));
	*err = 0;
	if (setsockopt(fd, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group)))
		*err = errno;
	must(!seteuid(0));
	return fd;
}

static void succeeds(const char *program, const char *arg)
{
	pid_t pid = fork();

	if (!pid)
		_exit(execlp(program, program, arg, NULL));
	must(pid > 0 && !reap(pid));
}

TEST(only_root_gets_copies_of_messages)
{
	int group = group_of_messages(), root, user, err;

	root = listener(0, group, &err);
	EXPECT_EQ(0, err);
	user = listener(NOBODY, group, &err);
	EXPECT_EQ(EPERM, err);

	say(app("a"), "@a: secret\n");
	EXPECT_TRUE(polls(root, POLLIN, 0));
	EXPECT_FALSE(polls(user, POLLIN, 0));
}

TEST(joining_before_the_module_is_loaded_gains_nothing)
{
	int group = group_of_messages(), root, user, err;

	succeeds("rmmod", "vyoma");
	user = listener(NOBODY, group, &err);
	succeeds("insmod", "vyoma.ko");
	ASSERT_EQ(group, group_of_messages());
	root = listener(0, group, &err);

	say(app("a"), "@a: secret\n");
	EXPECT_TRUE(polls(root, POLLIN, 0));
	EXPECT_FALSE(polls(user, POLLIN, 0));
}

TEST_HARNESS_MAIN
