/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_LOGGER_H
#define VYOMA_LOGGER_H

#include "lib/base/spec.h"

enum logger_source {
	LOGGER_STDOUT,
	LOGGER_STDERR,
	LOGGER_NOTES,
	LOGGER_SOURCES
};

struct logger;

struct logger *logger_new(const struct vyoma_spec *spec);
void logger_feed(struct logger *logger, enum logger_source source, const char *bytes, size_t len);
void logger_note(struct logger *logger, const char *text);

/* Logs any unfinished line, and forgets the level that the instance has set. */
void logger_end_instance(struct logger *logger);
void logger_free(struct logger *logger);

#endif
