// SPDX-License-Identifier: GPL-2.0
/*
 * Kills an app that neither waits on its endpoint nor writes to it. It is here,
 * and not in the daemon, so that it needs no daemon and wakes none. It samples,
 * so that a message pays one store for it.
 */

#include <linux/freezer.h>
#include <linux/pid.h>
#include <linux/sched/jobctl.h>
#include <linux/sched/signal.h>

#include "names/kill.h"
#include "names/watchdog.h"

#define SAMPLES 8

/* How long a core dump may take. One that is stuck must not keep the app down for good. */
#define DUMP_MAX (600UL * HZ)

enum process_state {
	PROCESS_BUSY,
	PROCESS_ASLEEP,
	PROCESS_FROZEN, /* with its cgroup, or for a suspend */
	PROCESS_DYING, /* which takes long if it dumps core */
};

void vyoma_watchdog_start(struct vyoma_endpoint *ep, u32 secs)
{
	ep->watchdog.period = DIV_ROUND_UP((unsigned long)secs * HZ, SAMPLES);
	queue_delayed_work(vyoma_workqueue, &ep->watchdog.tick, ep->watchdog.period);
}

static enum process_state process_state(struct vyoma_app *app)
{
	struct task_struct *task;

	guard(rcu)();
	task = pid_task(app->pid, PIDTYPE_PID);
	if (!task || READ_ONCE(task->signal->flags) & SIGNAL_GROUP_EXIT)
		return PROCESS_DYING;
	if (READ_ONCE(task->jobctl) & JOBCTL_TRAP_FREEZE || freezing(task))
		return PROCESS_FROZEN;
	return READ_ONCE(task->__state) & TASK_INTERRUPTIBLE ? PROCESS_ASLEEP : PROCESS_BUSY;
}

/*
 * A read or a poll is on the queue only while it waits. An epoll set, whose entry
 * has no owner, is there for good: it counts while the app sleeps with nothing to do.
 */
static bool is_waiting(struct vyoma_app *app, bool has_work)
{
	wait_queue_head_t *queue = &app->inbox.readers;
	struct wait_queue_entry *entry;
	bool by_epoll = false;

	scoped_guard(spinlock_irq, &queue->lock) {
		list_for_each_entry(entry, &queue->head, entry) {
			if (READ_ONCE(entry->private))
				return true;
			by_epoll |= entry != &app->inbox.sleeper;
		}
	}
	return by_epoll && !has_work && process_state(app) == PROCESS_ASLEEP;
}

static bool can_read(const struct vyoma_app *app)
{
	return READ_ONCE(app->inbox.used) && !READ_ONCE(app->inbox.gated);
}

static bool waits_for_input(struct vyoma_app *app)
{
	return is_waiting(app, can_read(app));
}

static bool waits(struct vyoma_app *app)
{
	/* This is one sample of many, and so needs no barrier. */
	return waitqueue_active(&app->outbox.writers) ||
	       is_waiting(app, can_read(app) && !atomic_read(&app->outbox.parked));
}

static bool is_recent(u32 time, unsigned long age)
{
	return time && (u32)jiffies - time <= age;
}

bool vyoma_watchdog_is_reading(struct vyoma_app *app, unsigned long age)
{
	u32 read_at = READ_ONCE(app->read_at);

	/* A poll for output alone is on the readers' queue too. */
	return read_at && (waits_for_input(app) || is_recent(read_at, age));
}

/* With an @age of MAX_SCHEDULE_TIMEOUT, it asks only that the app is not dying. */
bool vyoma_watchdog_is_alive(struct vyoma_app *app, unsigned long age)
{
	return process_state(app) != PROCESS_DYING && (age == MAX_SCHEDULE_TIMEOUT || waits(app) ||
						       is_recent(READ_ONCE(app->fed_at), age));
}

void vyoma_watchdog_tick(struct work_struct *work)
{
	struct vyoma_endpoint *ep = container_of(work, struct vyoma_endpoint, watchdog.tick.work);
	struct vyoma_watchdog *dog = &ep->watchdog;
	struct vyoma_app *app = ep->app;
	u32 fed_at = READ_ONCE(app->fed_at);
	enum process_state state = process_state(app);
	bool overdue = false;

	if (READ_ONCE(app->gone))
		return;
	if (state == PROCESS_DYING) {
		overdue = dog->dying++ >= DIV_ROUND_UP(DUMP_MAX, dog->period);
	} else if (fed_at != dog->fed_at) {
		dog->fed_at = fed_at;
		dog->patience = SAMPLES;
	} else if (!dog->patience) {
		/* It has not begun: its runner may still be compiling it. */
	} else if (state == PROCESS_FROZEN || waits(app)) {
		dog->patience = SAMPLES;
	} else {
		overdue = !--dog->patience;
	}
	if (overdue) {
		vyoma_kill(app, SIGKILL, VYOMA_BY_WATCHDOG);
		return;
	}
	queue_delayed_work(vyoma_workqueue, &dog->tick, dog->period);
}
