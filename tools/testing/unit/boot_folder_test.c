// SPDX-License-Identifier: MIT
/* boot.d: which files are read, in what order, and what a wrong one costs. */

#include <kselftest_harness.h>
#include <sys/stat.h>

#include "lib/config/boot.h"
#include "scratch.h"

#define ROW(name) "[[apps]]\nmanifest = '.'\nname = '" name "'\n"

#define EXPECT_TOLD(part, list)                                         \
	do {                                                            \
		ASSERT_EQ(1, (list).count);                             \
		EXPECT_NE(NULL, strstr((list).items[0], part))          \
		TH_LOG("expected '%s' in '%s'", part, (list).items[0]); \
	} while (0)

static struct vyoma_boot boot;

FIXTURE(folder)
{
	char path[sizeof(SCRATCH)];
};

FIXTURE_SETUP(folder)
{
	ASSERT_EQ(0, scratch_enter(self->path) ?: mkdir("boot.d", 0700));
	save("vyoma.toml", "[app]\nname = 'a'\nwasm = 'vyoma.toml'\n");
	save("boot.toml", "\n\n\n" ROW("main"));
}

FIXTURE_TEARDOWN(folder)
{
	vyoma_remove_tree(self->path);
}

/* Returns the names of the rows that would start, in order; or the failure. */
static const char *load(json_t *last)
{
	static char names[256];
	size_t len = 0;

	vyoma_boot_clear(&boot);
	if (vyoma_boot_load_after(&boot, ".", last))
		return vyoma_error();
	names[0] = '\0';
	for (size_t i = 0; i < boot.row_count && len < sizeof(names); i++)
		len += snprintf(names + len, sizeof(names) - len, "%s%s", i ? " " : "",
				vyoma_row_name(boot.rows[i]));
	return names;
}

TEST_F(folder, files_are_read_in_order_and_after_crosses_them)
{
	save("boot.d/30.toml", ROW("d"));
	save("boot.d/20.toml", ROW("c"));
	save("boot.d/10.toml", ROW("a") ROW("b") "after = ['d']");
	save("boot.d/empty.toml", "");
	EXPECT_STREQ("main a d b c", load(NULL));
	EXPECT_EQ(0, boot.problems.count);

	save("boot.d/30.toml", ROW("d") "after = ['b']");
	EXPECT_STREQ("main a c", load(NULL));
	EXPECT_TOLD("boot.d/10.toml:4: 'after' goes round in a cycle", boot.problems);
}

TEST_F(folder, a_mistake_costs_its_row_or_its_file)
{
	static const char *const cases[][3] = {
		{ ROW("a") "[[apps", "main z", "boot.d/x.toml:4: this is not TOML" },
		{ ROW("a") "[usb]", "main z", "boot.d/x.toml:4: begin each row" },
		{ ROW("a") "[[app]]", "main z", "boot.d/x.toml:4: unknown key 'app'" },
		{ ROW("a") ROW("Main"), "main a z", "x.toml:4: ./boot.toml:4 already has an app" },
		{ ROW("a") ROW("a"), "main a z", "x.toml:4: line 1 already has an app" },
		{ ROW("a") "after = ['zz']", "main z", "x.toml:1: 'after' names zz" },
		{ "syslog = true\n" ROW("a"), "main a z", "x.toml:1: syslog is for the whole box" },
		{ ROW("a") "audit = true", "main z", "move it to the top of boot.toml" },
	};

	save("boot.d/z.toml", ROW("z"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		save("boot.d/x.toml", cases[i][0]);
		EXPECT_STREQ(cases[i][1], load(NULL));
		EXPECT_TOLD(cases[i][2], boot.problems);
		EXPECT_FALSE(boot.syslog);
	}
}

TEST_F(folder, leftovers_are_passed_over_and_near_misses_are_told)
{
	static const char *const leftovers[] = { ".a.toml",    "a.toml~",	   "#a.toml#",
						 "a.toml.bak", "a.toml.dpkg-dist", "README" };
	static const char *const wrong[] = { "boot.d/X.TOML", "boot.d/X.toml.txt" };

	for (size_t i = 0; i < ARRAY_SIZE(leftovers); i++) {
		__cleanup(freep) char *path = vyoma_format("boot.d/%s", leftovers[i]);

		save(path, ROW("a"));
	}
	save("boot.d/a.tml", ROW("a"));
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		save(wrong[i], ROW("a"));
		EXPECT_STREQ("main", load(NULL));
		EXPECT_TOLD("is not read: rename it to X.toml", boot.problems);
		EXPECT_TOLD("boot.d/a.tml is not read", boot.notices);
		unlink(wrong[i]);
	}
	save("boot.d/\033\xff.toml", ROW("a"));
	EXPECT_STREQ("main", load(NULL));
	EXPECT_TOLD("boot.d/\\x1b\\xff.toml is not read", boot.problems);
}

