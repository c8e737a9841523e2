/* SPDX-License-Identifier: MIT */
/* A config folder with a place for the grants of the publisher "acme". */
#ifndef VYOMA_TEST_SITE_H
#define VYOMA_TEST_SITE_H

#include <kselftest_harness.h>

#include "scratch.h"

FIXTURE(site)
{
	char path[sizeof(SCRATCH)];
};

FIXTURE_SETUP(site)
{
	ASSERT_EQ(0, scratch_enter(self->path));
	ASSERT_EQ(0, vyoma_make_folders("grants/acme", 0755));
}

FIXTURE_TEARDOWN(site)
{
	vyoma_remove_tree(self->path);
}

#endif
