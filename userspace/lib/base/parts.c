// SPDX-License-Identifier: MIT

#include "lib/base/parts.h"
#include "lib/base/util.h"

int vyoma_part_needed(const char *part, const char *user)
{
	/* The Makefile gives the parts as words, of which none is a part of another. */
	if (!strstr(VYOMA_WITHOUT, part))
		return 0;
	return vyoma_fail(
		ENOTSUP,
		"%s needs what was left out with 'make WITHOUT=%s': install a build that has it",
		user, part);
}
