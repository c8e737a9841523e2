// SPDX-License-Identifier: GPL-2.0
/*
 * A call's stay with its callee: queued, then read, until it is answered or fails.
 *
 * All of those happen under the lock of the callee's inbox, so exactly one takes the call away.
 * The caller's inbox cannot be locked from there, so a failure is left to the call's work item.
 */

#include <linux/slab.h>
#include <linux/vyoma_text.h>

#include "inbox/call.h"

static atomic64_t last_id;

/* The work item waits for this to return before it puts its reference, so ours is not the last. */
static enum hrtimer_restart time_is_up(struct hrtimer *timer)
{
	struct vyoma_call *call = container_of(timer, struct vyoma_call, deadline);

	if (!queue_work(vyoma_workqueue, &call->work))
		refcount_dec(&call->refs);
	return HRTIMER_NORESTART;
}

static noinline struct vyoma_call *allocate(work_func_t settle)
{
	struct vyoma_call *call __free(kfree) = kzalloc(sizeof(*call), GFP_KERNEL_ACCOUNT);

	if (!call)
		return NULL;
	call->failure = vyoma_chunk_alloc(NULL, VYOMA_KIND_FAILURE,
					  VYOMA_FAILURE_SIZE(VYOMA_TAG_MAX), GFP_KERNEL_ACCOUNT);
	if (!call->failure)
		return NULL;
	hrtimer_setup(&call->deadline, time_is_up, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	INIT_WORK(&call->work, settle);
	return_ptr(call);
}

/* @settle is run at the deadline, and after vyoma_call_fail(), each time with a reference. */
struct vyoma_call *vyoma_call_new(struct vyoma_app *caller, const struct vyoma_head *head,
				  work_func_t settle)
{
	struct vyoma_call *call = xchg(&caller->spare_call, NULL) ?: allocate(settle);

	if (!call)
		return NULL;
	refcount_set(&call->refs, 1);
	call->id = atomic64_inc_return(&last_id);
	call->caller = vyoma_app_get(caller);
	call->tag_len = head->tag_len;
	memcpy(call->tag, head->tag, head->tag_len);
	call->tag[head->tag_len] = '\0';
	atomic_inc(vyoma_app_calls(caller));
	return call;
}

/* Safe in atomic context. */
void vyoma_call_put(struct vyoma_call *call)
{
	struct vyoma_app *caller = call->caller;

	if (!refcount_dec_and_test(&call->refs))
		return;
	if (!call->failure || cmpxchg(&caller->spare_call, NULL, call)) {
		vyoma_chunk_put(call->failure);
		kfree(call);
	}
	vyoma_app_put(caller);
}

/* For the owner of the outcome: that has been read, or nobody is left to read it. */
void vyoma_call_end(struct vyoma_call *call)
{
	atomic_dec(vyoma_app_calls(call->caller));
	vyoma_call_put(call);
}

/* For the owner of the outcome, which it hands to the work item. Safe in atomic context. */
void vyoma_call_fail(struct vyoma_call *call, const char *reason)
{
	refcount_inc(&call->refs);
	/* Pairs with the xchg() of the work item, which may be running already. */
	smp_store_release(&call->failed, reason);
	if (!queue_work(vyoma_workqueue, &call->work))
		vyoma_call_put(call);
}

/*
 * A long deadline is waited for in steps, so that a call is not kept for days for a caller that has
 * died. The timer starts under the lock, so that no answer can come before there is one to cancel.
 */
static void start_timer(struct vyoma_call *call)
{
	u32 ms = min_t(u32, call->left_ms, VYOMA_DEADLINE_MS);

	call->left_ms -= ms;
	refcount_inc(&call->refs);
	hrtimer_start(&call->deadline, ms_to_ktime(ms), HRTIMER_MODE_REL_SOFT);
}

static bool is_awaited(const struct vyoma_call *call)
{
	struct vyoma_app *caller = vyoma_app_local(call->caller), *holder;

	/* A death comes after the handover, under the same lock, so we then see the heir. */
	if (!smp_load_acquire(&caller->gone))
		return true;
	guard(rcu)();
	holder = rcu_dereference(caller->entry->holder);
	return holder && !READ_ONCE(holder->gone) &&
	       vyoma_app_lineage(holder) == vyoma_app_lineage(caller);
}

/* The timer has fired. Returns true if the call has more time, and is worth waiting for. */
bool vyoma_call_goes_on(struct vyoma_call *call)
{
	if (!call->left_ms || (!call->request && !is_awaited(call)))
		return false;
	start_timer(call);
	return true;
}

void vyoma_call_arrive(struct vyoma_app *callee, struct vyoma_chunk *request)
{
	struct vyoma_call *call = request->call;

	lockdep_assert_held(&callee->inbox.lock);
	call->request = request;
	rcu_assign_pointer(call->callee, callee);
	call->inherited = false;
	start_timer(call);
}

/* Takes @call from @callee, and so makes the outcome ours. */
void vyoma_call_leave(struct vyoma_app *callee, struct vyoma_call *call)
{
	lockdep_assert_held(&callee->inbox.lock);
	if (!call->request)
		rb_erase(&call->by_id, &callee->inbox.calls);
	call->request = NULL;
	RCU_INIT_POINTER(call->callee, NULL);
	if (hrtimer_try_to_cancel(&call->deadline) == 1)
		refcount_dec(&call->refs);
}

static struct vyoma_call *call_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct vyoma_call, by_id);
}

