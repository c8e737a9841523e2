// SPDX-License-Identifier: GPL-2.0
/* A message's road: wait for its turn, check the grants, find the target, post. */

#include <linux/poll.h>
#include <linux/sched/signal.h>

#include "builtin.h"
#include "defer.h"
#include "device.h"
#include "handover.h"
#include "log.h"
#include "names.h"
#include "netlink.h"
#include "route.h"

/* How far a sender may run ahead of its rate; far more than a timer's jitter. */
#define BURST_NS (50 * NSEC_PER_MSEC)

/* Read for a broadcast and written to move a name, so that just one of its two holders gets it. */
DECLARE_RWSEM(vyoma_broadcast_lock);

void vyoma_route_pace(struct work_struct *work)
{
	struct vyoma_endpoint *ep = container_of(work, struct vyoma_endpoint, pace.work);

	wake_up_interruptible_poll(&ep->app->outbox.writers, EPOLLOUT | EPOLLWRNORM);
}

/* Whether @ep may go on at once. If not, its writers will be woken. */
bool vyoma_route_clear(struct vyoma_endpoint *ep, bool message)
{
	s64 early;

	if (unlikely(atomic_read_acquire(&ep->app->outbox.parked)))
		return false;
	if (likely(!ep->interval_ns) || !message)
		return true;
	early = READ_ONCE(ep->next_send_ns) - ktime_get_ns();
	if (early <= 0)
		return true;
	queue_delayed_work(vyoma_workqueue, &ep->pace, nsecs_to_jiffies(early) + 1);
	return false;
}

int vyoma_route_wait_slow(struct vyoma_endpoint *ep, bool message, bool nowait)
{
	if (vyoma_route_clear(ep, message))
		return 0;
	if (nowait)
		return -EAGAIN;
	if (wait_event_interruptible(ep->app->outbox.writers,
				     vyoma_route_clear(ep, message) || vyoma_route_broken(ep)))
		return -ERESTARTSYS;
	return vyoma_route_broken(ep) ? -EPIPE : 0;
}

static bool may_reach(const struct vyoma_endpoint *ep, const struct vyoma_name *name)
{
	u32 i;

	if (!(ep->app->flags & VYOMA_APP_PEERS))
		return true;
	for (i = 0; i < ep->peer_count; i++)
		if (vyoma_name_equal(&ep->peers[i], name))
			return true;
	return false;
}

static int refuse(struct vyoma_endpoint *ep, const struct vyoma_message *message,
		  enum vyoma_drop reason)
{
	vyoma_drop_unrouted(ep->app, message->target.text, reason);
	return 0;
}

/* Copies a message to those who monitor the box, and to the sender's log. */
static __always_inline void copy_out(const struct vyoma_line *line, const struct vyoma_name *to)
{
	if (unlikely(atomic_read(&vyoma_netlink_taps)))
		vyoma_netlink_message(line->sender->name.text, to->text, line->text, line->len);
	vyoma_log_message(line->sender, VYOMA_NOTE_SENT, to, line->text, line->len);
}

static __always_inline int post(struct vyoma_app *to, const struct vyoma_line *line)
{
	vyoma_log_message(to, VYOMA_NOTE_GOT, &line->sender->name, line->text, line->len);
	return vyoma_inbox_post(to, line);
}

static __always_inline int offer(struct vyoma_app *to, const struct vyoma_line *line)
{
	if (likely(to->flags & VYOMA_APP_STDIO))
		return post(to, line);
	vyoma_drop(line->sender, to,
		   READ_ONCE(to->gone) ? VYOMA_DROP_NOT_RUNNING : VYOMA_DROP_DENIED, 1);
	return 0;
}

/* Posts @line, and gives up the reference to @to. */
static __always_inline int deliver(struct vyoma_app *to, const struct vyoma_line *line)
{
	int err = offer(to, line);

	vyoma_app_put(to);
	return err;
}

/* The asker has handed over. Its heirs get its replies, and no other holder of the name does. */
static noinline int reply_to_heir(struct vyoma_app *asker, const struct vyoma_line *line)
{
	struct vyoma_app *to;
	int err;

	do {
		to = vyoma_names_find(&asker->name);
		if (!to || to->lineage != asker->lineage) {
			vyoma_app_put(to);
			vyoma_drop(line->sender, asker, VYOMA_DROP_NOT_RUNNING, 1);
			return 0;
		}
		err = deliver(to, line);
	} while (err == -ESTALE);
	return err;
}

/* Parks at every full inbox at once, so ten stuck readers cost no more time than one. */
static int broadcast(struct vyoma_endpoint *ep, struct vyoma_line *line)
{
	unsigned long id = 0;
	struct vyoma_app *to;
	u64 began;

	line->shared = vyoma_chunk_new(line, true, 0);
	if (!line->shared)
		return -ENOMEM;
	down_read(&vyoma_broadcast_lock);
	began = ktime_get_boottime_ns();
	while ((to = vyoma_names_next(&id, true))) {
		/* A newer app may have inherited this very line, with a held inbox. */
		if (to->started_ns <= began && to->flags & VYOMA_APP_STDIO &&
		    may_reach(ep, &to->name) && post(to, line))
			vyoma_drop(ep->app, to, VYOMA_DROP_NO_MEMORY, 1);
		vyoma_app_put(to);
		cond_resched();
	}
	up_read(&vyoma_broadcast_lock);
	vyoma_chunk_put(line->shared);
	return 0;
}

