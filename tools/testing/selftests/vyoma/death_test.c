// SPDX-License-Identifier: MIT
/* How each kind of death is told. */

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <kselftest_harness.h>

#include "helpers.h"

static int endpoint;

static void run(void (*life)(void))
{
	pid_t pid = child_app("victim", &endpoint);

	if (!pid) {
		life();
		_exit(99);
	}
	reap(pid);
}

/* Starts a victim that has done @prepare, and then sleeps. */
static pid_t sleeper(void (*prepare)(void))
{
	pid_t pid = child_app("victim", &endpoint);

	if (pid) {
		waitpid(pid, NULL, WUNTRACED);
		kill(pid, SIGCONT);
		return pid;
	}
	if (prepare)
		prepare();
	raise(SIGSTOP);
	for (;;)
		pause();
}

static void kill_as(const char *comm, pid_t victim, int sig)
{
	pid_t pid = fork();

	if (!pid)
		_exit(prctl(PR_SET_NAME, comm) || kill(victim, sig));
	must(!reap(pid));
}

static void exit_3(void)
{
	_exit(3);
}

TEST(an_exit_gives_its_status)
{
	run(exit_3);
	EXPECT_EVENT(" spawn victim pid=");
	EXPECT_EVENT(" death victim how=exited status=3\n");
	EXPECT_EQ(VYOMA_STATE_GONE, status_of("victim").state);
}

TEST(the_record_counts_a_names_deaths)
{
	unsigned int before;

	run(exit_3);
	before = status_of("victim").deaths;
	run(abort);
	app("victim");
	EXPECT_EQ(before + 1, status_of("victim").deaths);
	EXPECT_EQ(SIGABRT, status_of("victim").death.signal);
	EXPECT_STREQ("victim", status_of("victim").death.by);
}

TEST(a_killer_is_an_app_or_else_a_comm)
{
	pid_t pid = sleeper(NULL);

	kill_as("a b\n=\\\xff", pid, SIGTERM);
	reap(pid);
	EXPECT_EVENT("how=killed signal=15 by=a\\x20b\\x0a\\x3d\\x5c\\xff\n");

	pid = sleeper(NULL);
	kill_as("oom-killer", pid, SIGKILL);
	reap(pid);
	EXPECT_EVENT("how=killed signal=9 by=comm:oom-killer\n");

	pid = sleeper(NULL);
	app("assassin");
	kill(pid, SIGSEGV);
	reap(pid);
	EXPECT_EVENT("how=killed signal=11 by=assassin\n");
}

static void survive(int sig)
{
}

static int handled[2];

static void acknowledge(int sig)
{
	if (write(handled[1], "", 1) != 1)
		_exit(1);
}

static void handle_term(void)
{
	signal(SIGTERM, acknowledge);
}

TEST(a_survived_signal_is_not_the_cause)
{
	pid_t pid;

	ASSERT_EQ(0, pipe(handled));
	pid = sleeper(handle_term);
	kill_as("harmless", pid, SIGTERM);
	/* While one signal is pending the next is only queued, and a SIGKILL would overtake it. */
	ASSERT_EQ(1, read(handled[0], &(char){ 0 }, 1));
	kill_as("fatal", pid, SIGUSR1);
	kill_as("late", pid, SIGKILL);
	reap(pid);
	EXPECT_EVENT("how=killed signal=10 by=fatal\n");
}

static void unblock_term(int sig)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void block_term(void)
{
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	for (int sig = SIGRTMIN; sig < SIGRTMIN + 8; sig++)
		signal(sig, survive);
	signal(SIGUSR2, unblock_term);
}

TEST(a_blocked_signal_keeps_its_first_sender)
{
	pid_t pid = sleeper(block_term);

	kill_as("first", pid, SIGTERM);
	kill_as("second", pid, SIGTERM);
	for (int sig = SIGRTMIN; sig < SIGRTMIN + 8; sig++)
		kill_as("noise", pid, sig);
	kill_as("trigger", pid, SIGUSR2);
	reap(pid);
	EXPECT_EVENT("how=killed signal=15 by=first\n");
}

