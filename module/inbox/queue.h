/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder share about an inbox's queue. The functions are in inbox.c. */
#ifndef VYOMA_INBOX_QUEUE_H
#define VYOMA_INBOX_QUEUE_H

#include "inbox/audience.h"
#include "inbox/wakeup.h"

/* Whether a line of this kind now belongs to a newer holder of the name, or to a newer driver. */
static inline bool vyoma_inbox_passed_on(const struct vyoma_inbox *inbox, enum vyoma_kind kind)
{
	u8 moved = READ_ONCE(inbox->moved);

	if (kind == VYOMA_KIND_DEVICE)
		return !READ_ONCE(inbox->driving);
	if (vyoma_kind_in(kind, VYOMA_FOR_NAME))
		return moved;
	return vyoma_kind_in(kind, VYOMA_FOR_ASKER) && moved == VYOMA_MOVED_ALL;
}

static __always_inline bool vyoma_inbox_refuses(const struct vyoma_inbox *inbox,
						enum vyoma_kind kind)
{
	if (likely(!inbox->closed && !inbox->moved) || vyoma_inbox_keeps_for_driver(inbox, kind))
		return false;
	return vyoma_inbox_passed_on(inbox, kind) ||
	       (inbox->closed && !(inbox->held && vyoma_kind_in(kind, VYOMA_HELD)));
}

/* Why a held inbox that stays full drops a line. A subscriber counts as being there. */
static inline enum vyoma_drop vyoma_held_drop(enum vyoma_kind kind)
{
	return kind == VYOMA_KIND_TOPIC ? VYOMA_DROP_STUCK : VYOMA_DROP_NOT_RUNNING;
}

/* Whether @size more bytes can go in at once, with nothing to decide. */
static __always_inline bool vyoma_inbox_has_room(const struct vyoma_inbox *inbox,
						 enum vyoma_kind kind, size_t size)
{
	return inbox->used + size <= inbox->size && !vyoma_inbox_refuses(inbox, kind) &&
	       !inbox->stuck && list_empty(&inbox->parked);
}

/* Puts @chunk into the queue, just ahead of @before. */
static __always_inline void vyoma_inbox_insert(struct vyoma_inbox *inbox, struct vyoma_chunk *chunk,
					       struct list_head *before)
{
	lockdep_assert_held(&inbox->lock);
	list_add_tail(&chunk->node, before);
	inbox->used += VYOMA_CHUNK_COST + chunk->len;
	inbox->lines += chunk->lines;
	inbox->idle = false;
}

/* The same for a view of Vyoma's own, which however large it is makes no other line wait. */
static inline void vyoma_inbox_insert_exempt(struct vyoma_inbox *inbox, struct vyoma_chunk *view,
					     struct list_head *before)
{
	inbox->exempt += VYOMA_CHUNK_COST + view->len;
	vyoma_inbox_insert(inbox, view, before);
}

static __always_inline void vyoma_inbox_notify(struct vyoma_app *app, struct vyoma_stream *stream)
{
	struct vyoma_inbox *inbox = &app->inbox;

	if (!vyoma_inbox_has_sleeper(inbox))
		return;
	if (stream && READ_ONCE(inbox->used) < inbox->size / 8)
		vyoma_wakeup_defer(stream, app);
	else
		vyoma_inbox_wake(inbox);
}

void vyoma_inbox_admit(struct vyoma_app *app);
int vyoma_inbox_accept(struct vyoma_app *to, struct vyoma_chunk *chunk);
void vyoma_inbox_remove(struct vyoma_app *app, struct vyoma_chunk *chunk, enum vyoma_drop reason);

#endif
