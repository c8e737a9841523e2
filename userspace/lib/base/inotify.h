/* SPDX-License-Identifier: MIT */
/* Steps through what one read() of an inotify descriptor has returned. */
#ifndef VYOMA_INOTIFY_H
#define VYOMA_INOTIFY_H

#include <stddef.h>
#include <sys/inotify.h>
#include <sys/types.h>

/*
 * Returns the event after @last, or the first if that is NULL, or NULL at the end. @buf must be
 * aligned for an event. @len is the result of the read, and may be -1.
 */
static inline struct inotify_event *vyoma_inotify_next(char *buf, ssize_t len,
						       struct inotify_event *last)
{
	char *at = last ? last->name + last->len : buf;

	return at - buf < len ? (struct inotify_event *)at : NULL;
}

#endif
