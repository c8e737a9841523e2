// SPDX-License-Identifier: MIT
/*
 * Processes of several threads make random calls on shared endpoints, fork and die.
 * Most calls are sound, so that they get far, and some have a byte changed.
 * VYOMA_SEED picks each thread's calls, but not how the threads interleave.
 */

#include <limits.h>
#include <linux/vyoma_supcmd.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <time.h>

#include <kselftest_harness.h>

#include "check.h"
#include "helpers.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1400 /* for the debug kernel, under emulation */

#define LIVES 24
#define AT_ONCE 3
#define THREADS 3
#define CALLS 800 /* of each thread */
#define SLOTS 8
#define NAMES 8
#define BUFFER (128 << 10) /* whole pages, of any size */

#define ANY(array) ((array)[roll(ARRAY_SIZE(array))])
#define MANGLED(arg, from, to) \
	mangle(&(arg), offsetof(typeof(arg), from), offsetofend(typeof(arg), to))
#define offsetofend(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

enum outcome {
	REGISTERED,
	HEIR,
	OFFERED,
	WROTE,
	READ,
	SUPERVISED,
	REFUSED,
	CALLED,
	READ_TOPIC,
	READ_ANSWER,
	READ_FAILURE,
	READ_TIMER,
	FOUND_KEPT,
	HANDED_IN,
	OUTCOMES
};

static unsigned long *outcomes; /* shared by all processes */
static int slots[SLOTS], supervisor = -1, link_end = -1, admin;
static __thread unsigned short dice[3];
static __thread char *buffer; /* what follows it faults, so any length is safe */

static unsigned int roll(unsigned int sides)
{
	return (nrand48(dice) >> 4) % sides;
}

static void count(enum outcome outcome)
{
	__atomic_add_fetch(&outcomes[outcome], 1, __ATOMIC_RELAXED);
}

/* Every failure must be one that the manual lists. */
static bool worked(long ret)
{
	static const int known[] = { EADDRINUSE, EADDRNOTAVAIL, EAGAIN, EBADF,	EBUSY,
				     E2BIG,	 EFAULT,	EINTR,	EINVAL, EMSGSIZE,
				     EPERM,	 ENOTCONN,	ENOTTY, EPIPE,	ESRCH,
				     ETIME,	 ETIMEDOUT };
	size_t i = 0;

	if (ret >= 0)
		return true;
	while (i < ARRAY_SIZE(known) && known[i] != errno)
		i++;
	CHECK(i < ARRAY_SIZE(known));
	count(REFUSED);
	return false;
}

/* Pointers are left out of the range, as a changed one might point at our own memory. */
static void *mangle(void *arg, size_t from, size_t to)
{
	if (!roll(12))
		((unsigned char *)arg)[from + roll(to - from)] ^= roll(2) ? 1 << roll(8) :
									    roll(256);
	return roll(100) ? arg : buffer + BUFFER - roll(16);
}

static int any_fd(void)
{
	return __atomic_load_n(&ANY(slots), __ATOMIC_RELAXED);
}

static int any_admin(void)
{
	return roll(20) ? admin : any_fd();
}

static void keep(int fd)
{
	if (fd >= 0)
		close(__atomic_exchange_n(&ANY(slots), fd, __ATOMIC_RELAXED));
}

/* The names in use move on, or all would soon be taken. They come round again when dead. */
static char *any_name(char *name)
{
	sprintf(name, "n%lu", (outcomes[REGISTERED] / 2 + roll(NAMES)) % (8 * NAMES));
	return name;
}

static struct vyoma_status look_up(const char *name)
{
	struct vyoma_status status = {};

	snprintf(status.name, sizeof(status.name), "%s", name);
	worked(ioctl(admin, VYOMA_IOC_STATUS, &status));
	return status;
}

static void hand_over(const char *name)
{
	struct vyoma_control control = { .op = VYOMA_CONTROL_HAND_OVER,
					 .value = roll(8) ? 60000 : roll(50) };

	snprintf(control.name, sizeof(control.name), "%s", name);
	if (worked(ioctl(admin, VYOMA_IOC_CONTROL, &control)))
		count(OFFERED);
}

