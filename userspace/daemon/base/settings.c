// SPDX-License-Identifier: MIT
/* The daemon's folders and descriptors. */

#include "daemon/base/settings.h"

struct daemon vyomad = { .config = VYOMA_CONFIG_DIR,
			 .state = VYOMA_STATE_DIR,
			 .logs = VYOMA_LOGS_DIR,
			 .cgroup = VYOMA_CGROUP_DIR };

/* Returns the folder that is the app's /data, to be freed. */
char *data_path(const char *name)
{
	__cleanup(freep) char *all = vyoma_format("%s/data", vyomad.state);

	return vyoma_name_path(all, name, "");
}

/* The same, for what may be the link. */
char *data_path_for(const char *name, const struct vyoma_spec *spec)
{
	return data_path(spec->flags & VYOMA_APP_LINK ? LINK_DATA : name);
}
