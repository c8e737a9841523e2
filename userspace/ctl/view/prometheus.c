// SPDX-License-Identifier: MIT
/* Prints Prometheus's text format. */

#include "ctl/view/prometheus.h"
#include "lib/base/text.h"

static const char *metric;

void metric_begin(const char *name, const char *help)
{
	const char *suffix = strrchr(name, '_');

	metric = name;
	printf("# HELP vyoma_%s %s\n# TYPE vyoma_%s %s\n", name, help, name,
	       suffix && !strcmp(suffix, "_total") ? "counter" : "gauge");
}

/* One value that is not UTF-8, or that breaks out of its quotes, would spoil the whole scrape. */
static void print_value(const char *value)
{
	__cleanup(freep) char *shown = vyoma_escape(value, strlen(value));

	for (const char *at = shown; *at; at++) {
		if (*at == '"' || *at == '\\')
			putchar_unlocked('\\');
		putchar_unlocked(*at);
	}
}

void metric_sample(double value, const char *const *labels)
{
	bool any = false;

	printf("vyoma_%s", metric);
	for (; labels && labels[0]; labels += 2) {
		if (!labels[1] || !labels[1][0])
			continue;
		printf("%c%s=\"", any ? ',' : '{', labels[0]);
		print_value(labels[1]);
		putchar('"');
		any = true;
	}
	printf(value == (double)(uint64_t)value ? "%s %.0f\n" : "%s %.6f\n", any ? "}" : "", value);
}
