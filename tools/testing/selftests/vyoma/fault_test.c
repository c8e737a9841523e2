// SPDX-License-Identifier: MIT
/*
 * Fails each allocation and each user copy of a call in turn. It needs the debug kernel.
 *
 * Every round is played twice: with that one failure, and with all allocations
 * after it failing too, as kvmalloc() and an error's answer outlive a single one.
 * Leaks are for kmemleak to find, which scripts/vm asks when the guest ends.
 */

#include <limits.h>
#include <linux/vyoma_supcmd.h>
#include <sys/klog.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <kselftest_harness.h>

#include "check.h"
#include "helpers.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1400 /* for the debug kernel, under emulation */

#define CONSOLE_LEVEL 8 /* of klogctl() */
#define MODULE_AREA (512UL << 20)
#define STDIO VYOMA_APP_STDIO
#define LONG_LINE 20000

#define FAULTY(call)           \
	({                     \
		long ret_;     \
		arm();         \
		ret_ = (call); \
		disarm();      \
		ret_;          \
	})

struct fault {
	int nth;
	bool lasting;
	bool hit; /* the round got as far as its fault */
	int felt; /* rounds in which that made a difference */
};

static struct fault *fault; /* shared with the rounds */

static int fail_nth, make_it_fail, supervisor = -1;
static const char *subject = "";
static struct {
	struct vyoma_frame frame;
	char bytes[VYOMA_CMD_MAX];
} item;

static void set_knob(const char *kind, const char *knob, unsigned long value)
{
	char path[128];
	int fd;

	sprintf(path, "/sys/kernel/debug/%s/%s", kind, knob);
	fd = open(path, O_WRONLY);
	say(fd, "%lu", value);
	close(fd);
}

/* Only what has a module on its stack can fail, which spares the test and the loader. */
static void aim_at_modules(void)
{
	static const char *const kinds[] = { "failslab", "fail_page_alloc", "fail_usercopy" };
	char text[32] = "";

	CHECK(read(open("/sys/module/vyoma/sections/.text", O_RDONLY), text, sizeof(text) - 1) > 0);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		set_knob(kinds[i], "require-start", strtoul(text, NULL, 16) & -MODULE_AREA);
		set_knob(kinds[i], "stacktrace-depth", 32);
	}
	set_knob("failslab", "task-filter", 1);
	set_knob("failslab", "times", INT_MAX);
	set_knob("failslab", "probability", 100);
}

static void arm(void)
{
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	make_it_fail = open("/proc/thread-self/make-it-fail", O_WRONLY);
	say(fail_nth, "%d", fault->nth);
	say(make_it_fail, "%d", fault->lasting);
}

static void disarm(void)
{
	int saved = errno;
	char left;

	say(make_it_fail, "0");
	CHECK(pread(fail_nth, &left, 1, 0) == 1);
	say(fail_nth, "0");
	fault->hit = left == '0';
	errno = saved;
}

static bool felt(bool so)
{
	CHECK(!so || fault->hit);
	fault->felt += so;
	return so;
}

static bool failed(long ret)
{
	CHECK(ret >= 0 || errno == ENOMEM || errno == EFAULT);
	return felt(ret < 0);
}

/* An ioctl that fails has done nothing, and so works when it is made again. */
static long faulty_ioctl(int fd, unsigned long call, void *arg)
{
	long ret = FAULTY(ioctl(fd, call, arg));

	if (failed(ret))
		ret = ioctl(fd, call, arg);
	CHECK(ret >= 0);
	return ret;
}

/* A write that stops has taken what it says and no more, so the rest can follow. */
static void faulty_say(int fd, const char *text)
{
	long taken = FAULTY(write(fd, text, strlen(text)));

	if (failed(taken) || felt(taken < strlen(text)))
		say(fd, "%s", text + (taken < 0 ? 0 : taken));
}

/* A name's counts outlive the rounds that came before this one. */
static struct vyoma_status earlier[32];

static void note_earlier_counts(void)
{
	int fd = open_device();

	memset(earlier, 0, sizeof(earlier));
	for (size_t i = 0; !ioctl(fd, VYOMA_IOC_STATUS, &earlier[i]); i++) {
		CHECK(i + 1 < ARRAY_SIZE(earlier));
		earlier[i + 1].id = earlier[i].id;
	}
	close(fd);
}

