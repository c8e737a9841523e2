// SPDX-License-Identifier: MIT

#include "link/base/buffer.h"

/* An empty buffer gives back more than this, so that a burst leaves no mark. */
#define KEPT_SIZE (128 * 1024)

char *buffer_room(struct buffer *buffer, size_t len)
{
	if (buffer->memory && buffer->start + buffer->len + len <= buffer->size)
		return buffer->memory + buffer->start + buffer->len;
	/* Moving no more than was taken keeps the cost of a byte constant. */
	if (buffer->memory && buffer->start >= buffer->len) {
		memmove(buffer->memory, buffer->memory + buffer->start, buffer->len);
		buffer->start = 0;
	}
	if (!buffer->memory || buffer->start + buffer->len + len > buffer->size) {
		buffer->size = (buffer->start + buffer->len) * 2 + len + 64;
		buffer->memory = vyoma_need(realloc(buffer->memory, buffer->size));
	}
	return buffer->memory + buffer->start + buffer->len;
}

void buffer_add(struct buffer *buffer, const void *data, size_t len)
{
	if (!len)
		return;
	memcpy(buffer_room(buffer, len), data, len);
	buffer->len += len;
}

void buffer_take(struct buffer *buffer, size_t len)
{
	buffer->len -= len;
	buffer->start = buffer->len ? buffer->start + len : 0;
	if (!buffer->len && buffer->size > KEPT_SIZE)
		buffer_clear(buffer);
}

void buffer_clear(struct buffer *buffer)
{
	free(buffer->memory);
	*buffer = (struct buffer){};
}
