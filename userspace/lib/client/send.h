/* SPDX-License-Identifier: MIT */
/* Sending one line from a tool, to a name or a topic, and saying why that failed. */
#ifndef VYOMA_LIB_SEND_H
#define VYOMA_LIB_SEND_H

#include <linux/vyoma_text.h>

#include "lib/client/tool.h"

/* Fails unless @text can be a message. */
int vyoma_check_text(const char *text);

/* Copies @text and its NUL for the program to free, and returns @len. It may hold other NULs. */
int vyoma_copy_text(char **copy, const char *text, size_t len);

/* Each of these puts a failure into words, and returns its negative errno. */
int vyoma_fail_dropped(const char *name, enum vyoma_drop reason);
int vyoma_fail_unanswered(const char *name);

/*
 * Each returns once the line is in every inbox that it is for. After a failure, close the tool:
 * the line may still be waiting for room. vyoma_tool_send() takes folded and checked arguments.
 */
int vyoma_tool_send(const struct vyoma_tool *tool, const char *name, const char *text,
		    int64_t deadline);

/* This one checks its arguments, and opens the tool if it must. */
int vyoma_tool_publish(struct vyoma_tool *tool, const char *topic, const char *text,
		       int timeout_ms);

#endif
