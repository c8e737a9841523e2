// SPDX-License-Identifier: MIT

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/klog.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "injection.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONSOLE_LEVEL 8 /* of klogctl() */
#define MODULE_AREA (512UL << 20)

struct fault *fault;
const char *subject = "";
int supervisor = -1;
struct supervisor_item item;

static int fail_nth, make_it_fail;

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

void arm(void)
{
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	make_it_fail = open("/proc/thread-self/make-it-fail", O_WRONLY);
	say(fail_nth, "%d", fault->nth);
	say(make_it_fail, "%d", fault->lasting);
}

void disarm(void)
{
	int saved = errno;
	char left;

	say(make_it_fail, "0");
	CHECK(pread(fail_nth, &left, 1, 0) == 1);
	say(fail_nth, "0");
	fault->hit = left == '0';
	errno = saved;
}

bool felt(bool so)
{
	CHECK(!so || fault->hit);
	fault->felt += so;
	return so;
}

bool failed(long ret)
{
	CHECK(ret >= 0 || errno == ENOMEM || errno == EFAULT);
	return felt(ret < 0);
}

long faulty_ioctl(int fd, unsigned long call, void *arg)
{
	long ret = FAULTY(ioctl(fd, call, arg));

	if (failed(ret))
		ret = ioctl(fd, call, arg);
	CHECK(ret >= 0);
	return ret;
}

void faulty_say(int fd, const char *text)
{
	long taken = FAULTY(write(fd, text, strlen(text)));

	if (failed(taken) || felt(taken < (long)strlen(text)))
		say(fd, "%s", text + (taken < 0 ? 0 : taken));
}

/* A name's counts outlive the rounds that came before this one. */
static struct vyoma_status earlier[32];
static struct vyoma_usage earlier_usage[ARRAY_SIZE(earlier)];

static void note_earlier_counts(void)
{
	int fd = open_device();

	memset(earlier, 0, sizeof(earlier));
	for (size_t i = 0; !ioctl(fd, VYOMA_IOC_STATUS, &earlier[i]); i++) {
		CHECK(i + 1 < ARRAY_SIZE(earlier));
		earlier[i + 1].id = earlier[i].id;
		earlier_usage[i] = usage_of(earlier[i].name);
	}
	close(fd);
}

struct vyoma_status status_in_round(const char *name)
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

struct vyoma_usage usage_in_round(const char *name)
{
	struct vyoma_usage now = usage_of(name);

	for (size_t i = 0; earlier[i].name[0]; i++) {
		if (strcmp(earlier[i].name, name) != 0)
			continue;
		now.published -= earlier_usage[i].published;
		now.unheard -= earlier_usage[i].unheard;
		now.calls_made -= earlier_usage[i].calls_made;
		now.calls_failed -= earlier_usage[i].calls_failed;
		now.calls_answered -= earlier_usage[i].calls_answered;
	}
	return now;
}

bool lost_one(const char *name)
{
	return felt(status_in_round(name).dropped_in[VYOMA_DROP_NO_MEMORY] == 1);
}

void hears(int fd, const char *text)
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

int each_fault_unsupervised(void (*round)(void))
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

int each_fault(void (*round)(void))
{
	if (supervisor < 0) {
		supervisor = ioctl(open_device(), VYOMA_IOC_SUPERVISE, 0);
		set_blocking(supervisor, false);
	}
	return each_fault_unsupervised(round);
}