static const char *any_pattern(void)
{
	static const char *const patterns[] = {
		"#", "#", "t/#", "t/+", "+/1", "t/1", "t/2/+", "u"
	};

	return ANY(patterns);
}

static void grant_any(int fd)
{
	struct vyoma_grant grants[4] = {};
	struct vyoma_grant_list list = { (uintptr_t)grants, 1 + roll(ARRAY_SIZE(grants)) };

	for (unsigned int i = 0; i < list.count; i++) {
		snprintf(grants[i].pattern, sizeof(grants[i].pattern), "%s", any_pattern());
		grants[i].uses = roll(2) ? VYOMA_GRANT_USES : 1 + roll(VYOMA_GRANT_USES);
	}
	list.grants = (uintptr_t)mangle(grants, 0, list.count * sizeof(*grants));
	worked(ioctl(fd, VYOMA_IOC_GRANT, MANGLED(list, count, pad)));
}

static void call_register(void)
{
	struct vyoma_register reg = { .flags = VYOMA_APP_STDIO, .inbox = VYOMA_INBOX_MIN };
	struct vyoma_status status = look_up(any_name(reg.name));
	int fd = open("/dev/vyoma", O_RDWR | (roll(8) ? O_NONBLOCK : 0));
	char peers[4][VYOMA_NAME_SIZE] = {};

	CHECK(fd >= 0);
	for (int end = VYOMA_RUNNER_STDIO; end <= VYOMA_RUNNER_DEVICE; end++)
		if (!roll(4))
			keep(ioctl(fd, VYOMA_IOC_RUNNER, end));
	if (!roll(4))
		keep(ioctl(fd, VYOMA_IOC_REOPEN, 0));
	/* Few of the files are a device's end. */
	for (int tries = roll(2) ? 8 : 0; tries && ioctl(fd, VYOMA_IOC_ATTACH, any_fd()); tries--)
		;
	for (unsigned int flag = 1; flag < VYOMA_APP_TOOL; flag *= 2)
		reg.flags ^= roll(flag == VYOMA_APP_STDIO ? 16 : 4) ? 0 : flag;
	reg.flags |= (roll(2) ? VYOMA_APP_HOLD : 0) | (roll(2) ? VYOMA_APP_MANAGED : 0) |
		     (status.state || !roll(4) ? VYOMA_APP_HEIR : 0);
	reg.rate = roll(10) ? 0 : 1000;
	reg.watchdog_secs = !roll(30);
	if (reg.flags & VYOMA_APP_PEERS) {
		reg.peers = (uintptr_t)peers;
		while (reg.peer_count < ARRAY_SIZE(peers))
			any_name(peers[reg.peer_count++]);
		if (roll(2))
			strcpy(peers[0], "far@box");
	}
	if (roll(8))
		grant_any(fd);
	/* A refused name costs a grace period, so one that is sure to be is seldom tried. */
	if (status.other && roll(16))
		reg = (struct vyoma_register){
			.flags = VYOMA_APP_TOOL | (reg.flags & (VYOMA_APP_STDIO | VYOMA_APP_SHELL))
		};
	if (worked(ioctl(fd, VYOMA_IOC_REGISTER,
			 roll(2) ? MANGLED(reg, name, reply_prefix) :
				   MANGLED(reg, peer_count, tag)))) {
		count(reg.flags & VYOMA_APP_HEIR ? HEIR : REGISTERED);
		if (reg.flags & VYOMA_APP_HEIR && roll(2))
			hand_over(reg.name);
	}
	keep(fd);
}

