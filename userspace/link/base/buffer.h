/* SPDX-License-Identifier: MIT */
/* Bytes that are added at one end and taken from the other. It starts as zeroes. */
#ifndef VYOMA_LINK_BUFFER_H
#define VYOMA_LINK_BUFFER_H

#include "lib/base/util.h"

struct buffer {
	char *memory;
	size_t size, start, len;
};

static inline char *buffer_data(const struct buffer *buffer)
{
	return buffer->memory ? buffer->memory + buffer->start : NULL;
}

/* Returns room for @len more bytes. The caller adds what it has put there to @buffer->len. */
char *buffer_room(struct buffer *buffer, size_t len);
void buffer_add(struct buffer *buffer, const void *data, size_t len);
void buffer_take(struct buffer *buffer, size_t len);
void buffer_clear(struct buffer *buffer);

#endif
