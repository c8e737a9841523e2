/* SPDX-License-Identifier: MIT */
/* The lists of topic patterns in a spec: publish, subscribe and retain. */
#ifndef VYOMA_PATTERNS_H
#define VYOMA_PATTERNS_H

#include <linux/vyoma_topic.h>

#include "lib/base/spec.h"
#include "lib/config/config.h"

/* Folds @text, and adds it to @list unless it is there already. */
int vyoma_patterns_add(struct vyoma_strings *list, const char *text);

/* Its field is one of the lists. */
VYOMA_READER(vyoma_read_patterns);

/* Makes @both match just the topics that match @a and @b. Returns false if there are none. */
bool vyoma_pattern_intersect(struct vyoma_pattern *both, const char *a, const char *b);

/* Fails if @spec lists a pattern that can have no effect, and sets *@key to that list's name. */
int vyoma_patterns_check(const struct vyoma_spec *spec, const char **key);

#endif
