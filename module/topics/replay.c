// SPDX-License-Identifier: GPL-2.0
/*
 * Gives a new subscriber the kept lines. It gets those that were published before it subscribed;
 * the others reach it from their publishers. The lock is held for one topic at a time, so a
 * subscriber to very many holds no publisher up.
 */

#include <linux/bsearch.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "inbox/view.h"
#include "record/drop.h"
#include "topics/kept.h"
#include "topics/replay.h"
#include "topics/subscriptions.h"

/* Where a kept line goes, which depends on what the app has inherited from its topic and publisher. */
enum place {
	FIRST, /* there are none */
	LAST, /* it is newer than they are */
	NOWHERE, /* it is the last of them */
};

struct item {
	struct vyoma_chunk *line; /* holds a reference */
	const struct vyoma_entry *publisher; /* only ever compared */
	u64 uptime_ns;
	enum place place;
};

struct replay {
	struct vyoma_app *app, *predecessor;
	struct item *items;
	size_t count, capacity;
	unsigned int lost;

	/* Of the subscription at hand, which can end meanwhile. */
	struct vyoma_pattern pattern;
	u64 made, since;
};

static bool take_subscription(struct replay *replay)
{
	struct vyoma_topics *topics = replay->app->topics;
	struct vyoma_subscription *sub;

	guard(spinlock)(&vyoma_topics_lock);
	sub = topics->due;
	if (!sub || !topics->listening || READ_ONCE(replay->app->inbox.gated))
		return false;
	topics->due = vyoma_subscription_next(sub);
	strscpy(replay->pattern.text, sub->pattern);
	replay->made = sub->since;
	replay->since = max(sub->since, topics->since);
	return true;
}

static bool is_news(const struct replay *replay, const struct vyoma_kept_line *kept)
{
	if (kept->generation >= replay->since ||
	    !vyoma_pattern_covers(replay->pattern.text, kept->topic) ||
	    vyoma_subscribed_before(replay->app->topics, kept->topic, replay->made))
		return false;
	return !replay->predecessor ||
	       !vyoma_topics_may_hear(replay->predecessor->topics, kept->line->next);
}

static void add_item(struct replay *replay, struct item item)
{
	if (replay->count == replay->capacity) {
		size_t capacity = 2 * replay->capacity + 8;
		struct item *items = kvmalloc_array(capacity, sizeof(*items), GFP_KERNEL_ACCOUNT);

		if (!items) {
			vyoma_chunk_put(item.line);
			replay->lost++;
			return;
		}
		if (replay->count)
			memcpy(items, replay->items, replay->count * sizeof(*items));
		kvfree(replay->items);
		replay->items = items;
		replay->capacity = capacity;
	}
	replay->items[replay->count++] = item;
}

/* Walks the topics that begin as the pattern does, up to its first wildcard. */
static void collect(struct replay *replay, enum place place)
{
	size_t fixed = strcspn(replay->pattern.text, "+#");
	bool exact = !replay->pattern.text[fixed], after = false;
	struct vyoma_pattern at = {};

	/* "a/#" matches "a" too. */
	fixed -= fixed && replay->pattern.text[fixed] == '#';
	memcpy(at.text, replay->pattern.text, fixed);
	do {
		struct item item = { .place = place };

		scoped_guard(spinlock, &vyoma_topics_lock) {
			struct vyoma_kept_line *kept = vyoma_kept_from(at.text, after);

			if (!kept || strncmp(kept->topic, replay->pattern.text, fixed))
				return;
			strscpy(at.text, kept->topic);
			if (is_news(replay, kept)) {
				refcount_inc(&kept->line->refs);
				item.line = kept->line;
				item.publisher = kept->publisher;
				item.uptime_ns = kept->uptime_ns;
			}
		}
		if (item.line)
			add_item(replay, item);
		after = true;
		cond_resched();
	} while (!exact && !fatal_signal_pending(current));
}

static int compare_line(const void *line, const void *item)
{
	const char *other = ((const struct item *)item)->line->next;
	size_t len = vyoma_topic_len(line), other_len = vyoma_topic_len(other);

	return len - other_len ?: memcmp(line + VYOMA_TOPIC_AT, other + VYOMA_TOPIC_AT, len);
}

static int compare_topics(const void *a, const void *b)
{
	return compare_line(((const struct item *)a)->line->next, b);
}

static int compare_times(const void *a, const void *b)
{
	const struct item *x = a, *y = b;

	return (x->uptime_ns > y->uptime_ns) - (x->uptime_ns < y->uptime_ns);
}

static void note_inherited(const struct vyoma_app *sender, const char *line, size_t size,
			   void *data)
{
	struct replay *replay = data;
	struct item *item =
		bsearch(line, replay->items, replay->count, sizeof(*item), compare_line);

	if (item && item->publisher == sender->entry)
		item->place = item->line->len == size && !memcmp(item->line->next, line, size) ?
				      NOWHERE :
				      LAST;
}

/*
 * A line that is still on its way to the name's last holder will be sent on to this one, and is
 * waited for so as to be seen. A publisher that is kept off the CPU is not waited for long.
 */
static void check_inherited(struct replay *replay)
{
	unsigned long limit = jiffies + HZ / 2;
	size_t i;

	for (i = 0; i < replay->count; i++)
		/* Pairs with the release in vyoma_publish(). */
		while (smp_load_acquire(&replay->items[i].line->in_flight) &&
		       time_before(jiffies, limit))
			schedule_timeout_uninterruptible(1);
	sort(replay->items, replay->count, sizeof(*replay->items), compare_topics, NULL);
	vyoma_inbox_visit_topics(replay->app, note_inherited, replay);
}

/* In the order in which they were published. */
static void give(struct replay *replay)
{
	struct item *item;
	LIST_HEAD(first);
	LIST_HEAD(last);

	sort(replay->items, replay->count, sizeof(*replay->items), compare_times, NULL);
	for (item = replay->items; item < replay->items + replay->count; item++) {
		struct vyoma_chunk *view = NULL;

		if (item->place != NOWHERE) {
			view = vyoma_chunk_alloc(NULL, VYOMA_KIND_SYSTEM, 0, GFP_KERNEL_ACCOUNT);
			replay->lost += !view;
		}
		if (view) {
			vyoma_chunk_share(view, item->line, item->line->len, 1);
			list_add_tail(&view->node, item->place == FIRST ? &first : &last);
		}
		vyoma_chunk_put(item->line);
		cond_resched();
	}
	guard(spinlock)(&vyoma_topics_lock);
	vyoma_inbox_give_kept(replay->app, &first, &last);
}

static void run(struct vyoma_app *app, struct vyoma_app *predecessor, enum place place)
{
	struct replay replay = { .app = app, .predecessor = predecessor };

	while (take_subscription(&replay))
		collect(&replay, place);
	if (replay.count && place == FIRST)
		check_inherited(&replay);
	if (replay.count)
		give(&replay);
	if (replay.lost)
		vyoma_drop(NULL, app, VYOMA_DROP_NO_MEMORY, replay.lost);
	kvfree(replay.items);
}

/* For an app that has just got its name, and may have inherited lines with it. */
void vyoma_replay_start(struct vyoma_app *app)
{
	struct vyoma_app *predecessor = NULL;

	if (!app->topics)
		return;
	scoped_guard(spinlock, &vyoma_topics_lock)
		swap(predecessor, app->topics->predecessor);
	run(app, predecessor, FIRST);
	vyoma_app_put(predecessor);
}

/* For an app that has just subscribed by a command. */
void vyoma_replay_more(struct vyoma_app *app)
{
	run(app, NULL, LAST);
}