static struct vyoma_status status_in_round(const char *name)
{
	struct vyoma_status now = status_of(name);

	for (const struct vyoma_status *then = earlier; then->name[0]; then++) {
		if (strcmp(then->name, name) != 0)
			continue;
		now.lines_in -= then->lines_in;
		now.lines_out -= then->lines_out;
		for (int reason = 0; reason < VYOMA_DROP_COUNT; reason++) {
			now.dropped_in[reason] -= then->dropped_in[reason];
			now.dropped_out[reason] -= then->dropped_out[reason];
		}
	}
	return now;
}

static bool lost_one(const char *name)
{
	return felt(status_in_round(name).dropped_in[VYOMA_DROP_NO_MEMORY] == 1);
}

static void hears(int fd, const char *text)
{
	CHECK(!strcmp(heard(fd), text));
}

/* Each round dies with no memory to be had, and its notice must come all the same. */
static void play(void (*round)(void))
{
	int notices = 0;
	pid_t pid = fork();

	if (!pid) {
		if (supervisor >= 0) {
			note_earlier_counts();
			app_flags("witness", 0);
		}
		round();
		say(open("/proc/thread-self/make-it-fail", O_WRONLY), "1");
		_exit(0);
	}
	CHECK(!reap(pid));
	if (supervisor < 0)
		return;
	while (read(supervisor, &item, sizeof(item)) > 0)
		notices += item.frame.type == VYOMA_FRAME_NOTICE &&
			   !memcmp(item.bytes, "witness\0E\0\0\0", 13);
	CHECK(notices == 1);
}

/* Returns in how many rounds the fault was felt. */
static int each_fault_unsupervised(void (*round)(void))
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	char record[8192];
	ssize_t len;

	if (!fault) {
		fault = mmap(NULL, sizeof(*fault), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		aim_at_modules();
	}
	/* vmalloc() prints a trace when it fails, so the log is judged here, not on the console. */
	CHECK(!lseek(log, 0, SEEK_END) && !klogctl(CONSOLE_LEVEL, NULL, 4));
	fault->felt = fault->nth = 0;
	do {
		fault->nth++;
		for (int lasting = 0; lasting < 2 && (!lasting || fault->hit); lasting++) {
			fault->lasting = lasting;
			play(round);
			while ((len = read(log, record, sizeof(record))) > 0)
				CHECK(!memmem(record, len, "WARNING", 7));
			CHECK(errno == EAGAIN);
		}
	} while (fault->hit);
	CHECK(!klogctl(CONSOLE_LEVEL, NULL, 5));
	close(log);
	printf("# %d places, felt in %d rounds: %.30s\n", fault->nth - 1, fault->felt, subject);
	fflush(stdout);
	return fault->felt;
}

static int each_fault(void (*round)(void))
{
	if (supervisor < 0) {
		supervisor = ioctl(open_device(), VYOMA_IOC_SUPERVISE, 0);
		set_blocking(supervisor, false);
	}
	return each_fault_unsupervised(round);
}

static void opening(void)
{
	int fd = (int)FAULTY(open("/dev/vyoma", O_RDWR));

	if (!failed(fd))
		CHECK(!ioctl(fd, VYOMA_IOC_REGISTER, &(struct vyoma_register){ "a" }));
}

static void reopening(void)
{
	int fd = open_device(), second = (int)faulty_ioctl(fd, VYOMA_IOC_REOPEN, NULL);

	CHECK(!ioctl(fd, VYOMA_IOC_REGISTER, &(struct vyoma_register){ "a", .flags = STDIO }));
	say(second, "@a: x\n");
	hears(fd, "x\n");
}

static void passing_a_device(void)
{
	int first = open_device(), end = ioctl(first, VYOMA_IOC_RUNNER, VYOMA_RUNNER_DEVICE);
	int fd = open_device();

	say(end, VYOMA_LINE_ATTACHED "x\n");
	close(first);
	faulty_ioctl(fd, VYOMA_IOC_ATTACH, (void *)(long)end);
	CHECK(!ioctl(fd, VYOMA_IOC_REGISTER, &(struct vyoma_register){ "a", .flags = STDIO }));
	hears(fd, VYOMA_LINE_ATTACHED "x\n");
}

