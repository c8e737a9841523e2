/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_USAGE_H
#define VYOMACTL_VIEW_USAGE_H

#include "ctl/view/request.h"

/* Whether the app has, or its name has ever had, to do with topics, calls or timers. */
bool usage_any(const struct vyoma_usage *usage);

/* Adds the patterns to which the app is subscribed now, sorted. */
void usage_subscriptions(const struct vyoma_usage *usage, struct vyoma_strings *patterns);

/* Both add nothing for an app that uses none of it. */
void usage_add_json(json_t *object, const struct vyoma_usage *usage);
void usage_add_rows(struct vyoma_strings *table, const struct vyoma_usage *usage);

#endif
