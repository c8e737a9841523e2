// SPDX-License-Identifier: MIT
/* What comes down from the broker: its packets, and the lines that are made of them. */

#include <kselftest_harness.h>
#include <sys/param.h>

#include "../random.h"
#include "link/broker/frames.h"
#include "link/topics/arrival.h"

#define PUBLISH 0x32
#define PUBACK 0x40
#define MOST 200

static void add_packet(struct buffer *out, uint8_t type, const char *body, size_t len)
{
	uint8_t head[] = { type, len % 128 + (len < 128 ? 0 : 128), len / 128 };

	buffer_add(out, head, len < 128 ? 2 : 3);
	buffer_add(out, body, len);
}

/* It empties both. */
static bool same(struct buffer *a, struct buffer *b)
{
	bool equal = a->len == b->len && (!a->len || !memcmp(a->memory, b->memory, a->len));

	buffer_clear(a);
	buffer_clear(b);
	return equal;
}

TEST(packets_are_cut_and_sorted_however_the_bytes_arrive)
{
	char body[600];

	for (int round = 0; round < 5000; round++) {
		struct buffer stream = {}, cut[2] = {}, acks[2] = {}, rest[2] = {};
		struct frames in = {}, out = {};

		for (unsigned int i = below(8); i; i--) {
			uint8_t type = PICK(((uint8_t[]){ PUBLISH, PUBLISH, PUBACK, 0xd0 }));
			size_t len = type == PUBLISH ? below(2) * 195 + below(300) : below(4);

			random_text(body, len, "\x32\x40\x80\xff\1");
			add_packet(&stream, type, body, len);
			add_packet(&cut[0], type, body, MIN(len, MOST));
			add_packet(type == PUBACK ? &acks[0] : &rest[0], type, body, len);
		}
		for (size_t at = 0, part; at < stream.len; at += part) {
			part = round % 2 ? 1 : 1 + below(stream.len - at);
			ASSERT_TRUE(frames_cut(&in, &cut[1], stream.memory + at, part, MOST));
			frames_sort(&out, &rest[1], &acks[1], stream.memory + at, part);
		}
		ASSERT_TRUE(same(&cut[0], &cut[1]));
		ASSERT_TRUE(same(&acks[0], &acks[1]));
		ASSERT_TRUE(same(&rest[0], &rest[1]));
		buffer_clear(&stream);
		buffer_clear(&in.body);
	}
}

TEST(a_stream_that_is_not_mqtt_is_refused)
{
	struct buffer out = {};

	EXPECT_FALSE(frames_cut(&(struct frames){}, &out, "\x30\xff\xff\xff\xff", 5, MOST));
	EXPECT_FALSE(frames_cut(&(struct frames){}, &out, "\x20\xff\x7f", 3, MOST));
	/* Each of these would have the library queue an answer. */
	EXPECT_FALSE(frames_cut(&(struct frames){}, &out, "\xc0\0", 2, MOST));
	EXPECT_FALSE(frames_cut(&(struct frames){}, &out, "\x50\2\0\1", 4, MOST));
	EXPECT_FALSE(frames_cut(&(struct frames){}, &out, "\x62\2\0\1", 4, MOST));
	EXPECT_EQ(0, out.len);
}

TEST(a_message_that_passes_is_one_topic_line_to_the_kernel)
{
	static const char *const parts[] = { "\n", "\r", " ", "@", "VYOMA_TOPIC:", "x", "y", "z" };
	int passed = 0;

	for (int round = 0; round < 50000; round++) {
		char topic[16], payload[80] = "", line[128];
		struct vyoma_pattern folded;
		struct vyoma_head head;
		size_t len;
		int skip;

		random_text(topic, below(8), round % 2 ? "abc/" : "abc/A_+#$: ");
		for (unsigned int i = below(5); i; i--)
			stpcpy(payload + strlen(payload), PICK(parts));
		len = strlen(payload);
		if (arrival_check(&folded, topic, payload, &len))
			continue;
		passed++;
		ASSERT_LE(strlen(payload + len), 2);
		ASSERT_EQ(strlen(payload + len), strspn(payload + len, "\r\n"));
		ASSERT_EQ(0, strncmp(topic, folded.text, strcspn(topic, "/")));
		sprintf(line, "@/%.8s: %.*s", folded.text, (int)len, payload);
		ASSERT_EQ(NULL, strpbrk(line, "\r\n"));
		skip = vyoma_head_parse(&head, line, strlen(line));
		ASSERT_EQ(strlen(topic) + 4, skip);
		ASSERT_EQ(VYOMA_TO_TOPIC, head.to);
		ASSERT_NE(0, strncmp(line + skip + strspn(line + skip, " "), "VYOMA_", 6));
	}
	EXPECT_GT(passed, 5000);
}

TEST_HARNESS_MAIN
