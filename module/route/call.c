// SPDX-License-Identifier: GPL-2.0
/* A call's road to its callee, and its one outcome's road back. */

#include <linux/vyoma_text.h>

#include "inbox/call.h"
#include "inbox/close.h"
#include "inbox/wakeup.h"
#include "names/table.h"
#include "record/drop.h"
#include "route/call.h"
#include "route/post.h"

/* Like a reply, an outcome follows its caller to an heir, and to no other holder of the name. */
static enum vyoma_drop send_outcome(struct vyoma_app *caller, struct vyoma_chunk *outcome,
				    struct vyoma_stream *stream)
{
	struct vyoma_app *to = vyoma_app_get(vyoma_app_local(caller));
	int ret;

	/* Once the outcome is placed, its reader can end the call and so free the caller. */
	while ((ret = vyoma_inbox_place(to, outcome, stream)) == -ESTALE) {
		vyoma_app_put(to);
		to = vyoma_names_find_heir(caller);
		if (!to) {
			ret = VYOMA_DROP_NOT_RUNNING;
			break;
		}
	}
	vyoma_app_put(to);
	if (ret) {
		outcome->call = NULL;
		vyoma_chunk_put(outcome);
	}
	return ret;
}

/* Writes "PREFIX:TAG:TEXT" into an empty chunk. */
static __always_inline void compose(struct vyoma_chunk *chunk, const char *prefix, const char *tag,
				    size_t tag_len, const char *text, size_t len)
{
	chunk->handling = VYOMA_HANDLE_OWNER;
	vyoma_chunk_add(chunk, prefix, strlen(prefix));
	vyoma_chunk_add(chunk, tag, tag_len);
	vyoma_chunk_add(chunk, ":", 1);
	vyoma_chunk_end_line(chunk, text, len);
}

static enum vyoma_drop send_failure(struct vyoma_app *caller, struct vyoma_chunk *failure,
				    const char *tag, size_t tag_len, const char *reason)
{
	atomic_long_inc(&caller->entry->calls_failed);
	if (vyoma_netlink_tapped())
		vyoma_netlink_message(&(struct vyoma_copy){ "supervisor", caller->name.text, reason,
							    strlen(reason), VYOMA_NL_STEP_FAILURE,
							    tag, tag_len });
	compose(failure, VYOMA_LINE_FAILED, tag, tag_len, reason, strlen(reason));
	return send_outcome(caller, failure, NULL);
}

/* For the owner of the outcome. */
static void fail(struct vyoma_call *call, const char *reason)
{
	struct vyoma_chunk *failure = call->failure;

	call->failure = NULL;
	failure->call = call;
	if (send_failure(call->caller, failure, call->tag, call->tag_len, reason))
		vyoma_call_end(call);
}

/* The deadline has come, or the call has failed under a lock. Often it is both. */
static void settle(struct work_struct *work)
{
	struct vyoma_call *call = container_of(work, struct vyoma_call, work);
	const char *reason;

	if (hrtimer_cancel(&call->deadline))
		refcount_dec(&call->refs);
	vyoma_inbox_expire(call);
	reason = xchg(&call->failed, NULL);
	if (reason)
		fail(call, reason);
	vyoma_call_put(call);
}

/* Tells @app that its call went nowhere. Past a limit there is no call, and so no sure room. */
static int refuse_call(struct vyoma_app *app, const struct vyoma_head *head, enum vyoma_drop reason)
{
	struct vyoma_chunk *failure;
	struct vyoma_call *call;

	if (!head->too_long && atomic_read(vyoma_app_calls(app)) < VYOMA_CALLS_MAX) {
		call = vyoma_call_new(app, head, settle);
		if (!call)
			return -ENOMEM;
		atomic_long_inc(&app->entry->calls_made);
		fail(call, vyoma_drop_word(reason));
		return 0;
	}
	failure = vyoma_chunk_alloc(NULL, VYOMA_KIND_FAILURE, VYOMA_FAILURE_SIZE(head->tag_len),
				    GFP_KERNEL_ACCOUNT);
	if (!failure)
		return -ENOMEM;
	atomic_long_inc(&app->entry->calls_made);
	reason = send_failure(app, failure, head->tag, head->tag_len, vyoma_drop_word(reason));
	if (reason)
		vyoma_drop(NULL, app, reason, 1);
	return 0;
}