static void making_an_end(void)
{
	bool device = !strcmp(subject, "device");
	int fd = open_device();
	int end = (int)faulty_ioctl(fd, VYOMA_IOC_RUNNER,
				    device ? (void *)VYOMA_RUNNER_DEVICE : NULL);

	CHECK(!ioctl(fd, VYOMA_IOC_REGISTER, &(struct vyoma_register){ "a", .flags = STDIO }));
	say(fd, device ? "@device: x\n" : "x\n");
	hears(end, "x\n");
}

static void registering(void)
{
	char peers[][VYOMA_NAME_SIZE] = { "b" };
	struct vyoma_register reg = { "a", .flags = STDIO | VYOMA_APP_PEERS,
				      .peers = (uintptr_t)peers, .peer_count = 1 };
	int fd = open_device(), b = app("b");

	if (!strcmp(subject, "tool"))
		reg = (struct vyoma_register){ .flags = STDIO | VYOMA_APP_TOOL };
	if (!strcmp(subject, "lone heir"))
		reg.flags |= VYOMA_APP_HEIR;
	faulty_ioctl(fd, VYOMA_IOC_REGISTER, &reg);
	say(fd, "@b: x\n");
	hears(b, "x\n");
}

static int heir_of_a(unsigned int flags)
{
	return app_flags("a", STDIO | VYOMA_APP_HEIR | flags);
}

static void offer(void)
{
	CHECK(!CONTROL("a", .op = VYOMA_CONTROL_HAND_OVER, .value = 600000));
}

static void registering_an_heir(void)
{
	int old = app("a"), heir = open_device();

	faulty_ioctl(heir, VYOMA_IOC_REGISTER,
		     &(struct vyoma_register){ "a", .flags = STDIO | VYOMA_APP_HEIR });
	offer();
	say(old, "@supervisor: done\n");
	hears(heir, VYOMA_LINE_DONE "\n");
}

TEST(opening_and_registering)
{
	EXPECT_LT(0, each_fault(opening));
	EXPECT_LT(0, each_fault(reopening));
	subject = "runner";
	EXPECT_LT(0, each_fault(making_an_end));
	EXPECT_LT(0, each_fault(passing_a_device));
	subject = "device";
	EXPECT_LT(0, each_fault(making_an_end));
	subject = "app";
	EXPECT_LT(0, each_fault(registering));
	subject = "tool";
	EXPECT_LT(0, each_fault(registering));
	subject = "lone heir";
	EXPECT_LT(0, each_fault(registering));
	subject = "heir";
	EXPECT_LT(0, each_fault(registering_an_heir));
}

/* A short line and a long one, from a to b, which has just asked it something. */
static void sending(void)
{
	static char text[2 * LONG_LINE], expected[2 * LONG_LINE];
	const char *got;
	int a = app("a"), b = app("b"), drops;

	say(b, "@a: question\n");
	hears(a, "question\n");
	sprintf(text, "@%s: 1\n@%s: %0*d\n", subject, subject, LONG_LINE, 2);
	sprintf(expected, "1\n%0*d\n", LONG_LINE, 2);
	faulty_say(a, text);

	got = heard(b);
	drops = (int)status_in_round("b").dropped_in[VYOMA_DROP_NO_MEMORY];
	CHECK(felt(drops) ? count_of(got, "\n") + drops == 2 : !strcmp(got, expected));
	CHECK(status_in_round("a").lines_out == 2);
}

static void sending_by_ioctl(void)
{
	struct vyoma_io io = { (uintptr_t) "@a: x\n", 6 };
	int a = app("a");

	CHECK(faulty_ioctl(a, VYOMA_IOC_SEND, &io) == 6);
	hears(a, "x\n");
}

static int runner, device;

static int driver(void)
{
	struct vyoma_register reg = { "a", .flags = STDIO | VYOMA_APP_MANAGED };
	int fd = open_device();

	runner = ioctl(fd, VYOMA_IOC_RUNNER, VYOMA_RUNNER_STDIO);
	device = ioctl(fd, VYOMA_IOC_RUNNER, VYOMA_RUNNER_DEVICE);
	CHECK(!ioctl(fd, VYOMA_IOC_REGISTER, &reg));
	return fd;
}

static void writing_to_an_end(void)
{
	int a = driver();

	faulty_say(a, subject);
	hears(*subject == '@' ? device : runner, "x\n");
}

