/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_CORE_CHUNK_H
#define VYOMA_CORE_CHUNK_H

#include <linux/bits.h>
#include <linux/list.h>
#include <linux/llist.h>
#include <linux/refcount.h>
#include <linux/sizes.h>
#include <linux/string.h>

struct vyoma_app;
struct vyoma_call;
struct vyoma_stream;
struct vyoma_timer;

/* What a line is decides how it waits for room, and whom it follows when a name changes hands. */
enum vyoma_kind {
	VYOMA_KIND_NAMED,
	VYOMA_KIND_REPLY,
	VYOMA_KIND_BROADCAST,
	VYOMA_KIND_TOPIC,
	VYOMA_KIND_DEVICE, /* from a driver's device */
	VYOMA_KIND_CALL,
	VYOMA_KIND_ANSWER,
	VYOMA_KIND_INPUT, /* from the runner's stdin, or for a device */
	VYOMA_KIND_PLAIN, /* output for the runner: bytes, not lines */
	VYOMA_KIND_SYSTEM, /* Vyoma's own, as are the next two */
	VYOMA_KIND_FAILURE, /* of a call */
	VYOMA_KIND_TIMER,
};

#define VYOMA_KINDS(kind) BIT(VYOMA_KIND_##kind)

/* These can have their sender's name before them, and make it the reply target. */
#define VYOMA_MESSAGES (VYOMA_KINDS(NAMED) | VYOMA_KINDS(REPLY) | VYOMA_KINDS(BROADCAST))

/* These wait for as long as their target lives, and so can be part of a deadlock. */
#define VYOMA_BY_NAME (VYOMA_KINDS(NAMED) | VYOMA_KINDS(CALL))

/* These give up on a reader that is stuck. */
#define VYOMA_BEST_EFFORT \
	(VYOMA_KINDS(REPLY) | VYOMA_KINDS(BROADCAST) | VYOMA_KINDS(TOPIC) | VYOMA_KINDS(ANSWER))

/* These make way for newer lines, in an inbox that drops its oldest. */
#define VYOMA_DROPPABLE (VYOMA_BY_NAME | VYOMA_BEST_EFFORT | VYOMA_KINDS(DEVICE))

/* A held inbox takes these. */
#define VYOMA_HELD (VYOMA_BY_NAME | VYOMA_KINDS(TOPIC))

/* These pass to any next holder of the name. */
#define VYOMA_FOR_NAME (VYOMA_HELD | VYOMA_KINDS(BROADCAST))

#define VYOMA_OUTCOMES (VYOMA_KINDS(ANSWER) | VYOMA_KINDS(FAILURE))

/* These pass only to an heir, once the old version is done. */
#define VYOMA_FOR_ASKER (VYOMA_KINDS(REPLY) | VYOMA_OUTCOMES)

static inline bool vyoma_kind_in(enum vyoma_kind kind, unsigned int kinds)
{
	return kinds >> kind & 1;
}

/* A line on its way to an inbox. */
struct vyoma_line {
	struct vyoma_app *sender; /* NULL for Vyoma's own */
	enum vyoma_kind kind;
	gfp_t gfp;
	const char *text; /* without the newline, unless it is plain output */
	size_t len;
	struct vyoma_chunk *storage; /* where the text is, if that can serve as its chunk */
	struct vyoma_stream *stream; /* if set, the reader may be woken later */
};

/* What a reader has to do for a chunk, beside copying it. Such a line is alone in its read. */
enum vyoma_handling {
	VYOMA_HANDLE_NOTHING,
	VYOMA_HANDLE_PREFIX, /* it was written for a holder whose show_sender was the other */
	VYOMA_HANDLE_GRANT, /* topic lines for an earlier holder; only the first is checked */
	VYOMA_HANDLE_OWNER, /* tell its call or timer, if it still has one */
};

/*
 * Consecutive lines of one sender. The lock of the inbox that holds it guards
 * it; the bytes already in it never change, so a reader copies them unlocked.
 *
 * A "view" has no text of its own, and shows a part of a shared chunk, which is in no inbox.
 */
