// SPDX-License-Identifier: GPL-2.0
/* A message's road: check the grants, find the target, post. */

#include "inbox/wakeup.h"
#include "names/handover.h"
#include "names/table.h"
#include "record/drop.h"
#include "record/netlink.h"
#include "route/broadcast.h"
#include "route/builtin.h"
#include "route/device.h"
#include "route/post.h"
#include "route/route.h"

static int refuse(struct vyoma_endpoint *ep, const struct vyoma_message *message,
		  enum vyoma_drop reason)
{
	vyoma_drop_unrouted(ep->app, message->target.text, reason);
	return 0;
}

/* Copies a message to those who monitor the box, and to the sender's log. */
static __always_inline void copy_out(const struct vyoma_line *line, const struct vyoma_name *to)
{
	if (unlikely(atomic_read(&vyoma_netlink_taps)))
		vyoma_netlink_message(line->sender->name.text, to->text, line->text, line->len);
	vyoma_log_message(line->sender, VYOMA_NOTE_SENT, to, line->text, line->len);
}

static __always_inline int post_if_granted(struct vyoma_app *to, const struct vyoma_line *line)
{
	if (likely(to->flags & VYOMA_APP_STDIO))
		return vyoma_route_post(to, line);
	vyoma_drop(line->sender, to,
		   READ_ONCE(to->gone) ? VYOMA_DROP_NOT_RUNNING : VYOMA_DROP_DENIED, 1);
	return 0;
}

/* Posts @line, and gives up the reference to @to. */
static __always_inline int deliver(struct vyoma_app *to, const struct vyoma_line *line)
{
	int err = post_if_granted(to, line);

	vyoma_app_put(to);
	return err;
}

/* The asker has handed over. Its heirs get its replies, and no other holder of the name does. */
static noinline int reply_to_heir(struct vyoma_app *asker, const struct vyoma_line *line)
{
	struct vyoma_app *to;
	int err;

	do {
		to = vyoma_names_find(&asker->name);
		if (!to || to->lineage != asker->lineage) {
			vyoma_app_put(to);
			vyoma_drop(line->sender, asker, VYOMA_DROP_NOT_RUNNING, 1);
			return 0;
		}
		err = deliver(to, line);
	} while (err == -ESTALE);
	return err;
}

/* Lets the wake-up for @line wait, if it is one of a stream to @to. */
static __always_inline void follow_stream(struct vyoma_endpoint *ep, struct vyoma_line *line,
					  const struct vyoma_app *to)
{
	if (vyoma_stream_continues(&ep->stream, to))
		line->stream = vyoma_wakeup_should_defer(&ep->stream, 1);
}

/* Only a death or a handover takes a name away. If one comes next, the post says so. */
static __always_inline bool holds_name(const struct vyoma_app *app, const struct vyoma_name *name)
{
	return vyoma_name_equal(&app->name, name) && !READ_ONCE(app->inbox.closed) &&
	       !READ_ONCE(app->inbox.moved);
}

/* Checks the grant and looks the name up, which the next line to the same app is spared. */
static noinline int send_by_name(struct vyoma_endpoint *ep, const struct vyoma_message *message,
				 struct vyoma_line *line, bool live, bool again)
{
	struct vyoma_app *to;
	int err;

	if (!vyoma_endpoint_may_reach(ep, &message->target))
		return refuse(ep, message, VYOMA_DROP_DENIED);
	if (!again)
		copy_out(line, &message->target);
	do {
		to = vyoma_names_find(&message->target);
		if (!to)
			return refuse(ep, message, VYOMA_DROP_NOT_RUNNING);
		if (live)
			follow_stream(ep, line, to);
		err = post_if_granted(to, line);
		if (live)
			swap(to, ep->named);
		vyoma_app_put(to);
	} while (unlikely(err == -ESTALE));
	return err;
}

/* A @live message is being written now, under write_lock. Any other comes from defer.c. */
static __always_inline int dispatch(struct vyoma_endpoint *ep, const struct vyoma_message *message,
				    bool live)
{
	struct vyoma_line line = {
		.sender = ep->app,
		.kind = VYOMA_KIND_BEST_EFFORT,
		.gfp = GFP_KERNEL_ACCOUNT,
		.text = message->text,
		.len = message->len,
		.storage = live ? message->storage : NULL,
	};
	struct vyoma_app *to;
	int err;

	if (unlikely(ep->is_device))
		return vyoma_device_speaks(ep, message);
	if (unlikely(message->flaw)) {
		if (vyoma_name_target(&message->target) == VYOMA_TO_SUPERVISOR)
			vyoma_handover_spoil(ep);
		return refuse(ep, message, message->flaw);
	}
	if (unlikely(vyoma_text_suspect(line.text, line.len)) &&
	    vyoma_text_forged(line.text, line.len))
		return refuse(ep, message, VYOMA_DROP_FORGED);
	if (unlikely(ep->app->role == VYOMA_ROLE_RUNNER)) {
		line.kind = VYOMA_KIND_INPUT;
		return vyoma_inbox_post(ep->partner, &line);
	}
	if (unlikely(!(ep->app->flags & VYOMA_APP_STDIO)))
		return refuse(ep, message, VYOMA_DROP_DENIED);

	switch (vyoma_name_target(&message->target)) {
	case VYOMA_TO_NAME:
		line.kind = VYOMA_KIND_NAMED;
		to = live ? ep->named : NULL;
		if (unlikely(!to || !holds_name(to, &message->target)))
			return send_by_name(ep, message, &line, live, false);
		copy_out(&line, &message->target);
		follow_stream(ep, &line, to);
		err = post_if_granted(to, &line);
		return unlikely(err == -ESTALE) ? send_by_name(ep, message, &line, live, true) :
						  err;
	case VYOMA_TO_REPLY:
		to = vyoma_app_follow(&ep->app->inbox.reply_to);
		if (!to)
			return refuse(ep, message, VYOMA_DROP_NO_SENDER);
		copy_out(&line, &to->name);
		if (live)
			follow_stream(ep, &line, to);
		err = post_if_granted(to, &line);
		if (unlikely(err == -ESTALE))
			err = reply_to_heir(to, &line);
		vyoma_app_put(to);
		return err;
	case VYOMA_TO_BROADCAST:
		copy_out(&line, &message->target);
		return vyoma_broadcast(ep, &line, live && vyoma_stream_continues(&ep->stream, ep));
	case VYOMA_TO_SUPERVISOR:
		copy_out(&line, &message->target);
		vyoma_builtin(ep, message->text, message->len);
		return 0;
	case VYOMA_TO_DEVICE:
		break;
	}
	to = ep->app->device;
	if (!to || READ_ONCE(to->inbox.closed))
		return refuse(ep, message, VYOMA_DROP_NO_DEVICE);
	line.kind = VYOMA_KIND_INPUT;
	copy_out(&line, &message->target);
	return vyoma_inbox_post(to, &line);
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
