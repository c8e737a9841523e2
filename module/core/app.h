/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VYOMA_CORE_APP_H
#define VYOMA_CORE_APP_H

#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <linux/vyoma_line.h>

#include "core/entry.h"
#include "core/inbox.h"
#include "core/topics.h"

enum vyoma_role {
	VYOMA_ROLE_NONE, /* not sealed yet */
	VYOMA_ROLE_APP,
	VYOMA_ROLE_TOOL, /* has a name, but is never listed or reported */
	VYOMA_ROLE_RUNNER, /* reads an app's plain output, and writes its input */
	VYOMA_ROLE_REMOTE, /* the sender of lines from another box: see route/remote.c */
};

/* A place in the supervisor's queue, under its lock. */
struct vyoma_post {
	struct list_head node;
	enum vyoma_frame_type type;
};

/*
 * One instance of an app: what others can reach of an endpoint. It outlives
 * the endpoint as the sender of its unread lines, and as its name's last holder.
 */
struct vyoma_app {
	refcount_t refs;
	atomic_t passed; /* its line commands that are with the daemon */

	/* Fixed before the role is set. */
	u32 flags;
	u32 id;
	u32 tag;
	bool reaches_boxes; /* it has a peer on another box, or is a tool that may have any */
	bool abandoned; /* by the supervisor, once it was gone; the one field here that is set later */
	struct pid *pid;
	u64 started_ns;
	/* Each of these four holds a reference, and can be NULL. */
	struct vyoma_entry *entry;
	/* Of an heir, the first of those that handed over to one another. Of a remote, the link. */
	struct vyoma_app *ancestor;
	struct vyoma_app *runner;
	struct vyoma_app *device;
	struct vyoma_topics *topics; /* its own, or NULL */
	char reply_prefix[VYOMA_PREFIX_SIZE];
	struct vyoma_name name;
	u8 role; /* enum vyoma_role */

	/* Written with no lock. */
	bool debug; /* its messages go to its log */
	bool holds; /* its inbox is to outlive it */

	/* Written under vyoma_names_lock. */
	bool ready;
	bool gone;
	struct list_head by_focus;
	struct vyoma_death death; /* once it is gone */
	struct vyoma_app __rcu
		*driver; /* of a device's end, while that is open; holds a reference */

	/* Written with no lock. The times are the low bits of jiffies, or 0 for never. */
	u32 last_drop;
	u32 fed_at; /* its last read, write or poll */
	u32 read_at; /* its last read, or poll for input */

	struct vyoma_inbox inbox;
	struct vyoma_outbox outbox;
	unsigned long lines_out; /* written under the endpoint's write lock */

	atomic_t calls; /* see vyoma_app_calls() */
	struct vyoma_call *spare_call; /* the last that ended, for the next */

	struct vyoma_post post;
	struct rcu_head rcu;
};

extern struct workqueue_struct *vyoma_workqueue;

/* Running apps and tools. It is written under vyoma_names_lock. */
extern unsigned int vyoma_live_apps;

void vyoma_app_free(struct vyoma_app *app);

static inline unsigned int vyoma_app_count(void)
{
	return READ_ONCE(vyoma_live_apps);
}

static inline enum vyoma_state vyoma_app_state(const struct vyoma_app *app)
{
	if (READ_ONCE(app->gone))
		return VYOMA_STATE_GONE;
	return READ_ONCE(app->ready) ? VYOMA_STATE_READY : VYOMA_STATE_RUNNING;
}

/* The link takes none, so that no app can forge what it reads. */
static inline bool vyoma_app_takes_messages(const struct vyoma_app *app)
{
	return (app->flags & (VYOMA_APP_STDIO | VYOMA_APP_LINK)) == VYOMA_APP_STDIO;
}

/* In a handover, the old version has the name until the offer, and the heir from then on. */
static inline bool vyoma_app_has_name(const struct vyoma_app *app)
{
	return rcu_access_pointer(app->entry->holder) == app;
}

/* Whether it has been offered a handover, and has yet to finish that. */
static inline bool vyoma_app_hands_over(const struct vyoma_app *app)
{
	return READ_ONCE(app->inbox.moved) == VYOMA_MOVED_NAME && !READ_ONCE(app->inbox.closed);
}

/* The same for all instances that have handed over to one another. */
static inline struct vyoma_app *vyoma_app_lineage(struct vyoma_app *app)
{
	return app->ancestor ?: app;
}

/* The link stands in for an app of another box: it reads its outcomes, and events name it. */
static inline struct vyoma_app *vyoma_app_local(struct vyoma_app *app)
{
	return app && unlikely(app->role == VYOMA_ROLE_REMOTE) ? app->ancestor : app;
}

/* Counts the calls whose outcomes are yet to be read, which an heir inherits. */
static inline atomic_t *vyoma_app_calls(struct vyoma_app *app)
{
	return &vyoma_app_lineage(app)->calls;
}

static inline struct vyoma_app *vyoma_app_get(struct vyoma_app *app)
{
	if (app)
		refcount_inc(&app->refs);
	return app;
}

/* Safe in atomic context. */
static inline void vyoma_app_put(struct vyoma_app *app)
{
	if (app && refcount_dec_and_test(&app->refs))
		vyoma_app_free(app);
}

/* The bytes that the reader will see. */
static inline size_t vyoma_line_size(const struct vyoma_line *line, bool show_sender)
{
	return (show_sender ? line->sender->name.len + 3 : 0) + line->len +
	       (line->kind != VYOMA_KIND_PLAIN);
}

static __always_inline void vyoma_chunk_append(struct vyoma_chunk *chunk,
					       const struct vyoma_line *line, bool show_sender)
{
	size_t size = vyoma_line_size(line, show_sender);
	char *out = chunk->next + chunk->len;

	chunk->len += size;
	chunk->room -= size;
	chunk->lines++;
	if (show_sender)
		out = vyoma_head_put(out, &line->sender->name);
	if (line->kind != VYOMA_KIND_PLAIN)
		out[line->len] = '\n';
	memcpy(out, line->text, line->len);
}

/* Makes a chunk that is being reused that of @sender. */
static __always_inline void vyoma_chunk_assign(struct vyoma_chunk *chunk, struct vyoma_app *sender,
					       enum vyoma_kind kind)
{
	if (chunk->sender != sender) {
		vyoma_app_put(chunk->sender);
		chunk->sender = vyoma_app_get(sender);
	}
	chunk->kind = kind;
}

/* Makes @asker the target of "@reply:". @call is the id of its call, or 0 for a plain message. */
static __always_inline void vyoma_inbox_set_reply(struct vyoma_inbox *inbox,
						  struct vyoma_app *asker, u64 call)
{
	WRITE_ONCE(inbox->reply_call, call);
	if (rcu_access_pointer(inbox->reply_to) != asker)
		vyoma_app_put(rcu_replace_pointer(inbox->reply_to, vyoma_app_get(asker),
						  lockdep_is_held(&inbox->lock)));
}

/* Takes a reference to whatever an RCU pointer leads to. */
static inline struct vyoma_app *vyoma_app_follow(struct vyoma_app __rcu **pointer)
{
	struct vyoma_app *app;

	rcu_read_lock();
	do {
		app = rcu_dereference(*pointer);
	} while (app && !refcount_inc_not_zero(&app->refs));
	rcu_read_unlock();
	return app;
}

#endif
