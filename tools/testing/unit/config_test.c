// SPDX-License-Identifier: MIT
/* Manifests and boot.toml: whole, and damaged at random. */

#include <kselftest_harness.h>
#include <locale.h>

#include "../random.h"
#include "lib/config/boot.h"
#include "lib/config/manifest.h"

static const char manifest[] = "[app]\nname = \"My_App\"\nwasm = \"boot.toml\"\nargs = [\"a\", 2]\n"
			       "env = { K = \"v\" }\nready = \"notify\"\nshow_sender = true\n"
			       "[capabilities]\nstdio = true\npeers = [\"b\"]\nnetwork = true\n"
			       "hosts = [\"example.org\"]\nwatchdog_secs = 5\n"
			       "[limits]\nmemory = \"64M\"\ncpu = 0.5\non_full = \"drop-oldest\"\n";
static const char rows[] = "log_size = \"1M\"\n[[apps]]\nmanifest = \".\"\nafter = [\"b\"]\n"
			   "limits = { rate = 7 }\nenv = [\"K=site\"]\nstop_secs = 0.5\n"
			   "[[apps]]\nmanifest = \"vyoma.toml\"\nname = \"b\"\nhold = true\n"
			   "dirs = [\"x::/x\", { host = \"/y\", read_only = true }]\n"
			   "[[usb]]\nid = \"0403:6001\"\nname = \"m-{port}\"\nmanifest = \".\"\n"
			   "port = \"1-2.3\"\nbaud = 9600\nformat = \"8N1\"\n";

FIXTURE(folder)
{
	char path[32];
};

static void save(const char *name, const char *text)
{
	FILE *file = vyoma_need(fopen(name, "we"));

	fputs(text, file);
	fclose(file);
}

FIXTURE_SETUP(folder)
{
	snprintf(self->path, sizeof(self->path), "/tmp/vyoma-test-XXXXXX");
	ASSERT_EQ(0, chdir(vyoma_need(mkdtemp(self->path))));
	save("vyoma.toml", manifest);
	save("boot.toml", rows);
}

FIXTURE_TEARDOWN(folder)
{
	unlink("vyoma.toml");
	unlink("boot.toml");
	rmdir(self->path);
}

TEST_F(folder, a_row_is_laid_over_its_manifest)
{
	struct vyoma_spec *spec, copy = {};
	struct vyoma_boot boot;

	ASSERT_EQ(0, vyoma_boot_load(&boot, "."));
	ASSERT_EQ(3, boot.row_count);
	EXPECT_STREQ("b", boot.rows[0]->spec.name.text);
	EXPECT_TRUE(boot.rows[0]->spec.dirs[1].read_only);
	EXPECT_EQ(500, boot.rows[1]->stop_ms);
	EXPECT_STREQ("\n", boot.rows[2]->spec.link.eol ?: "");
	spec = &boot.rows[1]->spec;
	EXPECT_STREQ("my-app", spec->name.text);
	EXPECT_STREQ("2", spec->args.items[1]);
	EXPECT_STREQ("K=site", spec->env.items[0]);
	EXPECT_EQ(VYOMA_APP_STDIO | VYOMA_APP_PEERS | VYOMA_APP_NOTIFY | VYOMA_APP_SHOW_SENDER |
			  VYOMA_APP_DROP_OLDEST,
		  spec->flags);
	EXPECT_TRUE(spec->memory == 64 << 20 && spec->rate == 7 && spec->cpu_percent == 50);

	ASSERT_EQ(0, vyoma_spec_read(&copy, vyoma_spec_write(&boot.rows[0]->spec)));
	EXPECT_TRUE(copy.flags & VYOMA_APP_HOLD && copy.dir_count == 2 && copy.watchdog_secs == 5);
	EXPECT_STREQ("example.org", copy.hosts.items[0]);
}

/* Returns the first problem, or "". */
static const char *load(struct vyoma_boot *boot)
{
	vyoma_boot_clear(boot);
	if (vyoma_boot_load(boot, "."))
		return vyoma_error();
	return boot->problems.count ? boot->problems.items[0] : "";
}

/* The one problem of a file with this row, or "". */
static const char *problem_of(const char *row)
{
	static struct vyoma_boot boot;
	char text[512];

	snprintf(text, sizeof(text), "%s\nmanifest = \".\"\n", row);
	save("boot.toml", text);
	return load(&boot);
}

#define USB "[[usb]]\nid = \"0403:6001\"\n"

