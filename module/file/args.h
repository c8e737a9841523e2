/* SPDX-License-Identifier: GPL-2.0 */
/* Checks of what an ioctl is given. */
#ifndef VYOMA_FILE_ARGS_H
#define VYOMA_FILE_ARGS_H

#include <linux/string.h>
#include <linux/vyoma_line.h>

static inline bool vyoma_is_zero(const void *bytes, size_t len)
{
	return !memchr_inv(bytes, 0, len);
}

/* Returns the length of a string in a fixed field, if only NULs follow it. */
static inline ssize_t vyoma_field_len(const char *field, size_t size)
{
	size_t len = strnlen(field, size);

	return len < size && vyoma_is_zero(field + len, size - len) ? len : -EINVAL;
}

static inline int vyoma_field_name(struct vyoma_name *name, const char field[VYOMA_NAME_SIZE])
{
	ssize_t len = vyoma_field_len(field, VYOMA_NAME_SIZE);

	return len > 0 && vyoma_name_parse(name, field, len) ? 0 : -EINVAL;
}

/* The same for a name or NAME@BOX. */
static inline int vyoma_field_peer(struct vyoma_name *name, const char field[VYOMA_NAME_SIZE])
{
	ssize_t len = vyoma_field_len(field, VYOMA_NAME_SIZE);

	return len > 0 && vyoma_peer_parse(name, field, len) ? 0 : -EINVAL;
}

static inline bool vyoma_inbox_size_valid(u32 size)
{
	return !size || (size >= VYOMA_INBOX_MIN && size <= VYOMA_INBOX_MAX);
}

#endif
