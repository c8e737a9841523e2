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

/* Returns once the line is in the inbox of every subscriber, of which there may be none. */
int vyoma_publish(const char *topic, const char *text, int timeout_ms);

/* Sends the bytes of a command. Returns the length of the reply, whatever its verdict. */
int vyoma_command(const void *bytes, size_t len, void *reply, size_t size, int timeout_ms);

/* For many lines, and for calls whose deadline the kernel keeps. One thread at a time. */
struct vyoma_connection;

int vyoma_connection_new(struct vyoma_connection **conn);
void vyoma_connection_free(struct vyoma_connection *conn);

int vyoma_connection_send(struct vyoma_connection *conn, const char *name, const char *text,
			  int timeout_ms);
int vyoma_connection_publish(struct vyoma_connection *conn, const char *topic, const char *text,
			     int timeout_ms);

/* Returns the length of *@reply, which is for the caller to free. */
int vyoma_connection_call(struct vyoma_connection *conn, const char *name, const char *text,
			  int timeout_ms, char **reply);

/* Its text lasts until the next vyoma_connection_next(). */
struct vyoma_outcome {
	unsigned long long id;
	int error; /* 0 for an answer, or a negative errno */
	const char *text; /* the answer; or the reason, as one word */
	size_t len;
};

/* Makes a call. If this succeeds, vyoma_connection_next() gives exactly one outcome with @id. */
int vyoma_connection_begin(struct vyoma_connection *conn, const char *name, const char *text,
			   int timeout_ms, unsigned long long id);

/* Polls readable when there may be more, once vyoma_connection_next() has timed out. */
int vyoma_connection_fd(const struct vyoma_connection *conn);
int vyoma_connection_next(struct vyoma_connection *conn, struct vyoma_outcome *outcome,
			  int timeout_ms);

/* Its strings last until the next call. */
struct vyoma_published {
	const char *topic;
	const char *text;
	size_t len;
};

struct vyoma_subscription;

int vyoma_subscription_new(struct vyoma_subscription **sub, const char *const *patterns,
			   size_t count);
void vyoma_subscription_free(struct vyoma_subscription *sub);

/* Polls readable when there may be more, once vyoma_subscription_next() has timed out. */
int vyoma_subscription_fd(const struct vyoma_subscription *sub);
int vyoma_subscription_next(struct vyoma_subscription *sub, struct vyoma_published *published,
			    int timeout_ms);

#define VYOMA_WATCH_EVENTS 1
#define VYOMA_WATCH_MESSAGES 2

enum vyoma_seen_type {
	VYOMA_SEEN_EVENT,
	VYOMA_SEEN_MESSAGE,
	VYOMA_SEEN_GAP, /* some were lost, most often because we were too slow */
};

/* The part that a message has in a call. */
enum vyoma_step {
	VYOMA_STEP_NONE,
	VYOMA_STEP_CALL,
	VYOMA_STEP_ANSWER,
	VYOMA_STEP_FAILURE, /* from "supervisor" to the caller, and the text is the reason */
};

/* Its strings last until the next call. */
struct vyoma_seen {
	enum vyoma_seen_type type;
	const char *name; /* what the event is about, or the sender */
	const char *to; /* the target, "/" and a topic, or "" */
	const char *text; /* the line of the events file, or the message */
	size_t len;
	enum vyoma_step step;
	const char *tag; /* of that call, or "" */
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
