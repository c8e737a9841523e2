// SPDX-License-Identifier: GPL-2.0
/* When a sender may go on: once its last line has found room, and its rate allows. */

#include <linux/poll.h>
#include <linux/sched/signal.h>

#include "file/pace.h"
#include "inbox/wakeup.h"

/* How far a sender may run ahead of its rate; far more than a timer's jitter. */
#define BURST_NS (50 * NSEC_PER_MSEC)

void vyoma_pace_wake(struct work_struct *work)
{
	struct vyoma_endpoint *ep = container_of(work, struct vyoma_endpoint, pace.work);

	vyoma_outbox_wake(ep->app);
}

/* Whether @ep may go on at once. If not, its writers will be woken. */
bool vyoma_may_send(struct vyoma_endpoint *ep, bool message)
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

int vyoma_pace_wait_slow(struct vyoma_endpoint *ep, bool message, bool nowait)
{
	if (vyoma_may_send(ep, message))
		return 0;
	if (nowait)
		return -EAGAIN;
	if (wait_event_interruptible(ep->app->outbox.writers,
				     vyoma_may_send(ep, message) || vyoma_endpoint_broken(ep)))
		return -ERESTARTSYS;
	return vyoma_endpoint_broken(ep) ? -EPIPE : 0;
}

/* Counts a message that has been sent against the rate. */
void vyoma_pace_charge(struct vyoma_endpoint *ep)
{
	WRITE_ONCE(ep->next_send_ns,
		   max_t(s64, ep->next_send_ns, ktime_get_ns() - BURST_NS) + ep->interval_ns);
}
