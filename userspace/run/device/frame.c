// SPDX-License-Identifier: MIT

#include <sodium.h>

#include "run/device/frame.h"

/* Returns the mark for a line that begins with the next @len bytes. */
static const char *take_mark(struct frame *frame, size_t len)
{
	const char *mark = frame->doubtful ? VYOMA_LINE_PARTIAL : VYOMA_LINE_DATA;

	frame->doubtful -= len < frame->doubtful ? len : frame->doubtful;
	return mark;
}

/*
 * Every line gets its mark here, and none is held: the kernel keeps an unfinished
 * one, and drops and counts one that is too long, as it does for any message.
 */
size_t frame_text(struct frame *frame, char *out, const char *bytes, size_t len)
{
	char *at = out;

	for (const char *c = bytes; c < bytes + len; c++) {
		bool second_half = frame->after_cr && *c == '\n';
		const char *mark = take_mark(frame, 1);

		frame->after_cr = *c == '\r';
		if (second_half)
			continue;
		if (!frame->in_line)
			at = stpcpy(at, mark);
		frame->in_line = *c != '\r' && *c != '\n';
		*at++ = (char)(frame->in_line ? *c : '\n');
	}
	return at - out;
}

size_t frame_hex(struct frame *frame, char *out, const char *bytes, size_t len)
{
	char *hex = stpcpy(out, take_mark(frame, len));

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
