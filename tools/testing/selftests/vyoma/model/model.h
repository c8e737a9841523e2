/* SPDX-License-Identifier: MIT */
/*
 * A model of what the manual promises, for apps whose inboxes never fill. It makes no system
 * call, and frees little. Each file calls only those that are listed before it here.
 */
#ifndef VYOMA_TEST_MODEL_H
#define VYOMA_TEST_MODEL_H

#include <linux/vyoma_topic.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "../check.h"

#define NAMES 4
#define GRANTS_MAX 4
#define SUBSCRIPTIONS_MAX 16
#define TIMERS 3
#define TOPICS 6

enum kind {
	NAMED,
	REPLY,
	BROADCAST,
	TOPIC,
	CALL,
	ANSWER,
	OWN, /* Vyoma's, as a kept line is too */
	ERROR, /* Vyoma's, with any reason */
};

struct line {
	enum kind kind;
	struct instance *from;
	const char *text;
	struct name *to; /* NAMED and CALL; for an ANSWER, the name in its head */
	int topic;
	struct call *call;
	TAILQ_ENTRY(line) node;
};

TAILQ_HEAD(queue, line);

struct call {
	const char *tag;
	struct instance *caller;
	struct instance *reader; /* who is to answer it */
	unsigned long long id; /* once a callee has been shown it */
	bool passed; /* to an heir, after it was read */
	bool over; /* it has its outcome */
};

enum timer {
	OFF,
	DISTANT, /* does not fire in this test */
	ONCE,
	EVERY
};

struct instance {
	struct name *name;
	struct instance *lineage;
	int fd;
	pid_t pid;
	unsigned int flags;
	bool dead, held; /* a reservation is both from its start */
	bool waiting; /* an heir waits until it has taken over */
	bool kept_due; /* and then gets its kept lines when it first reads or subscribes */
	const struct instance *predecessor; /* whose state it got */
	bool retired; /* it has handed over */

	struct queue inbox, unsent;
	struct queue failures; /* these and timers come in the background, at any place */
	enum timer timers[TIMERS];
	size_t begun; /* bytes that it has read of its first line */
	struct instance *buffered_from; /* the sender of its last read */
	unsigned int buffered; /* the lines that ended in that, less one */
	struct instance *asker;
	struct call *answering; /* what it read last, if that was a call */
	unsigned int open_calls, unread_calls; /* of its lineage: no outcome made, or none read */

	struct vyoma_grant grants[GRANTS_MAX + 1];
	struct subscription {
		const char *pattern;
		unsigned int since;
	} subscriptions[SUBSCRIPTIONS_MAX];
	int subscription_count;
	unsigned int named_since;

	/* By sender: inherited lines that it may not hear. The kernel counts them as it reads on. */
	unsigned int barred[NAMES];
};

struct name {
	char text[2];
	bool offered;
	unsigned int deaths, drops[VYOMA_DROP_COUNT];
	struct vyoma_usage usage; /* its five counters */
	struct instance *holder, *heir, *old; /* the last two run without the name */
	struct queue state;
};

struct kept {
	struct name *publisher; /* NULL if the topic has none */
	const char *text;
	unsigned int since;
};

/* What the steps have come to, to show that they get everywhere. */
struct tally {
	unsigned int read[ERROR + 1], failures, ticks;
	unsigned int kept, inherited, barred, handovers, passed_calls, withdrawn;
};

/* queue.c */
extern struct name names[NAMES];
extern struct tally tally;

/* Returns a number that is higher than any before, and so can tell what came first. */
unsigned int next_serial(void);
__attribute__((format(printf, 1, 2))) const char *text_of(const char *format, ...);
struct line *copy_of(struct line line);
void push(struct queue *queue, struct line line);
void drop(const struct line *line, enum vyoma_drop reason);
bool runs(const struct instance *app);
bool keeps_lines(const struct instance *app);

/* Who gets what is meant for this very instance: itself, its heir, or with NULL nobody. */
struct instance *addressee(struct instance *app);

/* topics.c */
extern const char *const topics[TOPICS]; /* sorted */
extern struct kept kept[TOPICS];

bool may_hear(const struct instance *app, int topic);
void publish(struct line line);
void subscribe(struct instance *app, const char *pattern);
void unsubscribe(struct instance *app, const char *pattern);
void give_kept(struct instance *app);
void give_kept_if_due(struct instance *app);
void prune_kept(const struct name *name);

/* calls.c */
struct call *call_new(struct instance *caller, const char *tag);
void call_send(struct line line);
void call_refuse(struct line line, enum vyoma_drop reason);
void call_answer(struct line line);
void call_expire(struct call *call);
void call_drop_unread(const struct line *line);

/* A call that is read, and that nobody lives to wait for, fails at a time of the kernel's choice. */
bool is_orphan(const struct call *call);
unsigned int orphans_of(const struct name *name);

/* What @app has read and not answered goes to @heir, or fails if that is NULL. */
void calls_pass(struct instance *app, struct instance *heir);

/* lines.c */
void route(struct line line);

/* Empties an inbox. Whole messages go to @successor if there is one, and the rest is dropped. */
void bequeath(struct instance *app, struct instance *successor, bool is_heir);

/* reads.c */
bool has_input(const struct instance *app);

/* Whether the model knows each byte that is to come, so that a read may stop inside a line. */
bool is_foreseen(const struct instance *app);

/* Ends the test unless one read can return these bytes, which a NUL follows. */
void check_read(struct instance *app, const char *got, size_t len);

/* lives.c */
struct instance *instance_new(struct name *name, unsigned int flags);
void spawn(struct instance *app);
void release(struct name *name);
void offer(struct name *name);
void take_over(struct name *name, bool with_state);
void die(struct instance *app);

#endif
