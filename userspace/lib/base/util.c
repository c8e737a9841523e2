// SPDX-License-Identifier: MIT

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

#include "lib/base/util.h"

static _Thread_local char sentence[1024];

/* A text that is cut to a number of bytes can end in a part of a character, which JSON refuses. */
static void mend_utf8(char *text)
{
	while (*text) {
		unsigned char lead = *text;
		size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1, len = 1;

		while (len < size && (text[len] & 0xc0) == 0x80)
			len++;
		if (len < size)
			memset(text, '?', len);
		text += len;
	}
}

void vyoma_set_error(const char *format, ...)
{
	/* Apart from the sentence, so that the new one can quote the old. */
	char text[sizeof(sentence)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	mend_utf8(text);
	memcpy(sentence, text, sizeof(text));
}

const char *vyoma_error(void)
{
	return sentence;
}

void *vyoma_need(void *allocation)
{
	if (!allocation)
		errx(125, "out of memory");
	return allocation;
}

char *vyoma_format(const char *format, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vasprintf(&text, format, args);
	va_end(args);
	return vyoma_need(len < 0 ? NULL : text);
}

void vyoma_strings_add(struct vyoma_strings *list, const char *text)
{
	size_t used = list->count + 1; /* with the NULL */

	/* The room doubles at each power of two, so a long list is not copied again and again. */
	if (!(used & (used - 1)))
		list->items = vyoma_need(reallocarray(list->items, 2 * used, sizeof(char *)));
	list->items[list->count++] = vyoma_need(strdup(text));
	list->items[list->count] = NULL;
}

bool vyoma_strings_has(const struct vyoma_strings *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->items[i], text))
			return true;
	return false;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void vyoma_strings_sort(struct vyoma_strings *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof(char *), compare_strings);
}

void vyoma_strings_clear(struct vyoma_strings *list)
{
	while (list->count)
		free(list->items[--list->count]);
	free(list->items);
	list->items = NULL;
}

int vyoma_write_all(int fd, const void *data, size_t len)
{
	while (len) {
		ssize_t done = write(fd, data, len);

		if (done >= 0) {
			data = (const char *)data + done;
			len -= done;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return vyoma_fail(errno, "%m");
		}
	}
	return 0;
}

int64_t vyoma_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

int64_t vyoma_deadline(int timeout_ms)
{
	return timeout_ms < 0 ? VYOMA_NEVER : vyoma_now_ms() + timeout_ms;
}

int vyoma_ms_until(int64_t deadline)
{
	int64_t left = deadline - vyoma_now_ms();

	if (deadline == VYOMA_NEVER)
		return -1;
	if (left < 0)
		return 0;
	return left < INT_MAX ? (int)left : INT_MAX;
}

pthread_t vyoma_thread_start(void *(*work)(void *data), void *data)
{
	pthread_attr_t attr;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attr);
	pthread_attr_setsigmask_np(&attr, &all);
	errno = pthread_create(&thread, &attr, work, data);
	if (errno)
		err(125, "cannot start a thread");
	pthread_attr_destroy(&attr);
	return thread;
}
