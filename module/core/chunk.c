// SPDX-License-Identifier: GPL-2.0
/*
 * Where queued text lives. A read returns lines of one sender only, so a run of
 * them shares one allocation, and reaches the reader in one copy.
 */

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/app.h"
#include "core/chunk.h"

/* A long line stays where its writer's bytes were put. Having a sender marks that as taken. */
static struct vyoma_chunk *take_storage(const struct vyoma_line *line)
{
	struct vyoma_chunk *chunk = line->storage;

	refcount_inc(&chunk->refs);
	chunk->sender = vyoma_app_get(line->sender);
	chunk->next = chunk->data + (line->text - chunk->data);
	chunk->len = line->len + 1;
	chunk->room = 0;
	chunk->lines = 1;
	chunk->kind = line->kind;
	return chunk;
}

/* Makes an empty chunk with room for @capacity bytes. */
struct vyoma_chunk *vyoma_chunk_alloc(struct vyoma_app *sender, enum vyoma_kind kind,
				      size_t capacity, gfp_t gfp)
{
	size_t bytes = sizeof(struct vyoma_chunk) + capacity;
	struct vyoma_chunk *chunk;

	chunk = likely(bytes <= PAGE_SIZE) ? kmalloc(bytes, gfp) : kvmalloc(bytes, gfp);
	if (!chunk)
		return NULL;
	*chunk = (struct vyoma_chunk){
		.node = LIST_HEAD_INIT(chunk->node),
		.sender = vyoma_app_get(sender),
		.next = chunk->data,
		.room = capacity,
		.refs = REFCOUNT_INIT(1),
		.kind = kind,
		.capacity = capacity <= VYOMA_CHUNK_SMALL ? capacity : VYOMA_CHUNK_LARGE,
	};
	return chunk;
}

/* Makes a chunk of @line, with room to grow to @capacity bytes. */
struct vyoma_chunk *vyoma_chunk_new(const struct vyoma_line *line, bool show_sender,
				    size_t capacity)
{
	struct vyoma_chunk *chunk;

	if (line->storage && !line->storage->sender && !show_sender)
		return take_storage(line);
	chunk = vyoma_chunk_alloc(line->sender, line->kind,
				  max(capacity, vyoma_line_size(line, show_sender)), line->gfp);
	if (chunk)
		vyoma_chunk_append(chunk, line, show_sender);
	return chunk;
}

/*
 * Returns a chunk of Vyoma's own with the text of @chunk, which may be NULL, and
 * @room bytes more. If there is no memory it returns NULL. Either way @chunk is given up.
 */
struct vyoma_chunk *vyoma_chunk_grow(struct vyoma_chunk *chunk, size_t room)
{
	size_t len = chunk ? chunk->len : 0;
	struct vyoma_chunk *grown;

	if (chunk && chunk->room >= room)
		return chunk;
	grown = vyoma_chunk_alloc(NULL, VYOMA_KIND_SYSTEM, len + max(room, len),
				  GFP_KERNEL_ACCOUNT);
	if (grown && chunk) {
		vyoma_chunk_add(grown, chunk->next, len);
		grown->lines = chunk->lines;
	}
	vyoma_chunk_put(chunk);
	return grown;
}

/* vfree() may sleep, so the few chunks that need it are left to a work item. */
static LLIST_HEAD(to_free);

static void free_vmalloced(struct work_struct *work)
{
	struct vyoma_chunk *chunk, *next;

	llist_for_each_entry_safe(chunk, next, llist_del_all(&to_free), to_free)
		vfree(chunk);
}

static DECLARE_WORK(free_work, free_vmalloced);

/* Safe in atomic context. */
void vyoma_chunk_put(struct vyoma_chunk *chunk)
{
	while (chunk && refcount_dec_and_test(&chunk->refs)) {
		struct vyoma_chunk *shared = chunk->shared;

		vyoma_app_put(chunk->sender);
		if (chunk->capacity != VYOMA_CHUNK_LARGE || !is_vmalloc_addr(chunk))
			kfree(chunk);
		else if (llist_add(&chunk->to_free, &to_free))
			queue_work(vyoma_workqueue, &free_work);
		chunk = shared;
	}
}
