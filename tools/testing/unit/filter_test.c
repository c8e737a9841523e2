// SPDX-License-Identifier: MIT
/* The system call filter of a WASI app, whose own code can make none of these calls. */

#include <kselftest_harness.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "run/sandbox/filter.h"

/* The harness gives each test a process of its own. */
static void enter(void)
{
	const struct vyoma_spec bare = {};

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	filter_build(&bare);
	filter_enter(&bare);
}

TEST(wasi_cannot_start_a_process)
{
	pid_t child;

	enter();
	child = fork();
	if (!child)
		_exit(0);
	EXPECT_EQ(-1, child);
	EXPECT_EQ(EPERM, errno);
	EXPECT_EQ(-1, execl("/bin/false", "false", NULL));
	EXPECT_EQ(EPERM, errno);
}

static void *give_back(void *arg)
{
	return arg;
}

TEST(wasi_can_start_a_thread)
{
	pthread_t thread;
	void *result = NULL;

	enter();
	ASSERT_EQ(0, pthread_create(&thread, NULL, give_back, &result));
	pthread_join(thread, &result);
	EXPECT_EQ((void *)&result, result);
}

TEST_HARNESS_MAIN
