// SPDX-License-Identifier: MIT
/* Messages between boxes. Each has one spelling, so what is read is written back byte for byte. */

#include <linux/vyoma_boxmsg.h>

#include "target.h"

static void check_name(const struct vyoma_name *name)
{
	struct vyoma_name again;

	HOLDS(vyoma_name_parse(&again, name->text, strlen(name->text)));
	HOLDS(vyoma_name_equal(&again, name));
}

static size_t put_lines(char *out, const struct vyoma_boxmsg *message)
{
	struct vyoma_boxmsg_line line = { message->body, message->body + message->len };
	size_t len = 0, lines = 0;

	check_name(&message->stream);
	for (; vyoma_boxmsg_next(&line); lines++) {
		check_name(&line.from);
		check_name(&line.to);
		HOLDS(vyoma_name_equal(vyoma_boxmsg_stream_of(&line.to), &message->stream));
		HOLDS((line.step == VYOMA_LINK_CALL) == (message->kind == VYOMA_BOXMSG_CALL));
		HOLDS(!memchr(line.text, '\n', line.len));
		if (line.begins_run)
			len += vyoma_boxmsg_put_run(out + len, (char)line.step, &line.from,
						    &line.to);
		len += vyoma_boxmsg_put_line(out + len, line.text, line.len);
	}
	HOLDS(lines == message->lines && message->seq + lines >= message->first);
	return len;
}

static void check_topic(const char *data, size_t len)
{
	__cleanup(freep) char *topic = vyoma_need(strndup(data, len));
	struct vyoma_name box;

	if (!vyoma_boxmsg_sender(&box, topic))
		return;
	HOLDS(box.len == strspn(topic, "abcdefghijklmnopqrstuvwxyz0123456789-"));
	HOLDS(box.len && box.len <= VYOMA_BOX_MAX && strchr("/", topic[box.len]));
}

bool fuzz_one(const char *data, size_t len)
{
	static char made[VYOMA_BOXMSG_MAX];
	struct vyoma_boxmsg message;
	size_t size;

	check_topic(data, len);
	if (vyoma_boxmsg_decode(&message, data, len))
		return false;
	size = vyoma_boxmsg_put_head(made, &message);
	HOLDS(size <= VYOMA_BOXMSG_HEAD_MAX && message.body == data + size);
	if (message.kind == VYOMA_BOXMSG_LINES || message.kind == VYOMA_BOXMSG_CALL) {
		size += put_lines(made + size, &message);
	} else {
		HOLDS(!memchr(message.body, '\n', message.len));
		memcpy(made + size, message.body, message.len);
		size += message.len;
	}
	HOLDS(size == len && !memcmp(made, data, len));
	return true;
}

void fuzz_start(void)
{
	SEED("1 knock\n");
	SEED("1 here 7 18446744073709551615\n");
	SEED("1 lines alarm 9 1 3 1\nL meter alarm\n one\n \nR acme/gauge alarm\n three\n");
	SEED("1 lines vyomactl 9 1 1 2\nR pong vyomactl/12\n hello\n");
	SEED("1 lines alarm 9 4 4 1\n");
	SEED("1 ack 7 100 alarm 9 2 4 0\n");
	SEED("1 call 7 100 pong 9 1 1 1 8 5 1 4 5100\nC ping pong\n hello\n");
	SEED("1 answer 8 200 7 5\npong to hello");
	SEED("1 failed 8 200 7 5\nnot-running");
	SEED("1 stale 8 200 7 5 1\n");
}
