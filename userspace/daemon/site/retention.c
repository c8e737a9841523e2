// SPDX-License-Identifier: MIT
/* A device can give a new serial number at each plug, so what is kept of past ones has a bound. */

#include "daemon/base/blocking.h"
#include "daemon/base/note.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/site/retention.h"
#include "daemon/unit/list.h"
#include "lib/base/files.h"
#include "lib/base/log.h"

/* For each row, of the devices that are not there. */
#define ABSENT_MAX 256

static void forget(const char *name)
{
	__cleanup(freep) char *log = vyoma_name_path(vyomad.logs, name, VYOMA_LOG_SUFFIX);
	__cleanup(freep) char *data = data_path(name);

	/* If the disk does not let go of the data, the name stays for a later try. */
	if (BLOCKING(vyoma_remove_tree(data)))
		return;
	blocking_begin();
	vyoma_log_remove(log);
	blocking_end();
	vyoma_problem_set(VYOMA_PROBLEM_LOG, name, NULL);
	state_forget(name);
}

/* Forgets the oldest of the drivers that a row with this @pattern for a name has had. */
void retention_prune(const char *pattern)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	size_t absent = 0;

	state_instances_of(pattern, &names);
	for (size_t i = names.count; names.count > ABSENT_MAX && i--;)
		if (!unit_find(names.items[i]) && ++absent > ABSENT_MAX)
			forget(names.items[i]);
}