static void writing_on_an_end(void)
{
	int a = driver();

	faulty_say(strstr(subject, VYOMA_LINE_DEVICE) ? device : runner, subject);
	hears(a, lost_one("a") ? "" : subject);
}

static void sending_while_logged(void)
{
	int a = driver();

	say(a, "@supervisor: loglevel debug\n");
	faulty_say(a, "@a: x\n");
	hears(a, "x\n");
}

static void sending_as_an_heir(void)
{
	int old = app("a"), heir = heir_of_a(0), b = app("b");

	faulty_say(heir, "@b: early\n");
	offer();
	say(old, "@supervisor: done\n");
	say(heir, "@b: late\n");
	hears(b, "early\nlate\n");
}

TEST(writing_lines)
{
	static const char *const targets[] = { "b", "reply", "broadcast" };
	static const char *const inputs[] = { "x\n", VYOMA_LINE_DATA "x\n",
					      VYOMA_LINE_ATTACHED "x\n" };

	EXPECT_LT(0, each_fault(sending_by_ioctl));
	EXPECT_LT(0, each_fault(sending_while_logged));
	EXPECT_LT(0, each_fault(sending_as_an_heir));
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		subject = targets[i];
		EXPECT_LT(0, each_fault(sending));
	}
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		subject = inputs[i];
		EXPECT_LT(0, each_fault(writing_on_an_end));
	}
	subject = "x\n";
	EXPECT_LT(0, each_fault(writing_to_an_end));
	subject = "@device: x\n";
	EXPECT_LT(0, each_fault(writing_to_an_end));
}

static void receiving(void)
{
	char text[16] = "";
	int a = app("a");

	say(a, "@a: x\n");
	faulty_ioctl(a, VYOMA_IOC_RECEIVE,
		     &(struct vyoma_io){ (uintptr_t)text, sizeof(text), VYOMA_IO_NOWAIT });
	CHECK(!strcmp(text, "x\n"));
}

/* The one read that allocates: of a line that was queued for a version with no show_sender. */
static void reading_an_inherited_line(void)
{
	int old = app("a"), heir = heir_of_a(VYOMA_APP_SHOW_SENDER);
	char text[64] = "";

	say(app("b"), "@a: x\n");
	offer();
	say(old, "@supervisor: done\n");
	hears(heir, VYOMA_LINE_DONE "\n");
	if (failed(FAULTY(read(heir, text, sizeof(text)))))
		hears(heir, "@b: x\n");
	else
		CHECK(!strcmp(text, "@b: x\n"));
}

static void reading_events(void)
{
	int file = open(EVENTS, O_RDONLY);
	char text[4096];

	if (failed(FAULTY(read(file, text, sizeof(text)))))
		CHECK(read(file, text, sizeof(text)) > 0);
	CHECK(!strncmp(text, "1 ", 2));
}

TEST(reading_lines_and_events)
{
	EXPECT_LT(0, each_fault(receiving));
	EXPECT_LT(0, each_fault(reading_an_inherited_line));
	EXPECT_LT(0, each_fault(reading_events));
}

static const struct line_command {
	const char *words, *answer;
} commands[] = {
	{ "list", "a|witness\n" }, { "ping", "pong " }, { "uptime", "up " },
	{ "version", "Vyoma " },   { "ready", "" },	{ "watch a", VYOMA_LINE_SYSTEM "up:a\n" },
	{ "loglevel warn", "" },   { "focus a", "" },	{ "kill b", "error: b is not running\n" },
	{ "spawn b", "" },	   { "restart b", "" }, { "done", "error: no handover" },
};

static const struct line_command *command;

static void commanding(void)
{
	int a = app_flags("a", STDIO | VYOMA_APP_SHELL);
	const char *answer;
	char line[64];

	sprintf(line, "@supervisor: %s\n", command->words);
	faulty_say(a, line);
	answer = heard(a);
	if (lost_one("a"))
		CHECK(!*answer);
	else if (!felt(!strcmp(answer, "error: out of memory\n")))
		CHECK(*command->answer ? strstr(answer, command->answer) == answer : !*answer);
}

