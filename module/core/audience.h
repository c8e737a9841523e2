/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_CORE_AUDIENCE_H
#define VYOMA_CORE_AUDIENCE_H

#include <linux/spinlock.h>
#include <linux/vyoma_line.h>

struct vyoma_member {
	struct vyoma_app *app; /* holds a reference */
	struct vyoma_audience *audience;
	u32 line; /* the number of the last line that its view has been given */
	bool following; /* its view takes in new lines by itself */
};

/*
 * The apps that get one sender's broadcasts or topic lines, and the log that they share.
 * Only the sender uses it, except that a member's inbox can stop following the log.
 */
struct vyoma_audience {
	spinlock_t lock; /* guards these three against members that stop following */
	struct vyoma_chunk *log;
	u32 lines; /* counts all that were ever sent */
	u32 unfollowed;

	u32 followed;
	u32 count, capacity;
	u32 gathered; /* so far, while the members are being listed anew */
	struct vyoma_member *members;
	u64 generation; /* of the names or subscriptions that they were found in; 0 for none */

	u8 uses; /* what the sender's grants allow for the topic in the head */
	u8 head_len;
	char head[sizeof(VYOMA_LINE_TOPIC) + VYOMA_TOPIC_MAX]; /* goes before each line */
};

enum vyoma_audience_kind {
	VYOMA_AUDIENCE_TOPIC,
	VYOMA_AUDIENCE_BROADCAST,
	VYOMA_AUDIENCE_HEADED, /* those who read a broadcast with its sender's name */
	VYOMA_AUDIENCES,
};

#endif
