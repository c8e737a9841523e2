// SPDX-License-Identifier: GPL-2.0
/*
 * Moves a name, and an app's state, from a running app to its heir.
 *
 * The heir starts without the name. An offer gives it the name and gates its
 * inbox, which fills while the old version works off its own. When that is done,
 * dead or out of time, the gate opens. From the offer on, no step needs the
 * daemon or any memory. The state is then kept, for a version that has to return.
 */

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "inbox/transfer.h"
#include "names/focus.h"
#include "names/handover.h"
#include "names/kill.h"
#include "names/table.h"
#include "record/supervisor.h"
#include "topics/kept.h"
#include "topics/subscriptions.h"

/* Its name's entry owns it, under vyoma_names_lock. It holds a reference to each app and chunk. */
struct vyoma_handover {
	struct vyoma_app *old, *heir; /* fixed once the entry has it */
	enum vyoma_handover_phase phase;
	struct vyoma_deferral *deferral; /* NULL once the heir's endpoint has let go of it */
	struct vyoma_handover_lines lines;
	struct vyoma_chunk *state;
	struct delayed_work deadline;
	struct work_struct free_work;
};

/* The instance that runs without the name, if there is one. It takes no reference. */
struct vyoma_app *vyoma_handover_other(const struct vyoma_entry *entry)
{
	const struct vyoma_handover *handover = entry->handover;
	struct vyoma_app *app;

	lockdep_assert_held(&vyoma_names_lock);
	if (!handover)
		return NULL;
	app = handover->phase == VYOMA_HANDOVER_BESIDE ? handover->heir : handover->old;
	return app->gone ? NULL : app;
}

void vyoma_handover_free(struct vyoma_handover *handover)
{
	if (!handover)
		return;
	cancel_delayed_work_sync(&handover->deadline);
	vyoma_chunk_put(handover->lines.offer);
	vyoma_chunk_put(handover->lines.view);
	vyoma_chunk_put(handover->lines.done);
	vyoma_chunk_put(handover->state);
	vyoma_app_put(handover->old);
	vyoma_app_put(handover->heir);
	kfree(handover);
}

static void free_later(struct work_struct *work)
{
	vyoma_handover_free(container_of(work, struct vyoma_handover, free_work));
}

/* Freeing it waits for its deadline's work, which cannot be done under the lock. */
void vyoma_handover_discard(struct vyoma_entry *entry)
{
	if (!entry->handover)
		return;
	entry->handover->phase = VYOMA_HANDOVER_NONE;
	queue_work(vyoma_workqueue, &entry->handover->free_work);
	entry->handover = NULL;
}

/* Lets the heir's messages go. It comes before the heir can read, so no reply overtakes them. */
static void release_deferral(struct vyoma_handover *handover)
{
	struct vyoma_deferral *deferral = handover->deferral;

	if (!deferral || READ_ONCE(handover->heir->inbox.closed))
		return;
	WRITE_ONCE(deferral->released, true);
	queue_work(vyoma_workqueue, &deferral->work);
}

static void finish(struct vyoma_handover *handover, enum vyoma_handover_phase phase, bool by_force)
{
	struct vyoma_app *heir = handover->heir;

	lockdep_assert_held(&vyoma_names_lock);
	handover->phase = phase;
	if (phase == VYOMA_HANDOVER_DONE)
		vyoma_topics_succeed(heir, handover->old);
	release_deferral(handover);
	vyoma_transfer_finish(handover->old, heir, &handover->lines, handover->state, by_force);
	if (heir->flags & VYOMA_APP_MANAGED)
		vyoma_supervisor_tell(heir, VYOMA_FRAME_CHANGE);
}

