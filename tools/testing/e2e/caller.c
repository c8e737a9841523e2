// SPDX-License-Identifier: MIT
/* caller MODE TARGET [COUNT]: a program that reaches an app by libvyoma, for callers.sh. */

#include <assert.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "../random.h"
#include "lib/base/channel.h"
#include "lib/client/relay.h"

#define PATIENCE_MS 120000

static const char *target;
static long count;

static int must(int result)
{
	if (result < 0)
		errx(1, "%s", vyoma_error());
	return result;
}

/* The target is to answer "pong to" and the text. */
static void try_library(void)
{
	static char text[VYOMA_TEXT_MAX + 2];
	unsigned char bytes[64];
	char *reply;

	assert(vyoma_call(target, "", -1, &reply) == 8 && !strcmp(reply, "pong to "));
	memset(text, 'x', VYOMA_TEXT_MAX - 8);
	assert(vyoma_call(target, text, -1, &reply) == VYOMA_TEXT_MAX && !strcmp(reply + 8, text));
	memset(text, 'x', VYOMA_TEXT_MAX);
	assert(vyoma_send(target, text, 0) == 0);
	text[VYOMA_TEXT_MAX] = 'x';
	assert(vyoma_send(target, text, 0) == -EMSGSIZE);
	assert(vyoma_call("nobody", "x", -1, &reply) == -EACCES && !reply);
	assert(vyoma_command("\1M", 2, bytes, sizeof(bytes), -1) == -EACCES);
}

/* Prints the microseconds that a call takes. */
static void time_calls(void)
{
	int64_t began = vyoma_now_ms();

	for (long i = 0; i < count; i++) {
		__cleanup(freep) char *reply = NULL;

		must(vyoma_call(target, "hello", PATIENCE_MS, &reply));
		assert(!strcmp(reply, "pong to hello"));
	}
	printf("%ld\n", (long)(vyoma_now_ms() - began) * 1000 / count);
}

/* Sends 1, 2, 3 and so on until there is a file "stop", and prints the last. */
static void send_numbers(void)
{
	do {
		__cleanup(freep) char *text = vyoma_format("%ld", ++count);

		must(vyoma_send(target, text, PATIENCE_MS));
		usleep(5000);
	} while (access("stop", F_OK));
	printf("%ld\n", count);
}

/* The same, with calls to the counter of versions.c. */
static void call_counter(void)
{
	do {
		__cleanup(freep) char *reply = NULL, *expected = vyoma_format("x %ld", ++count);

		must(vyoma_call(target, "add x", PATIENCE_MS, &reply));
		if (strcmp(reply, expected) != 0)
			errx(1, "expected '%s', got '%s'", expected, reply);
	} while (access("stop", F_OK));
	printf("%ld\n", count);
}

static void *call_for_ever(void *unused)
{
	char *reply;

	must(vyoma_call(target, "wait", -1, &reply));
	errx(1, "it was answered");
}

static void hold_calls(void)
{
	while (count--)
		vyoma_thread_start(call_for_ever, NULL);
	pause();
}

/* From here on the target is a socket of the relay. */
static int result_on(int channel)
{
	__cleanup(freep) struct vyoma_relay_packet *answer = vyoma_relay_packet_new();
	int len;

	assert(poll(&(struct pollfd){ .fd = channel, .events = POLLIN }, 1, PATIENCE_MS) == 1);
	len = vyoma_relay_receive(channel, answer);
	assert(len > 0 || (len == 0 && !answer->result));
	close(channel);
	return answer->result;
}

static void say_nothing(void)
{
	assert(result_on(must(vyoma_channel_connect(AT_FDCWD, target))) == VYOMA_RELAY_AGAIN);
}

/* Sends sound and mangled requests, and prints how many must have arrived. */
static void send_noise(void)
{
	static const char *const starts[] = { "", "", "", "VYOMA_SYSTEM:", "@other: " };
	static char buf[VYOMA_TEXT_MAX + 64];
	struct vyoma_relay_packet *packet = vyoma_relay_packet_new();
	long sound = 0;

	while (count--) {
		int channel = must(vyoma_channel_connect(AT_FDCWD, target)), expected = 0;
		const char *start = PICK(starts);
		size_t len = stpcpy(buf, start) - buf,
		       more = below(16) ? below(6) : VYOMA_TEXT_MAX + 1;

		packet->op = below(8) ? VYOMA_RELAY_SEND : 3 * below(1000);
		packet->timeout_ms = PATIENCE_MS;
		random_text(buf + len, more, "abcdefg@: \r\n0");
		len += more;
		for (char *zero = buf; (zero = strchr(zero, '0')); zero++)
			*zero = '\0';
		if (packet->op != VYOMA_RELAY_SEND || len > VYOMA_TEXT_MAX || strlen(buf) != len)
			expected = -EPROTO;
		else if (strpbrk(buf, "\r\n") || *start == 'V')
			expected = -EINVAL;
		if (below(16)) {
			assert(!vyoma_relay_send(channel, packet, buf, len));
		} else {
			assert(send(channel, packet, 1 + below(sizeof(*packet) - 1), 0) > 0);
			expected = -EPROTO;
		}
		assert(result_on(channel) == expected);
		sound += !expected;
	}
	printf("%ld\n", sound);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *word;
		void (*run)(void);
	} modes[] = {
		{ "library", try_library }, { "time", time_calls }, { "send", send_numbers },
		{ "count", call_counter },  { "hold", hold_calls }, { "idle", say_nothing },
		{ "noise", send_noise },
	};

	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(modes); i++) {
		if (strcmp(modes[i].word, argv[1]) != 0)
			continue;
		target = argv[2];
		count = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
		modes[i].run();
		return 0;
	}
	errx(2, "usage: caller MODE TARGET [COUNT]");
}
