// SPDX-License-Identifier: GPL-2.0
/* read(), RECEIVE and the input side of poll(): waiting until the inbox has something. */

#include <linux/sched/signal.h>

#include "file/read.h"
#include "file/spin.h"
#include "inbox/take.h"
#include "inbox/wakeup.h"
#include "names/lifecycle.h"
#include "names/watchdog.h"
#include "topics/replay.h"

__poll_t vyoma_read_poll(struct vyoma_endpoint *ep)
{
	struct vyoma_app *app = ep->app;

	vyoma_names_active(app);
	vyoma_inbox_clear_buffered(app);
	WRITE_ONCE(app->inbox.polled_by_rt, vyoma_task_is_rt(current));
	if (vyoma_inbox_quiet(&app->inbox))
		return 0;
	vyoma_spin_woken(ep);
	return vyoma_inbox_poll(app);
}

static noinline int wait_as_second_reader(struct vyoma_app *app)
{
	return wait_event_interruptible(app->inbox.readers, vyoma_inbox_poll(app));
}

static int wait_readable(struct vyoma_app *app)
{
	void **place = &app->inbox.sleeper.private;
	int err = 0;

	/* The state comes first, so that whoever takes us from the place also wakes us. */
	__set_current_state(TASK_INTERRUPTIBLE);
	if (unlikely(cmpxchg(place, NULL, current))) {
		__set_current_state(TASK_RUNNING);
		err = wait_as_second_reader(app);
	} else {
		/* Sleeps once: the caller looks again, and so finds out why it woke. */
		if (vyoma_inbox_quiet(&app->inbox) || !vyoma_inbox_poll(app)) {
			if (signal_pending(current))
				err = -ERESTARTSYS;
			else
				schedule();
		}
		__set_current_state(TASK_RUNNING);
		if (unlikely(READ_ONCE(*place)))
			cmpxchg(place, current, NULL);
	}
	/* A task that has been killed must leave the line that came meanwhile to its successor. */
	return unlikely(fatal_signal_pending(current)) ? -EINTR : err;
}

/* Sets *@plain if what it read is plain output. */
ssize_t vyoma_read(struct vyoma_endpoint *ep, struct iov_iter *to, bool nowait, bool *plain)
{
	struct vyoma_app *app = ep->app;
	ssize_t ret;

	if (unlikely(!vyoma_endpoint_sealed(ep)))
		return -ENOTCONN;
	if (unlikely(!iov_iter_count(to)))
		return 0;
	vyoma_names_active(app);
	vyoma_stream_end(&ep->stream);
	vyoma_inbox_clear_buffered(app);

	for (;;) {
		vyoma_watchdog_feed_by_reading(ep);
		if (!vyoma_inbox_quiet(&app->inbox)) {
			vyoma_spin_woken(ep);
			if (!mutex_trylock(&ep->read_lock) &&
			    mutex_lock_interruptible(&ep->read_lock))
				return -ERESTARTSYS;
			ret = vyoma_inbox_take(app, to, plain);
			vyoma_replay_if_due(app);
			mutex_unlock(&ep->read_lock);
			if (unlikely(!ret))
				vyoma_inbox_note_end(app);
			if (ret != -EAGAIN)
				return ret;
		} else if (!nowait && vyoma_spin(ep)) {
			continue;
		}
		ret = nowait ? -EAGAIN : wait_readable(app);
		if (ret)
			return ret;
	}
}
