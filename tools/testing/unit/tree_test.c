// SPDX-License-Identifier: MIT
/* Root removes trees that belong to an app, which may still be changing them. */

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/base/text.h"
#include "site.h"

#define FILES 100

TEST_F(site, a_link_is_removed_and_not_followed)
{
	ASSERT_EQ(0, vyoma_make_folders("tree/a/empty", 0700));
	save("tree/a/file", "");
	ASSERT_EQ(0, chmod("tree/a/empty", 0));
	ASSERT_EQ(0, symlink("../../grants", "tree/a/link"));
	ASSERT_EQ(0, symlink("grants", "link"));
	EXPECT_EQ(0, vyoma_remove_tree("tree"));
	EXPECT_EQ(0, vyoma_remove_tree("link"));
	EXPECT_EQ(0, vyoma_remove_tree("missing"));
	EXPECT_EQ(-1, access("tree", F_OK));
	EXPECT_EQ(-1, access("link", F_OK));
	EXPECT_EQ(0, access("grants/acme", F_OK));
}

TEST_F(site, a_deep_tree_takes_few_descriptors)
{
	for (int i = 0; i < 200; i++)
		ASSERT_EQ(0, mkdir("d", 0700) ?: chdir("d"));
	ASSERT_EQ(0, chdir(self->path));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 32, 32 }));
	EXPECT_EQ(0, vyoma_remove_tree("d"));
	EXPECT_EQ(-1, access("d", F_OK));
}

/* Returns how many were there already. */
static int fill(const char *folder)
{
	int found = 0;

	for (int i = 0; i < FILES; i++) {
		__cleanup(freep) char *path = vyoma_format("%s/%d", folder, i);

		found += !access(path, F_OK);
		save(path, "");
	}
	return found;
}

static bool swaps;

/* Takes the place of libc's, so the swap comes at the worst moment in each run. */
int unlinkat(int folder, const char *name, int flags)
{
	if (swaps) {
		swaps = false;
		if (rename("tree/a", "moved") || symlink("../grants", "tree/a"))
			abort();
	}
	return (int)syscall(SYS_unlinkat, folder, name, flags);
}

TEST_F(site, a_folder_that_is_swapped_for_a_link_leads_nowhere_else)
{
	ASSERT_EQ(0, vyoma_make_folders("tree/a", 0700));
	fill("tree/a");
	fill("grants");
	save("a", "");
	swaps = true;
	EXPECT_SAYS("cannot remove tree", vyoma_remove_tree("tree"));
	EXPECT_FALSE(swaps);
	EXPECT_EQ(FILES, fill("grants"));
	EXPECT_EQ(0, access("a", F_OK));
}

TEST_HARNESS_MAIN