/* The heir does not wait for the death, which a task that is stuck in the kernel can put off. */
static void out_of_time(struct work_struct *work)
{
	struct vyoma_handover *handover = container_of(work, struct vyoma_handover, deadline.work);

	if (!READ_ONCE(handover->old->gone))
		vyoma_kill(handover->old, SIGKILL, VYOMA_BY_KERNEL);
	guard(spinlock)(&vyoma_names_lock);
	if (handover->phase == VYOMA_HANDOVER_OFFERED)
		finish(handover, VYOMA_HANDOVER_LOST, true);
}

static struct vyoma_chunk *system_line(const char *text)
{
	struct vyoma_line line = { .kind = VYOMA_KIND_SYSTEM,
				   .gfp = GFP_KERNEL_ACCOUNT,
				   .text = text,
				   .len = strlen(text) };

	return vyoma_chunk_new(&line, false, 0);
}

struct vyoma_handover *vyoma_handover_new(struct vyoma_app *heir, struct vyoma_deferral *deferral)
{
	struct vyoma_handover *handover = kzalloc(sizeof(*handover), GFP_KERNEL_ACCOUNT);

	if (!handover)
		return NULL;
	INIT_DELAYED_WORK(&handover->deadline, out_of_time);
	INIT_WORK(&handover->free_work, free_later);
	handover->heir = vyoma_app_get(heir);
	handover->phase = VYOMA_HANDOVER_BESIDE;
	handover->deferral = deferral;
	handover->lines.offer = system_line(VYOMA_LINE_OFFER);
	handover->lines.done = system_line(VYOMA_LINE_DONE);
	handover->lines.view = vyoma_chunk_grow(NULL, 0);
	if (handover->lines.offer && handover->lines.done && handover->lines.view)
		return handover;
	vyoma_handover_free(handover);
	return NULL;
}

/* The heir's deferral is about to be freed. */
void vyoma_handover_unhook(struct vyoma_app *heir)
{
	struct vyoma_handover *handover;

	guard(spinlock)(&vyoma_names_lock);
	handover = heir->entry->handover;
	if (handover && handover->heir == heir)
		handover->deferral = NULL;
}

/*
 * @app wants the name, and brings a @handover if it is an heir. It then waits beside a live
 * @holder. With none it inherits at once, and gets any state that was kept.
 */
int vyoma_handover_enter(struct vyoma_entry *entry, struct vyoma_handover *handover,
			 struct vyoma_app *app, struct vyoma_app *holder)
{
	struct vyoma_handover *earlier = entry->handover;

	if (vyoma_handover_other(entry))
		return handover || earlier->phase == VYOMA_HANDOVER_OFFERED ? -EADDRINUSE : 0;
	if (handover && !holder) {
		release_deferral(handover);
		vyoma_transfer_state(app, &handover->lines, earlier ? earlier->state : NULL);
		queue_work(vyoma_workqueue, &handover->free_work);
	}
	if (!app->gone)
		vyoma_handover_discard(entry);
	if (holder) {
		handover->old = vyoma_app_get(holder);
		entry->handover = handover;
	}
	return 0;
}

void vyoma_handover_died(struct vyoma_app *app)
{
	struct vyoma_handover *handover = app->entry->handover;

	if (!handover)
		return;
	if (app == handover->heir && handover->phase == VYOMA_HANDOVER_BESIDE)
		vyoma_handover_discard(app->entry);
	else if (app == handover->old && handover->phase == VYOMA_HANDOVER_OFFERED)
		finish(handover, VYOMA_HANDOVER_LOST, true);
}

void vyoma_handover_status(const struct vyoma_entry *entry, struct vyoma_status *status)
{
	const struct vyoma_handover *handover = entry->handover;
	const struct vyoma_app *other = vyoma_handover_other(entry);

	if (!handover)
		return;
	status->handover = handover->phase;
	if (handover->phase == VYOMA_HANDOVER_BESIDE && handover->heir->ready)
		status->handover = VYOMA_HANDOVER_POISED;
	status->other = other ? other->id : 0;
}

