// SPDX-License-Identifier: MIT
/* A reader may spin before it sleeps. That must lose no wake-up, and end when the lines do. */

#include <kselftest_harness.h>
#include <sys/epoll.h>
#include <time.h>

#include "helpers.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300 /* on a busy host, each wake-up waits for an emulated CPU */

#define TRIPS 3000

enum how {
	IN_READ,
	IN_POLL,
	IN_EPOLL
};

static void expect_line(int fd, int set, enum how how, int number)
{
	char line[16] = "";

	if (how == IN_POLL)
		must(polls(fd, POLLIN, -1));
	if (how == IN_EPOLL)
		must(epoll_wait(set, &(struct epoll_event){}, 1, -1) == 1);
	must(read(fd, line, sizeof(line) - 1) > 0 && strtol(line, NULL, 10) == number);
}

static int epoll_set(int fd, enum how how)
{
	int set = epoll_create1(0);

	must(how != IN_EPOLL ||
	     !epoll_ctl(set, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN }));
	return set;
}

static double cpu_seconds(pid_t pid)
{
	struct timespec used = {};
	clockid_t clock;

	must(!clock_getcpuclockid(pid, &clock) && !clock_gettime(clock, &used));
	return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static void serve(int fd, int set, enum how how)
{
	for (int n = 0;; n++) {
		expect_line(fd, set, how, n);
		say(fd, "@reply: %d\n", n);
	}
}

/* Returns the CPU time that the server uses in half a second, once the calls have ended. */
static double converse(enum how how)
{
	int fd, set;
	pid_t server = child_app("server", &fd);
	double idle;

	if (server)
		fd = app_flags("", VYOMA_APP_STDIO | VYOMA_APP_TOOL);
	set = epoll_set(fd, how);
	if (!server)
		serve(fd, set, how);
	for (int n = 0; n < TRIPS; n++) {
		/* Some lines come just as a spin gives up. */
		for (double end = seconds() + below(300) / 1e6; n % 16 == 0 && seconds() < end;)
			continue;
		say(fd, "@server: %d\n", n);
		expect_line(fd, set, how, n);
	}
	idle = cpu_seconds(server);
	usleep(500000);
	idle = cpu_seconds(server) - idle;
	kill_app(server);
	return idle;
}

TEST(every_way_to_wait_gets_each_line_and_then_sleeps)
{
	EXPECT_LT(converse(IN_READ), 0.25);
	EXPECT_LT(converse(IN_POLL), 0.25);
	EXPECT_LT(converse(IN_EPOLL), 0.25);
}

TEST(two_readers_of_one_endpoint_are_both_woken)
{
	int fd = app_flags("a", VYOMA_APP_STDIO | VYOMA_APP_HOLD), sender = app("sender");
	pid_t readers[2];
	char line[8];

	for (int i = 0; i < 2; i++) {
		readers[i] = fork();
		if (!readers[i])
			_exit(read(fd, line, sizeof(line)) != 2);
	}
	usleep(200000);
	say(sender, "@a: 1\n@a: 2\n");
	EXPECT_EQ(0, reap(readers[0]) | reap(readers[1]));
}

TEST_HARNESS_MAIN
