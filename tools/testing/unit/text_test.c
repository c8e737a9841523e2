// SPDX-License-Identifier: MIT
/* What people type, and what they are shown. */

#include <kselftest_harness.h>

#include "../random.h"
#include "lib/base/text.h"

static uint64_t size(const char *text)
{
	uint64_t bytes;

	return vyoma_parse_size(&bytes, text) ? 0 : bytes;
}

TEST(sizes_are_read_as_people_write_them)
{
	static const char *const wrong[] = { "",   "M",	  "-1M",  "0",	  "1e3",       "0x10",
					     "1X", "1MM", "1,5M", "1..2", "99999999T", "inf" };

	EXPECT_EQ(65536, size("65536"));
	EXPECT_EQ(65536, size("64k"));
	EXPECT_EQ(64 << 20, size("64M"));
	EXPECT_EQ(64 << 20, size("64 MiB"));
	EXPECT_EQ(3 << 29, size("1.5gb"));
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		EXPECT_EQ(0, size(wrong[i]));
}

TEST(a_host_is_the_same_however_it_is_written)
{
	EXPECT_TRUE(vyoma_same_host("Example.org.", "example.ORG"));
	EXPECT_TRUE(vyoma_same_host("example.org", "example.org."));
	EXPECT_TRUE(vyoma_same_host("2001:DB8:0:0::1", "2001:db8::1"));
	EXPECT_FALSE(vyoma_same_host("example.org", "example.org.uk"));
	EXPECT_FALSE(vyoma_same_host("2001:db8::1", "2001:db8::2"));
}

TEST(a_printed_size_reads_back_nearly_the_same)
{
	for (int round = 0; round < 20000; round++) {
		uint64_t bytes = (1ULL + below(1000)) << below(30);
		char text[VYOMA_SIZE_TEXT];
		double ratio = (double)size(vyoma_size_text(text, bytes)) / (double)bytes;

		ASSERT_TRUE(ratio > 0.94 && ratio < 1.06);
	}
}

TEST(seconds_take_fractions)
{
	int64_t ms;

	ASSERT_EQ(0, vyoma_parse_seconds(&ms, "0.25"));
	EXPECT_EQ(250, ms);
	EXPECT_NE(0, vyoma_parse_seconds(&ms, "-1"));
	EXPECT_NE(0, vyoma_parse_seconds(&ms, "5m"));
}

TEST(escaping_keeps_text_and_nothing_else)
{
	static const char mixed[] = "caf\u00e9\t\033[2J\0\xff\xc2\x9b";
	char *shown = vyoma_escape(mixed, sizeof(mixed) - 1);

	EXPECT_STREQ("caf\u00e9\t\\x1b[2J\\x00\\xff\\xc2\\x9b", shown);
	free(shown);
	for (int round = 0; round < 20000; round++) {
		char bytes[16];

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (char)below(256);
		shown = vyoma_escape(bytes, sizeof(bytes));
		for (const unsigned char *p = (unsigned char *)shown; *p; p++)
			ASSERT_TRUE((*p >= ' ' || *p == '\t') && *p != 0x7f &&
				    (*p != 0xc2 || p[1] >= 0xa0));
		free(shown);
	}
}

/* Long enough for several blocks of ASCII, and for a character to span two calls of the decoder. */
TEST(one_bad_character_is_found_anywhere)
{
	static const char *const good[] = { "a", " ", "~", "\t", "\u00e9", "\u20ac", "\U0001f600" };
	static const char *const bad[] = { "",	       "\x1f",	   "\x7f",
					   "\n",       "\xff",	   "\xc3",
					   "\xe2\x82", "\xc2\x9b", "\xe2\x80\xae",
					   "\xc0\xaf" };

	for (int round = 0; round < 20000; round++) {
		unsigned int count = 1 + below(round % 8 ? 50 : 400), place = below(2 * count);
		unsigned int kinds = below(2) ? 4 : ARRAY_SIZE(good);
		char text[2048], *end = text, *shown;

		for (unsigned int i = 0; i < count; i++) {
			const char *next = i == place ? bad[below(ARRAY_SIZE(bad))] :
							good[below(kinds)];

			/* The empty one stands for a NUL. */
			end = stpcpy(end, next) + !*next;
		}
		shown = vyoma_escape(text, end - text);
		ASSERT_EQ(place >= count, vyoma_is_printable(text, end - text));
		ASSERT_EQ(place >= count, !strchr(shown, '\\'));
		free(shown);
	}
}

TEST_HARNESS_MAIN
