// SPDX-License-Identifier: GPL-2.0
/* Making and freeing an endpoint. */

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/slab.h>

#include "file/endpoint.h"
#include "file/pace.h"
#include "file/write.h"
#include "inbox/audience.h"
#include "inbox/close.h"
#include "inbox/timer.h"
#include "inbox/wakeup.h"
#include "names/death.h"
#include "names/handover.h"
#include "names/lifecycle.h"
#include "names/watch.h"
#include "names/watchdog.h"
#include "route/defer.h"
#include "route/remote.h"
#include "topics/subscriptions.h"

/*
 * Past these sizes, each object would come from a slab twice as large. Some kernels have larger
 * locks, so only "make lint" checks the sizes.
 */
#ifdef VYOMA_CHECK_SIZES
static_assert(sizeof(struct vyoma_endpoint) <= SZ_1K);
static_assert(sizeof(struct vyoma_app) <= SZ_1K);
#endif

struct vyoma_endpoint *vyoma_endpoint_new(void)
{
	struct vyoma_endpoint *ep = kzalloc(sizeof(*ep), GFP_KERNEL_ACCOUNT);

	if (!ep)
		return NULL;
	ep->app = vyoma_app_new();
	if (!ep->app) {
		kfree(ep);
		return NULL;
	}
	refcount_set(&ep->files, 1);
	mutex_init(&ep->read_lock);
	mutex_init(&ep->write_lock);
	INIT_DELAYED_WORK(&ep->pace, vyoma_pace_wake);
	INIT_DELAYED_WORK(&ep->watchdog.tick, vyoma_watchdog_tick);
	vyoma_stream_init(&ep->stream);
	ep->message.deadline_ms = VYOMA_DEADLINE_MS;
	ep->buf = ep->small;
	ep->capacity = sizeof(ep->small);
	return ep;
}

/* An app keeps its name after this: only its death frees that. */
void vyoma_endpoint_free(struct vyoma_endpoint *ep)
{
	struct vyoma_app *app = ep->app;

	/* An app that is exiting dies first, and only then closes its endpoint. */
	vyoma_death_flush();
	vyoma_write_finish(ep);
	vyoma_stream_exit(&ep->stream);
	cancel_delayed_work_sync(&ep->pace);
	cancel_delayed_work_sync(&ep->watchdog.tick);
	vyoma_watch_clear(ep);
	if (ep->deferral) {
		vyoma_handover_unhook(app);
		vyoma_deferral_free(ep->deferral);
	}
	vyoma_chunk_put(ep->state);
	vyoma_audiences_free(ep->audiences);
	vyoma_remotes_free(ep->remotes);
	vyoma_timers_cancel(app);
	vyoma_topics_discard(ep->granted);

	if (rcu_access_pointer(app->driver))
		vyoma_names_close_device(app);
	if (app->role == VYOMA_ROLE_TOOL) {
		vyoma_inbox_withdraw(app);
		vyoma_names_release(app, NULL);
	} else {
		vyoma_inbox_close(app, VYOMA_DROP_CLOSED);
	}
	vyoma_inbox_abandon(app);

	vyoma_app_put(ep->named);
	vyoma_app_put(ep->partner);
	vyoma_app_put(app);
	kvfree(ep->peers);
	kfree(ep->greeting);
	kfree(ep);
}

/* For a file that is done with it. */
void vyoma_endpoint_put(struct vyoma_endpoint *ep)
{
	if (refcount_dec_and_test(&ep->files))
		vyoma_endpoint_free(ep);
}

/*
 * Returns a descriptor for a second file on the endpoint of @file. O_NONBLOCK belongs to a
 * file, so stdin and stdout need one each. It is of the same node, since programs look for
 * a character device before they ask whether it is a terminal.
 */
int vyoma_endpoint_reopen(struct file *file)
{
	struct vyoma_endpoint *ep = file->private_data;
	int fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *second;

	if (fd < 0)
		return fd;
	second = dentry_open(&file->f_path, file->f_flags & O_ACCMODE, current_cred());
	if (IS_ERR(second)) {
		put_unused_fd(fd);
		return PTR_ERR(second);
	}
	/* The open has found the file an endpoint, which need not be ours. */
	vyoma_endpoint_put(second->private_data);
	refcount_inc(&ep->files);
	second->private_data = ep;
	fd_install(fd, second);
	return fd;
}
