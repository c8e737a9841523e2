// SPDX-License-Identifier: GPL-2.0
/*
 * Who hears which topics. An app's subscriptions are in the tree before it has its name, and
 * count only while it listens: so they pass from one holder of a name to the next in one step.
 */

#include <linux/slab.h>

#include "inbox/audience.h"
#include "topics/subscriptions.h"

/* Guards the tree, each app's vyoma_topics, and the kept lines. */
DEFINE_SPINLOCK(vyoma_topics_lock);

/* Moves on, under that lock, whenever any topic may have gained or lost a subscriber. */
atomic64_t vyoma_topics_generation = ATOMIC64_INIT(1);

static struct vyoma_node root;
static u64 walks;

static u64 next_generation(void)
{
	lockdep_assert_held(&vyoma_topics_lock);
	return atomic64_inc_return(&vyoma_topics_generation);
}

static struct vyoma_subscription *find(struct vyoma_topics *topics, const char *pattern)
{
	struct vyoma_subscription *sub;

	list_for_each_entry(sub, &topics->subscriptions, by_app)
		if (!strcmp(sub->pattern, pattern))
			return sub;
	return NULL;
}

static int add(struct vyoma_topics *topics, struct vyoma_subscription *sub,
	       struct vyoma_node *branch)
{
	guard(spinlock)(&vyoma_topics_lock);
	if (topics->left || find(topics, sub->pattern))
		return -EEXIST;
	if (topics->count >= VYOMA_PATTERNS_MAX)
		return -E2BIG;
	sub->topics = topics;
	sub->since = next_generation();
	sub->node = vyoma_tree_graft(&root, branch);
	hlist_add_head(&sub->by_node, &sub->node->subscriptions);
	list_add_tail(&sub->by_app, &topics->subscriptions);
	topics->due = topics->due ?: sub;
	topics->count++;
	return 0;
}

/* The caller has checked the grant. Subscribing twice is the same as once. */
int vyoma_subscribe(struct vyoma_topics *topics, const struct vyoma_pattern *pattern)
{
	size_t size = strlen(pattern->text) + 1;
	struct vyoma_subscription *sub =
		kmalloc(struct_size(sub, pattern, size), GFP_KERNEL_ACCOUNT);
	struct vyoma_node *branch = sub ? vyoma_tree_branch(pattern->text) : NULL;
	int err = -ENOMEM;

	if (branch) {
		memcpy(sub->pattern, pattern->text, size);
		err = add(topics, sub, branch);
	}
	if (err) {
		vyoma_tree_free(branch);
		kfree(sub);
	}
	return err == -EEXIST ? 0 : err;
}

static void remove(struct vyoma_subscription *sub)
{
	struct vyoma_topics *topics = sub->topics;

	if (topics->due == sub)
		topics->due = vyoma_subscription_next(sub);
	topics->count--;
	list_del(&sub->by_app);
	hlist_del(&sub->by_node);
	vyoma_tree_prune(sub->node);
	kfree(sub);
	next_generation();
}

int vyoma_unsubscribe(struct vyoma_topics *topics, const struct vyoma_pattern *pattern)
{
	struct vyoma_subscription *sub;

	guard(spinlock)(&vyoma_topics_lock);
	sub = find(topics, pattern->text);
	if (!sub)
		return -ENOENT;
	remove(sub);
	return 0;
}

/* Writes as many patterns as fit, each with a newline, and returns their length. */
size_t vyoma_subscriptions_list(struct vyoma_topics *topics, char *out, size_t size, u32 *count)
{
	struct vyoma_subscription *sub;
	size_t len = 0;

	guard(spinlock)(&vyoma_topics_lock);
	*count = topics->count;
	list_for_each_entry(sub, &topics->subscriptions, by_app) {
		size_t more = strlen(sub->pattern);

		if (len + more >= size)
			break;
		memcpy(out + len, sub->pattern, more);
		len += more;
		out[len++] = '\n';
	}
	return len;
}

struct vyoma_topics *vyoma_topics_new(void)
{
	struct vyoma_topics *topics __free(kfree) = kzalloc(sizeof(*topics), GFP_KERNEL_ACCOUNT);

	if (!topics)
		return NULL;
	INIT_LIST_HEAD(&topics->subscriptions);
	topics->grants = vyoma_tree_branch("");
	return topics->grants ? no_free_ptr(topics) : NULL;
}

/* Comes before @topics is given to an app. */
int vyoma_topics_grant(struct vyoma_topics *topics, const struct vyoma_pattern *pattern,
		       unsigned int uses)
{
	struct vyoma_node *branch = vyoma_tree_branch(pattern->text);

	if (!branch)
		return -ENOMEM;
	if (uses & VYOMA_GRANT_SUBSCRIBED)
		uses |= VYOMA_GRANT_SUBSCRIBE;
	vyoma_tree_graft(topics->grants, branch)->uses |= uses;
	return uses & VYOMA_GRANT_SUBSCRIBED ? vyoma_subscribe(topics, pattern) : 0;
}

