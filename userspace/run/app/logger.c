// SPDX-License-Identifier: MIT
/* Cuts an app's output into lines, gives each a level, and logs those that pass. */

#include <ctype.h>
#include <linux/vyoma_text.h>
#include <strings.h>

#include "lib/base/log.h"
#include "lib/base/log_colour.h"
#include "lib/base/text.h"
#include "run/app/logger.h"

/* Room for a note of the longest message. A longer line is split. */
#define LINE_MAX_BYTES (1 + VYOMA_HEAD_MAX + VYOMA_TEXT_MAX)

struct logger {
	struct vyoma_log *log;
	enum vyoma_level level;
	struct {
		size_t len;
		char *text;
	} lines[LOGGER_SOURCES];
};

/* "[WARN] text", "error: text" and the like, and the runner's own. Any other line is info. */
static enum vyoma_level level_of(const char *text, size_t len)
{
	bool bracket = len && text[0] == '[';

	if (VYOMA_STARTS(text, len, "vyoma-run: "))
		return VYOMA_LEVEL_ERROR;
	text += bracket;
	len -= bracket;
	for (int level = 0; level < VYOMA_LEVEL_COUNT; level++) {
		const char *word = vyoma_level_word(level);
		size_t at;

		/* Most lines are ruled out by their first letter, in either case. */
		if (!len || (text[0] | 0x20) != word[0])
			continue;
		at = strlen(word);
		if (len <= at || strncasecmp(text, word, at) != 0)
			continue;
		if (level == VYOMA_LEVEL_WARN && len > at + 3 && !strncasecmp(text + at, "ing", 3))
			at += 3;
		while (bracket && at + 1 < len && text[at] == ' ')
			at++;
		if (text[at] == (bracket ? ']' : ':'))
			return level;
	}
	return VYOMA_LEVEL_INFO;
}

static void end_line(struct logger *logger, enum logger_source source)
{
	char *text = logger->lines[source].text;
	size_t len = logger->lines[source].len;
	enum vyoma_level level = VYOMA_LEVEL_DEBUG;

	/* A note of a message shows just what was sent. */
	if (source != LOGGER_NOTES) {
		len = vyoma_strip_colour(text, len);
		level = level_of(text, len);
	}
	logger->lines[source].len = 0;
	if (source == LOGGER_NOTES && len == 2 && text[0] == VYOMA_NOTE_LEVEL)
		logger->level = text[1] - '0';
	else if (level <= logger->level)
		vyoma_log_line(logger->log, vyoma_level_word(level), text,
			       len - (len && text[len - 1] == '\r'));
}

struct logger *logger_new(const struct vyoma_spec *spec)
{
	struct logger *logger = vyoma_need(calloc(1, sizeof(*logger)));

	logger->log = vyoma_log_new(spec->log, spec->log_size, true);
	logger->level = VYOMA_LEVEL_INFO;
	for (int source = 0; source < LOGGER_SOURCES; source++)
		logger->lines[source].text = vyoma_need(malloc(LINE_MAX_BYTES));
	return logger;
}

void logger_feed(struct logger *logger, enum logger_source source, const char *bytes, size_t len)
{
	size_t *held = &logger->lines[source].len;

	while (len) {
		const char *newline = memchr(bytes, '\n', len);
		size_t part = newline ? (size_t)(newline - bytes) : len;
		size_t fits = part < LINE_MAX_BYTES - *held ? part : LINE_MAX_BYTES - *held;
		size_t used = fits + (newline && fits == part);

		memcpy(logger->lines[source].text + *held, bytes, fits);
		*held += fits;
		if (newline || fits < part)
			end_line(logger, source);
		bytes += used;
		len -= used;
	}
	vyoma_log_flush(logger->log);
}

void logger_note(struct logger *logger, const char *text)
{
	vyoma_log_note(logger->log, "%s", text);
}

void logger_end_instance(struct logger *logger)
{
	for (int source = 0; source < LOGGER_SOURCES; source++)
		if (logger->lines[source].len)
			end_line(logger, source);
	vyoma_log_flush(logger->log);
	logger->level = VYOMA_LEVEL_INFO;
}

void logger_free(struct logger *logger)
{
	if (!logger)
		return;
	for (int source = 0; source < LOGGER_SOURCES; source++)
		free(logger->lines[source].text);
	vyoma_log_free(logger->log);
	free(logger);
}