/* One process at a time is the link, until it dies. */
static void call_link(void)
{
	static const char steps[] = { VYOMA_LINK_LINE, VYOMA_LINK_REPLY, VYOMA_LINK_CALL,
				      VYOMA_LINK_CALL, VYOMA_LINK_FAILURE };
	struct vyoma_inbound inbound = { .text = (uintptr_t) "died", .len = 4, .step = ANY(steps) };
	struct vyoma_register reg = as_link(roll(2) ? VYOMA_APP_HOLD : 0);
	static char exposed[8 * NAMES][VYOMA_NAME_SIZE];
	int fd;

	if (link_end < 0 && !look_up("link").state) {
		for (reg.peer_count = 0; reg.peer_count < ARRAY_SIZE(exposed); reg.peer_count++)
			sprintf(exposed[reg.peer_count], "n%u", reg.peer_count);
		reg.peers = (uintptr_t)exposed;
		fd = open("/dev/vyoma", O_RDWR | O_NONBLOCK);
		grant_any(fd);
		if (worked(ioctl(fd, VYOMA_IOC_REGISTER, &reg)))
			link_end = dup(fd);
		keep(fd);
	}
	if (link_end >= 0 && !roll(4))
		keep(dup(link_end));
	sprintf(inbound.from, "far@box%u", roll(40));
	any_name(inbound.to);
	if (inbound.step == VYOMA_LINK_CALL)
		inbound.deadline_ms = 1 + roll(100);
	if (inbound.step == VYOMA_LINK_FAILURE)
		inbound.id = roll(1 + outcomes[WROTE]);
	if (worked(ioctl(link_end, VYOMA_IOC_INBOUND,
			 roll(2) ? MANGLED(inbound, from, to) : MANGLED(inbound, step, dropped))))
		count(HANDED_IN);
}

/* Mostly short, so that they run out while other threads read, answer and die. */
static unsigned int any_ms(void)
{
	return roll(4) ? roll(8) : roll(roll(4) ? 100 : UINT_MAX);
}

static int any_topic_or_time_command(char *out)
{
	switch (roll(8)) {
	case 0:
	case 1:
		return sprintf(out, "subscribe %s", any_pattern());
	case 2:
		return sprintf(out, "unsubscribe %s", any_pattern());
	case 3:
		return sprintf(out, "deadline %u", any_ms());
	case 4:
	case 5:
		return sprintf(out, "%s %u t%u", roll(2) ? "after" : "every", any_ms(), roll(4));
	default:
		return sprintf(out, "cancel t%u", roll(4));
	}
}

static int any_head(char *out)
{
	static const char *const topics[] = { "t", "t/1", "t/1", "t/2", "t/2/x", "u" };
	char name[8];

	switch (roll(9)) {
	case 0:
	case 1:
		return sprintf(out, "@/%s: ", ANY(topics));
	case 2:
		return sprintf(out, "@/t/%0*u: ", roll(4) ? 1 : (int)roll(600), roll(1000));
	case 3:
	case 4:
		return sprintf(out, "@%s?%0*u: ", any_name(name), roll(8) ? 1 : (int)roll(150),
			       roll(100));
	case 6:
		return sprintf(out, roll(2) ? "@far@box: " : "@far@box?1: ");
	case 5:
		return sprintf(out, "@%s#%u: ", any_name(name), roll(1 + outcomes[WROTE]));
	default:
		return sprintf(out, "@%s: ", any_name(name));
	}
}

static char *any_line(char *out)
{
	static const char *const heads[] = { "@reply: ",
					     "@broadcast: ",
					     "@device: ",
					     "@",
					     "plain ",
					     VYOMA_LINE_DATA,
					     VYOMA_LINE_ATTACHED,
					     "@n0: " VYOMA_LINE_KEY,
					     "@supervisor: state " };
	static const char *const words[] = { "list",	 "ping",	   "uptime", "version",
					     "ready",	 "done",	   "done",   "watch",
					     "focus",	 "loglevel debug", "spawn",  "restart",
					     "loglevel", "loglevel info" };
	size_t len = roll(8) ? roll(100) : roll(roll(16) ? 5000 : VYOMA_TEXT_MAX + 1000);
	const char *word = roll(1000) ? ANY(words) : "kill";
	char name[8];

	if (!roll(6)) {
		out = stpcpy(out, "@supervisor: ");
		return stpcpy(out + any_topic_or_time_command(out), "\n");
	}
	if (!roll(6))
		return out + sprintf(out, "@supervisor: %s %s\n", word,
				     strstr("watch focus spawn restart kill", word) ?
					     any_name(name) :
					     "");
	out += roll(3) ? any_head(out) : sprintf(out, "%s", ANY(heads));
	memset(out, 'x', len);
	out[len] = '\n';
	return out + len + !!roll(20);
}

