/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_TOPICS_SUBSCRIPTIONS_H
#define VYOMA_TOPICS_SUBSCRIPTIONS_H

#include <linux/vyoma_topic.h>

#include "core/endpoint.h"

struct vyoma_topics *vyoma_topics_new(void);
int vyoma_topics_grant(struct vyoma_topics *topics, const struct vyoma_pattern *pattern,
		       unsigned int uses);
void vyoma_topics_discard(struct vyoma_topics *topics);

int vyoma_subscribe(struct vyoma_topics *topics, const struct vyoma_pattern *pattern);
int vyoma_unsubscribe(struct vyoma_topics *topics, const struct vyoma_pattern *pattern);
size_t vyoma_subscriptions_list(struct vyoma_topics *topics, char *out, size_t size, u32 *count);

void vyoma_topics_pass(struct vyoma_app *old, struct vyoma_app *holder);
void vyoma_topics_leave(struct vyoma_app *app);
void vyoma_topics_succeed(struct vyoma_app *heir, struct vyoma_app *old);

/* For the other files of this folder. */
extern spinlock_t vyoma_topics_lock;
extern atomic64_t vyoma_topics_generation;

struct vyoma_subscription {
	struct hlist_node by_node;
	struct list_head by_app;
	struct vyoma_node *node;
	struct vyoma_topics *topics;
	u64 since; /* the generation in which it was made, which no other has */
	char pattern[];
};

static inline struct vyoma_subscription *vyoma_subscription_next(struct vyoma_subscription *sub)
{
	return list_is_last(&sub->by_app, &sub->topics->subscriptions) ?
		       NULL :
		       list_next_entry(sub, by_app);
}

bool vyoma_subscribed_before(const struct vyoma_topics *topics, const char *topic, u64 generation);
bool vyoma_subscribers_gather(struct vyoma_audience *audience, const struct vyoma_app *publisher,
			      const char *topic, size_t len);

#endif