/* The heir gets all of the state or none, and the daemon can tell which. */
static void handing_over_state(void)
{
	static char text[2 * LONG_LINE];
	int old = app("a"), heir = heir_of_a(0);

	offer();
	sprintf(text, "@supervisor: state 1\n@supervisor: state %0*d\n@supervisor: done\n",
		LONG_LINE, 2);
	faulty_say(old, text);
	sprintf(text, VYOMA_LINE_STATE "1\n" VYOMA_LINE_STATE "%0*d\n" VYOMA_LINE_DONE "\n",
		LONG_LINE, 2);
	hears(heir, felt(status_in_round("a").handover == VYOMA_HANDOVER_LOST) ? VYOMA_LINE_DONE
			    "\n" :
										 text);
}

TEST(line_commands)
{
	EXPECT_LT(0, each_fault(handing_over_state));
	for (command = commands; command < commands + ARRAY_SIZE(commands); command++) {
		subject = command->words;
		EXPECT_LT(0, each_fault(commanding));
	}
}

static void asking_the_kernel(void)
{
	static char reply[VYOMA_REPLY_MAX];
	struct vyoma_command call = { (uintptr_t)subject, (uintptr_t)reply, strlen(subject),
				      sizeof(reply) };

	reply[0] = VYOMA_REPLY_FAILED;
	CHECK(faulty_ioctl(open_device(), VYOMA_IOC_COMMAND, &call) > 1);
	CHECK(reply[0] == VYOMA_REPLY_OK);
}

static void asking_for_a_status(void)
{
	struct vyoma_status status = { "witness" };

	faulty_ioctl(open_device(), VYOMA_IOC_STATUS, &status);
	CHECK(status.pid == getpid());
}

static void waiting(void)
{
	faulty_ioctl(open_device(), VYOMA_IOC_WAIT,
		     &(struct vyoma_wait){ "witness", VYOMA_STATE_RUNNING });
}

static void asking_for_the_version(void)
{
	struct vyoma_version version = {};

	faulty_ioctl(open_device(), VYOMA_IOC_VERSION, &version);
	CHECK(version.abi == VYOMA_ABI);
}

static void confining(void)
{
	struct vyoma_confine confine = { socket(AF_UNIX, SOCK_DGRAM, 0) };
	struct sockaddr_un nobody = { AF_UNIX, "/nobody" };
	int reports[2];

	CHECK(!pipe2(reports, O_NONBLOCK));
	confine.reports = reports[1];
	faulty_ioctl(open_device(), VYOMA_IOC_CONFINE, &confine);
	CHECK(FAULTY(connect(confine.socket, (struct sockaddr *)&nobody, sizeof(nobody))) < 0);
}

static void ending(void)
{
	int a = driver();

	say(a, "@undecided");
	faulty_ioctl(a, VYOMA_IOC_END, &(struct vyoma_end){ VYOMA_END_OUTPUT });
	hears(runner,
	      felt(status_in_round("a").dropped_out[VYOMA_DROP_NO_MEMORY]) ? "" : "@undecided");
}

static struct vyoma_control *control, controls[] = {
	{ "b", .op = VYOMA_CONTROL_RESERVE, .flags = STDIO },
	{ "a", .op = VYOMA_CONTROL_RELEASE },
	{ "a", .op = VYOMA_CONTROL_STOP },
	{ "a", .op = VYOMA_CONTROL_SIGNAL, .value = SIGWINCH },
	{ "a", .op = VYOMA_CONTROL_LOG_LEVEL },
	{ "x", .op = VYOMA_CONTROL_KEY },
	{ "a", .op = VYOMA_CONTROL_RECORD, .value = VYOMA_DEVICE_SWEPT },
	{ "a", .op = VYOMA_CONTROL_HOLD },
	{ "a", .op = VYOMA_CONTROL_HAND_OVER, .value = 600000 },
	{ "b", .op = VYOMA_CONTROL_FORGET },
	{ "a", .op = VYOMA_CONTROL_CHECK_ALIVE, .value = VYOMA_WAIT_FOREVER },
};

static void controlling(void)
{
	int a = driver();

	say(app_flags("shell", STDIO | VYOMA_APP_SHELL), "@supervisor: focus a\n");
	heir_of_a(0);
	faulty_ioctl(open_device(), VYOMA_IOC_CONTROL, control);
	if (control->op == VYOMA_CONTROL_RESERVE)
		CHECK(status_in_round("b").marks & VYOMA_MARK_HELD);
	if (control->op == VYOMA_CONTROL_KEY)
		hears(a, lost_one("a") ? "" : VYOMA_LINE_KEY "x\n");
	if (control->op == VYOMA_CONTROL_HAND_OVER)
		hears(a, VYOMA_LINE_OFFER "\n");
}

