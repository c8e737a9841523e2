/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_TOPICS_KEPT_H
#define VYOMA_TOPICS_KEPT_H

#include "core/app.h"

/* The newest line of a topic. Under vyoma_topics_lock. */
struct vyoma_kept_line {
	struct rb_node by_topic;
	struct list_head by_publisher;
	struct vyoma_entry *publisher; /* whose holder runs, or the line would be gone */
	struct vyoma_chunk *line; /* as subscribers read it; holds a reference */
	u64 generation; /* of the subscriptions that it was published to */
	u64 uptime_ns;
	char topic[];
};

void vyoma_kept_prune(struct vyoma_entry *entry);
struct vyoma_chunk *vyoma_kept_describe(struct vyoma_kept *kept);

/* For the other files of this folder. All but the first are under vyoma_topics_lock. */
struct vyoma_kept_line *vyoma_kept_new(const char *topic);
int vyoma_kept_store(struct vyoma_app *app, const char *topic, struct vyoma_chunk *line,
		     struct vyoma_kept_line **spare);
struct vyoma_kept_line *vyoma_kept_from(const char *topic, bool after);

#endif
