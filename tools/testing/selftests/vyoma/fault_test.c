// SPDX-License-Identifier: MIT
/* What each call has done when one of its allocations or user copies fails: see injection.h. */

#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <kselftest_harness.h>

#include "check.h"
#include "injection.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1400 /* for the debug kernel, under emulation */

#define STDIO VYOMA_APP_STDIO
#define LONG_LINE 20000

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
		/* Or the module's worker, whose allocations do not fail, might record the death. */
		CHECK(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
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

#define KEEPS (VYOMA_GRANT_PUBLISH | VYOMA_GRANT_RETAIN)

static int with_topics(const char *name, unsigned int flags, unsigned int uses)
{
	struct vyoma_register reg = { .flags = STDIO | flags };

	snprintf(reg.name, sizeof(reg.name), "%s", name);
	return app_granted(reg, GRANTS({ "t/#", uses }));
}

/* Each of @sent lines was read, or counted for want of memory. */
static void gets_or_counts(int fd, const char *name, size_t sent)
{
	size_t lost = status_in_round(name).dropped_in[VYOMA_DROP_NO_MEMORY];

	felt(lost);
	CHECK(count_of(heard_all(fd), VYOMA_LINE_TOPIC) + lost == sent);
}

/* The grant before it stays whole, or is wholly replaced. */
static void granting(void)
{
	struct vyoma_grant grants[] = { { "t/+", VYOMA_GRANT_USES },
					{ "t/1/#", VYOMA_GRANT_SUBSCRIBED } };
	struct vyoma_grant_list list = { (uintptr_t)grants, ARRAY_SIZE(grants) };
	int fd = open_device();
	bool refused;

	grant(fd, GRANTS({ "t/before", VYOMA_GRANT_SUBSCRIBED }));
	refused = failed(FAULTY(ioctl(fd, VYOMA_IOC_GRANT, &list)));
	CHECK(!ioctl(fd, VYOMA_IOC_REGISTER, &(struct vyoma_register){ "a", .flags = STDIO }));
	CHECK(usage_of("a").subscriptions == (refused ? 1 : 2));
}

static void reserving_with_a_grant(void)
{
	struct vyoma_control reserve = { "held", .op = VYOMA_CONTROL_RESERVE, .flags = STDIO };
	int fd = open_device();

	grant(fd, GRANTS({ "t/#", VYOMA_GRANT_SUBSCRIBED }));
	/* Even one that fails can have used the grant up. */
	if (failed(FAULTY(ioctl(fd, VYOMA_IOC_CONTROL, &reserve)))) {
		grant(fd, GRANTS({ "t/#", VYOMA_GRANT_SUBSCRIBED }));
		CHECK(!ioctl(fd, VYOMA_IOC_CONTROL, &reserve));
	}
	CHECK(usage_of("held").subscriptions == 1);
	CHECK(!CONTROL("held", .op = VYOMA_CONTROL_RELEASE));
}

/* A subscriber comes to two kept lines, in the way that the subject says. */
static void subscribing(void)
{
	int old = strcmp(subject, "heir") ? -1 : app("a"), a = open_device();
	struct vyoma_register reg = { "a", .flags = STDIO | (old < 0 ? 0 : VYOMA_APP_HEIR) };
	bool by_command = !strcmp(subject, "command");
	char done[sizeof(VYOMA_LINE_DONE)];

	say(with_topics("b", 0, KEEPS), "@/t/1: x\n@/t/2: x\n");
	grant(a, GRANTS({ "t/#", by_command ? VYOMA_GRANT_SUBSCRIBE : VYOMA_GRANT_SUBSCRIBED }));
	if (by_command || old >= 0)
		CHECK(!ioctl(a, VYOMA_IOC_REGISTER, &reg));
	if (by_command) {
		faulty_say(a, "@supervisor: subscribe t/+\n");
	} else if (old >= 0) {
		offer();
		say(old, "@supervisor: done\n");
		FAULTY(read(a, done, sizeof(done)));
	} else {
		faulty_ioctl(a, VYOMA_IOC_REGISTER, &reg);
	}
	if (felt(!usage_of("a").subscriptions))
		hears(a, lost_one("a") ? "" : "error: out of memory\n");
	else
		gets_or_counts(a, "a", 2);
}

/* A short line and a long one, each on a topic of its own, to two subscribers. */
static void publishing(void)
{
	static char text[2 * LONG_LINE];
	bool keeps = !strcmp(subject, "kept");
	int a = with_topics("a", 0, keeps ? KEEPS : VYOMA_GRANT_PUBLISH);
	int b = with_topics("b", 0, VYOMA_GRANT_SUBSCRIBED);
	int c = with_topics("c", 0, VYOMA_GRANT_SUBSCRIBED);
	struct vyoma_usage usage;

	sprintf(text, "@/t/1: 1\n@/t/2: %0*d\n", LONG_LINE, 2);
	faulty_say(a, text);
	gets_or_counts(b, "b", 2);
	gets_or_counts(c, "c", 2);
	usage = usage_in_round("a");
	CHECK(usage.published == 2 && !usage.unheard && usage.kept == (keeps ? 2 : 0));
	CHECK(status_in_round("a").lines_out == 2);
}

static void keeping_nothing_of_a_failed_write(void)
{
	int a = with_topics("a", 0, KEEPS);
	bool refused;

	with_topics("b", 0, VYOMA_GRANT_SUBSCRIBED);
	refused = failed(FAULTY(write(a, "@/t: x\n", 7)));
	CHECK(usage_of("a").kept == !refused && usage_in_round("a").published == !refused);
}

static void asking_about_topics(void)
{
	char text[8] = "";
	struct vyoma_usage usage = { "a", (uintptr_t)text, sizeof(text) };
	struct vyoma_kept kept = { "", (uintptr_t)text, sizeof(text) };
	bool of_usage = !strcmp(subject, "usage");

	say(with_topics("a", 0, VYOMA_GRANT_USES), "@/t: kept\n");
	if (of_usage)
		faulty_ioctl(open_device(), VYOMA_IOC_USAGE, &usage);
	else
		faulty_ioctl(open_device(), VYOMA_IOC_KEPT, &kept);
	CHECK(!strcmp(text, of_usage ? "t/#\n" : "kept"));
}

static int each_subject(void (*round)(void), const char *const *subjects)
{
	int unfelt = 0;

	for (; (subject = *subjects); subjects++)
		unfelt += !each_fault(round);
	subject = "";
	return unfelt;
}

#define EXPECT_EACH_FELT(round, ...) \
	EXPECT_EQ(0, each_subject(round, (const char *const[]){ __VA_ARGS__, NULL }))

TEST(using_topics)
{
	EXPECT_EACH_FELT(granting, "grant");
	EXPECT_EACH_FELT(subscribing, "start", "command", "heir");
	EXPECT_EACH_FELT(publishing, "not kept", "kept");
	EXPECT_EACH_FELT(keeping_nothing_of_a_failed_write, "one line");
	EXPECT_EACH_FELT(asking_about_topics, "usage", "kept");
	EXPECT_EACH_FELT(reserving_with_a_grant, "reserve");
}

/* The one outcome of the one call that "a" has made. */
static void has_outcome(int a, const char *outcome)
{
	CHECK(!strcmp(awaited(a), outcome));
	hears(a, "");
	CHECK(usage_in_round("a").calls_made == 1);
	CHECK(usage_in_round("a").calls_failed == !!strstr(outcome, VYOMA_LINE_FAILED));
}

static int caller(void)
{
	int a = app("a");

	say(a, "@supervisor: deadline 600000\n");
	return a;
}

static void calling(void)
{
	int a = caller(), b = app("b");

	faulty_say(a, "@b?1: x\n");
	CHECK(!strcmp(heard_all(b), "x\n"));
	say(b, "@reply: y\n");
	has_outcome(a, VYOMA_LINE_ANSWER "1:y\n");
}

/* The subject is the reason for which the call fails. */
static void calling_in_vain(void)
{
	char outcome[64];
	int a = caller();

	app("b");
	app_flags("mute", 0);
	if (!strcmp(subject, "timeout"))
		say(a, "@supervisor: deadline 1\n");
	faulty_say(a, !strcmp(subject, "timeout") ? "@b?1: x\n" :
		      !strcmp(subject, "denied")  ? "@mute?1: x\n" :
						    "@nobody?1: x\n");
	sprintf(outcome, VYOMA_LINE_FAILED "1:%s\n", subject);
	has_outcome(a, outcome);
}

static void calling_as_an_heir(void)
{
	int old = app("a"), heir = heir_of_a(0), b = app("b");

	say(heir, "@supervisor: deadline 600000\n");
	faulty_say(heir, "@b?1: x\n");
	offer();
	say(old, "@supervisor: done\n");
	hears(heir, VYOMA_LINE_DONE "\n");
	CHECK(!strcmp(awaited(b), "x\n"));
	say(b, "@reply: y\n");
	has_outcome(heir, VYOMA_LINE_ANSWER "1:y\n");
}

/* What the call's head has room for is written once, however often its read fails. */
static void reading_a_call(void)
{
	int a = caller(), b = app_flags("b", STDIO | VYOMA_APP_SHOW_SENDER);
	char text[64] = "";

	say(a, "@b?1: x\n");
	if (failed(FAULTY(read(b, text, sizeof(text) - 1))))
		CHECK(read(b, text, sizeof(text) - 1) > 0);
	say(b, "%s", text);
	has_outcome(a, VYOMA_LINE_ANSWER "1:x\n");
}

static void answering_a_call(void)
{
	int a = caller(), b = app("b");

	say(a, "@b?1: x\n");
	hears(b, "x\n");
	faulty_say(b, "@reply: y\n");
	has_outcome(a,
		    lost_one("a") ? VYOMA_LINE_FAILED "1:no-memory\n" : VYOMA_LINE_ANSWER "1:y\n");
}

/* The callee has no memory from its fault on, and its death needs none. */
static void dying_with_a_call(void)
{
	int a = caller();
	pid_t pid = fork();

	if (!pid) {
		int b = app("b");

		say(a, "@b?1: x\n");
		hears(b, "x\n");
		arm();
		_exit(0);
	}
	CHECK(!reap(pid));
	/* The dead cannot say how far they got, so the first fault is played, in both ways. */
	fault->hit = fault->nth == 1;
	has_outcome(a, VYOMA_LINE_FAILED "1:died\n");
}

/* A timer that cannot be replaced goes on as it was. */
static void setting_a_timer(void)
{
	int a = app("a");
	const char *got;

	say(a, "@supervisor: after 600000 t\n");
	faulty_say(a, subject);
	if (lost_one("a")) {
		hears(a, "");
	} else {
		got = awaited(a);
		if (!felt(!strcmp(got, "error: out of memory\n")))
			CHECK(!strcmp(got, VYOMA_LINE_TIMER "t\n"));
	}
	CHECK(usage_of("a").timers == 1);
}

TEST(using_calls_and_timers)
{
	EXPECT_EACH_FELT(calling, "call");
	EXPECT_EACH_FELT(calling_in_vain, "timeout", "denied", "not-running");
	EXPECT_EACH_FELT(calling_as_an_heir, "heir");
	EXPECT_EACH_FELT(reading_a_call, "read");
	EXPECT_EACH_FELT(answering_a_call, "answer");
	EXPECT_EACH_FELT(setting_a_timer, "@supervisor: every 1 t\n");
	EXPECT_EQ(0, each_fault(dying_with_a_call));
}

static void leaving_the_box(void)
{
	int a = app_with(with_far_peer("a")), link = app_with(as_link(0));

	faulty_say(a, subject);
	CHECK(count_of(heard_all(link), "far@box x\n") == 1);
}

static void entering_the_box(void)
{
	struct vyoma_inbound inbound = {
		"far@box",	  "a",
		(uintptr_t) "x",  .len = 1,
		.step = *subject, .deadline_ms = *subject == VYOMA_LINK_CALL ? 600000 : 0
	};
	int a = app("a"), link = app_with(as_link(0));

	faulty_ioctl(link, VYOMA_IOC_INBOUND, &inbound);
	CHECK(!strcmp(heard_all(a), "x\n"));
	CHECK(usage_of("link").calls == (*subject == VYOMA_LINK_CALL));
}

TEST(using_the_link)
{
	EXPECT_EACH_FELT(leaving_the_box, "@far@box: x\n", "@far@box?1: x\n");
	EXPECT_EACH_FELT(entering_the_box, "Line", "Call");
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
