// SPDX-License-Identifier: GPL-2.0
/* Lines whose text is shared: broadcasts, topic lines, and the kept lines of topics. */

#include "inbox/queue.h"
#include "inbox/view.h"
#include "record/drop.h"

/* One that drops its oldest loses a whole chunk at a time, and any other reads one in a turn. */
static size_t view_limit(const struct vyoma_app *app)
{
	size_t limit = app->inbox.size / 8;

	return app->flags & VYOMA_APP_DROP_OLDEST ? min(limit, VYOMA_CHUNK_MAX) : limit;
}

/* Returns the inbox's last chunk, if that is a view which has grown by the log's last @size bytes. */
static struct vyoma_chunk *extend(struct vyoma_app *to, const struct vyoma_chunk *log, size_t size)
{
	struct vyoma_inbox *inbox = &to->inbox;
	struct vyoma_chunk *last;

	if (list_empty(&inbox->queue))
		return NULL;
	last = list_last_entry(&inbox->queue, struct vyoma_chunk, node);
	if (last->handling || last->final || last->shared != log ||
	    last->next + last->len + size != log->next + log->len ||
	    last->len + size > view_limit(to) || !vyoma_inbox_has_room(inbox, last->kind, size))
		return NULL;
	last->len += size;
	last->lines++;
	inbox->used += size;
	inbox->lines++;
	return last;
}

/* A reader whose log level is debug needs a note for each line. */
static bool can_follow(const struct vyoma_app *to, const struct vyoma_chunk *view)
{
	size_t more = view->shared->room;

	return !view->parked && more && view->len + more <= view_limit(to) &&
	       vyoma_inbox_has_room(&to->inbox, view->kind, more) && !READ_ONCE(to->debug);
}

/*
 * Does for the latest line of the member's log what vyoma_inbox_post() does. If @follows, more
 * are likely to come soon, and are worth getting without a post.
 */
int vyoma_inbox_post_view(struct vyoma_member *member, const struct vyoma_line *line, bool follows)
{
	struct vyoma_audience *audience = member->audience;
	size_t size = audience->head_len + line->len + 1;
	struct vyoma_app *to = member->app;
	struct vyoma_chunk *view;
	int ret = 0;

	member->line = audience->lines;
	vyoma_inbox_lock(to);
	view = extend(to, audience->log, size);
	if (!view) {
		swap(view, to->inbox.spare);
		if (!view) {
			spin_unlock(&to->inbox.lock);
			view = vyoma_chunk_alloc(line->sender, line->kind, 0, line->gfp);
			if (!view)
				return -ENOMEM;
			vyoma_inbox_lock(to);
		}
		vyoma_chunk_assign(view, line->sender, line->kind);
		vyoma_chunk_share(view, audience->log, size, 1);
		ret = vyoma_inbox_accept(to, view);
	}
	if (!ret && follows && can_follow(to, view))
		vyoma_inbox_follow(member);
	spin_unlock(&to->inbox.lock);

	if (likely(!ret)) {
		vyoma_inbox_notify(to, line->stream);
		return 0;
	}
	vyoma_chunk_put(view);
	if (ret > 0)
		vyoma_drop(line->sender, to, ret, 1);
	return min(ret, 0);
}

/* Drops topic lines from the start of @chunk until @app may hear one. Returns their bytes. */
size_t vyoma_inbox_screen(struct vyoma_app *app, struct vyoma_chunk *chunk)
{
	u32 len = chunk->len, lines = chunk->lines;

	while (chunk->len && !vyoma_topics_may_hear(app->topics, chunk->next)) {
		size_t size = vyoma_find_break(chunk->next, chunk->len) + 1;

		chunk->next += size;
		chunk->len -= size;
		chunk->lines--;
	}
	if (lines > chunk->lines)
		vyoma_drop(chunk->sender, app, VYOMA_DROP_DENIED, lines - chunk->lines);
	return len - chunk->len;
}

static void visit_lines(const struct vyoma_chunk *chunk, vyoma_line_visitor *visit, void *data)
{
	size_t from, size;

	if (chunk->kind != VYOMA_KIND_TOPIC || chunk->torn)
		return;
	for (from = 0; from < chunk->len; from += size) {
		size = vyoma_find_break(chunk->next + from, chunk->len - from) + 1;
		visit(chunk->sender, chunk->next + from, size, data);
	}
}

/*
 * Shows @visit each unread topic line, oldest first. The lock is given up between chunks. Topic
 * lines leave an inbox only from its start, so if our place is lost, that is where to go on.
 */
void vyoma_inbox_visit_topics(struct vyoma_app *app, vyoma_line_visitor *visit, void *data)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk;
	struct list_head *at;
	long left;

	vyoma_inbox_lock(app);
	at = inbox->queue.next;
	for (left = inbox->used; left > 0 && at != &inbox->queue;) {
		chunk = list_entry(at, struct vyoma_chunk, node);
		left -= VYOMA_CHUNK_COST + chunk->len;
		at = at->next;
		if (chunk->kind != VYOMA_KIND_TOPIC)
			continue;
		visit_lines(chunk, visit, data);
		refcount_inc(&chunk->refs);
		spin_unlock(&inbox->lock);
		cond_resched();
		vyoma_inbox_lock(app);
		if (inbox->closed || inbox->moved)
			left = 0;
		else
			at = list_empty(&chunk->node) ? inbox->queue.next : chunk->node.next;
		vyoma_chunk_put(chunk);
	}
	list_for_each_entry(chunk, &inbox->parked, node)
		visit_lines(chunk, visit, data);
	spin_unlock(&inbox->lock);
}

static void give_all(struct vyoma_inbox *inbox, struct list_head *views, struct list_head *before)
{
	struct vyoma_chunk *view, *next;

	list_for_each_entry_safe(view, next, views, node) {
		list_del(&view->node);
		if (inbox->closed || view->shared->stale)
			vyoma_chunk_put(view);
		else
			vyoma_inbox_insert_exempt(inbox, view, before);
	}
}

/*
 * Queues the views of kept lines that are still the newest: @first ahead of all that other apps
 * have sent, and @last at the end. The caller's lock keeps newer ones from being published.
 */
void vyoma_inbox_give_kept(struct vyoma_app *app, struct list_head *first, struct list_head *last)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *chunk;

	scoped_guard(inbox, app) {
		if (!list_empty(first)) {
			list_for_each_entry(chunk, &inbox->queue, node)
				if (chunk->sender && !chunk->begun)
					break;
			give_all(inbox, first, &chunk->node);
		}
		give_all(inbox, last, &inbox->queue);
	}
	vyoma_inbox_notify(app, NULL);
}

/*
 * Returns the bytes of the kept lines that @app has yet to read. If those are more than its inbox
 * holds, the ones that are no longer the newest go first, since their publishers pay for them.
 */
size_t vyoma_inbox_shed_kept(struct vyoma_app *app)
{
	struct vyoma_inbox *inbox = &app->inbox;
	struct vyoma_chunk *view, *next;

	guard(inbox)(app);
	if (inbox->exempt <= inbox->size)
		return inbox->exempt;
	list_for_each_entry_safe(view, next, &inbox->queue, node) {
		if (view->kind != VYOMA_KIND_SYSTEM || !view->shared || view->begun ||
		    !READ_ONCE(view->shared->stale))
			continue;
		inbox->exempt -= VYOMA_CHUNK_COST + view->len;
		inbox->lines--;
		vyoma_inbox_remove(app, view, VYOMA_DROP_NONE);
	}
	return inbox->exempt;
}
