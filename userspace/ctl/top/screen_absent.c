// SPDX-License-Identifier: MIT
/* Takes the place of screen.c in a build WITHOUT=terminal, where top prints plain text. */

#include "ctl/top/screen.h"
#include "ctl/view/request.h"
#include "lib/base/parts.h"

bool screen_run(struct top *top, int64_t deadline)
{
	if (vyoma_part_needed("terminal", "the live screen of top"))
		warnx("%s", vyoma_error());
	return false;
}
