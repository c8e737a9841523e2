/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * What the link reads of the lines that leave the box. Documentation/ioctls.rst is the manual.
 * Nothing here needs a kernel.
 *
 *   @FROM: STEP 0 NAME@BOX TEXT            a line or a reply
 *   @FROM#ID: STEP UNTIL NAME@BOX TEXT     a call, which the link answers as any app would
 *
 * STEP is a letter of enum vyoma_link_step. No other message reaches the link, so no app can forge
 * these.
 */
#ifndef _UAPI_LINUX_VYOMA_LINK_H
#define _UAPI_LINUX_VYOMA_LINK_H

#include <linux/vyoma_line.h>

#define VYOMA_LINK_NAME "link"

/* What stands between the sender and the text. */
#define VYOMA_OUTBOUND_FORMAT "%c %llu %s "
#define VYOMA_OUTBOUND_HEAD_MAX (VYOMA_ID_DIGITS + VYOMA_NAME_MAX + 4)

struct vyoma_outbound {
	struct vyoma_name from;
	struct vyoma_name to; /* NAME@BOX */
	__u8 step; /* enum vyoma_link_step */
	__u64 id; /* of a call */
	__u64 until_ms; /* a call's deadline, on CLOCK_MONOTONIC */
	const char *text;
	size_t len;
};

/* Returns whether @line, without its newline, is one that leaves the box. */
static inline bool vyoma_outbound_parse(struct vyoma_outbound *out, const char *line, size_t len)
{
	const char *end = line + len, *space;
	struct vyoma_head head;
	int skip = len ? vyoma_head_parse(&head, line, len) : 0;
	bool legal;

	if (skip <= 0 || len < (size_t)skip + 2 || line[skip + 1] != ' ')
		return false;
	out->from = head.target;
	out->step = (__u8)line[skip];
	out->id = head.to == VYOMA_TO_ANSWER ? head.id : 0;
	line += skip + 2;
	line += vyoma_head_id(&head, line, (size_t)(end - line), &legal);
	if (!legal || line == end || *line++ != ' ')
		return false;
	out->until_ms = head.id;
	space = (const char *)memchr(line, ' ', (size_t)(end - line));
	if (!space || !vyoma_address_parse(&out->to, line, (size_t)(space - line)))
		return false;
	out->text = space + 1;
	out->len = (size_t)(end - out->text);
	return true;
}

#endif
