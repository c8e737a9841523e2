// SPDX-License-Identifier: MIT
/*
 * Carries a device's bytes to its driver and back. Each way has a thread that waits
 * on whichever side is slower, so a full inbox holds the device up, and the reverse.
 * A poll loop would not do, as a write to hidraw always waits.
 *
 * The device stays open, and the threads run on, from one instance of the driver to the next.
 */

#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/log.h"
#include "lib/client/endpoint.h"
#include "run/device/adapter.h"
#include "run/device/device.h"
#include "run/device/frame.h"
#include "run/device/latency.h"
#include "run/device/serial.h"
#include "run/device/sysfs.h"

/* How long the last words of a dead driver may take to leave. */
#define DRAIN_SECS 2

/* How long we wait for a predecessor's runner to be done with that. */
#define BUSY_MS 3000

/* Longer than the 16 ms for which a USB adapter may sit on what it has. */
#define PAUSE_US 25000

/* The most that a character has: start, 8 of data, parity and 2 to stop. */
#define CHARACTER_BITS 12

static struct {
	struct vyoma_spec spec; /* the first instance's, as the threads outlive it */
	int end; /* of the driver's endpoint */
	int node;
	int hangup[2]; /* a pipe, of which the reading thread closes one end */
	bool tty, hid;
	long pause_us; /* a device is never silent this long in the middle of a line */
	long gap_us; /* the silence that ends a frame in hex mode */
	struct frame frame;
	pthread_t writer;
	bool writing;
} device = { .end = -1, .node = -1, .hangup = { -1, -1 } };

static void note(const char *what)
{
	__cleanup(freep) char *text = vyoma_format("%s: %s", what, vyoma_error());

	vyoma_log_once(device.spec.log, device.spec.log_size, text);
}

/* It asks sysfs, since merely opening a node can arm a watchdog or rewind a tape. */
static bool is_of_class(const struct stat *st, const char *class)
{
	return S_ISCHR(st->st_mode) && sysfs_leads_to(st->st_rdev, "subsystem", class);
}

/* A tty's node appears a moment before it can be opened. */
static int open_node(const char *path, bool alone)
{
	int64_t deadline = vyoma_deadline(BUSY_MS);

	for (;; usleep(10000)) {
		if (device.node < 0)
			device.node = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
		if (device.node >= 0 && (!alone || !flock(device.node, LOCK_EX | LOCK_NB)))
			return 0;
		if (errno != ENXIO && errno != EBUSY && errno != EWOULDBLOCK)
			return vyoma_fail(errno, "cannot open %s: %m", path);
		if (!vyoma_ms_until(deadline))
			break;
	}
	if (errno == ENXIO)
		return vyoma_fail(errno, "%s has no device behind it: check the path", path);
	return vyoma_fail(EBUSY, "another program is using %s: stop that", path);
}

/* A row's gap is silence on the wire. The next byte must then arrive, and pass the port. */
static void choose_pauses(dev_t node, const struct vyoma_link *link)
{
	long character = CHARACTER_BITS * 1000000L / link->baud, latency;

	if (link->gap_ms)
		latency_shorten(node, character);
	latency = latency_us(node, character);
	device.pause_us = MAX(PAUSE_US, latency) + 4 * character;
	device.gap_us = link->gap_ms ? link->gap_ms * 1000L + character + latency : device.pause_us;
	device.pause_us = MAX(device.pause_us, device.gap_us);
}

/* Returns the node's events, or 0 if it stays silent. A negative timeout is none. */
static int poll_node(long timeout_us)
{
	struct timespec timeout = { timeout_us / 1000000, timeout_us % 1000000 * 1000 };
	struct pollfd node = { .fd = device.node, .events = POLLIN };

	while (ppoll(&node, 1, timeout_us < 0 ? NULL : &timeout, NULL) < 0 && errno == EINTR)
		;
	return node.revents;
}

/*
 * A device that is heard at once may have been in the midst of a line when it was opened. And
 * what came before new @settings was taken at the wrong rate, or edited as a typed line.
 */
