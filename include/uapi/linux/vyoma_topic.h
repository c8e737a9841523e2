/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* Topics and their patterns. Documentation/topics.rst is the manual. Nothing here needs a kernel. */
#ifndef _UAPI_LINUX_VYOMA_TOPIC_H
#define _UAPI_LINUX_VYOMA_TOPIC_H

#include <linux/vyoma_line.h>

/* A legal pattern, folded and terminated. A topic is a pattern with no wildcard. */
struct vyoma_pattern {
	char text[VYOMA_TOPIC_MAX + 1];
};

/* Folds @text into @pattern. Returns NULL, or else why it is no pattern. */
static inline const char *vyoma_pattern_parse(struct vyoma_pattern *pattern, const char *text,
					      size_t len)
{
	unsigned int levels = 1;
	size_t i;

	if (!len)
		return "a topic cannot be empty";
	if (len > VYOMA_TOPIC_MAX)
		return "a topic has at most 128 bytes";
	if (text[0] == '/')
		return "a topic does not begin with '/', so leave that out";
	for (i = 0; i < len; i++) {
		bool begins = !i || text[i - 1] == '/', ends = i + 1 == len || text[i + 1] == '/';
		char c = text[i];

		if (c == '/' && ends)
			return "no level of a topic can be empty";
		if (c == '/' && ++levels > VYOMA_TOPIC_LEVELS)
			return "a topic has at most 16 levels";
		if (c == '+' && !(begins && ends))
			return "'+' must be a whole level, as in meter/+/power";
		if (c == '#' && !(begins && i + 1 == len))
			return "'#' must be the whole last level, as in meter/#";
		if (c != '/' && c != '+' && c != '#')
			c = vyoma_fold(c);
		if (!c)
			return "a level of a topic has only letters, digits, '-' and '_'";
		pattern->text[i] = c;
	}
	pattern->text[len] = '\0';
	/* Every topic has a first level, so these two are one pattern, and must cover each other. */
	if (VYOMA_IS(text, len, "+/#"))
		__builtin_memcpy(pattern->text, "#", sizeof("#"));
	return NULL;
}

/* The length of the level at the start of @text. */
static inline size_t vyoma_level_len(const char *text)
{
	size_t len = 0;

	while (text[len] && text[len] != '/')
		len++;
	return len;
}

/* Whether the pattern @wide matches all that @narrow, a topic or a pattern, does. Both are folded. */
static inline bool vyoma_pattern_covers(const char *wide, const char *narrow)
{
	while (*wide != '#' && *wide && *narrow) {
		size_t own = vyoma_level_len(wide), other = vyoma_level_len(narrow);

		if (*wide == '+' ? *narrow == '#' : own != other || memcmp(wide, narrow, own) != 0)
			return false;
		wide += own + !!wide[own];
		narrow += other + !!narrow[other];
	}
	return *wide == '#' || (!*wide && !*narrow);
}

#endif
