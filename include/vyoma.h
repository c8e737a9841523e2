/* SPDX-License-Identifier: MIT */
/*
 * libvyoma: talking to apps and to the supervisor from a program that is not an
 * app. Documentation/libvyoma.rst is the manual.
 *
 * A call that fails returns a negative errno, and vyoma_error() then says why.
 * A timeout is in milliseconds, or -1 for none.
 */
#ifndef VYOMA_H
#define VYOMA_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A sentence about the calling thread's last failure. */
const char *vyoma_error(void);

/* Returns once the line is in the app's inbox. */
int vyoma_send(const char *name, const char *text, int timeout_ms);

/* Returns the length of *@reply, which is for the caller to free. */
int vyoma_call(const char *name, const char *text, int timeout_ms, char **reply);

/* Sends the bytes of a command. Returns the length of the reply, whatever its verdict. */
int vyoma_command(const void *bytes, size_t len, void *reply, size_t size, int timeout_ms);

#define VYOMA_WATCH_EVENTS 1
#define VYOMA_WATCH_MESSAGES 2

enum vyoma_seen_type {
	VYOMA_SEEN_EVENT,
	VYOMA_SEEN_MESSAGE,
	VYOMA_SEEN_GAP, /* some were lost, most often because we were too slow */
};

/* Its strings last until the next call. */
struct vyoma_seen {
	enum vyoma_seen_type type;
	const char *name; /* what the event is about, or the sender */
	const char *to; /* the target, or "" */
	const char *text; /* the line of the events file, or the message */
	size_t len;
};

struct vyoma_watch;

int vyoma_watch_new(struct vyoma_watch **watch, unsigned int what);
void vyoma_watch_free(struct vyoma_watch *watch);

/* Polls readable when there may be more, once vyoma_watch_next() has timed out. */
int vyoma_watch_fd(const struct vyoma_watch *watch);
int vyoma_watch_next(struct vyoma_watch *watch, struct vyoma_seen *seen, int timeout_ms);

#ifdef __cplusplus
}
#endif

#endif
