// SPDX-License-Identifier: MIT
/* What the daemon does about a feature that the kernel lacks: it refuses, or it says so. */

#include "daemon/base/kernel.h"
#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "lib/base/features.h"

void kernel_require(void)
{
	for (int feature = 0; feature < VYOMA_FEATURE_COUNT; feature++)
		if (vyoma_feature_severity(feature) == VYOMA_SEVERITY_FATAL)
			must(vyoma_feature_check(feature, NULL));
}

/* An app gets its limits when it starts, so one that we adopt has none from a new controller. */
static void report(enum vyoma_feature feature, enum vyoma_problem kind, bool adopts_apps)
{
	__cleanup(freep) char *before = vyoma_problem_get(kind, VYOMA_BOX), *text = NULL;

	if (vyoma_feature_check(feature, vyomad.cgroup))
		text = vyoma_need(strdup(vyoma_error()));
	else if (before && adopts_apps)
		text = vyoma_format(
			"apps that were started without the kernel's %s feature still lack it: run 'vyomactl shutdown', and start vyomad again",
			vyoma_feature_word(feature));
	vyoma_problem_set(kind, VYOMA_BOX, text);
	if (text)
		warnx("%s", text);
}

/* What only keeps some apps from starting is told in their own logs. */
void kernel_report(bool adopts_apps)
{
	static const enum vyoma_feature replaced[] = { VYOMA_FEATURE_PIDS, VYOMA_FEATURE_IPC_NS };

	report(VYOMA_FEATURE_MEMORY, VYOMA_PROBLEM_NO_MEMORY_LIMIT, adopts_apps);
	report(VYOMA_FEATURE_CPU, VYOMA_PROBLEM_NO_CPU_LIMIT, adopts_apps);
	report(VYOMA_FEATURE_INOTIFY, VYOMA_PROBLEM_NO_INOTIFY, adopts_apps);
	for (size_t i = 0; i < ARRAY_SIZE(replaced); i++)
		if (vyoma_feature_check(replaced[i], vyomad.cgroup))
			warnx("%s", vyoma_error());
}
