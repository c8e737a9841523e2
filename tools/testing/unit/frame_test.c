// SPDX-License-Identifier: MIT
/* A device's bytes as lines, and a driver's lines as bytes. */

#include <kselftest_harness.h>

#include "../random.h"
#include "run/device/frame.h"

#define SIZE 200

/* The rule again, for a stream that is all there at once. */
static size_t model(char *out, const char *bytes, size_t len)
{
	char *at = out;

	for (size_t from = 0, end; from < len; from = end + 1) {
		end = from + vyoma_find_break(bytes + from, len - from);
		at = mempcpy(stpcpy(at, VYOMA_LINE_DATA), bytes + from, end - from);
		if (end < len)
			*at++ = '\n';
		end += end + 1 < len && !memcmp(bytes + end, "\r\n", 2);
	}
	return at - out;
}

TEST(lines_are_the_same_however_the_bytes_arrive)
{
	static char bytes[SIZE], lines[FRAME_LINES_SIZE(SIZE)], expected[FRAME_LINES_SIZE(SIZE)];

	for (int round = 0; round < 20000; round++) {
		size_t len = below(SIZE), made = 0;
		struct frame frame = {};

		for (size_t i = 0; i < len; i++)
			bytes[i] = "\r\n\r\nV@\0\xff"[below(8)];
		for (size_t at = 0, part; at < len; at += part) {
			part = 1 + below(len - at);
			made += frame_text(&frame, lines + made, bytes + at, part);
		}
		ASSERT_EQ(model(expected, bytes, len), made);
		ASSERT_EQ(0, memcmp(expected, lines, made));
	}
}

TEST(a_line_that_begins_among_doubtful_bytes_is_marked)
{
	char lines[FRAME_LINES_SIZE(SIZE)] = "";
	struct frame frame = { .doubtful = 5 };
	size_t made = frame_text(&frame, lines, ".6\n1", 4);

	made += frame_text(&frame, lines + made, "2.5\n13\n", 7);
	frame.doubtful = 1;
	made += frame_hex(&frame, lines + made, "AB", 2);
	frame_hex(&frame, lines + made, "C", 1);
	EXPECT_STREQ(VYOMA_LINE_PARTIAL ".6\n" VYOMA_LINE_PARTIAL "12.5\n" VYOMA_LINE_DATA
					"13\n" VYOMA_LINE_PARTIAL "4142\n" VYOMA_LINE_DATA "43\n",
		     lines);
}

TEST(hex_goes_there_and_back)
{
	static char bytes[SIZE], line[FRAME_LINES_SIZE(SIZE)], back[3 * SIZE];
	struct vyoma_link link = { .mode = VYOMA_MODE_HEX };
	size_t head = strlen(VYOMA_LINE_DATA);

	for (int round = 0; round < 2000; round++) {
		size_t len = below(SIZE), made;

		for (size_t i = 0; i < len; i++)
			bytes[i] = (char)below(256);
		made = frame_hex(&(struct frame){}, line, bytes, len);
		ASSERT_EQ(len, frame_bytes(&link, false, back, line + head, made - head - 1));
		ASSERT_EQ(0, memcmp(bytes, back, len));
	}
	EXPECT_EQ(3, frame_bytes(&link, false, back, "0A:ff 01", 8));
	EXPECT_EQ(-EINVAL, frame_bytes(&link, false, back, "0a1", 3));
	EXPECT_EQ(-EINVAL, frame_bytes(&link, false, back, "0x1a", 4));
	EXPECT_EQ(-EINVAL, frame_bytes(&link, false, back, "0a\0", 3));
}

TEST_HARNESS_MAIN
