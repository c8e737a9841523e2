/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_CORE_ENDPOINT_H
#define VYOMA_CORE_ENDPOINT_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/llist.h>
#include <linux/mutex.h>

#include "core/app.h"
#include "core/audience.h"

/* What the writer does with bytes up to the next newline. */
enum vyoma_split_mode {
	VYOMA_SPLIT_HOLD, /* keeps them: they are, or may yet be, a message */
	VYOMA_SPLIT_PLAIN,
	VYOMA_SPLIT_DISCARD,
};

struct vyoma_message {
	struct vyoma_head head;
	const char *text;
	size_t len;
	struct vyoma_chunk *storage; /* holds the text and its newline, and may go with them */
	enum vyoma_drop flaw; /* if set, why it must not be delivered */
	u32 deadline_ms; /* for a call; it stays as it was last set */
};

/* A sender's run of lines to one target, with no read and no sleep in between. */
struct vyoma_stream {
	struct llist_head pending; /* apps that it has yet to wake, with a reference to each */
	struct hrtimer timer; /* runs while there are any */

	/* Under the endpoint's write lock, though any reader clears the target. */
	const void *target; /* only ever compared, as is the task */
	const struct task_struct *task;
	u32 sleeps, preemptions; /* of the task, at its last line */
	u8 burst; /* how many lines of this run to many readers have had their wake-ups put off */

	/* The timer shares these unlocked, which at worst makes a wake-up early. */
	bool paid; /* its wake-ups are for more than one line */
	u8 skip, backoff; /* wake-ups not to put off, now and after the next that does not pay */
	u32 until; /* the low bits of the time to which it may be started again, or 0 */
	u32 delay_ns;

	spinlock_t
		lock; /* guards changes to pending, and is held until those taken off are woken */
};

/* What file/spin.c knows of a reader's waits. */
struct vyoma_spin {
	u32 sent; /* the app's lines_out at its last wait */
	u32 slept_at; /* the low bits of the time in nanoseconds, if the inbox is timed */
	u32 wake_ns; /* how long its wake-ups take */
	u8 spins; /* the low bits of their count */
	u8 credit; /* it spins while it has any */
	u8 skip, backoff; /* waits until the next trial, and after that one if it fails */
};

/* Only its tick touches it. */
struct vyoma_watchdog {
	struct delayed_work tick;
	unsigned long period;
	u32 fed_at; /* the app's, at the last tick */
	unsigned int patience; /* ticks left; 0 until it is first fed */
	unsigned int dying; /* ticks for which the app has been on its way out */
};

/* What an open() of /dev/vyoma makes. It lives until the last of its files is closed. */
struct vyoma_endpoint {
	struct vyoma_app *app;
	refcount_t files;
	bool admin; /* opened with CAP_SYS_ADMIN */
	bool is_device; /* a runner's end that stands for its app's device */

	/* Written under write_lock, and fixed once sealed. */
	bool sealed;
	struct vyoma_app *partner; /* an app's runner, a runner's app, or a device's first driver */
	struct vyoma_name *peers;
	u32 peer_count;
	u32 interval_ns; /* between messages, from the rate */

	struct vyoma_topics *granted; /* for the app that it registers or reserves next */
	char *greeting; /* a device's, for each later driver; set once, under write_lock */

	struct vyoma_watchdog watchdog;
	struct vyoma_stream stream;
	struct vyoma_spin spin;

	struct mutex read_lock; /* one reader at a time in the inbox; never held asleep on it */

	struct mutex write_lock; /* guards all below */
	struct hlist_head watches;
	struct vyoma_deferral *deferral; /* an heir's, until its messages may go */
	struct vyoma_chunk *state; /* for its heir, so far */
	struct vyoma_app *named; /* the last that it sent to by name; holds a reference */
	struct vyoma_audience *audiences; /* VYOMA_AUDIENCES of them, once it has needed one */
	struct vyoma_remotes *remotes; /* the link's, once it has needed one */
	u64 next_send_ns;
	struct delayed_work pace; /* wakes writers at next_send_ns */
	enum vyoma_split_mode mode;
	bool head_serves; /* the head of the last message is whole, and good for another like it */
	bool state_spoilt; /* some of it could not be kept */
	struct vyoma_message
		message; /* the one in hand; on the stack it would be zeroed each time */
	struct vyoma_chunk *large; /* for a message that outgrows small */
	char *buf; /* small, or the data of large */
	u32 capacity;
	u32 held; /* bytes of an unfinished line at the start of buf */
	u32 held_crs;
	char small[256]; /* what is left of 1 KiB */
};

static inline bool vyoma_endpoint_sealed(const struct vyoma_endpoint *ep)
{
	/* Pairs with the release in vyoma_endpoint_seal(). */
	return smp_load_acquire(&ep->sealed);
}

static inline void vyoma_endpoint_seal(struct vyoma_endpoint *ep)
{
	/* Publishes the name and the grants to vyoma_endpoint_sealed(). */
	smp_store_release(&ep->sealed, true);
}

static inline bool vyoma_endpoint_may_reach(const struct vyoma_endpoint *ep,
					    const struct vyoma_name *name)
{
	u32 i;

	if (!(ep->app->flags & VYOMA_APP_PEERS))
		return true;
	for (i = 0; i < ep->peer_count; i++)
		if (vyoma_name_equal(&ep->peers[i], name))
			return true;
	return false;
}

/* Whether the app that @ep writes as, or to, has died. A device's end outlives its drivers. */
static inline bool vyoma_endpoint_broken(const struct vyoma_endpoint *ep)
{
	const struct vyoma_app *app = ep->app;

	if (unlikely(app->role == VYOMA_ROLE_RUNNER) && !ep->is_device)
		app = ep->partner;
	return READ_ONCE(app->inbox.closed);
}

#endif