static __always_inline int dispatch(struct vyoma_endpoint *ep, const struct vyoma_message *message)
{
	struct vyoma_line line = {
		.sender = ep->app,
		.kind = VYOMA_KIND_OFFERED,
		.gfp = GFP_KERNEL_ACCOUNT,
		.text = message->text,
		.len = message->len,
	};
	struct vyoma_app *to;
	int err;

	if (unlikely(ep->is_device))
		return vyoma_device_speaks(ep, message);
	if (unlikely(message->flaw)) {
		if (vyoma_name_target(&message->target) == VYOMA_TO_SUPERVISOR)
			vyoma_handover_spoil(ep);
		return refuse(ep, message, message->flaw);
	}
	if (unlikely(vyoma_text_forged(message->text, message->len)))
		return refuse(ep, message, VYOMA_DROP_FORGED);
	if (unlikely(ep->app->role == VYOMA_ROLE_RUNNER)) {
		line.kind = VYOMA_KIND_INPUT;
		return vyoma_inbox_post(ep->partner, &line);
	}
	if (unlikely(!(ep->app->flags & VYOMA_APP_STDIO)))
		return refuse(ep, message, VYOMA_DROP_DENIED);

	switch (vyoma_name_target(&message->target)) {
	case VYOMA_TO_NAME:
		if (!may_reach(ep, &message->target))
			return refuse(ep, message, VYOMA_DROP_DENIED);
		line.kind = VYOMA_KIND_NAMED;
		copy_out(&line, &message->target);
		do {
			to = vyoma_names_find(&message->target);
			err = to ? deliver(to, &line) : refuse(ep, message, VYOMA_DROP_NOT_RUNNING);
		} while (unlikely(err == -ESTALE));
		return err;
	case VYOMA_TO_REPLY:
		to = vyoma_app_follow(&ep->app->inbox.reply_to);
		if (!to)
			return refuse(ep, message, VYOMA_DROP_NO_SENDER);
		copy_out(&line, &to->name);
		err = offer(to, &line);
		if (unlikely(err == -ESTALE))
			err = reply_to_heir(to, &line);
		vyoma_app_put(to);
		return err;
	case VYOMA_TO_BROADCAST:
		copy_out(&line, &message->target);
		return broadcast(ep, &line);
	case VYOMA_TO_SUPERVISOR:
		copy_out(&line, &message->target);
		vyoma_builtin(ep, message->text, message->len);
		return 0;
	case VYOMA_TO_DEVICE:
		break;
	}
	if (!ep->device || READ_ONCE(ep->device->inbox.closed))
		return refuse(ep, message, VYOMA_DROP_NO_DEVICE);
	line.kind = VYOMA_KIND_INPUT;
	copy_out(&line, &message->target);
	return vyoma_inbox_post(ep->device, &line);
}

/* Sends a message that was counted and paced when it was written. It does not wait its turn. */
int vyoma_route_deferred(struct vyoma_endpoint *ep, const struct vyoma_message *message)
{
	return dispatch(ep, message);
}

/* A handover is against the clock, so the rate is not for its state. */
static bool is_state(const struct vyoma_app *app, const struct vyoma_message *message)
{
	return vyoma_handover_offered(app) &&
	       vyoma_name_target(&message->target) == VYOMA_TO_SUPERVISOR;
}

/* Sends or drops @message, whose turn has come. On failure it has done neither. */
int vyoma_route(struct vyoma_endpoint *ep, const struct vyoma_message *message)
{
	struct vyoma_app *app = ep->app;
	int err;

	lockdep_assert_held(&ep->write_lock);
	vyoma_names_active(app);

	/* Counted first: the answer can be here before dispatch() returns. */
	WRITE_ONCE(app->lines_out, app->lines_out + 1);
	WRITE_ONCE(app->spoke, true);
	err = unlikely(ep->deferral) ? vyoma_defer(ep, message) : dispatch(ep, message);
	if (unlikely(err))
		WRITE_ONCE(app->lines_out, app->lines_out - 1);
	else if (unlikely(ep->interval_ns) && !is_state(app, message))
		WRITE_ONCE(ep->next_send_ns,
			   max_t(s64, ep->next_send_ns, ktime_get_ns() - BURST_NS) +
				   ep->interval_ns);
	return err;
}

int vyoma_route_plain(struct vyoma_endpoint *ep, const char *text, size_t len)
{
	struct vyoma_line line = {
		.sender = ep->app,
		.kind = VYOMA_KIND_PLAIN,
		.gfp = GFP_KERNEL_ACCOUNT,
		.text = text,
		.len = len,
	};

	if (ep->partner)
		return vyoma_inbox_post(ep->partner, &line);
	vyoma_drop_unrouted(ep->app, VYOMA_RUNNER_NAME, VYOMA_DROP_CLOSED);
	return 0;
}
