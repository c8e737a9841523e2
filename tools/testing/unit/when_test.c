// SPDX-License-Identifier: MIT
/* The times that "vyomactl logs --since" takes. */

#include <kselftest_harness.h>

#include "../random.h"
#include "ctl/view/when.h"

/* 2026-03-29T23:30:00.5Z. In Berlin it is the 30th, and summer time began on the 29th. */
static const struct timespec now = { 1774827000, 500000000 };

static const char *when(const char *text)
{
	static char out[VYOMA_LOG_TIME_LEN + 1];

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	return when_parse(out, text, &now) ? "refused" : out;
}

TEST(times_are_read_as_people_write_them)
{
	static const char *const cases[][2] = {
		{ "now", "2026-03-29T23:30:00.500000Z" },
		{ "10m", "2026-03-29T23:20:00.500000Z" },
		{ "-10min", "2026-03-29T23:20:00.500000Z" },
		{ " 10 Minutes AGO\r\n", "2026-03-29T23:20:00.500000Z" },
		{ "1 hour ago", "2026-03-29T22:30:00.500000Z" },
		{ "an hour ago", "2026-03-29T22:30:00.500000Z" },
		{ "1h30m", "2026-03-29T22:00:00.500000Z" },
		{ "1.5h", "2026-03-29T22:00:00.500000Z" },
		{ "1 week 2 days ago", "2026-03-20T23:30:00.500000Z" },
		{ "1M", "2026-02-27T13:00:00.500000Z" },
		{ "999999999999 years ago", "1970-01-01T00:00:00.000000Z" },
		{ "today", "2026-03-29T22:00:00.000000Z" },
		{ "today UTC", "2026-03-29T00:00:00.000000Z" },
		{ "Yesterday", "2026-03-28T23:00:00.000000Z" },
		{ "yesterday 14:00", "2026-03-29T12:00:00.000000Z" },
		{ "1:15", "2026-03-29T23:15:00.000000Z" },
		{ "01:15:07", "2026-03-29T23:15:07.000000Z" },
		{ "23:15Z", "2026-03-29T23:15:00.000000Z" },
		{ "2026-01-31", "2026-01-30T23:00:00.000000Z" },
		{ "2026-07-01 14:30", "2026-07-01T12:30:00.000000Z" },
		{ "2024-02-29 14:30:15 utc", "2024-02-29T14:30:15.000000Z" },
		{ "2026-01-31T14:30:15.123Z", "2026-01-31T14:30:15.123000Z" },
		{ "2026-01-31T14:30:15.123456789+05:30", "2026-01-31T09:00:15.123456Z" },
		{ "2026-01-31 14:30 -0800", "2026-01-31T22:30:00.000000Z" },
		{ "1969-01-01", "1970-01-01T00:00:00.000000Z" },
		{ "@0", "1970-01-01T00:00:00.000000Z" },
		{ "1774827000.25", "2026-03-29T23:30:00.250000Z" },
		{ "@999999999999", "9999-12-31T23:59:59.999999Z" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_STREQ(cases[i][1], when(cases[i][0]))
		TH_LOG("of '%s'", cases[i][0]);
	}
}

TEST(what_is_no_time_is_refused)
{
	static const char *const wrong[] = {
		"",	     "10",	   "20260131",	  "m",	   "ago",	 "10 parsecs",
		"1h30",	     "1h ago now", "+10m",	  "soon",  "2026-02-30", "2026-13-01",
		"26-01-31",  "01/31/2026", "2026-01-31T", "25:00", "14:60",	 "14:30:",
		"14:30 CET", "14:30+",	   "UTC",	  "@",	   "@-1",	 "2026-01-31 14",
	};

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		EXPECT_STREQ("refused", when(wrong[i]))
		TH_LOG("of '%s'", wrong[i]);
	}
	when("\033[2J");
	EXPECT_NE(NULL, strstr(vyoma_error(), "'\\x1b[2J' is not a time"));
}

TEST(whatever_is_taken_reads_back_the_same)
{
	static const char *const pieces[] = { "2026-", "02-",	"28",  "31",	 "9",	"0",
					      " ",     "T",	":",   ".",	 "Z",	"+",
					      "-",     "@",	"m",   "h",	 "y",	" ago",
					      "today", "12:30", "UTC", "999999", "\xff" };
	int taken = 0;

	for (int round = 0; round < 50000; round++) {
		char text[128] = "", first[VYOMA_LOG_TIME_LEN + 1], *end = text;

		for (int count = 1 + (int)below(6); count; count--)
			end = stpcpy(end, PICK(pieces));
		snprintf(first, sizeof(first), "%s", when(text));
		if (!strcmp(first, "refused"))
			continue;
		taken++;
		ASSERT_EQ(VYOMA_LOG_TIME_LEN, strlen(first));
		ASSERT_STREQ(first, when(first));
	}
	EXPECT_GT(taken, 500);
}

TEST_HARNESS_MAIN
