// SPDX-License-Identifier: MIT
/* Joins publishers to subscribers: the kernel's copy of a line names its topic, not who hears it. */

#include "ctl/view/flows.h"
#include "lib/config/patterns.h"

static void add_grant(const struct flows *flows, const char *from, const char *grant)
{
	const json_t *list, *pattern;
	struct vyoma_pattern both;
	bool heard = false;
	const char *to;
	size_t index;

	json_object_foreach(flows->subscribe, to, list) {
		json_array_foreach(list, index, pattern) {
			if (!vyoma_pattern_intersect(&both, grant, json_string_value(pattern)))
				continue;
			flows->add(flows->data, from, to, both.text, true, 0);
			heard = true;
		}
	}
	if (!heard)
		flows->add(flows->data, from, NO_APP, grant, true, 0);
}

void flows_granted(const struct flows *flows)
{
	const json_t *list, *grant;
	const char *from;
	size_t index;

	json_object_foreach(flows->publish, from, list)
		json_array_foreach(list, index, grant)
			add_grant(flows, from, json_string_value(grant));
}

/* Returns the first pattern of @list that matches @topic, or NULL. */
static const char *first_match(const json_t *list, const char *topic)
{
	const json_t *pattern;
	size_t index;

	json_array_foreach(list, index, pattern)
		if (vyoma_pattern_covers(json_string_value(pattern), topic))
			return json_string_value(pattern);
	return NULL;
}

void flows_seen(const struct flows *flows, const char *from, const char *topic, uint64_t lines)
{
	const char *grant = first_match(json_object_get(flows->publish, from), topic), *to;
	struct vyoma_pattern both;
	const json_t *list;
	bool heard = false;

	json_object_foreach(flows->subscribe, to, list) {
		const char *pattern = first_match(list, topic);

		if (!pattern || !vyoma_pattern_intersect(&both, grant ?: topic, pattern))
			continue;
		flows->add(flows->data, from, to, both.text, grant, lines);
		heard = true;
	}
	if (!heard)
		flows->add(flows->data, from, NO_APP, grant ?: topic, grant, lines);
}
