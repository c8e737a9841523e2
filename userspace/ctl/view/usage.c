// SPDX-License-Identifier: MIT
/* What an app does with topics, calls and timers, as every report says it. */

#include "ctl/view/print.h"
#include "ctl/view/usage.h"
#include "lib/client/endpoint.h"

bool usage_any(const struct vyoma_usage *usage)
{
	return usage->published || usage->subscriptions || usage->kept || usage->calls_made ||
	       usage->calls || usage->calls_answered || usage->timers;
}

void usage_subscriptions(const struct vyoma_usage *usage, struct vyoma_strings *patterns)
{
	__cleanup(closep) int endpoint = usage->subscriptions ? must(vyoma_endpoint_open()) : -1;

	if (usage->subscriptions)
		must(vyoma_endpoint_subscriptions(endpoint, usage->name, patterns));
	vyoma_strings_sort(patterns);
}

void usage_add_json(json_t *object, const struct vyoma_usage *usage)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings patterns = {};
	const struct {
		const char *key;
		uint64_t value;
	} counts[] = {
		{ "published", usage->published },
		{ "unheard", usage->unheard },
		{ "kept", usage->kept },
		{ "calls_made", usage->calls_made },
		{ "calls_failed", usage->calls_failed },
		{ "calls_pending", usage->calls },
		{ "calls_answered", usage->calls_answered },
		{ "timers", usage->timers },
	};

	if (!usage_any(usage))
		return;
	usage_subscriptions(usage, &patterns);
	json_object_set_new(object, "subscriptions", json_strings(&patterns));
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		json_object_set_new(object, counts[i].key, json_number_if(true, counts[i].value));
}

void usage_add_rows(struct vyoma_strings *table, const struct vyoma_usage *usage)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings patterns = {};

	usage_subscriptions(usage, &patterns);
	for (size_t i = 0; i < patterns.count; i++)
		table_row(table, "  %s\t%s", i ? "" : "subscribes", patterns.items[i]);
	if (usage->published || usage->kept)
		table_row(table, "  published\t%llu, %llu unheard, %u kept", usage->published,
			  usage->unheard, usage->kept);
	if (usage->calls_made || usage->calls)
		table_row(table, "  calls out\t%llu, %llu failed, %u under way", usage->calls_made,
			  usage->calls_failed, usage->calls);
	if (usage->calls_answered)
		table_row(table, "  calls in\t%llu answered", usage->calls_answered);
	if (usage->timers)
		table_row(table, "  timers\t%u", usage->timers);
}