static void call_write(void)
{
	struct vyoma_io io = { (uintptr_t)buffer, .flags = roll(4) ? VYOMA_IO_NOWAIT : 0 };
	struct iovec halves[2];
	char *end = buffer;
	int fd = any_fd();
	long ret;

	do {
		char *line = end;
		size_t len = any_line(line) - line;

		/* A run of like lines, which broadcasts and topics share among their readers. */
		end += len;
		for (unsigned int n = roll(8) ? 0 : roll(100); n && end + len < buffer + 8192; n--)
			end = mempcpy(end, line, len);
	} while (end - buffer < 8192 && roll(3));
	io.len = end - buffer;
	mangle(buffer, 0, io.len);
	halves[0] = (struct iovec){ buffer, roll(io.len) };
	halves[1] = (struct iovec){ roll(8) ? buffer + halves[0].iov_len : buffer + BUFFER,
				    io.len - halves[0].iov_len };
	if (roll(2))
		ret = roll(4) ? write(fd, buffer, io.len) : writev(fd, halves, 2);
	else
		ret = ioctl(fd, VYOMA_IOC_SEND, MANGLED(io, len, dropped));
	if (worked(ret))
		count(WROTE);
}

/* Counts the kind of line that was read from @fd, and mostly answers it, as it may be a call. */
static void react(int fd, const char *text, size_t len)
{
	static const char *const prefixes[] = { VYOMA_LINE_TOPIC, VYOMA_LINE_ANSWER,
						VYOMA_LINE_FAILED, VYOMA_LINE_TIMER };
	char answer[VYOMA_HEAD_MAX + 2] = "@reply: \n";
	struct vyoma_io io = { (uintptr_t)answer, strlen(answer), VYOMA_IO_NOWAIT };
	struct vyoma_head head;
	int head_len = vyoma_head_parse(&head, text, len);

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (len > strlen(prefixes[i]) && !memcmp(text, prefixes[i], strlen(prefixes[i])))
			count(READ_TOPIC + i);
	if (head_len > 0 && head.to == VYOMA_TO_ANSWER)
		io.len = sprintf(answer, "%.*s\n", head_len, text);
	if (*text != 'V' && roll(4))
		worked(ioctl(roll(16) ? fd : any_fd(), VYOMA_IOC_SEND, &io));
}

static void call_read(void)
{
	struct vyoma_io io = { .len = roll(4) ? 8192 : roll(64),
			       .flags = roll(16) ? VYOMA_IO_NOWAIT : 0 };
	char *to = roll(20) ? buffer : buffer + BUFFER - roll(64);
	int fd = any_fd();
	long ret;

	io.buf = (uintptr_t)to;
	ret = roll(4) ? ioctl(fd, VYOMA_IOC_RECEIVE, MANGLED(io, len, dropped)) :
			read(fd, to, io.len);
	if (worked(ret) && ret) {
		count(READ);
		react(fd, to, ret);
	}
}

static void call_poll(void)
{
	struct pollfd fds[] = { { any_fd(), POLLIN },
				{ any_fd(), POLLOUT },
				{ supervisor, POLLIN } };
	static int set = -1;

	if (set < 0)
		set = epoll_create1(0);
	epoll_ctl(set, EPOLL_CTL_ADD, any_fd(), &(struct epoll_event){ EPOLLIN | EPOLLOUT });
	worked(epoll_wait(set, &(struct epoll_event){}, 1, 0));
	worked(poll(fds, 1 + roll(3), !roll(8)));
}

static void call_control(void)
{
	struct vyoma_control control = { .op = 1 + roll(VYOMA_CONTROL_ABANDON) };
	struct vyoma_status status = look_up(any_name(control.name));
	void *arg;

	if (!roll(4))
		control.id = roll(2) ? status.id : status.other;
	if (control.op == VYOMA_CONTROL_HAND_OVER)
		control.value = 60000;
	else if (control.op == VYOMA_CONTROL_SIGNAL)
		control.value = roll(30) ? SIGALRM : SIGKILL;
	else if (control.op == VYOMA_CONTROL_RESERVE)
		control.flags = roll(VYOMA_APP_TOOL) | VYOMA_APP_STDIO;
	else if (control.op == VYOMA_CONTROL_STOP ? roll(4) : !roll(3))
		control.value = 1 + roll(VYOMA_LEVEL_COUNT);
	if (control.op == VYOMA_CONTROL_RESERVE && roll(4))
		grant_any(any_admin());
	arg = MANGLED(control, id, pad);
	/* A death by SIGABRT would pass for a failed check. */
	if (control.op == VYOMA_CONTROL_SIGNAL && control.value == SIGABRT)
		control.value = SIGKILL;
	worked(ioctl(any_admin(), VYOMA_IOC_CONTROL, arg));
}

