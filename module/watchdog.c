// SPDX-License-Identifier: GPL-2.0
/*
 * Kills an app that neither waits on its endpoint nor writes to it. It is here,
 * and not in the daemon, so that it needs no daemon and wakes none. It samples,
 * so that a message pays one store for it.
 */

#include <linux/pid.h>
#include <linux/sched.h>

#include "death.h"
#include "watchdog.h"

#define SAMPLES 8

void vyoma_watchdog_start(struct vyoma_endpoint *ep, u32 secs)
{
	ep->watchdog.period = DIV_ROUND_UP((unsigned long)secs * HZ, SAMPLES);
	queue_delayed_work(vyoma_workqueue, &ep->watchdog.tick, ep->watchdog.period);
}

static bool is_asleep(struct vyoma_app *app)
{
	struct task_struct *task;

	guard(rcu)();
	task = pid_task(app->pid, PIDTYPE_PID);
	return task && READ_ONCE(task->__state) & TASK_INTERRUPTIBLE;
}

/*
 * A read or a poll is on the queue only while it waits. An epoll set, whose entry
 * has no owner, is there for good: it counts while the app sleeps with nothing to do.
 */
static bool is_waiting(struct vyoma_app *app, wait_queue_head_t *queue, bool has_work)
{
	struct wait_queue_entry *entry;
	bool by_epoll = false;

	scoped_guard(spinlock_irq, &queue->lock) {
		list_for_each_entry(entry, &queue->head, entry) {
			if (entry->private)
				return true;
			by_epoll = true;
		}
	}
	return by_epoll && !has_work && is_asleep(app);
}

void vyoma_watchdog_tick(struct work_struct *work)
{
	struct vyoma_endpoint *ep = container_of(work, struct vyoma_endpoint, watchdog.tick.work);
	struct vyoma_watchdog *dog = &ep->watchdog;
	struct vyoma_app *app = ep->app;

	if (READ_ONCE(app->gone))
		return;
	if (READ_ONCE(dog->fed)) {
		WRITE_ONCE(dog->fed, false);
		dog->patience = SAMPLES;
	} else if (!dog->patience) {
		/* It has not begun: its runner may still be compiling it. */
	} else if (is_waiting(app, &app->inbox.readers, READ_ONCE(app->inbox.used)) ||
		   is_waiting(app, &app->outbox.writers, !atomic_read(&app->outbox.parked))) {
		dog->patience = SAMPLES;
	} else if (!--dog->patience) {
		vyoma_death_signal(app, SIGKILL, VYOMA_BY_WATCHDOG);
		return;
	}
	queue_delayed_work(vyoma_workqueue, &dog->tick, dog->period);
}