static bool before(struct rb_node *a, const struct rb_node *b)
{
	return call_at(a)->id < call_at(b)->id;
}

static int compare_id(const void *id, const struct rb_node *node)
{
	return (*(const u64 *)id > call_at(node)->id) - (*(const u64 *)id < call_at(node)->id);
}

/* Writes "@SENDER#ID: " backwards from the text, and returns its length. */
static size_t put_head(char *text, const struct vyoma_call *call)
{
	const struct vyoma_name *name = &call->caller->name;
	char *out = text;
	u64 id = call->id;

	*--out = ' ';
	*--out = ':';
	while (id)
		*--out = '0' + do_div(id, 10);
	*--out = '#';
	out = memcpy(out - name->len, name->text, name->len);
	*--out = '@';
	return text - out;
}

/* @app begins to read a call or an outcome. Only now is it known whether it wants the sender. */
void vyoma_call_read(struct vyoma_app *app, struct vyoma_chunk *chunk)
{
	struct vyoma_call *call = chunk->call;
	size_t head;

	lockdep_assert_held(&app->inbox.lock);
	chunk->call = NULL;
	if (chunk->kind != VYOMA_KIND_CALL) {
		vyoma_call_end(call);
		return;
	}
	call->request = NULL;
	rb_add(&call->by_id, &app->inbox.calls, before);
	vyoma_inbox_set_reply(&app->inbox, call->caller, call->id);
	if (app->flags & VYOMA_APP_SHOW_SENDER) {
		head = put_head(chunk->next, call);
		chunk->next -= head;
		chunk->len += head;
		app->inbox.used += head;
	}
}

/* A call or an outcome is taken out of the inbox of @app unread. */
void vyoma_call_dropped(struct vyoma_app *app, struct vyoma_chunk *chunk, enum vyoma_drop reason)
{
	struct vyoma_call *call = chunk->call;

	chunk->call = NULL;
	if (chunk->kind == VYOMA_KIND_CALL)
		vyoma_call_leave(app, call);
	if (chunk->kind == VYOMA_KIND_FAILURE)
		vyoma_call_end(call);
	else
		vyoma_call_fail(call, vyoma_drop_word(reason));
}

/*
 * Takes a call that @callee has read, to answer it. If @from is set, it must be the caller.
 * With @inherited, it must be one that the callee's old version has read.
 */
struct vyoma_call *vyoma_call_claim(struct vyoma_app *callee, u64 id, const struct vyoma_name *from,
				    bool inherited)
{
	struct vyoma_call *call;

	guard(spinlock)(&callee->inbox.lock);
	call = call_at(rb_find(&id, &callee->inbox.calls, compare_id));
	if (!call || (inherited && !call->inherited) ||
	    (from && !vyoma_name_equal(from, &call->caller->name)))
		return NULL;
	vyoma_call_leave(callee, call);
	return call;
}

/* Fails all that @callee has read and not answered. */
void vyoma_calls_fail(struct vyoma_app *callee, const char *reason)
{
	struct vyoma_call *call;

	while ((call = call_at(rb_first(&callee->inbox.calls)))) {
		vyoma_call_leave(callee, call);
		vyoma_call_fail(call, reason);
	}
}

/* Lets @heir answer all that @old has read and not answered, the last of them by "@reply:". */
void vyoma_calls_move(struct vyoma_app *old, struct vyoma_app *heir)
{
	struct vyoma_call *call;

	lockdep_assert_held(&old->inbox.lock);
	lockdep_assert_held(&heir->inbox.lock);
	while ((call = call_at(rb_first(&old->inbox.calls)))) {
		rb_erase(&call->by_id, &old->inbox.calls);
		rb_add(&call->by_id, &heir->inbox.calls, before);
		rcu_assign_pointer(call->callee, heir);
		call->inherited = true;
		if (call->id == old->inbox.reply_call)
			vyoma_inbox_set_reply(&heir->inbox, call->caller, call->id);
	}
}
