/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_ROUTE_POST_H
#define VYOMA_ROUTE_POST_H

#include "inbox/inbox.h"
#include "inbox/log.h"
#include "record/netlink.h"

/* Copies a message to those who monitor the box, and to the sender's log. Only calls have a @tag. */
static __always_inline void vyoma_route_copy(const struct vyoma_line *line,
					     const struct vyoma_name *to, enum vyoma_nl_step step,
					     const char *tag, size_t tag_len)
{
	if (unlikely(vyoma_netlink_tapped()))
		vyoma_netlink_message(&(struct vyoma_copy){ line->sender->name.text, to->text,
							    line->text, line->len, step, tag,
							    tag_len });
	vyoma_log_message(line->sender, VYOMA_NOTE_SENT, to, line->text, line->len);
}

static __always_inline void vyoma_route_copy_plain(const struct vyoma_line *line,
						   const struct vyoma_name *to)
{
	vyoma_route_copy(line, to, 0, NULL, 0);
}

static __always_inline void vyoma_route_copy_message(const struct vyoma_head *head,
						     const struct vyoma_line *line, bool is_call)
{
	if (is_call)
		vyoma_route_copy(line, &head->target, VYOMA_NL_STEP_CALL, head->tag, head->tag_len);
	else
		vyoma_route_copy_plain(line, &head->target);
}

/* Why @to gets no line of this kind at all, if it gets none. */
static __always_inline enum vyoma_drop vyoma_route_bar(const struct vyoma_app *to,
						       enum vyoma_kind kind)
{
	if (likely(kind == VYOMA_KIND_TOPIC ? to->flags & VYOMA_APP_STDIO :
					      vyoma_app_takes_messages(to)))
		return VYOMA_DROP_NONE;
	return READ_ONCE(to->gone) ? VYOMA_DROP_NOT_RUNNING : VYOMA_DROP_DENIED;
}

static __always_inline void vyoma_route_log(struct vyoma_app *to, const struct vyoma_line *line)
{
	vyoma_log_message(to, VYOMA_NOTE_GOT, &line->sender->name, line->text, line->len);
}

#endif
