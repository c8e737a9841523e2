// SPDX-License-Identifier: GPL-2.0
/* A message's road: check the grants, find the target, post. */

#include "inbox/wakeup.h"
#include "names/handover.h"
#include "names/table.h"
#include "record/drop.h"
#include "route/builtin.h"
#include "route/call.h"
#include "route/device.h"
#include "route/fanout.h"
#include "route/link.h"
#include "route/post.h"
#include "route/route.h"

static __always_inline int post_if_granted(struct vyoma_app *to, const struct vyoma_line *line)
{
	enum vyoma_drop reason = vyoma_route_bar(to, VYOMA_KIND_NAMED);

	if (unlikely(reason)) {
		vyoma_drop(line->sender, to, reason, 1);
		return 0;
	}
	vyoma_route_log(to, line);
	return vyoma_inbox_post(to, line);
}

/* The asker has handed over. Its heirs get its replies, and no other holder of the name does. */
static noinline int reply_to_heir(struct vyoma_app *asker, const struct vyoma_line *line)
{
	struct vyoma_app *to;
	int err;

	do {
		to = vyoma_names_find_heir(asker);
		if (!to) {
			vyoma_drop(line->sender, asker, VYOMA_DROP_NOT_RUNNING, 1);
			return 0;
		}
		err = post_if_granted(to, line);
		vyoma_app_put(to);
	} while (err == -ESTALE);
	return err;
}

/* Only a death or a handover takes a name away. If one comes next, the post says so. */
static __always_inline bool holds_name(const struct vyoma_app *app, const struct vyoma_name *name)
{
	return vyoma_name_equal(&app->name, name) && !READ_ONCE(app->inbox.closed) &&
	       !READ_ONCE(app->inbox.moved);
}

static __always_inline int post_named(struct vyoma_endpoint *ep, struct vyoma_app *to,
				      const struct vyoma_message *message, struct vyoma_line *line,
				      bool live, bool is_call)
{
	if (live)
		line->stream = vyoma_stream_to(&ep->stream, to);
	return is_call ? vyoma_call_send(to, message, line) : post_if_granted(to, line);
}

/* Checks the grant and looks the name up, which the next line to the same app is spared. */
static noinline int look_up(struct vyoma_endpoint *ep, const struct vyoma_message *message,
			    struct vyoma_line *line, bool live, bool again)
{
	const struct vyoma_head *head = &message->head;
	bool is_call = head->to == VYOMA_TO_CALL;
	struct vyoma_app *to;
	int err;

	if (!vyoma_endpoint_may_reach(ep, &head->target) ||
	    (head->remote && !ep->app->reaches_boxes) ||
	    (is_call && vyoma_name_target(&head->target) != VYOMA_TO_NAME))
		return vyoma_message_refuse(ep->app, &message->head, VYOMA_DROP_DENIED);
	if (head->remote)
		return vyoma_link_outbound(message, line, &head->target);
	if (!again)
		vyoma_route_copy_message(head, line, is_call);
	do {
		to = vyoma_names_find(&head->target);
		if (!to)
			return vyoma_message_refuse(ep->app, &message->head,
						    VYOMA_DROP_NOT_RUNNING);
		err = post_named(ep, to, message, line, live, is_call);
		if (live)
			swap(to, ep->named);
		vyoma_app_put(to);
	} while (unlikely(err == -ESTALE));
	return err;
}

static __always_inline int send_by_name(struct vyoma_endpoint *ep,
					const struct vyoma_message *message,
					struct vyoma_line *line, bool live, bool is_call)
{
	struct vyoma_app *to = live ? ep->named : NULL;
	int err;

	if (unlikely(!to || !holds_name(to, &message->head.target)))
		return look_up(ep, message, line, live, false);
	vyoma_route_copy_message(&message->head, line, is_call);
	err = post_named(ep, to, message, line, live, is_call);
	return unlikely(err == -ESTALE) ? look_up(ep, message, line, live, true) : err;
}

static noinline int answer(struct vyoma_endpoint *ep, const struct vyoma_message *message,
			   struct vyoma_line *line, bool live)
{
	struct vyoma_app *to;

	if (vyoma_call_answer(ep, &message->head, line, live))
		return 0;
	/* It is counted for its target too, if that is known to have asked. */
	to = message->head.to == VYOMA_TO_REPLY ? vyoma_app_follow(&ep->app->inbox.reply_to) : NULL;
	if (to)
		vyoma_drop(ep->app, to, VYOMA_DROP_LATE, 1);
	else
		vyoma_drop_unrouted(ep->app, message->head.target.text, VYOMA_DROP_LATE);
	vyoma_app_put(to);
	return 0;
}