static void call_command(void)
{
	char bytes[32] = { VYOMA_CMD_MARKER, "XEuMWSHI"[roll(8)] };
	struct vyoma_command command = { (uintptr_t)bytes, (uintptr_t)buffer, 2, roll(BUFFER),
					 roll(2) };

	if (roll(2))
		command.len += strlen(any_name(bytes + 2));
	worked(ioctl(any_admin(), VYOMA_IOC_COMMAND, MANGLED(command, len, pad)));
}

static void call_supervisor(void)
{
	int fd = __atomic_load_n(&supervisor, __ATOMIC_RELAXED);

	if (fd < 0 || !roll(50)) {
		close(__atomic_exchange_n(&supervisor, -1, __ATOMIC_RELAXED));
		fd = ioctl(any_admin(), VYOMA_IOC_SUPERVISE, 0);
		if (worked(fd) && !fcntl(fd, F_SETFL, roll(8) ? O_NONBLOCK : 0))
			__atomic_store_n(&supervisor, fd, __ATOMIC_RELAXED);
	} else if (worked(read(fd, roll(10) ? buffer : buffer + BUFFER - roll(32), 4096))) {
		count(SUPERVISED);
		buffer[sizeof(struct vyoma_frame)] = (char)roll(4);
		worked(write(fd, mangle(buffer, 0, 32), sizeof(struct vyoma_frame) + roll(600)));
	}
}

static void call_other(void)
{
	struct vyoma_end end = { roll(4) ? VYOMA_END_OUTPUT : roll(32) };
	struct vyoma_wait wait = { .state = roll(3), .timeout_ms = !roll(4) };
	struct vyoma_status status = { .id = roll(100) };
	static const unsigned long bare[] = { VYOMA_IOC_VERSION, VYOMA_IOC_RUNNER, FIONREAD, TCGETS,
					      _IO(VYOMA_IOC_TYPE, 99) };

	any_name(wait.name);
	worked(ioctl(any_fd(), VYOMA_IOC_END, MANGLED(end, flags, addr)));
	worked(ioctl(any_admin(), VYOMA_IOC_WAIT, MANGLED(wait, name, id)));
	worked(ioctl(any_admin(), VYOMA_IOC_STATUS, MANGLED(status, name, death)));
	worked(ioctl(any_fd(), ANY(bare), buffer + BUFFER - roll(128)));
}

static void call_usage(void)
{
	char *to = roll(10) ? buffer : buffer + BUFFER - roll(64);
	struct vyoma_usage usage = { .patterns = (uintptr_t)to, .patterns_size = roll(64) };
	struct vyoma_kept kept = { .text = (uintptr_t)to, .text_size = roll(BUFFER) };

	any_name(usage.name);
	if (worked(ioctl(any_admin(), VYOMA_IOC_USAGE,
			 roll(2) ? MANGLED(usage, name, name) :
				   MANGLED(usage, patterns_size, timers))))
		CHECK(usage.patterns_len <= usage.patterns_size && usage.kept <= VYOMA_KEPT_MAX &&
		      usage.calls <= VYOMA_CALLS_MAX && usage.timers <= VYOMA_TIMERS_MAX);
	if (roll(2))
		sprintf(kept.topic, "t/%u", roll(1000));
	if (worked(ioctl(any_admin(), VYOMA_IOC_KEPT,
			 roll(2) ? MANGLED(kept, topic, topic) :
				   MANGLED(kept, text_size, publisher))))
		count(FOUND_KEPT);
}

static void on_alarm(int sig)
{
}