struct vyoma_chunk {
	union {
		struct list_head node;
		struct llist_node to_free;
	};
	struct vyoma_app *sender;
	union {
		struct vyoma_chunk *shared; /* a view's; holds a reference */

		/* Only while it is in an inbox and not begun, with VYOMA_HANDLE_OWNER. */
		struct vyoma_call *call;
		struct vyoma_timer *timer;
	};
	char *next; /* the first unread byte */
	u32 len; /* unread bytes */
	u32 room; /* how many more it can take */
	u32 lines; /* not wholly read; of plain output, the pieces that it was given */
	refcount_t refs;
	u8 kind;
	u8 handling; /* enum vyoma_handling */
	u8 capacity; /* of data, or VYOMA_CHUNK_LARGE */
	union {
		struct {
			bool parked;
			bool begun; /* a reader has started on it */
			bool torn; /* and stopped inside a line */
			bool final; /* the last that a stopping app is to read */
		};
		/* Of a topic's kept line, which is shared. */
		struct {
			bool in_flight; /* its publisher has yet to reach all subscribers */
			bool stale; /* it is kept no longer; set under vyoma_topics_lock */
		};
	};
	char data[] __aligned(8);
};

struct vyoma_chunk *vyoma_chunk_alloc(struct vyoma_app *sender, enum vyoma_kind kind,
				      size_t capacity, gfp_t gfp);
struct vyoma_chunk *vyoma_chunk_new(const struct vyoma_line *line, bool show_sender,
				    size_t capacity);
struct vyoma_chunk *vyoma_chunk_grow(struct vyoma_chunk *chunk, size_t room);
void vyoma_chunk_put(struct vyoma_chunk *chunk);

/* The most that a chunk of several lines holds, unless it is shared. */
#define VYOMA_CHUNK_MAX (SZ_4K - sizeof(struct vyoma_chunk))

/* The most that a chunk can hold, and still be worth keeping for reuse. */
#define VYOMA_CHUNK_SMALL (256 - sizeof(struct vyoma_chunk))
#define VYOMA_CHUNK_LARGE 255

/* Adds @len bytes, for which there is room. */
static __always_inline void vyoma_chunk_add(struct vyoma_chunk *chunk, const char *text, size_t len)
{
	memcpy(chunk->next + chunk->len, text, len);
	chunk->len += len;
	chunk->room -= len;
}

/* Ends a line with @text and a newline. */
static inline void vyoma_chunk_end_line(struct vyoma_chunk *chunk, const char *text, size_t len)
{
	vyoma_chunk_add(chunk, text, len);
	vyoma_chunk_add(chunk, "\n", 1);
	chunk->lines++;
}

/* Makes @empty a view of the last @lines of @text, which are @len bytes. */
static inline void vyoma_chunk_share(struct vyoma_chunk *empty, struct vyoma_chunk *text,
				     size_t len, unsigned int lines)
{
	refcount_inc(&text->refs);
	empty->shared = text;
	empty->next = text->next + text->len - len;
	empty->len = len;
	empty->lines = lines;
	empty->room = 0;
}

/* Nothing is added to it from now on, and it does not make way for newer lines. */
static inline void vyoma_chunk_mark_final(struct vyoma_chunk *chunk)
{
	chunk->final = true;
	chunk->begun = true;
	chunk->room = 0;
}

/* Makes a chunk that has been read as good as new, if it is small. */
static inline bool vyoma_chunk_rewind(struct vyoma_chunk *chunk)
{
	if (chunk->capacity == VYOMA_CHUNK_LARGE)
		return false;
	if (unlikely(chunk->shared)) {
		vyoma_chunk_put(chunk->shared);
		chunk->shared = NULL;
	}
	chunk->room = chunk->capacity;
	chunk->next = chunk->data;
	chunk->handling = VYOMA_HANDLE_NOTHING;
	chunk->begun = false;
	chunk->final = false;
	return true;
}

#endif
