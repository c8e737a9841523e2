// SPDX-License-Identifier: GPL-2.0
/* The road between an app and the link, for lines and calls that leave the box or come into it. */

#include <linux/slab.h>
#include <linux/vyoma_link.h>

#include "names/table.h"
#include "record/drop.h"
#include "route/call.h"
#include "route/link.h"
#include "route/post.h"
#include "route/remote.h"

static const struct vyoma_name link_name = { sizeof(VYOMA_LINK_NAME) - 1, VYOMA_LINK_NAME };

static int deliver(struct vyoma_app *to, const struct vyoma_message *message,
		   const struct vyoma_line *line)
{
	if (message->head.to == VYOMA_TO_CALL)
		return vyoma_call_send(to, message, line);
	vyoma_route_log(to, line);
	return vyoma_inbox_post(to, line);
}

static int put_outbound_head(char *out, const struct vyoma_message *message,
			     const struct vyoma_name *address)
{
	enum vyoma_link_step step = VYOMA_LINK_LINE;
	u64 until_ms = 0;

	if (message->head.to == VYOMA_TO_REPLY) {
		step = VYOMA_LINK_REPLY;
	} else if (message->head.to == VYOMA_TO_CALL) {
		step = VYOMA_LINK_CALL;
		until_ms = ktime_to_ms(ktime_get()) + message->deadline_ms;
	}
	return scnprintf(out, VYOMA_OUTBOUND_HEAD_MAX + 1, VYOMA_OUTBOUND_FORMAT, step, until_ms,
			 address->text);
}

/*
 * Gives the link a @line that may go to @address. Even a reply is sent by name, so that it keeps
 * its place among the sender's other lines while the link restarts.
 */
int vyoma_link_outbound(const struct vyoma_message *message, const struct vyoma_line *line,
			const struct vyoma_name *address)
{
	char *text = kvmalloc(VYOMA_OUTBOUND_HEAD_MAX + 1 + line->len, line->gfp);
	struct vyoma_line outbound = {
		.sender = line->sender, .kind = VYOMA_KIND_NAMED, .gfp = line->gfp, .text = text
	};
	struct vyoma_head head = message->head;
	struct vyoma_app *link;
	int err;

	if (!text)
		return -ENOMEM;
	outbound.len = put_outbound_head(text, message, address);
	memcpy(text + outbound.len, line->text, line->len);
	outbound.len += line->len;
	head.target = *address;
	vyoma_route_copy_message(&head, line, head.to == VYOMA_TO_CALL);
	do {
		link = vyoma_names_find(&link_name);
		if (link && link->flags & VYOMA_APP_LINK)
			err = deliver(link, message, &outbound);
		else
			err = vyoma_message_refuse(line->sender, &head, VYOMA_DROP_NOT_RUNNING);
		vyoma_app_put(link);
	} while (err == -ESTALE);
	kvfree(text);
	return err;
}

/*
 * A line is safer in the spool of its box than in the memory of this one, which may be going down.
 * A name that is exposed is expected to run one day, even if it never has. @app may be NULL.
 */
static bool is_awaited(const struct vyoma_app *app, bool is_exposed)
{
	if (!app)
		return is_exposed;
	if (READ_ONCE(app->gone))
		return is_exposed || READ_ONCE(app->inbox.held) ||
		       (app->flags & VYOMA_APP_MANAGED && !READ_ONCE(app->abandoned));
	return vyoma_inbox_stopping(&app->inbox) || (is_exposed && READ_ONCE(app->inbox.closed));
}

/* Returns 0 if @to takes @message now, or the reason for a drop, or -EAGAIN. */
static int judge(struct vyoma_app *to, const struct vyoma_message *message, bool is_exposed)
{
	if (message->head.to != VYOMA_TO_CALL && is_awaited(to, is_exposed))
		return -EAGAIN;
	if (!to)
		return VYOMA_DROP_NOT_RUNNING;
	if (!is_exposed && !to->reaches_boxes)
		return VYOMA_DROP_DENIED;
	return vyoma_route_bar(to, VYOMA_KIND_NAMED) ?: vyoma_inbox_can_take(to);
}

/*
 * Sends a @message of the app @from on another box, and never waits. Returns 0, or the reason why it
 * has been dropped. On failure it has done neither; with -EAGAIN the link is to try again later.
 */
int vyoma_link_inbound(struct vyoma_endpoint *link, const struct vyoma_name *from,
		       const struct vyoma_message *message, bool is_reply)
{
	const struct vyoma_head *head = &message->head;
	bool is_exposed = vyoma_endpoint_may_reach(link, &head->target), copied = false;
	struct vyoma_line line = {
		.sender = vyoma_remote_find(link, from),
		.kind = VYOMA_KIND_NAMED,
		.gfp = GFP_KERNEL_ACCOUNT,
		.text = message->text,
		.len = message->len,
	};
	int ret = is_exposed || is_reply ? message->flaw : VYOMA_DROP_DENIED;
	struct vyoma_app *to;

	if (IS_ERR(line.sender))
		return PTR_ERR(line.sender);
	while (!ret || ret == -ESTALE) {
		to = vyoma_names_find(&head->target);
		ret = judge(to, message, is_exposed);
		if (!ret && !copied) {
			vyoma_route_copy_message(head, &line, head->to == VYOMA_TO_CALL);
			copied = true;
		}
		ret = ret ?: deliver(to, message, &line);
		vyoma_app_put(to);
		if (!ret)
			return 0;
	}
	return ret < 0 ? ret : vyoma_message_refuse(line.sender, head, ret) ?: ret;
}
