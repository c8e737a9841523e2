// SPDX-License-Identifier: GPL-2.0
/* A message's road: wait for its turn, check the grants, find the target, post. */

#include <linux/poll.h>
#include <linux/sched/signal.h>

#include "builtin.h"
#include "log.h"
#include "names.h"
#include "netlink.h"
#include "route.h"

/* How far a sender may run ahead of its rate; far more than a timer's jitter. */
#define BURST_NS (50 * NSEC_PER_MSEC)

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

/* Posts @line, and gives up the reference to @to. */
static __always_inline int deliver(struct vyoma_app *to, const struct vyoma_line *line)
{
	int err = 0;

	if (likely(to->flags & VYOMA_APP_STDIO))
		err = post(to, line);
	else
		vyoma_drop(line->sender, to,
			   READ_ONCE(to->gone) ? VYOMA_DROP_NOT_RUNNING : VYOMA_DROP_DENIED, 1);
	vyoma_app_put(to);
	return err;
}

/* Parks at every full inbox at once, so ten stuck readers cost no more time than one. */
static int broadcast(struct vyoma_endpoint *ep, struct vyoma_line *line)
{
	u64 began = ktime_get_boottime_ns();
	unsigned long id = 0;
	struct vyoma_app *to;

	line->shared = vyoma_chunk_new(line, true, 0);
	if (!line->shared)
		return -ENOMEM;
	while ((to = vyoma_names_next(&id, true))) {
		/* A newer app may have inherited this very line, with a held inbox. */
		if (to->started_ns <= began && to->flags & VYOMA_APP_STDIO &&
		    may_reach(ep, &to->name) && post(to, line))
			vyoma_drop(ep->app, to, VYOMA_DROP_NO_MEMORY, 1);
		vyoma_app_put(to);
		cond_resched();
	}
	vyoma_chunk_put(line->shared);
	return 0;
}

static int dispatch(struct vyoma_endpoint *ep, const struct vyoma_message *message)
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

	if (unlikely(message->flaw))
		return refuse(ep, message, message->flaw);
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
		return deliver(to, &line);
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
	return refuse(ep, message, VYOMA_DROP_NO_DEVICE);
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
	err = dispatch(ep, message);
	if (unlikely(err))
		WRITE_ONCE(app->lines_out, app->lines_out - 1);
	else if (unlikely(ep->interval_ns))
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