/* Does for a call what vyoma_inbox_post() does for a message. If it is dropped, it has failed. */
int vyoma_call_send(struct vyoma_app *to, const struct vyoma_message *message,
		    const struct vyoma_line *line)
{
	const struct vyoma_head *head = &message->head;
	struct vyoma_app *app = line->sender;
	size_t headroom = VYOMA_CALL_HEADROOM(app);
	struct vyoma_chunk *request;
	struct vyoma_call *call;
	int ret = head->remote ? VYOMA_DROP_NONE : vyoma_route_bar(to, VYOMA_KIND_CALL);

	if (!ret && atomic_read(vyoma_app_calls(app)) >= VYOMA_CALLS_MAX)
		ret = VYOMA_DROP_TOO_MANY;
	if (unlikely(ret)) {
		if (refuse_call(app, head, ret))
			return -ENOMEM;
		vyoma_drop(app, to, ret, 1);
		return 0;
	}
	call = vyoma_call_new(app, head, settle);
	if (!call)
		return -ENOMEM;
	request = vyoma_inbox_chunk(to, app, VYOMA_KIND_CALL, headroom + line->len + 1);
	if (!request) {
		vyoma_call_end(call);
		return -ENOMEM;
	}
	call->left_ms = message->deadline_ms;
	request->handling = VYOMA_HANDLE_OWNER;
	request->call = call;
	request->next += headroom;
	request->room -= headroom;
	vyoma_chunk_end_line(request, line->text, line->len);
	vyoma_route_log(to, line);

	/* Counted first: the answer can be here before the chunk's placing returns. */
	atomic_long_inc(&app->entry->calls_made);
	ret = vyoma_inbox_place(to, request, line->stream);
	if (likely(!ret))
		return 0;
	request->call = NULL;
	vyoma_chunk_put(request);
	if (ret < 0) {
		atomic_long_dec(&app->entry->calls_made);
		vyoma_call_end(call);
		return ret;
	}
	vyoma_drop(app, to, ret, 1);
	fail(call, vyoma_drop_word(ret));
	return 0;
}

/* Takes the call that a reply or an answer of @app is to. An old version's are with its heir. */
static struct vyoma_call *claim(struct vyoma_app *app, const struct vyoma_head *head)
{
	bool by_id = head->to == VYOMA_TO_ANSWER;
	const struct vyoma_name *from = by_id ? &head->target : NULL;
	u64 id = by_id ? head->id : READ_ONCE(app->inbox.reply_call);
	struct vyoma_call *call = vyoma_call_claim(app, id, from, false);
	struct vyoma_app *heir;

	if (likely(call) || READ_ONCE(app->inbox.moved) != VYOMA_MOVED_ALL)
		return call;
	heir = vyoma_names_find_heir(app);
	call = heir ? vyoma_call_claim(heir, id, from, true) : NULL;
	vyoma_app_put(heir);
	return call;
}

/* Sends @line as the answer that @head stands for. Returns false if no such call is waiting. */
bool vyoma_call_answer(struct vyoma_endpoint *ep, const struct vyoma_head *head,
		       struct vyoma_line *line, bool live)
{
	struct vyoma_call *call = claim(ep->app, head);
	enum vyoma_drop reason = VYOMA_DROP_NO_MEMORY;
	struct vyoma_chunk *answer;
	struct vyoma_app *caller;

	if (!call)
		return false;
	caller = call->caller;
	vyoma_route_copy(line, &caller->name, VYOMA_NL_STEP_ANSWER, call->tag, call->tag_len);
	vyoma_route_log(caller, line);
	atomic_long_inc(&ep->app->entry->calls_answered);
	answer = vyoma_inbox_chunk(caller, ep->app, VYOMA_KIND_ANSWER,
				   sizeof(VYOMA_LINE_ANSWER) + call->tag_len + line->len + 1);
	if (likely(answer)) {
		compose(answer, VYOMA_LINE_ANSWER, call->tag, call->tag_len, line->text, line->len);
		answer->call = call;
		reason = send_outcome(caller, answer,
				      live ? vyoma_stream_to(&ep->stream, caller) : NULL);
	}
	if (unlikely(reason)) {
		vyoma_drop(ep->app, caller, reason, 1);
		fail(call, vyoma_drop_word(reason));
	}
	return true;
}

/* Fails the call that @head would answer. Returns false if no such call is waiting. */
bool vyoma_call_reject(struct vyoma_app *callee, const struct vyoma_head *head, const char *reason)
{
	struct vyoma_call *call = claim(callee, head);

	if (call)
		fail(call, reason);
	return call;
}

/*
 * Drops a message of @app before it has a target. If it is a call or an answer, that call fails.
 * If that cannot be told to the caller, it does nothing.
 */
int vyoma_message_refuse(struct vyoma_app *app, const struct vyoma_head *head,
			 enum vyoma_drop reason)
{
	if (head->to == VYOMA_TO_CALL && app->flags & VYOMA_APP_STDIO &&
	    refuse_call(app, head, reason))
		return -ENOMEM;
	if (head->to == VYOMA_TO_ANSWER || head->to == VYOMA_TO_REPLY)
		vyoma_call_reject(app, head, vyoma_drop_word(reason));
	vyoma_drop_unrouted(app, head->target.text, reason);
	return 0;
}
