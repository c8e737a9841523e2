/* SPDX-License-Identifier: MIT */
/* Small things that every program needs. */
#ifndef VYOMA_UTIL_H
#define VYOMA_UTIL_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vyoma.h>

#ifndef ARRAY_SIZE /* the kselftest harness has these too */
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define __printf(string, first) __attribute__((format(printf, string, first)))
#endif
#define __cleanup(function) __attribute__((cleanup(function)))

static inline void freep(void *pointer)
{
	free(*(void **)pointer);
}

static inline void closep(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/*
 * The one error convention: a function that fails returns a negative errno, and
 * leaves a sentence for people in vyoma_error(), for the calling thread.
 */
#define vyoma_fail(code, ...)                  \
	({                                     \
		int failure = (code);          \
		vyoma_set_error(__VA_ARGS__);  \
		failure > 0 ? -failure : -EIO; \
	})

__printf(1, 2) void vyoma_set_error(const char *format, ...);

/* For the programs, which cannot go on without memory: these exit if there is none. */
void *vyoma_need(void *allocation);
__printf(1, 2) char *vyoma_format(const char *format, ...);

/* A list of strings that it owns, NULL-terminated once it has any. */
struct vyoma_strings {
	char **items;
	size_t count;
};

void vyoma_strings_add(struct vyoma_strings *list, const char *text);
bool vyoma_strings_has(const struct vyoma_strings *list, const char *text);
void vyoma_strings_sort(struct vyoma_strings *list);
void vyoma_strings_clear(struct vyoma_strings *list);

int vyoma_write_all(int fd, const void *data, size_t len);

/* The thread gets no signal. If it cannot be started, the program exits. */
pthread_t vyoma_thread_start(void *(*work)(void *data), void *data);

/* Milliseconds since boot: the clock of deadlines, whatever the date is. */
int64_t vyoma_now_ms(void);

#define VYOMA_NEVER INT64_MAX

/* The deadline of a timeout, which is negative for none. */
int64_t vyoma_deadline(int timeout_ms);

/* What is left until @deadline, as poll() takes it. */
int vyoma_ms_until(int64_t deadline);

#endif
