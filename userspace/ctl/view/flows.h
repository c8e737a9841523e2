/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_FLOWS_H
#define VYOMACTL_VIEW_FLOWS_H

#include "ctl/view/request.h"

/* Where lines go that no app is subscribed to. No name has a space in it. */
#define NO_APP "no app"

/* Each is an object with a list of patterns for each app's name. */
struct flows {
	json_t *publish, *subscribe;

	/* Called for each way from a publisher to a subscriber. @lines is 0 for a mere grant. */
	void (*add)(void *data, const char *from, const char *to, const char *topic, bool listed,
		    uint64_t lines);
	void *data;
};

/* Adds all that the grants allow. */
void flows_granted(const struct flows *flows);

/* Adds lines that were seen: each once for each subscriber, under the grant that covers it. */
void flows_seen(const struct flows *flows, const char *from, const char *topic, uint64_t lines);

#endif