static void leave(struct vyoma_topics *topics)
{
	struct vyoma_subscription *sub, *next;

	list_for_each_entry_safe(sub, next, &topics->subscriptions, by_app)
		remove(sub);
	topics->listening = false;
	topics->left = true;
	vyoma_app_put(topics->predecessor);
	topics->predecessor = NULL;
}

/* Frees @topics, which no app has had. */
void vyoma_topics_discard(struct vyoma_topics *topics)
{
	if (!topics)
		return;
	scoped_guard(spinlock, &vyoma_topics_lock)
		leave(topics);
	vyoma_tree_free(topics->grants);
	kfree(topics);
}

/* @app is gone, and its inbox is not held. */
void vyoma_topics_leave(struct vyoma_app *app)
{
	if (!app->topics)
		return;
	guard(spinlock)(&vyoma_topics_lock);
	leave(app->topics);
}

/*
 * The instance of the link that has spooled the kept lines, if one has, and the held inbox of @old
 * has all that came since. After a crash they had better go up twice than never.
 */
static struct vyoma_app *link_with_kept_lines(struct vyoma_app *old)
{
	if (!old->topics->listening || READ_ONCE(old->inbox.stuck))
		return NULL;
	if (!old->pid)
		return old->topics->predecessor;
	return old->death.how == VYOMA_HOW_EXITED && !old->death.status ? old : NULL;
}

/* @holder takes the name from @old. Either can be NULL. */
void vyoma_topics_pass(struct vyoma_app *old, struct vyoma_app *holder)
{
	struct vyoma_topics *from = old ? old->topics : NULL, *to = holder ? holder->topics : NULL;
	u64 generation;

	if (!from && !to)
		return;
	guard(spinlock)(&vyoma_topics_lock);
	generation = next_generation();
	if (from && to && old->flags & holder->flags & VYOMA_APP_LINK)
		to->predecessor = vyoma_app_get(link_with_kept_lines(old));
	if (from)
		from->listening = false;
	if (from && old->gone)
		leave(from);
	if (to) {
		to->app = holder;
		to->listening = holder->flags & VYOMA_APP_STDIO;
		to->since = generation;
	}
}

/* @heir has the state of @old, and so is no new subscriber to what that could hear. */
void vyoma_topics_succeed(struct vyoma_app *heir, struct vyoma_app *old)
{
	if (!heir->topics)
		return;
	guard(spinlock)(&vyoma_topics_lock);
	if (!heir->topics->left)
		heir->topics->predecessor = vyoma_app_get(old);
}

struct gathering {
	struct vyoma_audience *audience;
	u32 except; /* apps with any of these flags */
};

static void add_subscribers(const struct vyoma_node *node, void *data)
{
	const struct gathering *gathering = data;
	struct vyoma_subscription *sub;

	hlist_for_each_entry(sub, &node->subscriptions, by_node) {
		struct vyoma_topics *topics = sub->topics;

		if (!topics->listening || topics->last_walk == walks ||
		    topics->app->flags & gathering->except)
			continue;
		topics->last_walk = walks;
		vyoma_audience_add(gathering->audience, topics->app);
	}
}

/* Makes all who hear @topic the members of @audience. Returns false if that has to grow first. */
bool vyoma_subscribers_gather(struct vyoma_audience *audience, const struct vyoma_app *publisher,
			      const char *topic, size_t len)
{
	/* What has come down through the link must never go up again. */
	struct gathering gathering = { audience, publisher->flags & VYOMA_APP_LINK };

	lockdep_assert_held(&vyoma_topics_lock);
	walks++;
	vyoma_audience_begin_list(audience);
	vyoma_tree_match(&root, topic, len, add_subscribers, &gathering);
	if (!vyoma_audience_end_list(audience))
		return false;
	audience->generation = atomic64_read(&vyoma_topics_generation);
	return true;
}

struct search {
	const struct vyoma_topics *topics;
	u64 before;
	bool found;
};

static void find_older(const struct vyoma_node *node, void *data)
{
	struct vyoma_subscription *sub;
	struct search *search = data;

	hlist_for_each_entry(sub, &node->subscriptions, by_node)
		if (sub->topics == search->topics && sub->since < search->before)
			search->found = true;
}

/* Whether @topic matches one of the app's subscriptions that is older than @generation. */
bool vyoma_subscribed_before(const struct vyoma_topics *topics, const char *topic, u64 generation)
{
	struct search search = { topics, generation };

	lockdep_assert_held(&vyoma_topics_lock);
	if (topics->count > 1)
		vyoma_tree_match(&root, topic, strlen(topic), find_older, &search);
	return search.found;
}