/* A timer of its own ends each of the thread's waits. */
static void make_calls(unsigned int calls)
{
	static void (*const kinds[])(void) = {
		call_write,	 call_write,   call_write, call_write, call_write,
		call_write,	 call_read,    call_read,  call_read,  call_read,
		call_read,	 call_read,    call_poll,  call_other, call_control,
		call_supervisor, call_command, call_usage, call_link,  call_link,
	};
	struct sigevent event = { .sigev_signo = SIGALRM, .sigev_notify = SIGEV_THREAD_ID };
	const struct timespec period = { .tv_nsec = 20000000 };
	timer_t timer;

	event._sigev_un._tid = gettid();
	CHECK(!timer_create(CLOCK_MONOTONIC, &event, &timer));
	CHECK(!timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL));
	for (unsigned int i = 0; i < calls; i++) {
		(i < 2 || !roll(60) ? call_register : ANY(kinds))();
		count(CALLED);
	}
	timer_delete(timer);
}

static void *thread(void *seed)
{
	memcpy(dice, seed, sizeof(dice));
	buffer = mmap(NULL, BUFFER + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		      0);
	CHECK(!mprotect(buffer + BUFFER, 4096, PROT_NONE));
	make_calls(CALLS / 2);
	/* The child shares the endpoints, and may well outlive the apps that they belong to. */
	if (!roll(4) && !fork()) {
		dice[0]++;
		make_calls(CALLS / 4);
		_exit(0);
	}
	make_calls(roll(CALLS));
	if (!roll(4))
		_exit((int)roll(3));
	return NULL;
}

static void live(unsigned int seed, unsigned short life)
{
	unsigned short seeds[THREADS][3];
	pthread_t threads[THREADS];

	memset(slots, -1, sizeof(slots));
	for (int i = 0; i < THREADS; i++) {
		memcpy(seeds[i], &seed, sizeof(seed));
		seeds[i][2] = life * THREADS + i;
		CHECK(!pthread_create(&threads[i], NULL, thread, seeds[i]));
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	_exit(0);
}

/* Returns whether there was a process left. One that a changed byte has stopped is killed. */
static bool reap_one(void)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WUNTRACED)) > 0 && WIFSTOPPED(status))
		kill(pid, SIGKILL);
	CHECK(pid < 0 || !WIFSIGNALED(status) || WTERMSIG(status) != SIGABRT);
	return pid > 0;
}

TEST(random_calls_leave_the_module_sound)
{
	struct vyoma_status status = {};
	int fd;

	outcomes = mmap(NULL, OUTCOMES * sizeof(*outcomes), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	admin = open_device();
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	for (int life = 0; life < LIVES; life++) {
		unsigned int seed = below(UINT_MAX);

		if (life >= AT_ONCE)
			reap_one();
		if (!fork())
			live(seed, life);
	}
	while (reap_one())
		;
	TH_LOG("%lu calls, %lu refusals, %lu offers", outcomes[CALLED], outcomes[REFUSED],
	       outcomes[OFFERED]);
	TH_LOG("read: %lu of topics, %lu answers, %lu failures, %lu of timers",
	       outcomes[READ_TOPIC], outcomes[READ_ANSWER], outcomes[READ_FAILURE],
	       outcomes[READ_TIMER]);
	for (int outcome = 0; outcome < OUTCOMES; outcome++)
		EXPECT_LT(0, outcomes[outcome]);

	/* All are dead, so no name is taken, nobody waits, and the supervisor's place is free. */
	while (!ioctl(admin, VYOMA_IOC_STATUS, &status)) {
		EXPECT_TRUE(status.state == VYOMA_STATE_GONE && !status.other);
		EXPECT_EQ(0, usage_of(status.name).kept);
		status = (struct vyoma_status){ .id = status.id };
	}
	EXPECT_ERRNO(ESRCH, ioctl(admin, VYOMA_IOC_KEPT, &(struct vyoma_kept){}));
	EXPECT_LE(0, ioctl(admin, VYOMA_IOC_SUPERVISE, 0));
	fd = app("survivor");
	say(fd, "@supervisor: list\n");
	EXPECT_STREQ("survivor\n", heard(fd));
}

TEST_HARNESS_MAIN
