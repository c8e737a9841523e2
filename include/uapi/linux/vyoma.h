/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The ioctls of /dev/vyoma. Documentation/ioctls.rst is their manual.
 *
 * Every struct has the same layout for 32-bit and 64-bit callers. Padding,
 * unknown flags and fields marked "out" must be zero on the way in.
 */
#ifndef _UAPI_LINUX_VYOMA_H
#define _UAPI_LINUX_VYOMA_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define VYOMA_RELEASE "0.2.0"

/* A program needs the very ABI that it was built for, and that revision or a later one. */
#define VYOMA_ABI 2
#define VYOMA_REVISION 4

#define VYOMA_NAME_MAX 128
#define VYOMA_NAME_SIZE 136 /* a name and its NUL, rounded up to 8 */
#define VYOMA_TEXT_MAX 65536
#define VYOMA_PREFIX_SIZE 32
#define VYOMA_APPS_MAX 16384
#define VYOMA_PEERS_MAX 256
#define VYOMA_WATCHES_MAX 1024
#define VYOMA_TOPIC_MAX 128
#define VYOMA_TOPIC_LEVELS 16
#define VYOMA_PATTERNS_MAX 1024 /* to which an app subscribes, and in each list of a manifest */
#define VYOMA_GRANTS_MAX (4 * VYOMA_PATTERNS_MAX)
#define VYOMA_KEPT_MAX 4096 /* topics of one app */
#define VYOMA_TAG_MAX 32
#define VYOMA_CALLS_MAX 1024 /* of one app, whose outcomes it has yet to read */
#define VYOMA_DEADLINE_MS 5000 /* of a call, unless its caller has set another */
#define VYOMA_BOX_MAX 63
#define VYOMA_REMOTES_MAX 4096 /* senders on other boxes whose lines or calls are still here */
#define VYOMA_TIMERS_MAX 256
#define VYOMA_SOCKETS_MAX 16384 /* confined ones that report to one pipe */
#define VYOMA_RATE_MAX 1000000000
#define VYOMA_WATCHDOG_MAX 86400
#define VYOMA_INBOX_MIN (4 << 10)
#define VYOMA_INBOX_DEFAULT (256 << 10)
#define VYOMA_INBOX_MAX (256 << 20)
#define VYOMA_STATE_MAX (1 << 20) /* of the text that one handover carries */
#define VYOMA_STATE_LINES_MAX (1 << 18)

/* Why a line was dropped; vyoma_text.h has the word for each. */
enum vyoma_drop {
	VYOMA_DROP_NONE,
	VYOMA_DROP_NOT_RUNNING,
	VYOMA_DROP_DENIED,
	VYOMA_DROP_TOO_LONG,
	VYOMA_DROP_STRAY_CR,
	VYOMA_DROP_UNTERMINATED,
	VYOMA_DROP_FORGED,
	VYOMA_DROP_NO_SENDER,
	VYOMA_DROP_NO_DEVICE,
	VYOMA_DROP_STUCK,
	VYOMA_DROP_DEADLOCK,
	VYOMA_DROP_OLDEST,
	VYOMA_DROP_FULL,
	VYOMA_DROP_UNREAD,
	VYOMA_DROP_CLOSED,
	VYOMA_DROP_NO_MEMORY,
	VYOMA_DROP_REFUSED,
	VYOMA_DROP_BUFFERED,
	VYOMA_DROP_TIMEOUT,
	VYOMA_DROP_LATE,
	VYOMA_DROP_TOO_MANY,
	VYOMA_DROP_COUNT,
};

#define VYOMA_DROP_SLOTS 24

#define VYOMA_HOW_KILLED 'K'
#define VYOMA_HOW_FAULT 'F'
#define VYOMA_HOW_EXITED 'E'

enum vyoma_fault {
	VYOMA_FAULT_OTHER,
	VYOMA_FAULT_MEMORY,
	VYOMA_FAULT_FETCH,
	VYOMA_FAULT_ILLEGAL,
	VYOMA_FAULT_PROTECTION,
	VYOMA_FAULT_ALIGNMENT,
	VYOMA_FAULT_COUNT,
};

