// SPDX-License-Identifier: MIT
/* An app's stdout passes for a terminal, so many programs colour what they print. */

#include <ctype.h>
#include <string.h>

#include "lib/base/log_colour.h"

/* Returns the length of @part if the text has it at @at, and else 0. */
static size_t match(const char *at, const char *end, const char *part)
{
	size_t len = strlen(part);

	return (size_t)(end - at) >= len && !memcmp(at, part, len) ? len : 0;
}

/* Returns the length of the colour sequence at @start, or 0. */
static size_t colour_at(const char *start, const char *end)
{
	/* "tput sgr0" selects ASCII before it resets the colour. */
	const char *at = start + match(start, end, "\033(B");

	if (!match(at, end, "\033["))
		return 0;
	for (at += 2; at < end && (isdigit((unsigned char)*at) || *at == ';' || *at == ':'); at++)
		;
	if (!match(at++, end, "m"))
		return 0;
	/* grep and gcc follow each colour with "erase to the end of the line". */
	return at + match(at, end, "\033[K") - start;
}

size_t vyoma_strip_colour(char *text, size_t len)
{
	char *out = memchr(text, '\033', len);
	const char *end = text + len;

	if (!out)
		return len;
	for (const char *in = out; in < end;) {
		size_t colour = *in == '\033' ? colour_at(in, end) : 0;

		if (colour)
			in += colour;
		else
			*out++ = *in++;
	}
	return out - text;
}