TEST_F(folder, a_wrong_driver_row_says_where_and_why)
{
	static const char *const cases[][2] = {
		{ "[[usb]]\nid = \"403:6001\"", ":2: id must be" },
		{ "[[usb]]\nid = \"0403:60011\"", ":2: id must be" },
		{ "[[usb]]\nid = 0x0403", ":2: id must be" },
		{ "[[usb]]", ":1: the row has no device" },
		{ "[usb]", ":1: begin each row" },
		{ USB "baud = 96000", ":3: baud 96000 is no usual rate" },
		{ USB "baud = \"fast\"", ":3: baud must be" },
		{ USB "baud = 0", ":3: baud must be" },
		{ USB "mode = \"line\"", ":3: mode must be" },
		{ USB "mode = \"node\"", ":3: a WASI app cannot open a node" },
		{ USB "format = \"9N1\"", ":3: format must be" },
		{ USB "format = \"8N11\"", ":3: format must be" },
		{ USB "eol = \"x\"", ":3: eol must be" },
		{ USB "port = \"ttyUSB0\"", ":3: port must be" },
		{ USB "name = \"a-{prot}\"", ":3: name must be" },
		{ USB "buad = 9600", ":3: unknown key 'buad': did you mean 'baud'?" },
		{ USB "dtr = \"off\"", ":3: dtr must be true or false" },
		{ USB "rts = true\nflow = \"rtscts\"", ":3: rts is driven by flow" },
		{ USB "rs485 = true\nrts = false", ":4: rts is driven by rs485" },
		{ USB "rs485 = true\nflow = \"rtscts\"", ":3: rs485 needs RTS" },
		{ USB "node = \"hidraw\"\ndtr = true", ":4: dtr is for a serial port" },
		{ USB "gap_ms = 0", ":3: gap_ms must be a whole number from 1 to 10000" },
		{ USB "gap_ms = 5", ":3: gap_ms ends a frame of hex" },
		{ USB "prompt = \"\"", ":3: prompt must be" },
		{ USB "prompt = \"\\r>\"", ":3: prompt must be" },
		{ USB "prompt = '\\r>'", ":3: prompt must be" },
		{ USB "prompt = \">\"\nmode = \"hex\"", ":3: prompt is a line of text" },
		{ "[[hardware]]", ":1: give the row either" },
		{ "[[hardware]]\npci_class = 0x1000000", ":2: pci_class must be" },
		{ "[[hardware]]\ndevice = \"ttyS1\"", ":2: device must be" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_NE(NULL, strstr(problem_of(cases[i][0]), cases[i][1]))
		TH_LOG("%s", problem_of(cases[i][0]));
	}
	EXPECT_STREQ(
		"",
		problem_of("[[USB]]\nID = \"0x04D8:0X00dd\"\nformat = \"8-n-1\"\neol = '\\r\\n'"));
}

TEST_F(folder, a_number_is_text_only_if_it_would_read_the_same)
{
	EXPECT_STREQ("", problem_of("[[apps]]\nargs = [755]\nenv = { MODE = 755 }"));
	EXPECT_NE(NULL, strstr(problem_of("[[apps]]\nargs = [0o755]"), ":2: args must be"));
	EXPECT_NE(NULL, strstr(problem_of("[[apps]]\nenv = { ADDR = 0x48 }"), ":2: ADDR must be"));
}

static void save_damaged(const char *name, const char *text)
{
	char damaged[sizeof(manifest) + sizeof(rows)];

	snprintf(damaged, sizeof(damaged), "%s", text);
	for (unsigned int n = below(3); n; n--)
		damaged[below(strlen(text))] = "ax0-.=\"[]{},\n \033\xff"[below(16)];
	save(name, damaged);
}

static bool says_where(const char *sentence)
{
	const char *place = strstr(sentence, ".toml:");

	return place && strtol(place + 6, NULL, 10) > 0 && !strpbrk(sentence, "\n\033\xff");
}

/* Each part of a key costs the parser stack. */
TEST_F(folder, a_key_of_endless_parts_is_refused)
{
	static const char *const parts[] = { "a.", "\",\".", "',' . " };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		FILE *file = vyoma_need(fopen("boot.toml", "we"));
		struct vyoma_boot boot;

		for (int count = 0; count < 200000; count++)
			fputs(parts[i], file);
		fputs("a = 1\n", file);
		fclose(file);
		EXPECT_EQ(-EBADMSG, vyoma_boot_load(&boot, "."));
		EXPECT_NE(NULL, strstr(vyoma_error(), "boot.toml:1: more than 1000 dots"));
	}
}

