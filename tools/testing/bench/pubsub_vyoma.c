// SPDX-License-Identifier: MIT
/* Vyoma's topics, with one write for each line as printf() makes it, or one for each burst. */

#include "bench.h"
#include "pubsub.h"

#define SENT "@/"
#define HEARD "VYOMA_TOPIC:"

static struct lines lines;
static char batch[LONG_LINE];
static size_t batch_len;

static void open_endpoint(const char *address, unsigned int number,
			  const struct vyoma_strings *patterns)
{
	struct vyoma_spec grants = { .subscribe = *patterns };
	int fd;

	if (!patterns->count)
		vyoma_strings_add(&grants.publish, "meter/#");
	fd = join_as(number, &grants);
	lines = lines_new(fd, fd, SENT SAMPLE_TOPIC ": ", SHORT_LINE);
}

static void set_topic(const char *topic)
{
	memcpy(lines.sent + strlen(SENT), topic, TOPIC_LEN);
}

static void publish(const char *topic, unsigned int n)
{
	set_topic(topic);
	line_send(&lines, n);
}

static void flush(void)
{
	must(vyoma_write_all(lines.out, batch, batch_len));
	batch_len = 0;
}

static void add_to_batch(const char *topic, unsigned int n)
{
	if (batch_len + lines.sent_len > sizeof(batch))
		flush();
	set_topic(topic);
	line_number(lines.text, n);
	memcpy(batch + batch_len, lines.sent, lines.sent_len);
	batch_len += lines.sent_len;
}

static void receive(const char *topic, unsigned int n)
{
	static char head[] = HEARD SAMPLE_TOPIC ":";

	memcpy(head + strlen(HEARD), topic, TOPIC_LEN);
	line_receive_behind(&lines, head, sizeof(head) - 1, n);
}

const struct pubsub pubsub_vyoma = { '/', '+', open_endpoint, publish, NULL, receive };
const struct pubsub pubsub_batched = { '/', '+', open_endpoint, add_to_batch, flush, receive };