static size_t count_doubtful_bytes(bool settings)
{
	int early = 0;

	if (settings)
		ioctl(device.node, FIONREAD, &early);
	return early ?: poll_node(device.pause_us) != 0;
}

/* Only now is it known what kind of node the row has got, if any. */
static int check_keys(const struct vyoma_link *link)
{
	const char *key = link->dtr ? "dtr" : link->rts ? "rts" : link->rs485 ? "rs485" : NULL;

	if (link->gap_ms && device.hid)
		key = "gap_ms";
	if (!key || device.tty)
		return 0;
	return vyoma_fail(ENOTTY, "%s is no serial port: remove %s from the row",
			  link->node ?: "the device", key);
}

static int set_up_node(const struct vyoma_link *link)
{
	bool ours = link->mode != VYOMA_MODE_NODE;
	struct stat st;
	int err;

	if (stat(link->node, &st))
		return vyoma_fail(errno, "cannot open %s: %m", link->node);
	if (!S_ISCHR(st.st_mode) && (ours || !S_ISBLK(st.st_mode)))
		return vyoma_fail(EINVAL, "%s is not a character device: check the path",
				  link->node);
	device.hid = is_of_class(&st, "hidraw");
	if (!ours && !device.hid && !is_of_class(&st, "tty"))
		return 0;
	err = adapter_check(st.st_rdev, link) ?: open_node(link->node, ours);
	device.tty = !err && (isatty(device.node) || is_of_class(&st, "tty"));
	if (device.tty)
		err = serial_set_up(device.node, link);
	if (err < 0)
		return err;
	if (!ours && err)
		serial_discard_input(device.node);
	if (ours)
		choose_pauses(st.st_rdev, link);
	if (ours && device.tty)
		serial_guard(device.node, true);
	if (ours && (device.tty || (device.hid && link->mode == VYOMA_MODE_LINES)))
		device.frame.doubtful = count_doubtful_bytes(err);
	return 0;
}

/* The greeting goes in before the driver has its name, and so before any other line. */
static int greet(const struct run *run)
{
	__cleanup(freep) char *line =
		vyoma_format(VYOMA_LINE_ATTACHED "%s\n", run->spec.link.greeting);

	device.end = ioctl(run->endpoint, VYOMA_IOC_RUNNER, VYOMA_RUNNER_DEVICE);
	if (device.end < 0)
		return vyoma_endpoint_refused();
	return run->spec.flags & VYOMA_APP_STDIO ? vyoma_write_all(device.end, line, strlen(line)) :
						   0;
}

/* Returns 0 if nothing came in time, and a negative number once the device has gone. */
static ssize_t read_node(char *bytes, size_t size, long timeout_us)
{
	for (;;) {
		int events = poll_node(timeout_us);
		ssize_t len;

		if (!events)
			return 0;
		len = read(device.node, bytes, size);
		if (len > 0)
			return len;
		/* With nothing to give, an unplugged hidraw still says "try again". */
		if (!len || errno != EAGAIN || events & (POLLHUP | POLLERR))
			return -1;
	}
}

/* One report; or, as hex from a serial port, all up to a gap. */
static ssize_t read_piece(char *bytes, bool hex)
{
	ssize_t len = read_node(bytes, FRAME_BYTES_MAX, -1), more = len;

	while (hex && !device.hid && more > 0 && len < FRAME_BYTES_MAX) {
		more = read_node(bytes + len, FRAME_BYTES_MAX - len, device.gap_us);
		len += more > 0 ? more : 0;
	}
	/* A report of text is filled up with NULs. */
	while (!hex && device.hid && len > 0 && !bytes[len - 1])
		len--;
	return len;
}

