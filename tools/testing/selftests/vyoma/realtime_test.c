// SPDX-License-Identifier: MIT
/*
 * Apps with a real-time priority. Such a task keeps the kernel's workers off its CPU, and under
 * PREEMPT_RT also its timers and the holders of spinlocks.
 */

#include <kselftest_harness.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "helpers.h"

#define LINES 40

enum priority {
	ORDINARY = 0,
	LOW = 10,
	MIDDLE = 20,
	HIGH = 30,
};

static void set_priority(pid_t pid, enum priority priority)
{
	must(!sched_setscheduler(pid, priority ? SCHED_FIFO : SCHED_OTHER,
				 &(struct sched_param){ priority }));
}

static void run_on(int cpu, enum priority priority)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	must(!sched_setaffinity(0, sizeof(one), &one));
	set_priority(0, priority);
}

static struct vyoma_register version(unsigned int flags)
{
	return (struct vyoma_register){ "a", .flags = VYOMA_APP_STDIO | flags,
					.inbox = VYOMA_INBOX_MIN };
}

/*
 * A sender waits for room at "a". Moving the name lets its line in, which wakes it while the move is
 * half done, and it writes again. The mover has a lower real-time priority on the same CPU, so no
 * throttling would ever let it finish. Returns whether the sender's write returns nonetheless.
 */
static bool sender_gets_past(void (*move)(void), const char *target)
{
	int fd = app("sender"), done[2] = {};
	pid_t sender;
	bool finished;

	must(!pipe(done));
	run_on(0, HIGH);
	sender = fork();
	if (!sender) {
		set_priority(0, MIDDLE);
		/* A broadcaster keeps its list of readers, so it too meets the old holder. */
		say(fd, "@%s: first\n", target);
		fill(fd, "a");
		say(fd, "@%s: last\n", target);
		_exit(write(done[1], "", 1) != 1);
	}
	must(comes_to_wait("sender"));
	usleep(50000);
	if (!fork()) {
		set_priority(0, LOW);
		move();
		pause();
	}
	finished = polls(done[0], POLLIN, 5000 * slowdown());
	set_priority(sender, ORDINARY);
	set_priority(0, ORDINARY);
	return !reap(sender) && finished;
}

static void hand_over(void)
{
	must(!CONTROL("a", .op = VYOMA_CONTROL_HAND_OVER, .value = 600000));
}

static const char *heir_hears(const char *target)
{
	int old, heir;

	idle_app(version(0), &old);
	idle_app(version(VYOMA_APP_HEIR), &heir);
	if (!sender_gets_past(hand_over, target))
		return "the sender was spinning";
	heard_all(old);
	say(old, "@supervisor: done\n");
	return strstr(heard_all(heir), "last\n") ?: "nothing";
}

TEST(a_sender_does_not_spin_on_a_handover)
{
	EXPECT_STREQ("last\n", heir_hears("a"));
}

TEST(a_broadcaster_does_not_either)
{
	EXPECT_STREQ("last\n", heir_hears("broadcast"));
}

static void restart(void)
{
	app("a");
}

TEST(a_sender_does_not_spin_on_a_restart)
{
	int old;

	kill_app(idle_app(version(VYOMA_APP_HOLD), &old));
	EXPECT_TRUE(sender_gets_past(restart, "a"));
	EXPECT_EQ(status_of("sender").lines_out, status_of("a").lines_in);
	EXPECT_NO_EVENT(" drop ");
}

/* The test keeps the endpoint open, and it and the app keep the workers off the CPU. */
TEST(a_death_is_on_record_when_the_app_is_reaped)
{
	int fd;

	run_on(0, LOW);
	for (int i = 1; i <= 10; i++) {
		kill_app(idle_app(version(0), &fd));
		ASSERT_EQ(i, count_of(events(), " death a how=killed signal=9 "));
	}
}

TEST(an_app_dies_before_its_endpoint_closes)
{
	int sender = app("sender"), fd;
	pid_t pid;

	run_on(0, LOW);
	pid = idle_app(version(VYOMA_APP_HOLD), &fd);
	close(fd);
	say(sender, "@a: held\n");
	kill_app(pid);
	EXPECT_STREQ("held\n", heard(app("a")));
}

/* Starts an app that counts the lines that it reads, where we can see that. */
static atomic_int *counter(const char *name, int cpu, enum priority priority, bool by_poll)
{
	atomic_int *lines = mmap(NULL, sizeof(*lines), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	char line[2];
	int fd = -1;

	must(lines != MAP_FAILED);
	if (child_app(name, &fd)) {
		usleep(200000 * slowdown());
		return lines;
	}
	run_on(cpu, priority);
	while ((!by_poll || polls(fd, POLLIN, -1)) && read(fd, line, sizeof(line)) > 0)
		++*lines;
	_exit(0);
}

TEST(a_reader_is_woken_for_each_line_at_once)
{
	atomic_int *reads = counter("reads", 0, HIGH, false);
	atomic_int *polled = counter("polls", 0, HIGH, true);
	int fd = app("sender");

	/* An emulated write can outlast the delay of a wake-up, so there are many. */
	run_on(0, ORDINARY);
	for (int n = 1; n <= 25 * LINES; n++) {
		must(write(fd, "@reads: x\n", 10) == 10);
		ASSERT_EQ(n, atomic_load(reads));
	}
	for (int n = 1; n <= 25 * LINES; n++) {
		must(write(fd, "@polls: x\n", 10) == 10);
		ASSERT_EQ(n, atomic_load(polled));
	}
}

/* The reader on the sender's CPU preempts it, which is what makes a sender put wake-ups off. */
TEST(a_busy_sender_leaves_no_reader_asleep)
{
	atomic_int *far = counter("far", 1, ORDINARY, false);
	int fd = app("sender");

	counter("near", 0, HIGH, false);
	run_on(0, LOW);
	for (int n = 1; n <= LINES; n++) {
		double began = seconds();

		say(fd, "@broadcast: x\n");
		while (seconds() < began + (*far < n ? 5 * slowdown() : 0.005))
			continue;
		ASSERT_EQ(n, atomic_load(far));
	}
}

TEST_HARNESS_MAIN