/* Returns a reference to the instance that runs without the name of @app, or NULL. */
struct vyoma_app *vyoma_handover_find_other(const struct vyoma_app *app)
{
	guard(spinlock)(&vyoma_names_lock);
	return vyoma_app_get(vyoma_handover_other(app->entry));
}

/* Moves the name from @old to its heir. @old has @timeout to finish, and is then killed. */
int vyoma_handover_offer(struct vyoma_app *old, unsigned long timeout)
{
	struct vyoma_handover *handover;

	guard(spinlock)(&vyoma_names_lock);
	handover = old->entry->handover;
	if (!handover || handover->old != old || handover->phase != VYOMA_HANDOVER_BESIDE)
		return -ESRCH;
	if (!vyoma_transfer_begin(old, handover->heir, &handover->lines))
		return -ESRCH;
	/* Those who watch the name are told nothing, as it never goes down. */
	vyoma_focus_pass(old, handover->heir);
	vyoma_entry_set_holder(old->entry, handover->heir);
	vyoma_kept_prune(old->entry);
	vyoma_names_wake_waiters();
	handover->phase = VYOMA_HANDOVER_OFFERED;
	queue_delayed_work(vyoma_workqueue, &handover->deadline, timeout);
	wake_up_interruptible_all(&old->inbox.readers);
	return 0;
}

int vyoma_handover_forget(const struct vyoma_name *name)
{
	struct vyoma_entry *entry;

	guard(spinlock)(&vyoma_names_lock);
	entry = vyoma_entry_lookup(name);
	if (entry && vyoma_handover_other(entry))
		return -EBUSY;
	if (entry)
		vyoma_handover_discard(entry);
	return 0;
}

/* A line of the state may have been lost. Part of a state would be a wrong one. */
void vyoma_handover_spoil(struct vyoma_endpoint *ep)
{
	lockdep_assert_held(&ep->write_lock);
	if (!vyoma_app_hands_over(ep->app))
		return;
	vyoma_chunk_put(ep->state);
	ep->state = NULL;
	ep->state_spoilt = true;
}

int vyoma_handover_state(struct vyoma_endpoint *ep, const char *text, size_t len)
{
	struct vyoma_line line = { .kind = VYOMA_KIND_SYSTEM, .text = text, .len = len };
	const size_t head = strlen(VYOMA_LINE_STATE);
	struct vyoma_chunk *state = ep->state;

	lockdep_assert_held(&ep->write_lock);
	if (!vyoma_app_hands_over(ep->app))
		return -ESRCH;
	if (ep->state_spoilt)
		return 0;
	if (state && (state->lines == VYOMA_STATE_LINES_MAX ||
		      state->len - state->lines * (head + 1) + len > VYOMA_STATE_MAX)) {
		vyoma_handover_spoil(ep);
		return -E2BIG;
	}
	state = ep->state = vyoma_chunk_grow(state, head + len + 1);
	if (!state) {
		vyoma_handover_spoil(ep);
		return -ENOMEM;
	}
	memcpy(state->next + state->len, VYOMA_LINE_STATE, head);
	state->len += head;
	state->room -= head;
	vyoma_chunk_append(state, &line, false);
	return 0;
}

int vyoma_handover_done(struct vyoma_endpoint *ep)
{
	struct vyoma_handover *handover;
	int err;

	lockdep_assert_held(&ep->write_lock);
	if (!vyoma_app_hands_over(ep->app))
		return -ESRCH;
	err = mutex_lock_killable(&ep->read_lock);
	if (err)
		return err;
	scoped_guard(spinlock, &vyoma_names_lock) {
		handover = ep->app->entry->handover;
		if (handover && handover->old == ep->app &&
		    handover->phase == VYOMA_HANDOVER_OFFERED) {
			swap(handover->state, ep->state);
			finish(handover,
			       ep->state_spoilt ? VYOMA_HANDOVER_LOST : VYOMA_HANDOVER_DONE, false);
		}
	}
	mutex_unlock(&ep->read_lock);
	return 0;
}
