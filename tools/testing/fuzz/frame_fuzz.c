// SPDX-License-Identifier: MIT
/*
 * A device's bytes as lines, and a driver's lines as bytes. The first byte is the size of a read.
 * The first line is also tried as the prompt of the rest.
 */

#include <ctype.h>

#include "run/device/frame.h"
#include "target.h"

#define MARK (sizeof(VYOMA_LINE_DATA) - 1)

/* Reads of @step bytes make the same lines as one read. */
static void check_steps(struct frame frame, const char *bytes, size_t len, size_t step,
			const char *whole, size_t size)
{
	size_t at = 0;

	for (size_t done = 0, part; done < len; done += part) {
		__cleanup(freep) char *lines = NULL;
		size_t made;

		part = step < len - done ? step : len - done;
		lines = vyoma_need(malloc(FRAME_LINES_SIZE(part)));
		made = frame_text(&frame, lines, bytes + done, part);
		HOLDS(made <= size - at && !memcmp(lines, whole + at, made));
		at += made;
	}
	HOLDS(at == size);
}

static bool begins_with(const char *bytes, size_t len, const char *text)
{
	return len >= strlen(text) && !memcmp(bytes, text, strlen(text));
}

/* No byte of a device can begin a line, so it cannot speak as an app or as Vyoma. */
static void check_text(const struct frame start, const char *bytes, size_t len, size_t step)
{
	__cleanup(freep) char *whole = vyoma_need(malloc(FRAME_LINES_SIZE(len)));
	struct frame frame = start;
	size_t size = frame_text(&frame, whole, bytes, len), at = 0;
	bool partial = false;

	check_steps(start, bytes, len, step, whole, size);
	for (size_t from = 0; from < len;) {
		bool prompt = start.prompt && begins_with(bytes + from, len - from, start.prompt);
		size_t text = prompt ? strlen(start.prompt) :
				       vyoma_find_break(bytes + from, len - from);
		const char *mark;

		partial |= from < start.doubtful;
		mark = partial ? VYOMA_LINE_PARTIAL : VYOMA_LINE_DATA;
		HOLDS(begins_with(whole + at, size - at, mark));
		at += strlen(mark);
		HOLDS(size - at >= text && !memcmp(whole + at, bytes + from, text));
		at += text;
		from += text;
		if (from == len && !prompt)
			break;
		HOLDS(at < size && whole[at] == '\n');
		at++;
		/* Only a real line end shows where the next line begins. */
		if (from < len && !vyoma_find_break(bytes + from, 1)) {
			from += begins_with(bytes + from, len - from, "\r\n") ? 2 : 1;
			partial = false;
		}
	}
	HOLDS(at == size);
}

static void check_prompt(const char *bytes, size_t len, size_t step)
{
	size_t first = vyoma_find_break(bytes, len);
	__cleanup(freep) char *prompt = vyoma_need(strndup(bytes, first));

	for (size_t doubtful = 0; prompt[0] && first < len && doubtful <= step; doubtful += step)
		check_text((struct frame){ .prompt = prompt, .doubtful = doubtful },
			   bytes + first + 1, len - first - 1, step);
}

static void check_hex(const char *bytes, size_t len)
{
	__cleanup(freep) char *line = vyoma_need(malloc(FRAME_LINES_SIZE(len)));
	__cleanup(freep) char *back = vyoma_need(malloc(FRAME_BYTES_SIZE(2 * len)));
	struct vyoma_link link = { .mode = VYOMA_MODE_HEX };
	size_t size = frame_hex(&(struct frame){}, line, bytes, len);

	HOLDS(size == MARK + 2 * len + 1 && vyoma_find_break(line, size) == size - 1);
	HOLDS(!memcmp(line, VYOMA_LINE_DATA, MARK));
	HOLDS(frame_bytes(&link, false, back, line + MARK, 2 * len) == (ssize_t)len);
	HOLDS(!memcmp(back, bytes, len));
}

/* Pairs of digits, with spaces and colons between the pairs. Returns their number, or -1. */
static ssize_t read_pairs(char *out, const char *line, size_t len)
{
	ssize_t count = 0;

	for (size_t i = 0; i < len; i++) {
		if (line[i] == ' ' || line[i] == ':')
			continue;
		if (i + 1 == len || !isxdigit((__u8)line[i]) || !isxdigit((__u8)line[i + 1]))
			return -1;
		out[count++] = (char)strtol((char[]){ line[i], line[i + 1], 0 }, NULL, 16);
		i++;
	}
	return count;
}

static bool check_sending(const char *line, size_t len, bool hid)
{
	__cleanup(freep) char *out = vyoma_need(malloc(FRAME_BYTES_SIZE(len)));
	__cleanup(freep) char *pairs = vyoma_need(malloc(len + 1));
	struct vyoma_link link = { .eol = (char *)"\r\n" + len % 3 };
	ssize_t size = frame_bytes(&link, hid, out, line, len), count;

	HOLDS(size == (ssize_t)(hid + len + strlen(link.eol)) && !(hid && out[0]));
	HOLDS(!memcmp(out + hid, line, len) &&
	      !memcmp(out + hid + len, link.eol, strlen(link.eol)));

	link.mode = VYOMA_MODE_HEX;
	size = frame_bytes(&link, hid, out, line, len);
	count = read_pairs(pairs, line, len);
	if (!accepted((int)size)) {
		HOLDS(count < 0);
		return false;
	}
	HOLDS(size == count && !memcmp(out, pairs, count));
	return true;
}

bool fuzz_one(const char *data, size_t len)
{
	if (!len)
		return false;
	check_text((struct frame){}, data + 1, len - 1, (__u8)data[0] / 2 + 1);
	check_prompt(data + 1, len - 1, (__u8)data[0] / 2 + 1);
	check_hex(data + 1, len - 1);
	return check_sending(data + 1, len - 1, data[0] & 1) || memchr(data, '\n', len);
}

void fuzz_start(void)
{
	SEED("\4t=21.5\r\n\r@pong: hi\nVYOMA_SYSTEM:x");
	SEED("\0>\n>>41 0C\r\r>OK>\r>\r\n>");
	SEED("\2ok> \nok> 1\nok>\nok> ok> ");
	SEED("\0020A:ff 01");
}
