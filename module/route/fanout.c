// SPDX-License-Identifier: GPL-2.0
/*
 * One line for many apps: a broadcast, or a topic's. They differ only in who the audience is.
 * The line parks at every full inbox at once, so ten stuck readers cost no more time than one.
 */

#include "inbox/audience.h"
#include "inbox/view.h"
#include "inbox/wakeup.h"
#include "names/gather.h"
#include "names/table.h"
#include "record/drop.h"
#include "route/command.h"
#include "route/fanout.h"
#include "route/post.h"
#include "topics/publish.h"

/* The member's name has a newer holder, who was not listed, and gets a copy of its own. */
static noinline int send_on(const struct vyoma_member *member, const struct vyoma_line *line)
{
	const struct vyoma_audience *audience = member->audience;
	struct vyoma_line copy = *line;
	enum vyoma_drop reason;
	struct vyoma_app *to;
	int err;

	copy.storage = NULL;
	if (line->kind == VYOMA_KIND_TOPIC) {
		copy.len += audience->head_len;
		copy.text = audience->log->next + audience->log->len - copy.len - 1;
	}
	do {
		to = vyoma_names_find(&member->app->name);
		reason = to ? vyoma_route_bar(to, line->kind) : VYOMA_DROP_NOT_RUNNING;
		if (!reason && line->kind == VYOMA_KIND_TOPIC &&
		    !vyoma_topics_may_hear(to->topics, copy.text))
			reason = VYOMA_DROP_DENIED;
		if (reason)
			vyoma_drop(line->sender, member->app, reason, 1);
		err = reason ? 0 : vyoma_inbox_post(to, &copy);
		vyoma_app_put(to);
	} while (err == -ESTALE);
	return err;
}

static void fan_out(struct vyoma_endpoint *ep, struct vyoma_audience *audience,
		    struct vyoma_line *line, bool streams)
{
	struct vyoma_member *member = audience->members, *end = member + audience->count;
	int lacking = vyoma_audience_append(audience, line->text, line->len), err;

	if (!lacking)
		return;
	for (; member < end; member++) {
		if (likely(lacking > 0)) {
			if (!vyoma_member_lacks_line(member))
				continue;
			vyoma_route_log(member->app, line);
		}
		err = lacking < 0 ? lacking : vyoma_inbox_post_view(member, line, streams);
		if (unlikely(err == -ESTALE))
			err = send_on(member, line);
		if (unlikely(err))
			vyoma_drop(ep->app, member->app, VYOMA_DROP_NO_MEMORY, 1);
		if (need_resched())
			cond_resched();
	}
	vyoma_audience_trim(audience);
}

/* Lets the readers' wake-ups wait if they can, and returns whether the line is one of a run. */
static bool follow_stream(struct vyoma_endpoint *ep, struct vyoma_line *line, unsigned int readers)
{
	bool runs;

	line->stream = vyoma_wakeup_to_many(&ep->stream, readers, &runs);
	return runs;
}

static bool has_audiences(struct vyoma_endpoint *ep)
{
	if (unlikely(!ep->audiences))
		ep->audiences = vyoma_audiences_new();
	return ep->audiences;
}

/* A @live line is being written now. An heir's earlier lines are all sent before any such. */
int vyoma_broadcast(struct vyoma_endpoint *ep, struct vyoma_line *line, bool live)
{
	struct vyoma_audience *plain, *headed;
	bool streams;

	if (!has_audiences(ep) || vyoma_names_gather(ep))
		return -ENOMEM;
	plain = &ep->audiences[VYOMA_AUDIENCE_BROADCAST];
	headed = &ep->audiences[VYOMA_AUDIENCE_HEADED];
	line->kind = VYOMA_KIND_BROADCAST;
	streams = live && follow_stream(ep, line, plain->count + headed->count);
	if (plain->count)
		fan_out(ep, plain, line, streams);
	if (headed->count) {
		if (!headed->head_len)
			headed->head_len =
				vyoma_head_put(headed->head, &ep->app->name) - headed->head;
		fan_out(ep, headed, line, streams);
	}
	return 0;
}

/* The audience remembers its last topic, and is spared all look-ups while that stays the same. */
static void set_topic(struct vyoma_audience *audience, const struct vyoma_app *app,
		      const struct vyoma_name *target)
{
	char *topic = audience->head + VYOMA_TOPIC_AT;
	size_t len = target->len - 1;

	if (audience->head_len == VYOMA_TOPIC_AT + len + 1 &&
	    vyoma_bytes_equal(topic, target->text + 1, len))
		return;
	memcpy(audience->head, VYOMA_LINE_TOPIC, VYOMA_TOPIC_AT);
	memcpy(topic, target->text + 1, len);
	topic[len] = ':';
	audience->head_len = VYOMA_TOPIC_AT + len + 1;
	audience->uses = vyoma_topics_uses(app->topics, topic, len);
	audience->generation = 0;
}

static struct vyoma_chunk *copy_to_keep(const struct vyoma_audience *audience,
					const struct vyoma_line *line)
{
	struct vyoma_chunk *kept = vyoma_chunk_alloc(NULL, VYOMA_KIND_SYSTEM,
						     audience->head_len + line->len + 1, line->gfp);

	if (kept) {
		vyoma_chunk_add(kept, audience->head, audience->head_len);
		vyoma_chunk_end_line(kept, line->text, line->len);
		kept->in_flight = true;
	}
	return kept;
}

/* @target is "/" and the topic. */
int vyoma_publish(struct vyoma_endpoint *ep, const struct vyoma_name *target,
		  struct vyoma_line *line, bool live)
{
	struct vyoma_app *app = ep->app;
	struct vyoma_chunk *kept = NULL;
	struct vyoma_audience *audience;
	int err;

	if (!has_audiences(ep))
		return -ENOMEM;
	audience = &ep->audiences[VYOMA_AUDIENCE_TOPIC];
	set_topic(audience, app, target);
	if (unlikely(!(audience->uses & VYOMA_GRANT_PUBLISH))) {
		vyoma_drop_unrouted(app, target->text, VYOMA_DROP_DENIED);
		return 0;
	}
	if (audience->uses & VYOMA_GRANT_RETAIN) {
		kept = copy_to_keep(audience, line);
		if (!kept)
			return -ENOMEM;
	}
	err = vyoma_topics_address(audience, app, target, kept);
	if (unlikely(err == -ENOMEM)) {
		vyoma_chunk_put(kept);
		return err;
	}
	if (unlikely(err))
		vyoma_command_fail(app, "an app can keep at most %d topics, so %s is not kept",
				   VYOMA_KEPT_MAX, target->text + 1);

	line->kind = VYOMA_KIND_TOPIC;
	vyoma_route_copy_plain(line, target);
	atomic_long_inc(&app->entry->published);
	if (audience->count)
		fan_out(ep, audience, line, live && follow_stream(ep, line, audience->count));
	else
		atomic_long_inc(&app->entry->unheard);
	if (kept) {
		/* Pairs with the acquire in check_inherited(). */
		smp_store_release(&kept->in_flight, false);
		vyoma_chunk_put(kept);
	}
	return 0;
}
