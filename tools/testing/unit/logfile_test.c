// SPDX-License-Identifier: MIT
/* Seeking in a log must give what reading all of it gives. */

#include <ctype.h>
#include <kselftest_harness.h>

#include "../random.h"
#include "ctl/view/logfile.h"
#include "lib/base/files.h"

FIXTURE(log)
{
	char folder[32], path[48], old[48];
};

FIXTURE_SETUP(log)
{
	ASSERT_NE(NULL, mkdtemp(strcpy(self->folder, "/tmp/vyoma-log-XXXXXX")));
	sprintf(self->path, "%s/a.log", self->folder);
	sprintf(self->old, "%s/a.log.1", self->folder);
}

FIXTURE_TEARDOWN(log)
{
	vyoma_remove_tree(self->folder);
}

static const char *time_at(unsigned int tick)
{
	static char text[48];

	sprintf(text, "2026-01-01T00:00:%02u.%06uZ", tick / 1000000, tick % 1000000);
	return text;
}

/* With long lines, damage, a clock that is set back, and at times no file at all. */
static void write_random(const char *path, unsigned int *tick)
{
	FILE *file = fopen(path, "w");

	for (unsigned int lines = below(3) ? below(60) : 0; lines; lines--) {
		*tick = below(30) ? *tick + below(3) : below(*tick + 1);
		if (below(8))
			fprintf(file, "%s info %0*u\n", time_at(*tick), below(10) ? 5 : 3000,
				below(99999));
		else
			fputs(below(2) ? "\033 damage\n" : "zzz\n", file);
	}
	fputs(below(5) ? "" : "2026-01-01T00:00:59.000000Z info unfinished", file);
	fclose(file);
	if (!below(6))
		unlink(path);
}

/* Reads to the end, and closes it. Of a damaged place it keeps no time, which seeking may lose. */
static struct vyoma_strings read_rest(struct logfile *log)
{
	struct vyoma_strings lines = {};

	for (logfile_advance(log); log->has_line; logfile_advance(log))
		vyoma_strings_add(&lines, log->damaged ? "gap" : log->line);
	if (log->file)
		fclose(log->file);
	free(log->line);
	return lines;
}

TEST_F(log, seeking_gives_the_last_lines_of_a_whole_read)
{
	for (int round = 0; round < 1500; round++) {
		unsigned int tick = 0;
		size_t count = below(4) ? below(80) : SIZE_MAX, found;
		struct logfile whole = { .path = self->path }, sought = whole;
		struct vyoma_strings all, last;

		write_random(self->old, &tick);
		write_random(self->path, &tick);
		whole.since = sought.since = below(2) ? time_at(below(tick + 5)) : NULL;
		found = logfile_seek(&sought, count);
		all = read_rest(&whole);
		last = read_rest(&sought);

		if (count != SIZE_MAX)
			ASSERT_EQ(found, last.count);
		count = count < all.count ? count : all.count;
		ASSERT_GE(last.count, count);
		ASSERT_LE(last.count, all.count);
		for (size_t i = 1; i <= count; i++)
			ASSERT_STREQ(all.items[all.count - i], last.items[last.count - i]);
		vyoma_strings_clear(&all);
		vyoma_strings_clear(&last);
	}
}

TEST_F(log, a_wrong_byte_in_the_time_is_damage)
{
	for (int at = 0; at <= VYOMA_LOG_TIME_LEN; at++) {
		for (int above = 0; above <= 1; above++) {
			char line[] = "2026-01-01T00:00:00.000000Z info text\n";
			struct logfile log = { .path = self->path };
			struct vyoma_strings lines;

			if (isdigit(line[at]))
				line[at] = above ? '9' + 1 : '0' - 1;
			else
				line[at] += above ? 1 : -1;
			ASSERT_EQ(0, vyoma_file_replace(self->folder, "a.log", line));
			lines = read_rest(&log);
			ASSERT_EQ(1, lines.count);
			ASSERT_STREQ("gap", lines.items[0]);
			vyoma_strings_clear(&lines);
		}
	}
}

static long bytes_read(void)
{
	__cleanup(freep) char *text = vyoma_read_line("/proc/self", "io");

	return strtol(text + strlen("rchar:"), NULL, 10);
}

/* The box has just booted with its clock far behind, and the lines before that are recent. */
TEST_F(log, little_of_a_large_log_is_read)
{
	struct logfile log = { .path = self->path };
	FILE *file = fopen(self->path, "w");
	struct vyoma_strings lines;
	long before;

	for (unsigned int i = 1; i <= 43000; i++)
		fprintf(file, "%s info %01000u\n", time_at(i > 40000 ? i - 40000 : i), i);
	fclose(file);

	before = bytes_read();
	ASSERT_GE(logfile_seek(&log, 10), 10);
	lines = read_rest(&log);
	EXPECT_LT(bytes_read() - before, 100000);
	vyoma_strings_clear(&lines);

	log = (struct logfile){ .path = self->path, .since = time_at(39991) };
	logfile_seek(&log, SIZE_MAX);
	lines = read_rest(&log);
	EXPECT_EQ(10, lines.count);
	EXPECT_LT(bytes_read() - before, 7000000);
	vyoma_strings_clear(&lines);
}

TEST_HARNESS_MAIN
