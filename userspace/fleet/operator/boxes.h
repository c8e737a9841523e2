/* SPDX-License-Identifier: MIT */
/* What the operator has heard of each box. A box can say anything, but only of itself. */
#ifndef VYOMA_FLEET_BOXES_H
#define VYOMA_FLEET_BOXES_H

#include "fleet/format/report.h"

enum presence {
	BOX_UNKNOWN, /* to the broker */
	BOX_OFFLINE,
	BOX_SILENT, /* the broker takes it for connected, but it has not answered */
	BOX_ONLINE,
};

struct box {
	const char *name;
	enum presence presence;
	time_t since; /* when it came or went, on our own clock; or 0 */
	bool has_status;
	struct box_status status; /* its last, however old */
	struct transfer transfer; /* its size is 0 if there is none */
	char flaw[DETAIL_SIZE]; /* of its last status, if that could not be read */

	/* The answer to this command is kept, once it has come. */
	char awaited[VYOMA_FLEET_ID_SIZE];
	bool has_answer;
	struct answer answer;
};

/* In the order of the names. */
extern struct box *boxes;
extern size_t box_count;

/* Call it before session_start(). @heard, unless it is NULL, is told of each new status. */
void boxes_init(const struct vyoma_strings *names, void (*heard)(struct box *box));

/* Subscribes to each box, and pings it. Each connection needs that once. */
int boxes_follow(void);

/* The same, and then waits until each has answered or is known to be away, or until @deadline. */
int boxes_survey(int64_t deadline);

/* Waits for the retained messages of all that was followed up to the last boxes_follow(). */
int boxes_await_retained(void);

struct box *box_find(const char *name, size_t len);
void box_ping(const struct box *box);
void box_await(struct box *box, const char *command_text);

#endif
