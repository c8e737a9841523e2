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
	__cleanup(freep) char *shown = NULL;
	struct vyoma_name name;

	/* Nearly all are names, or words like them. */
	if (!vyoma_name_parse(&name, value, strlen(value)))
		shown = vyoma_escape(value, strlen(value));
	for (value = shown ?: value; *value; value++) {
		if (*value == '"' || *value == '\\')
			putchar_unlocked('\\');
		putchar_unlocked(*value);
	}
}

/* There are some twenty samples for each app, so this spares them printf(). */
void metric_sample(double value, const char *const *labels)
{
	char digits[VYOMA_DECIMAL_SIZE];
	bool any = false;

	fputs_unlocked("vyoma_", stdout);
	fputs_unlocked(metric, stdout);
	for (; labels && labels[0]; labels += 2) {
		if (!labels[1] || !labels[1][0])
			continue;
		putchar_unlocked(any ? ',' : '{');
		fputs_unlocked(labels[0], stdout);
		fputs_unlocked("=\"", stdout);
		print_value(labels[1]);
		putchar_unlocked('"');
		any = true;
	}
	fputs_unlocked(any ? "} " : " ", stdout);
	if (value >= 0 && value == (double)(uint64_t)value)
		fputs_unlocked(vyoma_decimal(digits, (uint64_t)value), stdout);
	else
		printf("%.6f", value);
	putchar_unlocked('\n');
}
