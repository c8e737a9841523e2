// SPDX-License-Identifier: MIT
/* logs: what the apps have printed, merged by time. */

#include "ctl/commands/logs.h"
#include "ctl/commands/status.h"
#include "ctl/view/logs.h"
#include "ctl/view/request.h"
#include "lib/base/log.h"

/* Says so of each name that has no log, and is not known either. Returns whether there is none. */
static bool check_names(const struct logs *logs, const struct vyoma_strings *names)
{
	bool sound = true;

	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i];
		bool audit = !strcmp(name, VYOMA_LOG_AUDIT);

		if (logs_has(logs, name) || (!audit && is_known(name)))
			continue;
		if (audit)
			warnx("there is no audit log: put audit = true in boot.toml, and run 'vyomactl reload'");
		else
			warnx("there is no log of %s: see 'vyomactl status'", name);
		sound = false;
	}
	return sound;
}

int ctl_logs(const struct request *req)
{
	static struct vyoma_strings names;
	static struct logs *logs;
	bool sound;

	names = name_args(req);
	if (req->options & OPT_AUDIT)
		vyoma_strings_add(&names, VYOMA_LOG_AUDIT);
	logs = logs_new(&names, req->options & OPT_JSON);
	logs_open(logs, req->since, req->lines);
	sound = check_names(logs, &names);
	/* A log that is missing may yet come. */
	if (req->options & OPT_FOLLOW) {
		logs_follow(logs, -1, req->deadline);
		return 0;
	}
	logs_print(logs, req->lines);
	return sound ? 0 : EXIT_FAILURE;
}