struct vyoma_death {
	__aligned_u64 uptime_ns;
	__aligned_u64 addr; /* fault */
	__u32 status; /* exited */
	__u8 how; /* VYOMA_HOW_*, or 0 for no death */
	__u8 kind; /* fault: enum vyoma_fault */
	__u8 signal; /* killed or fault; 0 for a WebAssembly trap */
	__u8 pad;
	char by[VYOMA_NAME_SIZE]; /* killed */
};

/* What the daemon records about a driver. */
enum vyoma_device_event {
	VYOMA_DEVICE_RESTARTED = 1,
	VYOMA_DEVICE_RESTART_FAILED,
	VYOMA_DEVICE_ATTACHED,
	VYOMA_DEVICE_DETACHED,
	VYOMA_DEVICE_SWEPT,
	VYOMA_DEVICE_START_FAILED,
	VYOMA_DEVICE_EVENT_COUNT,
};

struct vyoma_version {
	__u32 abi;
	char release[24];
	__u32 revision; /* counts the additions to that ABI */
};

#define VYOMA_APP_STDIO (1 << 0) /* may send and receive */
#define VYOMA_APP_SHELL (1 << 1) /* may use the privileged line commands */
#define VYOMA_APP_PEERS (1 << 2) /* reaches only the listed peers */
#define VYOMA_APP_SHOW_SENDER (1 << 3) /* messages arrive as "@SENDER: text" */
#define VYOMA_APP_DROP_OLDEST (1 << 4) /* a full inbox makes nobody wait */
#define VYOMA_APP_NOTIFY (1 << 5) /* ready only once it says so */
#define VYOMA_APP_TOOL (1 << 6) /* unlisted, with a generated name */
#define VYOMA_APP_HOLD (1 << 7) /* its inbox outlives it, for its successor */
#define VYOMA_APP_MANAGED (1 << 8) /* the supervisor follows it, and its runner logs */
#define VYOMA_APP_HEIR (1 << 9) /* waits beside the name's holder, for a handover */
#define VYOMA_APP_LINK (1 << 10) /* carries lines to and from other boxes: see vyoma_link.h */
#define VYOMA_APP_FLAGS ((1 << 11) - 1)

struct vyoma_register {
	char name[VYOMA_NAME_SIZE]; /* empty for a tool */
	char reply_prefix[VYOMA_PREFIX_SIZE];
	__aligned_u64 peers; /* points to char[peer_count][VYOMA_NAME_SIZE] */
	__u32 peer_count;
	__u32 flags; /* VYOMA_APP_* */
	__u32 inbox; /* bytes; 0 for the default */
	__u32 rate; /* messages a second; 0 for any */
	__u32 watchdog_secs; /* 0 for none */
	__u32 tag; /* any number, for STATUS to give back */
};

#define VYOMA_GRANT_PUBLISH (1 << 0)
#define VYOMA_GRANT_SUBSCRIBE (1 << 1) /* it may, by a line command */
#define VYOMA_GRANT_SUBSCRIBED (1 << 2) /* it may, and is from its start */
#define VYOMA_GRANT_RETAIN (1 << 3) /* what it may publish there is kept */
#define VYOMA_GRANT_USES ((1 << 4) - 1)

struct vyoma_grant {
	char pattern[VYOMA_NAME_SIZE];
	__u32 uses; /* VYOMA_GRANT_* */
	__u32 pad;
};

/* The topics of the app that the endpoint registers or reserves next. */
struct vyoma_grant_list {
	__aligned_u64 grants; /* points to struct vyoma_grant[count] */
	__u32 count;
	__u32 pad;
};

/* The argument of VYOMA_IOC_RUNNER: which end of the app to make. */
#define VYOMA_RUNNER_STDIO 0
#define VYOMA_RUNNER_DEVICE 1

#define VYOMA_IO_NOWAIT (1 << 0)