static void ring_alarm(void)
{
	ualarm(1000, 0);
	pause();
}

TEST(the_kernels_own_signals_are_its_own)
{
	run(ring_alarm);
	EXPECT_EVENT("how=killed signal=14 by=kernel\n");
}

static void eat_memory(void)
{
	int folder;

	say(open("/sys/fs/cgroup/cgroup.subtree_control", O_WRONLY), "+memory");
	mkdir("/sys/fs/cgroup/hungry", 0755);
	folder = open("/sys/fs/cgroup/hungry", O_DIRECTORY);
	say(openat(folder, "memory.max", O_WRONLY), "8M");
	say(openat(folder, "cgroup.procs", O_WRONLY), "0");
	must(mmap(NULL, 64 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
}

TEST(the_oom_killer_is_named)
{
	run(eat_memory);
	EXPECT_EVENT("how=killed signal=9 by=oom-killer\n");
}

static void *map_at(uintptr_t address, int protection)
{
	return mmap((void *)address, 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		    0);
}

static void write_unmapped(void)
{
	static volatile uintptr_t address = 0x123450;

	*(volatile char *)address = 1;
}

static void write_read_only(void)
{
	*(volatile char *)map_at(0x200000, PROT_READ) = 1;
}

static void call_data(void)
{
	((void (*)(void))map_at(0x300000, PROT_READ))();
}

static void run_illegal(void)
{
	__builtin_trap();
}

#ifdef __aarch64__
#define PRIVILEGED "how=fault kind=illegal addr=0x"

static void run_privileged(void)
{
	asm volatile("mrs x0, sctlr_el1" ::: "x0");
}

/* A division by zero gives 0 here, so the kernel is asked to send what a floating-point trap would. */
static void divide_by_zero(void)
{
	siginfo_t info = { .si_signo = SIGFPE, .si_code = FPE_FLTDIV };

	syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGFPE, &info);
}

static void misalign(void)
{
	asm volatile("ldxr x0, [%0]" ::"r"((char *)map_at(0x400000, PROT_READ) + 1) : "x0");
}
#else
#define PRIVILEGED "how=fault kind=protection addr=0x0\n"

static void run_privileged(void)
{
	asm volatile("hlt");
}

static void divide_by_zero(void)
{
	asm volatile("xor %%ecx, %%ecx; div %%ecx" ::: "eax", "ecx", "edx");
}

/* QEMU does not check alignment, so the kernel is asked to send what the CPU would. */
static void misalign(void)
{
	siginfo_t info = { .si_signo = SIGBUS, .si_code = BUS_ADRALN };

	info.si_addr = (void *)0x400001;
	syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGBUS, &info);
}
#endif

TEST(faults_give_their_kind_and_address)
{
	static const struct {
		void (*life)(void);
		const char *event;
	} faults[] = {
		{ write_unmapped, "how=fault kind=memory addr=0x123450\n" },
		{ write_read_only, "how=fault kind=protection addr=0x200000\n" },
		{ call_data, "how=fault kind=fetch addr=0x300000\n" },
		{ run_illegal, "how=fault kind=illegal addr=0x" },
		{ run_privileged, PRIVILEGED },
		{ divide_by_zero, "how=fault kind=other addr=0x" },
		{ misalign, "how=fault kind=alignment addr=0x400001\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		run(faults[i].life);
		EXPECT_EVENT(faults[i].event);
	}
}

static void trap(void)
{
	ioctl(endpoint, VYOMA_IOC_END,
	      &(struct vyoma_end){ VYOMA_END_TRAP, VYOMA_FAULT_MEMORY, 0xbeef });
}

TEST(only_the_privileged_see_a_native_address)
{
	int watcher = app("watcher");

	run(write_unmapped);
	EXPECT_NE(NULL, strstr((say(watcher, "@supervisor: watch victim\n"), heard(watcher)),
			       "how=fault kind=memory\n"));
	run(trap);
	ASSERT_EQ(0, seteuid(1000));
	EXPECT_EVENT("how=fault kind=memory\n");
	EXPECT_EVENT("how=fault kind=memory addr=0xbeef\n");
	EXPECT_NO_EVENT("0x123450");
}

static void *exit_soon(void *status)
{
	usleep(below(3000));
	syscall(SYS_exit_group, (long)status);
	return NULL;
}

static void exit_from_many_threads(void)
{
	pthread_t thread;

	for (int i = 0; i < 8; i++)
		pthread_create(&thread, NULL, exit_soon, (void *)5);
	syscall(SYS_exit, 0);
}

TEST(an_app_dies_once_and_with_its_last_thread)
{
	for (int i = 0; i < 100; i++)
		run(exit_from_many_threads);
	EXPECT_EQ(100, count_of(events(), " death "));
	EXPECT_EQ(100, count_of(events(), " death victim how=exited status=5\n"));
}

static void *exec_false(void *unused)
{
	execl("/bin/sh", "sh", "-c", "exit 6", NULL);
	return NULL;
}

static void exec_from_a_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_false, NULL);
	pause();
}

