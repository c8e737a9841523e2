// SPDX-License-Identifier: GPL-2.0
/*
 * An heir's messages, which wait until it has taken over. They are kept, rather
 * than their writer stopped, so that it can go on to say that it is ready.
 */

#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "inbox/wakeup.h"
#include "names/handover.h"
#include "record/drop.h"
#include "route/call.h"
#include "route/defer.h"
#include "route/route.h"

/* With this much waiting, the writer has to wait too. */
#define BYTES_MAX SZ_256K

struct deferred {
	struct list_head node;
	struct vyoma_message message;
	char tag[VYOMA_TAG_MAX];
	char text[];
};

/* Sends all that waits, or else drops it. */
static void empty(struct vyoma_deferral *deferral, bool send)
{
	struct vyoma_app *app = deferral->ep->app;
	struct deferred *each, *next;
	struct mem_cgroup *before;

	guard(mutex)(&deferral->lock);
	before = set_active_memcg(deferral->memcg);
	list_for_each_entry_safe(each, next, &deferral->messages, node) {
		struct vyoma_message *message = &each->message;

		if (!send)
			vyoma_drop_unrouted(app, message->head.target.text, VYOMA_DROP_CLOSED);
		else if (vyoma_route_deferred(deferral->ep, message) &&
			 vyoma_message_refuse(app, &message->head, VYOMA_DROP_NO_MEMORY))
			vyoma_drop_unrouted(app, message->head.target.text, VYOMA_DROP_NO_MEMORY);
		list_del(&each->node);
		kvfree(each);
	}
	set_active_memcg(before);
	if (deferral->bytes >= BYTES_MAX && atomic_dec_and_test(&app->outbox.parked))
		vyoma_outbox_wake(app);
	deferral->bytes = 0;
}

static void send_all(struct work_struct *work)
{
	empty(container_of(work, struct vyoma_deferral, work), true);
}

struct vyoma_deferral *vyoma_deferral_new(struct vyoma_endpoint *ep)
{
	struct vyoma_deferral *deferral = kzalloc(sizeof(*deferral), GFP_KERNEL_ACCOUNT);

	if (deferral) {
		deferral->ep = ep;
		INIT_WORK(&deferral->work, send_all);
		mutex_init(&deferral->lock);
		INIT_LIST_HEAD(&deferral->messages);
	}
	return deferral;
}

/* vyoma_handover_unhook() comes first, so that no release is under way. */
void vyoma_deferral_free(struct vyoma_deferral *deferral)
{
	if (!deferral)
		return;
	cancel_work_sync(&deferral->work);
	empty(deferral, READ_ONCE(deferral->released));
	mem_cgroup_put(deferral->memcg);
	kfree(deferral);
}

/* Returns 1 if it is too late to keep @message. */
static int keep(struct vyoma_deferral *deferral, const struct vyoma_message *message)
{
	struct deferred *kept;

	guard(mutex)(&deferral->lock);
	if (READ_ONCE(deferral->released))
		return 1;
	kept = kvmalloc(struct_size(kept, text, message->len), GFP_KERNEL_ACCOUNT);
	if (!kept)
		return -ENOMEM;
	if (!deferral->memcg)
		deferral->memcg = get_mem_cgroup_from_mm(current->mm);
	kept->message = *message;
	kept->message.text = memcpy(kept->text, message->text, message->len);
	if (message->head.to == VYOMA_TO_CALL)
		kept->message.head.tag =
			memcpy(kept->tag, message->head.tag, message->head.tag_len);
	list_add_tail(&kept->node, &deferral->messages);
	deferral->bytes += struct_size(kept, text, message->len);
	/* To its writer that is as good as a line which has found no room. */
	if (deferral->bytes >= BYTES_MAX)
		atomic_inc(&deferral->ep->app->outbox.parked);
	return 0;
}

/* Stands in for sending @message while @ep has a deferral, and ends that once it can. */
int vyoma_defer(struct vyoma_endpoint *ep, const struct vyoma_message *message)
{
	enum vyoma_target to = message->head.to;
	int late = 1;

	lockdep_assert_held(&ep->write_lock);
	if (!message->flaw && to != VYOMA_TO_SUPERVISOR && to != VYOMA_TO_REPLY &&
	    to != VYOMA_TO_ANSWER)
		late = keep(ep->deferral, message);
	if (late <= 0)
		return late;
	if (READ_ONCE(ep->deferral->released)) {
		vyoma_handover_unhook(ep->app);
		vyoma_deferral_free(ep->deferral);
		ep->deferral = NULL;
	}
	return vyoma_route_deferred(ep, message);
}
