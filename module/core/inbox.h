/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_CORE_INBOX_H
#define VYOMA_CORE_INBOX_H

#include <linux/llist.h>
#include <linux/poll.h>
#include <linux/rbtree.h>
#include <linux/spinlock.h>
#include <linux/vyoma.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "core/chunk.h"

/* What a chunk is charged beside its text. */
#define VYOMA_CHUNK_COST 64

/* How long a reader may make no progress, and an input outlast its end. */
#define VYOMA_PATIENCE (2 * HZ)

/* Which lines an inbox no longer takes, because its name has a newer holder. */
enum vyoma_moved {
	VYOMA_MOVED_NOTHING,
	VYOMA_MOVED_NAME, /* VYOMA_FOR_NAME */
	VYOMA_MOVED_ALL, /* VYOMA_FOR_ASKER too */
};

/* How near an app is to the end of its input. It only ever moves on. */
enum vyoma_input {
	VYOMA_INPUT_OPEN,
	VYOMA_INPUT_ENDING, /* the runner's stdin has ended, and answers may still come */
	VYOMA_INPUT_STOPPING, /* it ends as soon as the inbox is empty */
	VYOMA_INPUT_CUT, /* it ends here, and what follows is left for a successor */
};

struct vyoma_inbox {
	wait_queue_head_t readers;
	struct wait_queue_entry sleeper; /* always among those: see vyoma_inbox_wake_init() */
	struct delayed_work tick; /* queued under the lock, with a reference to the app */
	u32 size; /* fixed when the endpoint is sealed */
	struct vyoma_stream *waker; /* the sender that has it on its list, and so will wake it */
	struct llist_node wakeup_node;
	bool polled_by_rt; /* the last task to poll for input had a real-time priority */
	bool timed; /* its reader wants to know when it is next woken */
	u32 woken_at; /* the low bits of that time in nanoseconds, or 0 */

	spinlock_t lock; /* guards all below */
	enum vyoma_drop closed; /* if set, why it takes no more */
	struct list_head queue; /* chunks to be read */
	struct list_head parked; /* chunks that wait for room, a line each, in turn */
	struct vyoma_chunk *spare; /* the last one read, for the next line */
	struct vyoma_member *following; /* if set, the last chunk is a view that may have grown */
	u32 used;
	u32 exempt; /* of that, a predecessor's state and kept lines, which take no room from others */
	unsigned long lines;
	struct vyoma_app __rcu *reply_to; /* holds a reference */
	u64 reply_call; /* the id of the call that made it that, or 0 if a plain message did */
	struct rb_root calls; /* that it has read, and not answered */
	struct hlist_head timers;

	/*
	 * The lines of the last read, all but the first, which a C library keeps in a buffer that
	 * a crash takes with it. The next read or poll clears the count, with no lock.
	 */
	u32 buffered;
	struct vyoma_app *buffered_from; /* their sender; holds a reference */

	bool held; /* though closed, it keeps lines for the name's next holder */
	bool driving; /* a device's lines come here; if it is closed, they wait for the next driver */
	u8 moved; /* enum vyoma_moved */
	bool gated; /* an heir's: it fills, but is not read before its predecessor is done */
	bool kept_due; /* the gate has opened, and its reader has yet to fetch the kept lines */
	bool remote_had_turn; /* a line from another box has passed the first of the parked ones */

	/* Reading clears these. */
	bool full; /* a line has had to wait */
	bool stuck; /* for longer than VYOMA_PATIENCE */
	bool deadlocked; /* in a cycle */

	u8 input; /* enum vyoma_input */
	bool end_seen; /* it is stopping, and has read the end of its input */
	bool idle; /* since its input began to end, a reader has found it empty */

	unsigned long full_since;
	unsigned long idle_since; /* or since when it is stopping */
};

static inline bool vyoma_inbox_keeps_for_driver(const struct vyoma_inbox *inbox,
						enum vyoma_kind kind)
{
	return kind == VYOMA_KIND_DEVICE && READ_ONCE(inbox->driving);
}

static inline bool vyoma_inbox_stopping(const struct vyoma_inbox *inbox)
{
	return READ_ONCE(inbox->input) >= VYOMA_INPUT_STOPPING;
}

/*
 * A sender's view of its parked lines. It sends nothing while any is parked,
 * so there is one, or one for each target of a broadcast or a topic line.
 */
struct vyoma_outbox {
	wait_queue_head_t writers;
	atomic_t parked;
	bool spoke; /* it has sent a message since its own inbox was last found empty */

	/* Written under the lock of the inbox waited for. */
	bool by_name;
	bool stall_reported;
	struct vyoma_app __rcu *waits_for;
	unsigned long since;
};

#endif