TEST(the_other_ioctls)
{
	static const char *const questions[] = { "\1Xwitness", "\1E", "\1u" };

	EXPECT_LT(0, each_fault(asking_for_a_status));
	EXPECT_LT(0, each_fault(asking_for_the_version));
	EXPECT_LT(0, each_fault(waiting));
	EXPECT_LT(0, each_fault(ending));
	EXPECT_LT(0, each_fault(confining));
	for (control = controls; control < controls + ARRAY_SIZE(controls); control++)
		EXPECT_LT(0, each_fault(controlling));
	for (size_t i = 0; i < ARRAY_SIZE(questions); i++) {
		subject = questions[i];
		EXPECT_LT(0, each_fault(asking_the_kernel));
	}
}

static void attaching(void)
{
	faulty_ioctl(open_device(), VYOMA_IOC_SUPERVISE, NULL);
}

static void taking_a_notice(void)
{
	int fd;
	long len;

	kill_app(idle_app((struct vyoma_register){ "a" }, &fd));
	len = FAULTY(read(supervisor, &item, sizeof(item)));
	if (failed(len))
		len = read(supervisor, &item, sizeof(item));
	CHECK(len > 0 && item.frame.type == VYOMA_FRAME_NOTICE && !strcmp(item.bytes, "a"));
	CHECK(read(supervisor, &item, sizeof(item)) < 0 && errno == EAGAIN);
}

static void answering(void)
{
	size_t len = sizeof(item.frame) + 3;
	int a = app_flags("a", STDIO | VYOMA_APP_SHELL);

	say(a, "@supervisor: spawn b\n");
	CHECK(read(supervisor, &item, sizeof(item)) > 0);
	memcpy(item.bytes, "\1no", 4);
	if (failed(FAULTY(write(supervisor, &item, len))))
		CHECK(write(supervisor, &item, len) == len);
	hears(a, lost_one("a") ? "" : "error: no\n");
}

static void dying_while_watched(void)
{
	int watcher = app("watcher");
	pid_t pid = fork();

	if (!pid) {
		app("a");
		say(watcher, "@supervisor: watch a\n");
		/* Left unread, so that the next line needs memory of its own. */
		arm();
		_exit(0);
	}
	reap(pid);
	fault->hit = status_in_round("watcher").dropped_in[VYOMA_DROP_NO_MEMORY];
	hears(watcher, lost_one("watcher") ? VYOMA_LINE_SYSTEM "up:a\n" :
					     VYOMA_LINE_SYSTEM "up:a\n" VYOMA_LINE_SYSTEM
							       "down:a how=exited status=0\n");
	CHECK(status_in_round("a").state == VYOMA_STATE_GONE);
}

TEST(the_supervisor_and_watchers)
{
	EXPECT_LT(0, each_fault_unsupervised(attaching));
	EXPECT_LT(0, each_fault(taking_a_notice));
	EXPECT_LT(0, each_fault(answering));
	EXPECT_LT(0, each_fault(dying_while_watched));
}

static void *image;
static off_t image_size;

/* It then works, or has left nothing behind that would keep the next round from loading it. */
static void loading(void)
{
	long ret;
	int fd;

	syscall(SYS_delete_module, "vyoma", O_NONBLOCK);
	ret = FAULTY(syscall(SYS_init_module, image, image_size, ""));
	if (failed(ret)) {
		CHECK(access("/dev/vyoma", F_OK) && access("/sys/kernel/vyoma", F_OK));
		return;
	}
	kill_app(idle_app((struct vyoma_register){ "a" }, &fd));
	CHECK(status_in_round("a").deaths == 1);
}

TEST(loading_the_module)
{
	int file = open("vyoma.ko", O_RDONLY);

	image_size = lseek(file, 0, SEEK_END);
	image = mmap(NULL, image_size, PROT_READ, MAP_PRIVATE, file, 0);
	EXPECT_LT(0, each_fault_unsupervised(loading));
}

TEST_HARNESS_MAIN