/*
 * The files below are so large that a quadratic cost would run into the harness's timeout.
 * This adds @head, @count times @each and @tail to a file. In @each, '#' is the number of the
 * turn, and '+' that of the next.
 */
static void append(const char *name, const char *head, const char *each, int count,
		   const char *tail)
{
	FILE *file = vyoma_need(fopen(name, "ae"));

	fputs(head, file);
	for (int turn = 0; turn < count; turn++) {
		for (const char *c = each; *c; c++) {
			if (*c == '#' || *c == '+')
				fprintf(file, "%d", turn + (*c == '+'));
			else
				fputc(*c, file);
		}
	}
	fputs(tail, file);
	fclose(file);
}

static void save_many(const char *name, const char *head, const char *each, int count,
		      const char *tail)
{
	save(name, "");
	append(name, head, each, count, tail);
}

#define WASI "[app]\nname = 'a'\nwasm = 'boot.toml'\n"
#define NATIVE "[app]\nname = 'a'\nexec = 'boot.toml'\n"
#define ROW "[[apps]]\nmanifest = '.'\n"

#define EXPECT_HAS(part, text)                       \
	do {                                         \
		const char *whole = text;            \
		EXPECT_NE(NULL, strstr(whole, part)) \
		TH_LOG("%s", whole);                 \
	} while (0)

TEST_F(folder, a_huge_env_is_laid_over_a_huge_env)
{
	struct vyoma_boot boot = {};
	struct vyoma_strings *env;

	save_many("vyoma.toml", WASI "[app.env]\n", "K#=1\n", 200000, "");
	save_many("boot.toml", ROW "env = [", "'K+=2',", 200000, "'K7=3']");
	ASSERT_STREQ("", load(&boot));
	env = &boot.rows[0]->spec.env;
	ASSERT_EQ(200001, env->count);
	EXPECT_STREQ("K0=1", env->items[0]);
	EXPECT_STREQ("K7=3", env->items[7]);
	EXPECT_STREQ("K200000=2", env->items[200000]);
}

TEST_F(folder, what_exec_cannot_take_is_refused)
{
	struct vyoma_boot boot = {};

	save("boot.toml", ROW);
	save_many("vyoma.toml", NATIVE "args = ['", "x", (128 << 10) - 1, "']");
	EXPECT_STREQ("", load(&boot));
	save_many("vyoma.toml", NATIVE "args = ['", "x", 128 << 10, "']");
	EXPECT_HAS("xxx...' in args is too long for a Linux program", load(&boot));
	save_many("vyoma.toml", NATIVE "env.K = '", "x", 128 << 10, "'");
	EXPECT_HAS("vyoma.toml:1: 'K=xxx", load(&boot));
	save_many("vyoma.toml", WASI "env.K = '", "x", 128 << 10, "'");
	EXPECT_STREQ("", load(&boot));
	save_many("vyoma.toml", NATIVE "args = [", "'',", 240000, "]");
	EXPECT_HAS("args and env are too long", load(&boot));

	save_many("vyoma.toml", NATIVE "[app.env]\n", "K#=1\n", 10000, "");
	EXPECT_STREQ("", load(&boot));
	save("boot.toml", ROW "env.MORE = 1");
	EXPECT_HAS("boot.toml:1: env has 10001 variables", load(&boot));
}

TEST_F(folder, dirs_are_bounded)
{
	struct vyoma_boot boot = {};

	save_many("boot.toml", ROW "dirs = [", "'/#',", 1024, "]");
	ASSERT_STREQ("", load(&boot));
	EXPECT_EQ(1024, boot.rows[0]->spec.dir_count);
	save_many("boot.toml", ROW "dirs = [", "'/#',", 400000, "]");
	EXPECT_HAS(":3: dirs can list 1024 folders", load(&boot));
}

TEST_F(folder, all_rows_share_one_large_manifest)
{
	struct vyoma_boot boot = {};

	save_many("vyoma.toml", WASI "description = '", "x", 4000000, "'\n[window]");
	save_many("boot.toml", "", ROW "name = 'a#'\n", VYOMA_APPS_MAX, "");
	ASSERT_STREQ("", load(&boot));
	EXPECT_EQ(VYOMA_APPS_MAX, boot.row_count);
	EXPECT_EQ(1, boot.notices.count);

	append("vyoma.toml", "\nwrong", "", 0, "");
	EXPECT_HAS("vyoma.toml:6: this is not TOML", load(&boot));
	EXPECT_EQ(VYOMA_APPS_MAX, boot.problems.count);

	save_many("vyoma.toml", WASI "args = ['", "x", 4000000, "']");
	EXPECT_HAS("rows that share a manifest have over 64 MiB", load(&boot));
	EXPECT_EQ(17, boot.row_count);
}

