// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a line's subscribers and keeps the line, in one step. So each subscriber gets it either
 * from its publisher or as a kept line, and never both ways.
 */

#include <linux/slab.h>

#include "inbox/audience.h"
#include "topics/kept.h"
#include "topics/publish.h"
#include "topics/subscriptions.h"

/*
 * Makes @audience that of the topic in @target, unless its generation says that it still is.
 * With -ENOSPC it has done so, but could not keep the line. With -ENOMEM it has kept nothing.
 */
int vyoma_topics_address(struct vyoma_audience *audience, struct vyoma_app *app,
			 const struct vyoma_name *target, struct vyoma_chunk *to_keep)
{
	const char *topic = target->text + 1;
	struct vyoma_kept_line *spare = NULL;
	bool gathered;
	int err;

	if (!to_keep && audience->generation == atomic64_read(&vyoma_topics_generation))
		return 0;
	do {
		spin_lock(&vyoma_topics_lock);
		gathered = audience->generation == atomic64_read(&vyoma_topics_generation) ||
			   vyoma_subscribers_gather(audience, app, topic, target->len - 1);
		err = gathered && to_keep ? vyoma_kept_store(app, topic, to_keep, &spare) : 0;
		spin_unlock(&vyoma_topics_lock);

		if (!gathered) {
			err = vyoma_audience_grow(audience) ?: -EAGAIN;
		} else if (err == -EAGAIN) {
			spare = vyoma_kept_new(topic);
			err = spare ? -EAGAIN : -ENOMEM;
		}
	} while (err == -EAGAIN);
	if (unlikely(spare))
		kfree(spare);
	return err;
}
