/* SPDX-License-Identifier: MIT */
/* Between a device's bytes and a driver's lines. Nothing here needs a device. */
#ifndef VYOMA_FRAME_H
#define VYOMA_FRAME_H

#include "lib/base/spec.h"

/* The most that one read takes from a device, which is also the largest HID report. */
#define FRAME_BYTES_MAX 16384

/* Room for the lines that @len bytes can make. */
#define FRAME_LINES_SIZE(len) (((len) + 1) * sizeof(VYOMA_LINE_PARTIAL))

/* Room for the bytes that a line of @len can make: a report's number, CR, LF and a NUL. */
#define FRAME_BYTES_SIZE(len) ((len) + 4)

/* Where the text of a device stands between two reads. It starts as zeroes. */
struct frame {
	bool in_line;
	bool after_cr;
	size_t doubtful; /* a line that begins among the next so many bytes may not be whole */
};

/* Each writes to @out, and returns the length. */
size_t frame_text(struct frame *frame, char *out, const char *bytes, size_t len);
size_t frame_hex(struct frame *frame, char *out, const char *bytes, size_t len);

/* What to send for a line of the driver; or a negative errno. */
ssize_t frame_bytes(const struct vyoma_link *link, bool hid, char *out, const char *line,
		    size_t len);

#endif