static void *carry_in(void *data)
{
	static char bytes[FRAME_BYTES_MAX], lines[FRAME_LINES_SIZE(FRAME_BYTES_MAX)];
	bool hex = device.spec.link.mode == VYOMA_MODE_HEX;
	ssize_t len;

	device.frame.prompt = device.spec.link.prompt;
	while ((len = read_piece(bytes, hex)) >= 0) {
		if (vyoma_write_all(device.end, lines,
				    hex ? frame_hex(&device.frame, lines, bytes, len) :
					  frame_text(&device.frame, lines, bytes, len)))
			break;
		if (frame_doubts_prompt(&device.frame) && !poll_node(device.pause_us))
			frame_pause(&device.frame);
	}
	close(device.hangup[1]);
	return NULL;
}

static void *carry_out(void *data)
{
	static char bytes[FRAME_BYTES_SIZE(VYOMA_TEXT_MAX)];
	FILE *lines = vyoma_need(fdopen(device.end, "r"));
	__cleanup(freep) char *line = NULL;
	size_t capacity = 0;
	bool failing = false;
	ssize_t len;

	/* exit() may lock every stream, and would wait for our read. */
	__fsetlocking(lines, FSETLOCKING_BYCALLER);
	while ((len = getline(&line, &capacity, lines)) > 0) {
		len = frame_bytes(&device.spec.link, device.hid, bytes, line, len - 1);
		if (len >= 0)
			len = vyoma_write_all(device.node, bytes, len);
		if (len < 0)
			vyoma_endpoint_end(device.end, VYOMA_END_REFUSED);
		if (len < 0 && !failing)
			note("the device did not get a line");
		failing = len < 0;
	}
	if (device.tty)
		serial_drain(device.node);
	return NULL;
}

/* With no node, or in mode "node", there is only the greeting to carry, and @device is refused. */
static int attach_without_lines(const struct run *run)
{
	int err = device.tty ? serial_set_up(device.node, &run->spec.link) : 0;

	if (err >= 0)
		err = greet(run);
	closep(&device.end);
	device.end = -1;
	return err;
}

static int attach(const struct run *run)
{
	const struct vyoma_link *link = &run->spec.link;
	int err = 0;

	/* Root may have opened the port meanwhile, which raises them. */
	if (device.writing && device.tty)
		serial_set_modem_lines(device.node, link);
	if (device.writing)
		return ioctl(run->endpoint, VYOMA_IOC_ATTACH, device.end) ?
			       vyoma_endpoint_refused() :
			       0;
	if (!device.spec.log)
		vyoma_spec_copy(&device.spec, &run->spec);
	if (link->node && device.node < 0)
		err = set_up_node(link);
	err = err ?: check_keys(link);
	if (!link->node || link->mode == VYOMA_MODE_NODE)
		return err ?: attach_without_lines(run);
	err = err ?: greet(run);
	if (!err && pipe2(device.hangup, O_CLOEXEC))
		err = vyoma_fail(errno, "cannot make a pipe: %m");
	if (err)
		return err;
	device.writing = true;
	device.writer = vyoma_thread_start(carry_out, NULL);
	vyoma_thread_start(carry_in, NULL);
	return 0;
}

int device_attach(const struct run *run)
{
	int err = run->spec.link.greeting ? attach(run) : 0;

	if (err)
		note("cannot start");
	return err;
}

bool device_is_open(void)
{
	return device.node >= 0;
}

/* Not the node's own while a thread reads that, since the driver is to get the last bytes first. */
int device_hangup_fd(void)
{
	return device.writing ? device.hangup[0] : device.node;
}

static void drain(void)
{
	struct timespec deadline;

	vyoma_endpoint_end(device.end, VYOMA_END_INPUT);
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += DRAIN_SECS;
	if (!pthread_clockjoin_np(device.writer, NULL, CLOCK_MONOTONIC, &deadline))
		return;
	vyoma_set_error("it is too slow, or holds the line up");
	note("the device did not get the driver's last lines");
	if (device.tty)
		serial_discard_output(device.node);
}

void device_close(bool for_good)
{
	if (device.writing)
		drain();
	latency_restore();
	if (device.tty)
		serial_guard(device.node, false);
	if (device.tty && for_good)
		serial_hang_up_at_close(device.node);
}
