// SPDX-License-Identifier: MIT
/* A device's bytes as lines, and a driver's lines as bytes. */

#include <kselftest_harness.h>

#include "../random.h"
#include "run/device/frame.h"

#define SIZE 200

/* The rule again, for a stream that is all there at once. */
static size_t model(char *out, const char *bytes, size_t len, const char *prompt, size_t doubtful)
{
	bool after_partial_prompt = false;
	char *at = out;

	for (size_t from = 0, end, ending; from < len; from = end + ending) {
		bool partial = from < doubtful || after_partial_prompt;
		bool is_prompt = prompt && len - from >= strlen(prompt) &&
				 !memcmp(bytes + from, prompt, strlen(prompt));

		end = from +
		      (is_prompt ? strlen(prompt) : vyoma_find_break(bytes + from, len - from));
		ending = end < len && (bytes[end] == '\r' || bytes[end] == '\n');
		ending += end + 1 < len && !memcmp(bytes + end, "\r\n", 2);
		at = stpcpy(at, partial ? VYOMA_LINE_PARTIAL : VYOMA_LINE_DATA);
		at = mempcpy(at, bytes + from, end - from);
		if (ending || is_prompt)
			*at++ = '\n';
		after_partial_prompt = partial && !ending;
	}
	return at - out;
}

TEST(lines_are_the_same_however_the_bytes_arrive)
{
	static const char *const prompts[] = { NULL, ">", ">>", "V>", ">V>", "\xff>" };
	static char bytes[SIZE], lines[FRAME_LINES_SIZE(SIZE)], expected[FRAME_LINES_SIZE(SIZE)];

	for (int round = 0; round < 30000; round++) {
		const char *prompt = prompts[below(ARRAY_SIZE(prompts))];
		size_t len = below(SIZE), doubtful = below(2) * below(20), made = 0;
		struct frame frame = { .prompt = prompt, .doubtful = doubtful };

		for (size_t i = 0; i < len; i++)
			bytes[i] = "\r\n\r\nV@\0\xff>>>V"[below(12)];
		for (size_t at = 0, part; at < len; at += part) {
			part = round % 2 ? 1 : 1 + below(len - at);
			made += frame_text(&frame, lines + made, bytes + at, part);
		}
		ASSERT_EQ(model(expected, bytes, len, prompt, doubtful), made);
		ASSERT_EQ(0, memcmp(expected, lines, made));
	}
}

/* The lines that one read makes. */
static const char *lines_of(struct frame *frame, const char *bytes)
{
	static char lines[FRAME_LINES_SIZE(SIZE)];

	lines[frame_text(frame, lines, bytes, strlen(bytes))] = '\0';
	return lines;
}

#define DATA(text) VYOMA_LINE_DATA text "\n"
#define PARTIAL(text) VYOMA_LINE_PARTIAL text "\n"

TEST(a_prompt_is_a_line_as_soon_as_it_is_whole)
{
	struct frame frame = { .prompt = "ok> " };

	EXPECT_STREQ(DATA("a ok> b") VYOMA_LINE_DATA "ok", lines_of(&frame, "a ok> b\rok"));
	EXPECT_STREQ("> \n", lines_of(&frame, "> "));
	EXPECT_STREQ(DATA("ok>") DATA("ok> ") DATA("") DATA("ok> "),
		     lines_of(&frame, "ok>\nok> \r\n\r\nok> "));
}

TEST(a_partial_prompt_is_believed_only_after_a_pause)
{
	struct frame cut = { .prompt = ">", .doubtful = 1 }, waiting = cut;

	EXPECT_STREQ(PARTIAL(">") PARTIAL("5") DATA(">"), lines_of(&cut, ">5\r>"));
	EXPECT_FALSE(frame_doubts_prompt(&cut));

	EXPECT_STREQ(PARTIAL(">"), lines_of(&waiting, ">"));
	EXPECT_TRUE(frame_doubts_prompt(&waiting));
	frame_pause(&waiting);
	EXPECT_STREQ(DATA("5"), lines_of(&waiting, "5\r"));
}

TEST(a_read_of_nothing_but_prompts_has_room)
{
	static char bytes[SIZE], lines[2 * FRAME_LINES_SIZE(SIZE)];
	struct frame frame = { .prompt = ">", .doubtful = 1 };

	memset(bytes, '>', SIZE);
	EXPECT_GE(FRAME_LINES_SIZE(SIZE), frame_text(&frame, lines, bytes, SIZE));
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
