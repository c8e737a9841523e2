/* SPDX-License-Identifier: MIT */
/* Between a device's bytes and a driver's lines. Nothing here needs a device. */
#ifndef VYOMA_FRAME_H
#define VYOMA_FRAME_H

#include "lib/base/spec.h"

/* The most that one read takes from a device, which is also the largest HID report. */
#define FRAME_BYTES_MAX 16384

/* Room for the lines that @len bytes can make: each can be a prompt, with a mark and a LF. */
#define FRAME_LINES_SIZE(len) (((len) + 1) * (sizeof(VYOMA_LINE_PARTIAL) + 1))

/* Room for the bytes that a line of @len can make: a report's number, CR, LF and a NUL. */
#define FRAME_BYTES_SIZE(len) ((len) + 4)

/* Where the text of a device stands between two reads. It starts as zeroes, but for its prompt. */
struct frame {
	const char *prompt; /* or NULL; it is not empty, and has no line end */
	const char *awaited; /* the rest of the prompt, while the line may be one */
	bool in_line;
	bool after_cr;
	bool after_prompt;
	bool partial; /* the latest line has that mark */
	size_t doubtful; /* a line that begins among the next so many bytes may not be whole */
};

/* Each writes to @out, and returns the length. */
size_t frame_text(struct frame *frame, char *out, const char *bytes, size_t len);
size_t frame_hex(struct frame *frame, char *out, const char *bytes, size_t len);

/*
 * What looks like a prompt in a partial line may be the middle of a longer line, so the text after
 * it is partial too. If the device pauses there, it was a prompt.
 */
bool frame_doubts_prompt(const struct frame *frame);
void frame_pause(struct frame *frame);

/* What to send for a line of the driver; or a negative errno. */
ssize_t frame_bytes(const struct vyoma_link *link, bool hid, char *out, const char *line,
		    size_t len);

#endif