static __always_inline int reply(struct vyoma_endpoint *ep, const struct vyoma_message *message,
				 struct vyoma_line *line, bool live)
{
	struct vyoma_app *to;
	int err;

	if (READ_ONCE(ep->app->inbox.reply_call))
		return answer(ep, message, line, live);
	to = vyoma_app_follow(&ep->app->inbox.reply_to);
	if (!to)
		return vyoma_message_refuse(ep->app, &message->head, VYOMA_DROP_NO_SENDER);
	if (unlikely(to->role == VYOMA_ROLE_REMOTE)) {
		err = vyoma_link_outbound(message, line, &to->name);
	} else {
		line->kind = VYOMA_KIND_REPLY;
		vyoma_route_copy_plain(line, &to->name);
		if (live)
			line->stream = vyoma_stream_to(&ep->stream, to);
		err = post_if_granted(to, line);
		if (unlikely(err == -ESTALE))
			err = reply_to_heir(to, line);
	}
	vyoma_app_put(to);
	return err;
}

/* Kept out of the way of messages and replies. */
static noinline int send_other(struct vyoma_endpoint *ep, const struct vyoma_message *message,
			       struct vyoma_line *line, bool live)
{
	const struct vyoma_head *head = &message->head;
	struct vyoma_app *device = ep->app->device;

	if (head->to == VYOMA_TO_TOPIC)
		return vyoma_publish(ep, &head->target, line, live);
	if (head->to == VYOMA_TO_CALL)
		return send_by_name(ep, message, line, live, true);
	if (head->to == VYOMA_TO_ANSWER)
		return answer(ep, message, line, live);
	if (head->to == VYOMA_TO_DEVICE && (!device || READ_ONCE(device->inbox.closed)))
		return vyoma_message_refuse(ep->app, &message->head, VYOMA_DROP_NO_DEVICE);
	vyoma_route_copy_plain(line, &head->target);
	if (head->to == VYOMA_TO_BROADCAST)
		return vyoma_broadcast(ep, line, live);
	if (head->to == VYOMA_TO_SUPERVISOR) {
		vyoma_builtin(ep, message->text, message->len);
		return 0;
	}
	line->kind = VYOMA_KIND_INPUT;
	return vyoma_inbox_post(device, line);
}

/* A @live message is being written now, under write_lock. Any other comes from defer.c. */
static __always_inline int dispatch(struct vyoma_endpoint *ep, const struct vyoma_message *message,
				    bool live)
{
	struct vyoma_line line = {
		.sender = ep->app,
		.kind = VYOMA_KIND_NAMED,
		.gfp = GFP_KERNEL_ACCOUNT,
		.text = message->text,
		.len = message->len,
		.storage = live ? message->storage : NULL,
	};

	if (unlikely(ep->is_device))
		return vyoma_device_speaks(ep, message);
	if (unlikely(message->flaw)) {
		if (message->head.to == VYOMA_TO_SUPERVISOR)
			vyoma_handover_spoil(ep);
		return vyoma_message_refuse(ep->app, &message->head, message->flaw);
	}
	/* The text of a topic line is never at the start of what is read. */
	if (unlikely(vyoma_text_suspect(line.text, line.len)) &&
	    message->head.to != VYOMA_TO_TOPIC && vyoma_text_forged(line.text, line.len))
		return vyoma_message_refuse(ep->app, &message->head, VYOMA_DROP_FORGED);
	if (unlikely(ep->app->role == VYOMA_ROLE_RUNNER)) {
		line.kind = VYOMA_KIND_INPUT;
		return vyoma_inbox_post(ep->partner, &line);
	}
	if (unlikely(!(ep->app->flags & VYOMA_APP_STDIO)))
		return vyoma_message_refuse(ep->app, &message->head, VYOMA_DROP_DENIED);
	if (message->head.to == VYOMA_TO_NAME)
		return send_by_name(ep, message, &line, live, false);
	if (message->head.to == VYOMA_TO_REPLY)
		return reply(ep, message, &line, live);
	return send_other(ep, message, &line, live);
}

/* Sends or drops a message that is being written, under write_lock. On failure it does neither. */
int vyoma_route(struct vyoma_endpoint *ep, const struct vyoma_message *message)
{
	return dispatch(ep, message, true);
}

/* Sends a message that was counted and paced when it was written. It does not wait its turn. */
int vyoma_route_deferred(struct vyoma_endpoint *ep, const struct vyoma_message *message)
{
	return dispatch(ep, message, false);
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
