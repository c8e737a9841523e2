// SPDX-License-Identifier: GPL-2.0
/*
 * The newest line of each retained topic, in the order of the topics. A line belongs to the name
 * that last published it, so a handover has nothing to move.
 */

#include <linux/slab.h>

#include "topics/kept.h"
#include "topics/subscriptions.h"

static struct rb_root all; /* under vyoma_topics_lock */

static struct vyoma_kept_line *kept_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct vyoma_kept_line, by_topic);
}

static bool before(struct rb_node *a, const struct rb_node *b)
{
	return strcmp(kept_at(a)->topic, kept_at(b)->topic) < 0;
}

/* Returns the first line whose topic does not sort before @topic, or with @after, that follows it. */
struct vyoma_kept_line *vyoma_kept_from(const char *topic, bool after)
{
	struct rb_node *at = all.rb_node, *found = NULL;

	lockdep_assert_held(&vyoma_topics_lock);
	while (at) {
		int order = strcmp(topic, kept_at(at)->topic);

		if (!order)
			return kept_at(after ? rb_next(at) : at);
		if (order < 0)
			found = at;
		at = order < 0 ? at->rb_left : at->rb_right;
	}
	return kept_at(found);
}

struct vyoma_kept_line *vyoma_kept_new(const char *topic)
{
	size_t size = strlen(topic) + 1;
	struct vyoma_kept_line *kept = kzalloc(struct_size(kept, topic, size), GFP_KERNEL_ACCOUNT);

	if (kept)
		memcpy(kept->topic, topic, size);
	return kept;
}

static void disown(struct vyoma_kept_line *kept)
{
	list_del(&kept->by_publisher);
	kept->publisher->kept_count--;
	WRITE_ONCE(kept->line->stale, true);
	vyoma_chunk_put(kept->line);
}

static bool keeps(const struct vyoma_app *holder, const char *topic)
{
	const unsigned int both = VYOMA_GRANT_PUBLISH | VYOMA_GRANT_RETAIN;

	return holder && !READ_ONCE(holder->gone) &&
	       (vyoma_topics_uses(holder->topics, topic, strlen(topic)) & both) == both;
}

/* An old version can publish on after it has given up the name. Its heir's life then counts. */
static bool may_store(struct vyoma_app *app, const char *topic)
{
	struct vyoma_app *holder;
	bool may;

	if (likely(vyoma_app_has_name(app)))
		return !READ_ONCE(app->gone);
	holder = vyoma_app_follow(&app->entry->holder);
	may = keeps(holder, topic) && vyoma_app_lineage(holder) == vyoma_app_lineage(app);
	vyoma_app_put(holder);
	return may;
}

/*
 * Makes @line the kept one of its @topic. For a new topic it takes *@spare, and fails with -EAGAIN
 * if that is NULL. It fails with -ENOSPC if @app keeps too many.
 */
int vyoma_kept_store(struct vyoma_app *app, const char *topic, struct vyoma_chunk *line,
		     struct vyoma_kept_line **spare)
{
	struct vyoma_kept_line *kept = vyoma_kept_from(topic, false);
	struct vyoma_entry *entry = app->entry;

	if (kept && strcmp(kept->topic, topic))
		kept = NULL;
	if (!may_store(app, topic))
		return 0;
	if (entry->kept_count >= VYOMA_KEPT_MAX && (!kept || kept->publisher != entry))
		return -ENOSPC;
	if (kept) {
		disown(kept);
	} else {
		swap(kept, *spare);
		if (!kept)
			return -EAGAIN;
		rb_add(&kept->by_topic, &all, before);
	}
	refcount_inc(&line->refs);
	kept->line = line;
	kept->publisher = entry;
	kept->generation = atomic64_read(&vyoma_topics_generation);
	kept->uptime_ns = ktime_get_boottime_ns();
	list_add(&kept->by_publisher, &entry->kept);
	entry->kept_count++;
	return 0;
}

/* The name's holder has died or handed over, under vyoma_names_lock. Its heir may retain less. */
void vyoma_kept_prune(struct vyoma_entry *entry)
{
	const struct vyoma_app *holder = rcu_dereference_protected(entry->holder, true);
	struct vyoma_kept_line *kept, *next;

	guard(spinlock)(&vyoma_topics_lock);
	list_for_each_entry_safe(kept, next, &entry->kept, by_publisher) {
		if (keeps(holder, kept->topic))
			continue;
		disown(kept);
		rb_erase(&kept->by_topic, &all);
		kfree(kept);
	}
}

/* Fills in all but the text for the topic after that in @kept. Returns a reference to its line. */
struct vyoma_chunk *vyoma_kept_describe(struct vyoma_kept *kept)
{
	struct vyoma_kept_line *next;

	guard(spinlock)(&vyoma_topics_lock);
	next = vyoma_kept_from(kept->topic, true);
	if (!next)
		return NULL;
	strscpy_pad(kept->topic, next->topic);
	strscpy_pad(kept->publisher, next->publisher->name.text);
	kept->uptime_ns = next->uptime_ns;
	refcount_inc(&next->line->refs);
	return next->line;
}