struct vyoma_io {
	__aligned_u64 buf;
	__u32 len;
	__u32 flags; /* VYOMA_IO_* */
	__u32 plain; /* out: bytes of plain output made by SEND, or given by RECEIVE */
	__u32 dropped; /* out, SEND: the latest enum vyoma_drop since the last SEND */
};

enum vyoma_level {
	VYOMA_LEVEL_ERROR,
	VYOMA_LEVEL_WARN,
	VYOMA_LEVEL_INFO,
	VYOMA_LEVEL_DEBUG,
	VYOMA_LEVEL_COUNT,
};

/* What the runner of a managed app reads beside plain output: lines that begin so. */
#define VYOMA_NOTE_LEVEL '=' /* then enum vyoma_level, as a digit */
#define VYOMA_NOTE_SENT '>' /* then "@TARGET: text" */
#define VYOMA_NOTE_GOT '<' /* then "@SENDER: text" */

#define VYOMA_END_INPUT (1 << 0) /* the runner's own stdin has ended */
#define VYOMA_END_OUTPUT (1 << 1) /* the app writes no more */
#define VYOMA_END_TRAP (1 << 2) /* the coming exit is a WebAssembly trap */
#define VYOMA_END_REFUSED (1 << 3) /* the device did not take a line that its end has read */
#define VYOMA_END_LISTENING (1 << 4) /* the app listens on a port, and so is ready */

struct vyoma_end {
	__u32 flags; /* VYOMA_END_* */
	__u32 kind; /* trap: enum vyoma_fault */
	__aligned_u64 addr; /* trap */
};

enum vyoma_state {
	VYOMA_STATE_GONE,
	VYOMA_STATE_RUNNING,
	VYOMA_STATE_READY,
};

#define VYOMA_MARK_FOCUSED (1 << 0)
#define VYOMA_MARK_STOPPING (1 << 1)
#define VYOMA_MARK_DRAINED (1 << 2) /* stopping, and it has read the end of its input */
#define VYOMA_MARK_HELD (1 << 3) /* gone, but its inbox takes lines */
#define VYOMA_MARK_WAS_READY (1 << 4) /* whether or not it is gone since */
#define VYOMA_MARK_GOT_LINES (1 << 5) /* this running instance has been sent something */

enum vyoma_handover_phase {
	VYOMA_HANDOVER_NONE,
	VYOMA_HANDOVER_BESIDE, /* an heir runs, without the name */
	VYOMA_HANDOVER_POISED, /* and is ready */
	VYOMA_HANDOVER_OFFERED, /* it has the name, and waits for the state */
	VYOMA_HANDOVER_DONE, /* it was given the state, of which a copy is kept */
	VYOMA_HANDOVER_LOST, /* it had to do without */
};

/* In: a name, or else the id to continue after. All the rest is out. */
struct vyoma_status {
	char name[VYOMA_NAME_SIZE];
	__aligned_u64 id; /* of this instance */
	__aligned_u64 started_ns; /* uptime */
	__aligned_u64 lines_in; /* these four are of all that held this name */
	__aligned_u64 lines_out;
	__aligned_u64 dropped_in[VYOMA_DROP_SLOTS]; /* lines meant for it */
	__aligned_u64 dropped_out[VYOMA_DROP_SLOTS]; /* lines that it sent */
	__u32 state; /* enum vyoma_state */
	__u32 pid;
	__u32 flags; /* VYOMA_APP_* */
	__u32 deaths; /* of all that held this name */
	__u32 inbox_used;
	__u32 inbox_size;
	__u32 marks; /* VYOMA_MARK_* */
	__u32 tag;
	__u32 handover; /* enum vyoma_handover_phase */
	__u32 other; /* the id of the instance in it that runs without the name, or 0 */
	char waits_for[VYOMA_NAME_SIZE];
	struct vyoma_death death; /* the name's latest */
};

