// SPDX-License-Identifier: MIT

#include <sodium.h>

#include "run/device/frame.h"

/* Whether a line that begins with the next @len bytes may not be whole. */
static bool take_doubt(struct frame *frame, size_t len)
{
	bool doubt = frame->doubtful;

	frame->doubtful -= len < frame->doubtful ? len : frame->doubtful;
	return doubt;
}

static char *put_mark(char *out, bool partial)
{
	return stpcpy(out, partial ? VYOMA_LINE_PARTIAL : VYOMA_LINE_DATA);
}

bool frame_doubts_prompt(const struct frame *frame)
{
	return frame->after_prompt && frame->partial;
}

void frame_pause(struct frame *frame)
{
	frame->partial &= !frame->after_prompt;
}

static bool completes_prompt(struct frame *frame, char c)
{
	frame->awaited = frame->awaited && *frame->awaited == c ? frame->awaited + 1 : NULL;
	return frame->awaited && !*frame->awaited;
}

/* Writes what one byte makes, and returns the end of that. */
static char *put_byte(struct frame *frame, char *at, char c)
{
	bool line_end = c == '\r' || c == '\n';
	bool ended_already = (frame->after_cr && c == '\n') || (frame->after_prompt && line_end);
	bool partial = take_doubt(frame, 1) || frame_doubts_prompt(frame);

	frame->after_cr = c == '\r';
	frame->after_prompt = false;
	if (ended_already)
		return at;
	if (!frame->in_line) {
		at = put_mark(at, partial);
		frame->partial = partial;
		frame->awaited = frame->prompt;
	}
	if (!line_end) {
		*at++ = c;
		frame->after_prompt = completes_prompt(frame, c);
	}
	frame->in_line = !line_end && !frame->after_prompt;
	if (!frame->in_line)
		*at++ = '\n';
	return at;
}

/*
 * Every line gets its mark here, and none is held: the kernel keeps an unfinished
 * one, and drops and counts one that is too long, as it does for any message.
 */
size_t frame_text(struct frame *frame, char *out, const char *bytes, size_t len)
{
	const char *end = bytes + len;
	char *at = out;

	while (bytes < end) {
		/* Once a line cannot be the prompt, only its end matters. */
		if (frame->in_line && !frame->awaited) {
			size_t run = vyoma_find_break(bytes, end - bytes);

			take_doubt(frame, run);
			at = mempcpy(at, bytes, run);
			bytes += run;
		}
		if (bytes < end)
			at = put_byte(frame, at, *bytes++);
	}
	return at - out;
}

size_t frame_hex(struct frame *frame, char *out, const char *bytes, size_t len)
{
	char *hex = put_mark(out, take_doubt(frame, len));

	sodium_bin2hex(hex, 2 * len + 1, (const unsigned char *)bytes, len);
	hex[2 * len] = '\n';
	return hex + 2 * len + 1 - out;
}

ssize_t frame_bytes(const struct vyoma_link *link, bool hid, char *out, const char *line,
		    size_t len)
{
	char *at = out;
	size_t size;

	if (link->mode == VYOMA_MODE_HEX) {
		/* libsodium takes a NUL for one of the characters to pass over. */
		if (memchr(line, '\0', len) ||
		    sodium_hex2bin((unsigned char *)out, len, line, len, " :", &size, NULL))
			return vyoma_fail(EINVAL, "in hex mode it must be pairs of hex digits");
		return (ssize_t)size;
	}
	/* The number of the report, for a device that has only one. */
	if (hid)
		*at++ = '\0';
	return stpcpy(mempcpy(at, line, len), link->eol) - out;
}
