// SPDX-License-Identifier: MIT

#include <fcntl.h>

#include "run/device/latency.h"
#include "run/device/sysfs.h"

/* An FTDI adapter sends what it has after so many milliseconds. */
#define TIMER "device/latency_timer"

/* A 16550 interrupts when it has so many bytes, or after a silence of four characters. */
#define TRIGGER "rx_trig_bytes"
#define TRIGGER_SILENCE 4

/* The file stays open, since its path can come to mean another device. */
static struct {
	int file;
	long value;
} original = { .file = -1 };

static int open_setting(dev_t tty, const char *name, int access)
{
	__cleanup(freep) char *path = sysfs_path(tty, name);

	return open(path, access | O_CLOEXEC);
}

/* Returns 0 if the port has no such setting. */
static long read_setting(dev_t tty, const char *name)
{
	__cleanup(closep) int file = open_setting(tty, name, O_RDONLY);
	char text[16] = "";

	return file >= 0 && read(file, text, sizeof(text) - 1) > 0 ? strtol(text, NULL, 10) : 0;
}

long latency_us(dev_t tty, long character_us)
{
	long trigger = read_setting(tty, TRIGGER);

	if (trigger > 1)
		return (trigger - 1 + TRIGGER_SILENCE) * character_us;
	return read_setting(tty, TIMER) * 1000;
}

/* A failure costs only speed, as latency_us() then tells the longer time. */
void latency_shorten(dev_t tty, long character_us)
{
	const char *name = read_setting(tty, TIMER) ? TIMER : TRIGGER;

	/* A fast UART has little to gain, and could not bear an interrupt for each byte. */
	if (latency_us(tty, character_us) <= 2000)
		return;
	original.value = read_setting(tty, name);
	original.file = open_setting(tty, name, O_WRONLY);
	if (original.file >= 0)
		dprintf(original.file, "1\n");
}

void latency_restore(void)
{
	if (original.file >= 0)
		dprintf(original.file, "%ld\n", original.value);
	closep(&original.file);
	original.file = -1;
}
