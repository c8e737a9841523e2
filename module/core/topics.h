/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_CORE_TOPICS_H
#define VYOMA_CORE_TOPICS_H

#include <linux/vyoma_line.h>

#include "core/tree.h"

/* An app's part in topics. Only an app with a grant has one. */
struct vyoma_topics {
	struct vyoma_node *grants; /* fixed before the app has its name */
	struct vyoma_app *app; /* likewise */

	/* Under vyoma_topics_lock. */
	struct list_head subscriptions; /* oldest first */
	struct vyoma_subscription *due; /* the first of those yet to be given its kept lines */
	u32 count;
	bool listening; /* the app holds its name, and its inbox takes lines */
	bool left; /* for good */
	u64 since; /* the generation in which it began to listen */
	u64 last_walk; /* the latest that has met it, so that two patterns make one line */
	struct vyoma_app *predecessor; /* whose state it was handed; holds a reference */
};

#define VYOMA_TOPIC_AT (sizeof(VYOMA_LINE_TOPIC) - 1)

/* The length of the topic in a line as subscribers read it, which has that at VYOMA_TOPIC_AT. */
static inline size_t vyoma_topic_len(const char *line)
{
	size_t len = 0;

	while (line[VYOMA_TOPIC_AT + len] != ':')
		len++;
	return len;
}

/* The VYOMA_GRANT_* for a topic or a pattern. @topics can be NULL. */
static inline unsigned int vyoma_topics_uses(const struct vyoma_topics *topics, const char *text,
					     size_t len)
{
	return topics ? vyoma_tree_uses(topics->grants, text, len) : 0;
}

static inline bool vyoma_topics_may_hear(const struct vyoma_topics *topics, const char *line)
{
	return vyoma_topics_uses(topics, line + VYOMA_TOPIC_AT, vyoma_topic_len(line)) &
	       VYOMA_GRANT_SUBSCRIBE;
}

#endif