TEST_F(folder, after_chains_through_all_rows)
{
	struct vyoma_boot boot = {};

	save_many("boot.toml", "", ROW "name = 'a#'\nafter = ['a+']\n", VYOMA_APPS_MAX - 1,
		  ROW "name = 'a16383'\n");
	ASSERT_STREQ("", load(&boot));
	ASSERT_EQ(VYOMA_APPS_MAX, boot.row_count);
	EXPECT_STREQ("a16383", vyoma_row_name(boot.rows[0]));
	EXPECT_STREQ("a0", vyoma_row_name(boot.rows[VYOMA_APPS_MAX - 1]));

	append("boot.toml", "after = ['a1']", "", 0, "");
	EXPECT_HAS("cycle, a1 -> a2 -> a3 -> a4 -> a5 -> ... -> a1: remove one", load(&boot));
	EXPECT_TRUE(boot.problems.count == 1 && boot.row_count == 1);
}

TEST_F(folder, after_names_many_that_no_row_has)
{
	struct vyoma_boot boot = {};

	save_many("boot.toml", "", ROW "name = 'sensor-#'\nafter = ['censor-#']\n", VYOMA_APPS_MAX,
		  "");
	EXPECT_HAS("censor-0, which no row has: did you mean 'sensor-0'?", load(&boot));
	ASSERT_EQ(VYOMA_APPS_MAX, boot.problems.count);
	EXPECT_HAS("censor-16383, which no row has", boot.problems.items[VYOMA_APPS_MAX - 1]);
}

TEST_F(folder, the_parser_takes_many_tables_and_long_keys)
{
	struct vyoma_boot boot = {};

	save("boot.toml", ROW);
	save_many("vyoma.toml", WASI "[window]\n", "#.a.a.a.a.a=1\n", 100000, "");
	append("vyoma.toml", "", "#.a.a.a.a.b=1\n", 100000, "");
	EXPECT_STREQ("", load(&boot));
	save_many("vyoma.toml", WASI, "[window.#.a]\n", 100000, "");
	append("vyoma.toml", "", "[window.#]\n", 100000, "");
	EXPECT_STREQ("", load(&boot));
	append("vyoma.toml", "[window.7]\n", "", 0, "");
	EXPECT_HAS("cannot redefine existing table 'window.7'", load(&boot));

	save_many("vyoma.toml", WASI "[window]\n", "k", 1000000, " = [");
	append("vyoma.toml", "", "1,", 10000, "]");
	EXPECT_STREQ("", load(&boot));
}

TEST_F(folder, a_sentence_that_is_cut_short_is_still_utf8)
{
	ASSERT_NE(NULL, setlocale(LC_CTYPE, "C.UTF-8"));
	for (int shift = 0; shift < 3; shift++) {
		FILE *file = vyoma_need(fopen("vyoma.toml", "we"));
		struct vyoma_spec spec = {};
		char *notice;

		fprintf(file, "[capabilities]\nhosts = ['/%.*s", shift, "aa");
		for (int count = 0; count < 400; count++)
			fputs("€", file);
		fputs("']\n", file);
		fclose(file);
		EXPECT_EQ(-EBADMSG, vyoma_manifest_load(&spec, ".", &notice));
		EXPECT_NE((size_t)-1, mbstowcs(NULL, vyoma_error(), 0));
	}
}

TEST_F(folder, damage_gets_a_sentence_with_file_and_line)
{
	int refused = 0;

	for (int round = 0; round < 4000; round++) {
		struct vyoma_boot boot;

		save_damaged("vyoma.toml", manifest);
		save_damaged("boot.toml", rows);
		if (vyoma_boot_load(&boot, "."))
			vyoma_strings_add(&boot.problems, vyoma_error());
		for (size_t i = 0; i < boot.problems.count; i++) {
			ASSERT_TRUE(says_where(boot.problems.items[i]))
			TH_LOG("%s", boot.problems.items[i]);
		}
		refused += !!boot.problems.count;
		vyoma_boot_clear(&boot);
	}
	EXPECT_TRUE(refused > 1000 && refused < 3900);
}

TEST_HARNESS_MAIN