/* What an app does with topics, calls and timers. In: the first three. All the rest is out. */
struct vyoma_usage {
	char name[VYOMA_NAME_SIZE];
	__aligned_u64 patterns; /* a buffer for its subscriptions, each with a newline */
	__u32 patterns_size; /* of that, or 0 for none. Those that do not fit are left out. */
	__u32 patterns_len;
	__aligned_u64 published; /* these five are of all that held this name */
	__aligned_u64 unheard; /* of those, the lines that had no subscriber */
	__aligned_u64 calls_made;
	__aligned_u64 calls_failed;
	__aligned_u64 calls_answered; /* of those that were made to it */
	__u32 subscriptions; /* these four are what it has now */
	__u32 kept;
	__u32 calls;
	__u32 timers;
};

/* In: the topic to continue after, or none, and the buffer. All the rest is out. */
struct vyoma_kept {
	char topic[VYOMA_NAME_SIZE];
	__aligned_u64 text; /* a buffer for the line's text */
	__u32 text_size; /* of that, or 0 for none */
	__u32 text_len; /* of the whole text, even if less of it fits */
	__aligned_u64 uptime_ns; /* when it was published */
	char publisher[VYOMA_NAME_SIZE];
};

#define VYOMA_WAIT_FOREVER 0xffffffffU

struct vyoma_wait {
	char name[VYOMA_NAME_SIZE];
	__u32 state; /* enum vyoma_state; READY counts as RUNNING too */
	__u32 timeout_ms;
	__aligned_u64 id; /* if not 0, only this instance counts */
};

/* The bytes are those of vyoma_supcmd.h. */
struct vyoma_command {
	__aligned_u64 bytes;
	__aligned_u64 reply;
	__u32 len;
	__u32 reply_size;
	__u32 timeout_ms;
	__u32 pad;
};

enum vyoma_control_op {
	VYOMA_CONTROL_RESERVE = 1, /* hold an inbox of that size, for an app with these flags */
	VYOMA_CONTROL_RELEASE, /* stop holding it */
	VYOMA_CONTROL_STOP, /* end its input, once it has read what is there */
	VYOMA_CONTROL_SIGNAL,
	VYOMA_CONTROL_LOG_LEVEL,
	VYOMA_CONTROL_KEY, /* for the focused app, if it has that id */
	VYOMA_CONTROL_RECORD, /* a driver's event */
	VYOMA_CONTROL_HOLD, /* say whether its inbox is to outlive it */
	VYOMA_CONTROL_HAND_OVER, /* move the name to its heir; the old version has ms to finish */
	VYOMA_CONTROL_FORGET, /* end the name's handover, and free its state */
	VYOMA_CONTROL_CHECK_ALIVE, /* would its watchdog have been fed in the last ms? */
	VYOMA_CONTROL_CHECK_READING, /* has it read, or waited to, in the last ms? */
	VYOMA_CONTROL_ABANDON, /* a managed app's dead name may be forgotten like any other */
};

struct vyoma_control {
	char name[VYOMA_NAME_SIZE]; /* of an app, or for KEY of a key */
	__aligned_u64 id; /* if not 0, only this instance counts */
	__u32 op; /* enum vyoma_control_op */
	union {
		__u32 value; /* any of these; 0 for the operations that have none */
		__u32 inbox; /* RESERVE: bytes, or 0 for the default */
		__u32 signal; /* SIGNAL */
		__u32 level; /* LOG_LEVEL: enum vyoma_level */
		__u32 event; /* RECORD: enum vyoma_device_event */
		__u32 hold; /* HOLD: 0 or 1 */
		__u32 ms; /* HAND_OVER, CHECK_ALIVE and CHECK_READING */
	};
	union {
		__u32 flags; /* RESERVE: VYOMA_APP_* */
		__u32 usb_id; /* RECORD: VID << 16 | PID */
	};
	__u32 pad;
};

enum vyoma_frame_type {
	VYOMA_FRAME_COMMAND = 1, /* or, when written, the reply to it */
	VYOMA_FRAME_NOTICE,
	VYOMA_FRAME_CHANGE, /* a managed app's name: it runs, is ready, or has drained */
	VYOMA_FRAME_USB, /* no bytes: a USB device has come or gone */
};