TEST(an_exec_is_no_death)
{
	run(exec_from_a_thread);
	EXPECT_EVENT(" death victim how=exited status=6\n");
}

static void close_endpoint(void)
{
	close(endpoint);
}

TEST(closing_the_endpoint_is_no_death)
{
	pid_t pid = sleeper(close_endpoint);

	EXPECT_EQ(VYOMA_STATE_RUNNING, status_of("victim").state);
	kill(pid, SIGKILL);
	reap(pid);
	EXPECT_EVENT(" death victim how=killed signal=9 ");
}

static bool sleeps_in_splice(pid_t pid)
{
	char text[32];
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/syscall", pid);
	fd = open(text, O_RDONLY);
	memset(text, 0, sizeof(text));
	must(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strtol(text, NULL, 10) == SYS_splice;
}

/* Closing a pipe takes its lock, which a splice() holds for as long as its socket is empty. */
TEST(a_death_is_told_while_the_app_hangs_in_closing_a_file)
{
	int watcher = app("watcher"), ends[2] = {}, sockets[2] = {}, fd;
	pid_t victim, splicer;

	must(!pipe(ends) && !socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	victim = idle_app((struct vyoma_register){ "victim" }, &fd);
	close(ends[0]);
	splicer = fork();
	if (!splicer)
		_exit(splice(sockets[0], NULL, ends[1], NULL, 1, 0) != 1);
	while (!sleeps_in_splice(splicer))
		usleep(10000);
	say(watcher, "@supervisor: watch victim\n");
	EXPECT_STREQ("VYOMA_SYSTEM:up:victim\n", heard(watcher));

	kill(victim, SIGKILL);
	EXPECT_NE(NULL, strstr(awaited(watcher), "down:victim how=killed"));
	usleep(100000);
	EXPECT_EQ(0, waitpid(victim, NULL, WNOHANG));
	kill_app(splicer);
	reap(victim);
}

TEST(children_of_a_dead_app_get_end_of_input_and_epipe)
{
	struct vyoma_register reg = { .name = "victim", .flags = VYOMA_APP_STDIO };
	int fd = open_device();
	pid_t pid = fork();
	char byte;

	if (!pid) {
		ioctl(fd, VYOMA_IOC_REGISTER, &reg);
		raise(SIGSTOP);
		usleep(200000);
		_exit(0);
	}
	waitpid(pid, NULL, WUNTRACED);
	kill(pid, SIGCONT);
	EXPECT_EQ(0, read(fd, &byte, 1));
	reap(pid);
	app("victim");
	EXPECT_ERRNO(EPIPE, write(fd, "@victim: x\n", 11));
	EXPECT_TRUE(polls(fd, POLLHUP, 0));
}

TEST(the_module_can_go_while_an_app_without_an_endpoint_lives)
{
	pid_t pid = fork();

	if (!pid) {
		close(app("victim"));
		raise(SIGSTOP);
		_exit(3);
	}
	waitpid(pid, NULL, WUNTRACED);
	EXPECT_EQ(0, syscall(SYS_delete_module, "vyoma", O_NONBLOCK));
	kill(pid, SIGCONT);
	EXPECT_EQ(3 << 8, reap(pid));
}

TEST_HARNESS_MAIN