TEST_F(folder, boot_d_runs_without_boot_toml)
{
	save("boot.d/a.toml", ROW("a"));
	save("boot.toml", "syslog = true\nwrong = 1");
	EXPECT_STREQ("a", load(NULL));
	EXPECT_TOLD("boot.toml:2: unknown key", boot.problems);
	EXPECT_FALSE(boot.syslog);
	unlink("boot.toml");
	EXPECT_STREQ("a", load(NULL));
	EXPECT_EQ(0, boot.problems.count);
	vyoma_remove_tree("boot.d");
	EXPECT_NE(NULL, strstr(load(NULL), "cannot open ./boot.toml"));
}

TEST_F(folder, the_last_text_stands_in_for_a_damaged_file_but_not_a_removed_one)
{
	json_auto_t *last = NULL;

	save("boot.d/a.toml", ROW("a"));
	save("boot.d/b.toml", ROW("b"));
	ASSERT_STREQ("main a b", load(NULL));
	last = json_incref(boot.texts);

	unlink("boot.d/b.toml");
	for (size_t len = 0; len <= 4; len += 4) {
		save_bytes("boot.d/a.toml", "\0\0\0", len);
		EXPECT_STREQ("main a", load(last));
		EXPECT_TOLD("runs by the last boot.d/a.toml that could be read", boot.problems);
	}
	vyoma_remove_tree("boot.d");
	EXPECT_STREQ("main", load(last));
	ASSERT_EQ(0, symlink("unmounted", "boot.d"));
	EXPECT_STREQ("main a b", load(last));
	unlink("boot.d");
	unlink("boot.toml");
	EXPECT_STREQ("main a b", load(last));
}

TEST_F(folder, a_package_in_a_broken_file_does_not_run_by_the_defaults)
{
	struct vyoma_name name;

	save("boot.d/a.toml", "[[apps]]\npackage = 'acme/meter'\nargs = [");
	ASSERT_STREQ("main", load(NULL));
	vyoma_name_parse(&name, "acme/meter", 10);
	EXPECT_TRUE(vyoma_boot_left_out(&boot, &name));
	vyoma_name_parse(&name, "acme/other", 10);
	EXPECT_FALSE(vyoma_boot_left_out(&boot, &name));
}

TEST_F(folder, damage_to_one_file_never_costs_another_its_rows)
{
	char text[] = ROW("b") "after = ['a']\nhold = true\n" ROW("c") "env = { K = 'v' }\n";
	const struct vyoma_blob good = { text, strlen(text) };
	int refused = 0;

	save("boot.d/1.toml", ROW("first"));
	save("boot.d/3.toml", ROW("last") ROW("a"));
	for (int round = 0; round < 1000; round++) {
		const char *names;

		save_damaged("boot.d/2.toml", &good);
		names = load(NULL);
		ASSERT_TRUE(strstr(names, "main first") && strstr(names, "last"));
		for (size_t i = 0; i < boot.problems.count; i++)
			ASSERT_TRUE(is_safe(boot.problems.items[i]) &&
				    strstr(boot.problems.items[i], "boot.d/2.toml:"));
		refused += !!boot.problems.count;
	}
	EXPECT_GT(refused, 500);
}

TEST_F(folder, the_most_rows_can_each_have_a_file)
{
	for (int i = 1; i <= VYOMA_APPS_MAX; i++) {
		__cleanup(freep) char *path = vyoma_format("boot.d/%05d.toml", i);
		__cleanup(freep) char *row = vyoma_format(ROW("a%d"), i);

		save(path, row);
	}
	load(NULL);
	EXPECT_EQ(VYOMA_APPS_MAX, boot.row_count);
	EXPECT_TOLD("16384.toml:1: begin each row, of at most 16384", boot.problems);
}

TEST_HARNESS_MAIN
