// SPDX-License-Identifier: MIT
/* Takes the place of attach.c in a build WITHOUT=terminal. */

#include "ctl/commands/attach.h"
#include "lib/base/parts.h"

int ctl_attach(const struct request *req)
{
	return must(vyoma_part_needed("terminal", "attach"));
}
