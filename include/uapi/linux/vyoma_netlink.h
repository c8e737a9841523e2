/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* The generic netlink family, which only multicasts. See Documentation/events.rst. */
#ifndef _UAPI_LINUX_VYOMA_NETLINK_H
#define _UAPI_LINUX_VYOMA_NETLINK_H

#define VYOMA_NL_FAMILY "vyoma"
#define VYOMA_NL_VERSION 1
#define VYOMA_NL_EVENTS "events"
#define VYOMA_NL_MESSAGES "messages" /* needs CAP_SYS_ADMIN */

/* An attribute cannot hold the longest message, so text comes in pieces of this size. */
#define VYOMA_NL_PIECE 32768

enum vyoma_nl_cmd {
	VYOMA_NL_CMD_EVENT = 1,
	VYOMA_NL_CMD_MESSAGE,
};

enum vyoma_nl_attr {
	VYOMA_NL_A_NAME = 1, /* string: the event's NAME, or the sender */
	VYOMA_NL_A_TO, /* string: the target, if there is one; a topic has its "/" */
	VYOMA_NL_A_TEXT, /* bytes, repeated: the line of the events file, or the message */
	VYOMA_NL_A_LOST, /* flag: the kernel had no memory for one or more before this */
	VYOMA_NL_A_STEP, /* u8: enum vyoma_nl_step, if the message is part of a call */
	VYOMA_NL_A_TAG, /* string: that call's tag */
	VYOMA_NL_A_COUNT,
};

enum vyoma_nl_step {
	VYOMA_NL_STEP_CALL = 1,
	VYOMA_NL_STEP_ANSWER,
	VYOMA_NL_STEP_FAILURE, /* from "supervisor" to the caller, and the text is the reason */
};

#endif