/* Heads each read and write of the supervisor's file. */
struct vyoma_frame {
	__aligned_u64 id; /* of the command, or of the instance */
	__u32 type; /* enum vyoma_frame_type */
	__u32 flags; /* the instance's VYOMA_APP_* */
};

/* The longest address of a Unix socket, as in struct sockaddr_un. */
#define VYOMA_SOCKET_PATH_SIZE 108

struct vyoma_confine {
	__s32 socket; /* a new Unix socket, which nobody else has yet */
	__s32 reports; /* a pipe that does not block, for a struct vyoma_unreached at each failure */
};

/* An address that a confined socket has failed to reach. */
struct vyoma_unreached {
	__u32 refused; /* 1 if there is a socket, and it is not the app's to reach */
	char path[VYOMA_SOCKET_PATH_SIZE]; /* padded with NULs; an abstract name begins with one */
};

/* What passes between the link and an app. */
enum vyoma_link_step {
	VYOMA_LINK_LINE = 'L',
	VYOMA_LINK_REPLY = 'R',
	VYOMA_LINK_CALL = 'C',
	VYOMA_LINK_FAILURE = 'F', /* of a call that the link has read; the text is the reason */
};

/* Something from another box, which the link hands in. */
struct vyoma_inbound {
	char from[VYOMA_NAME_SIZE]; /* NAME@BOX */
	char to[VYOMA_NAME_SIZE];
	__aligned_u64 text;
	__aligned_u64 id; /* CALL: the tag of its outcome. FAILURE: the call's. */
	__u32 len;
	__u32 step; /* enum vyoma_link_step */
	__u32 deadline_ms; /* CALL */
	__u32 dropped; /* out: enum vyoma_drop, if it was dropped at once */
};

#define VYOMA_IOC_TYPE 0xb9
#define VYOMA_IOC_VERSION _IOR(VYOMA_IOC_TYPE, 0, struct vyoma_version)
#define VYOMA_IOC_RUNNER _IO(VYOMA_IOC_TYPE, 1)
#define VYOMA_IOC_REGISTER _IOW(VYOMA_IOC_TYPE, 2, struct vyoma_register)
#define VYOMA_IOC_SEND _IOWR(VYOMA_IOC_TYPE, 3, struct vyoma_io)
#define VYOMA_IOC_RECEIVE _IOWR(VYOMA_IOC_TYPE, 4, struct vyoma_io)
#define VYOMA_IOC_END _IOW(VYOMA_IOC_TYPE, 5, struct vyoma_end)
#define VYOMA_IOC_STATUS _IOWR(VYOMA_IOC_TYPE, 6, struct vyoma_status)
#define VYOMA_IOC_WAIT _IOW(VYOMA_IOC_TYPE, 7, struct vyoma_wait)
#define VYOMA_IOC_COMMAND _IOW(VYOMA_IOC_TYPE, 8, struct vyoma_command)
#define VYOMA_IOC_CONTROL _IOW(VYOMA_IOC_TYPE, 9, struct vyoma_control)
#define VYOMA_IOC_SUPERVISE _IO(VYOMA_IOC_TYPE, 10)
#define VYOMA_IOC_REOPEN _IO(VYOMA_IOC_TYPE, 11)
#define VYOMA_IOC_ATTACH _IO(VYOMA_IOC_TYPE, 12)
#define VYOMA_IOC_CONFINE _IOW(VYOMA_IOC_TYPE, 13, struct vyoma_confine)
#define VYOMA_IOC_HAS_PORT _IO(VYOMA_IOC_TYPE, 14)
#define VYOMA_IOC_GRANT _IOW(VYOMA_IOC_TYPE, 15, struct vyoma_grant_list)
#define VYOMA_IOC_USAGE _IOWR(VYOMA_IOC_TYPE, 16, struct vyoma_usage)
#define VYOMA_IOC_KEPT _IOWR(VYOMA_IOC_TYPE, 17, struct vyoma_kept)
#define VYOMA_IOC_INBOUND _IOWR(VYOMA_IOC_TYPE, 18, struct vyoma_inbound)

#endif
