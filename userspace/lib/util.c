// SPDX-License-Identifier: MIT

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

#include "util.h"

static _Thread_local char sentence[1024];

void vyoma_set_error(const char *format, ...)
{
	/* Apart from the sentence, so that the new one can quote the old. */
	char text[sizeof(sentence)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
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
	list->items = vyoma_need(reallocarray(list->items, list->count + 2, sizeof(char *)));
	list->items[list->count++] = vyoma_need(strdup(text));
	list->items[list->count] = NULL;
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

int vyoma_ms_until(int64_t deadline)
{
	int64_t left = deadline - vyoma_now_ms();

	if (deadline == VYOMA_NEVER)
		return -1;
	if (left < 0)
		return 0;
	return left < INT_MAX ? (int)left : INT_MAX;
}
