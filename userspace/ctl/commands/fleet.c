// SPDX-License-Identifier: MIT

#include <err.h>
#include <linux/vyoma_fleet.h>

#include "ctl/commands/fleet.h"
#include "lib/base/parts.h"
#include "lib/base/paths.h"

void become_fleet(char **argv)
{
	char *program = vyoma_sibling(VYOMA_FLEET_PROGRAM);

	if (vyoma_part_needed("link", "fleet"))
		errx(EXIT_FAILURE, "%s", vyoma_error());
	execv(program, argv);
	errx(EXIT_FAILURE, "cannot run %s: %s: install the package vyoma-link", program,
	     strerror(errno));
}
