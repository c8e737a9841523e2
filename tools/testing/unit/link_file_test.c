// SPDX-License-Identifier: MIT
/* The link's status file, which vyomactl reads as root and must not trust. */

#include <kselftest_harness.h>
#include <sys/stat.h>

#include "ctl/view/link_file.h"
#include "lib/base/text.h"
#include "scratch.h"

#define NOW 100000

static const char sound[] =
	"{\"version\":1,\"up\":true,\"cause\":\"disk-full\",\"detail\":\"a b\",\"since_ms\":40000,"
	"\"waiting\":3,\"waiting_bytes\":90,\"oldest_ms\":-5000,\"counts\":{\"sent\":7},"
	"\"dropped\":{\"spool-full\":2}}";

FIXTURE(folder)
{
	char path[sizeof(SCRATCH)];
};

FIXTURE_SETUP(folder)
{
	ASSERT_EQ(0, scratch_enter(self->path));
}

FIXTURE_TEARDOWN(folder)
{
	vyoma_remove_tree(self->path);
}

/* Returns one member, or with no @key all, as JSON. */
static const char *look(int64_t started_ms, const char *key)
{
	json_auto_t *link = link_file_read(".", started_ms, NOW);
	static char *text;

	free(text);
	text = json_dumps(key ? json_object_get(link, key) : link, JSON_COMPACT | JSON_ENCODE_ANY);
	return text;
}

TEST_F(folder, times_become_ages)
{
	save("status.json", sound);
	EXPECT_STREQ("{\"up\":true,\"cause\":\"disk-full\",\"detail\":\"a b\",\"for_secs\":60,"
		     "\"waiting\":3,\"waiting_bytes\":90,\"oldest_secs\":105,"
		     "\"counts\":{\"sent\":7},\"dropped\":{\"spool-full\":2}}",
		     look(1, NULL));
}

TEST_F(folder, a_dead_instance_is_never_up)
{
	EXPECT_STREQ("\"starting\"", look(1, "cause"));
	EXPECT_STREQ("null", look(1, "waiting"));
	save("status.json", sound);
	EXPECT_STREQ("false", look(VYOMA_NEVER, "up"));
	EXPECT_STREQ("\"not-running\"", look(VYOMA_NEVER, "cause"));
	EXPECT_STREQ("3", look(VYOMA_NEVER, "waiting"));
	EXPECT_STREQ("false", look(40001, "up"));
}

TEST_F(folder, only_a_plain_file_of_this_version_is_read)
{
	save("other", sound);
	ASSERT_EQ(0, symlink("other", "status.json"));
	EXPECT_STREQ("\"unknown\"", look(1, "cause"));
	ASSERT_EQ(0, unlink("status.json") ?: mkfifo("status.json", 0600));
	EXPECT_STREQ("\"unknown\"", look(1, "cause"));
	unlink("status.json");
	save("status.json", "{\"version\":2,\"up\":true,\"since_ms\":5}");
	EXPECT_STREQ("\"unknown\"", look(1, "cause"));
}

TEST_F(folder, text_stays_text_and_numbers_stay_in_range)
{
	save("status.json",
	     "{\"version\":1,\"since_ms\":9,\"cause\":\"a\\nb\",\"detail\":\"\\u001b[2J\\t\\n\","
	     "\"waiting\":-1,\"oldest_ms\":-9223372036854775808,"
	     "\"dropped\":{\"x\\\"} 1\":1,\"huge\":9223372036854775807,\"text\":\"1\",\"ok\":1}}");
	EXPECT_STREQ("null", look(1, "cause"));
	EXPECT_STREQ("\"\\\\x1b[2J \\\\x0a\"", look(1, "detail"));
	EXPECT_STREQ("null", look(1, "waiting"));
	EXPECT_STREQ("null", look(1, "oldest_secs"));
	EXPECT_STREQ("{\"ok\":1}", look(1, "dropped"));
}

TEST_F(folder, damage_leaves_every_member_in_place)
{
	for (int round = 0; round < 3000; round++) {
		json_auto_t *link = NULL;
		const char *key;
		json_t *value;

		save_damaged("status.json", &(struct vyoma_blob){ (char *)sound, strlen(sound) });
		link = link_file_read(".", 1, NOW);
		ASSERT_EQ(9, json_object_size(link));
		json_object_foreach(link, key, value) {
			ASSERT_LE(0, json_integer_value(value));
			ASSERT_TRUE(is_safe(json_string_value(value) ?: key));
		}
	}
}

TEST_HARNESS_MAIN
