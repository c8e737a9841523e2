/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * What passes between an operator and the boxes of a fleet, and on a box between the link and the
 * agent that checks commands. Documentation/fleet-format.rst is the manual. Nothing here needs a
 * kernel.
 */
#ifndef _UAPI_LINUX_VYOMA_FLEET_H
#define _UAPI_LINUX_VYOMA_FLEET_H

#include <linux/types.h>

/* The member "version" of every JSON object, and the first byte of a request. */
#define VYOMA_FLEET_VERSION 1

/* No box, and no level of a topic, can have this name. All topics here follow the prefix. */
#define VYOMA_FLEET_LEVEL "$fleet"

/* What an operator publishes. */
#define VYOMA_FLEET_TO VYOMA_FLEET_LEVEL "/to/%s/" /* the box, and then one of: */
#define VYOMA_FLEET_PING "ping"
#define VYOMA_FLEET_LOGS "logs"
#define VYOMA_FLEET_UPGRADE "upgrade/%s" /* the package's name */
#define VYOMA_FLEET_PACKAGE VYOMA_FLEET_LEVEL "/package/%s/" /* the SHA-256, and then: */
#define VYOMA_FLEET_PIECE "%u"
#define VYOMA_FLEET_SENT "sent"

/* What a box publishes. */
#define VYOMA_FLEET_FROM "%s/" VYOMA_FLEET_LEVEL "/" /* the box, and then one of: */
#define VYOMA_FLEET_ONLINE "online"
#define VYOMA_FLEET_STATUS "status"
#define VYOMA_FLEET_ANSWER "answer"
#define VYOMA_FLEET_TRANSFER "transfer"
#define VYOMA_FLEET_STOP "stop" /* and a level with the roll-out's id */

/*
 * The expiry of an "online" message. The broker counts it down, which tells the message's age
 * without the clock of the box.
 */
#define VYOMA_FLEET_ONLINE_SECS (10U * 365 * 24 * 3600)

#define VYOMA_FLEET_COMMAND_MAX 2040 /* with its signature */
#define VYOMA_FLEET_REPORT_MAX (120 << 10) /* of any message from a box */
#define VYOMA_FLEET_LOGS_MAX (64 << 10) /* of the text in one answer */
#define VYOMA_FLEET_FILE_MAX (320 << 20)
#define VYOMA_FLEET_PIECE_SIZE (32 << 10)

/* Tickets and ids are 16 bytes, and hashes and keys 32, all in lower-case hex. */
#define VYOMA_FLEET_ID_SIZE 33
#define VYOMA_FLEET_HASH_SIZE 65

static inline __u32 vyoma_fleet_pieces(__u32 size)
{
	return (size + VYOMA_FLEET_PIECE_SIZE - 1) / VYOMA_FLEET_PIECE_SIZE;
}

/* Only the last piece of a file is short. */
static inline __u32 vyoma_fleet_piece_len(__u32 size, __u32 piece)
{
	__u32 left = size - piece * VYOMA_FLEET_PIECE_SIZE;

	return left < VYOMA_FLEET_PIECE_SIZE ? left : VYOMA_FLEET_PIECE_SIZE;
}

/* Two FIFOs in the link's run folder, and the file in its spool folder that the pieces go to. */
#define VYOMA_FLEET_REQUESTS "fleet-requests"
#define VYOMA_FLEET_REPLIES "fleet-replies"
#define VYOMA_FLEET_PART "fleet-%s.part" /* the SHA-256 */

/* vyomad runs "vyoma-fleet --agent BOX KEY STATE SPOOL LOG LOG_SIZE", between the two FIFOs. */
#define VYOMA_FLEET_PROGRAM "vyoma-fleet"
#define VYOMA_FLEET_AGENT "--agent"

enum vyoma_fleet_step {
	VYOMA_FLEET_STEP_STATUS = 's',
	VYOMA_FLEET_STEP_CHECK = 'c', /* a command has come */
	VYOMA_FLEET_STEP_APPLY = 'a', /* the package of this command is whole */
	VYOMA_FLEET_STEP_STOP = 'x', /* its roll-out has failed on another box */
};

/* The link writes each to the FIFO in one piece. The agent trusts none of it. */
struct vyoma_fleet_request {
	__u8 version;
	__u8 step; /* enum vyoma_fleet_step */
	__u8 retained; /* the broker has kept the command, so the box may have seen it before */
	__u8 pad;
	__u16 number; /* for the verdict to repeat */
	__u16 len;
	char command[VYOMA_FLEET_COMMAND_MAX];
};

/*
 * The agent replies in lines. The link publishes three kinds, and one verdict ends each request:
 *
 *   status JSON
 *   answer JSON
 *   stop ROLLOUT
 *   verdict NUMBER LETTER [COMMAND ROLLOUT SHA256 SIZE]
 */
#define VYOMA_FLEET_VERDICT "verdict"

enum vyoma_fleet_verdict {
	VYOMA_FLEET_OVER = 'o', /* it is carried out or refused */
	VYOMA_FLEET_FETCH = 'f', /* it is a sound upgrade, and the four fields follow */
	VYOMA_FLEET_TAKEN = 't', /* its file is needed no more, and the four fields follow */
	VYOMA_FLEET_DAMAGED = 'd', /* the file is not what the command names */
	VYOMA_FLEET_BUSY = 'b', /* another upgrade is under way */
};

#endif
