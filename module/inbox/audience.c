// SPDX-License-Identifier: GPL-2.0
/*
 * One copy of a line for many readers.
 *
 * A sender appends its broadcasts or topic lines to a log, and each reader's inbox has a view of
 * that. While the view is the last thing in its inbox it can "follow" the log: it then counts as
 * reaching to the log's end, and a new line costs that inbox nothing. Whoever next needs to know
 * where the view ends, or queues anything behind it, ends that. The sender then posts its next
 * line to the inbox in the usual way, which wakes the reader and lets it follow again.
 */

#include <linux/slab.h>

#include "inbox/audience.h"

/* A log that is full while it is being read is followed by one twice as large, up to this. */
#define LOG_MAX (SZ_16K - sizeof(struct vyoma_chunk))

/* The member's inbox is locked. It ends with a view of the latest line, and has room for all more. */
void vyoma_inbox_follow(struct vyoma_member *member)
{
	lockdep_assert_held(&member->app->inbox.lock);
	member->app->inbox.following = member;
	WRITE_ONCE(member->following, true);
	member->audience->followed++;
}

void vyoma_inbox_unfollow(struct vyoma_inbox *inbox)
{
	struct vyoma_chunk *view = list_last_entry(&inbox->queue, struct vyoma_chunk, node);
	struct vyoma_member *member = inbox->following;
	struct vyoma_audience *audience = member->audience;
	u32 bytes, lines;

	lockdep_assert_held(&inbox->lock);
	inbox->following = NULL;
	guard(spinlock)(&audience->lock);
	bytes = view->shared->next + view->shared->len - (view->next + view->len);
	lines = audience->lines - member->line;
	view->len += bytes;
	view->lines += lines;
	inbox->used += bytes;
	inbox->lines += lines;
	audience->unfollowed++;
	member->line = audience->lines;
	/* Publishes that number to vyoma_member_lacks_line(). The member is the sender's again. */
	smp_store_release(&member->following, false);
}

static size_t log_size(const struct vyoma_audience *audience)
{
	return audience->log ? audience->log->len + audience->log->room : 0;
}

/* A view holds a reference, so a log with no other can be written again from its start. */
static bool log_is_read(const struct vyoma_audience *audience)
{
	if (!audience->log || refcount_read(&audience->log->refs) > 1)
		return false;
	/* Pairs with the release of the last reader's vyoma_chunk_put(). */
	smp_acquire__after_ctrl_dep();
	return true;
}

static void end_log(struct vyoma_audience *audience)
{
	u32 i;

	if (!audience->log)
		return;
	for (i = 0; i < audience->count; i++)
		/* Pairs with the release in vyoma_inbox_unfollow(). */
		if (smp_load_acquire(&audience->members[i].following))
			vyoma_inbox_sync(audience->members[i].app);
	vyoma_chunk_put(audience->log);
	audience->log = NULL;
}

/* A view keeps its whole log in memory, so a log serves only readers of all that it holds. */
static void keep_members(struct vyoma_audience *audience, u32 count)
{
	if (log_size(audience) > VYOMA_CHUNK_SMALL || !log_is_read(audience))
		end_log(audience);
	while (audience->count > count)
		vyoma_app_put(audience->members[--audience->count].app);
}

void vyoma_audience_add_new(struct vyoma_audience *audience, struct vyoma_app *app)
{
	keep_members(audience, audience->gathered);
	if (audience->count < audience->capacity)
		audience->members[audience->count++] = (struct vyoma_member){
			.app = vyoma_app_get(app), .audience = audience, .line = audience->lines
		};
}

/* Returns false if there was no room for all. */
bool vyoma_audience_end_list(struct vyoma_audience *audience)
{
	if (audience->gathered < audience->count)
		keep_members(audience, audience->gathered);
	return audience->gathered == audience->count;
}

/* Makes room for as many members as were just listed, who then have to be listed again. */
int vyoma_audience_grow(struct vyoma_audience *audience)
{
	u32 capacity = audience->gathered + audience->gathered / 4;

	if (audience->gathered <= audience->capacity)
		return 0;
	keep_members(audience, 0);
	kvfree(audience->members);
	audience->members =
		kvmalloc_array(capacity, sizeof(*audience->members), GFP_KERNEL_ACCOUNT);
	audience->capacity = audience->members ? capacity : 0;
	return audience->members ? 0 : -ENOMEM;
}

static noinline int new_log(struct vyoma_audience *audience, size_t size)
{
	size_t capacity = 2 * log_size(audience) + sizeof(struct vyoma_chunk);

	end_log(audience);
	capacity = max(clamp(capacity, VYOMA_CHUNK_SMALL, LOG_MAX), size);
	audience->log = vyoma_chunk_alloc(NULL, VYOMA_KIND_SYSTEM, capacity, GFP_KERNEL_ACCOUNT);
	return audience->log ? 0 : -ENOMEM;
}

/* Adds a line to the log. Returns how many members do not follow it, or -ENOMEM. */
int vyoma_audience_append(struct vyoma_audience *audience, const char *text, size_t len)
{
	size_t size = audience->head_len + len + 1;

	if (log_is_read(audience)) {
		audience->log->room += audience->log->len;
		audience->log->len = 0;
	}
	if (unlikely(!audience->log || audience->log->room < size) && new_log(audience, size))
		return -ENOMEM;

	guard(spinlock)(&audience->lock);
	if (audience->head_len)
		vyoma_chunk_add(audience->log, audience->head, audience->head_len);
	vyoma_chunk_end_line(audience->log, text, len);
	audience->lines++;
	return audience->count - (audience->followed - audience->unfollowed);
}

/* The latest line has been posted to all. A log that was made for one long line is not kept. */
void vyoma_audience_trim(struct vyoma_audience *audience)
{
	if (log_size(audience) > LOG_MAX)
		end_log(audience);
}

struct vyoma_audience *vyoma_audiences_new(void)
{
	struct vyoma_audience *all = kcalloc(VYOMA_AUDIENCES, sizeof(*all), GFP_KERNEL_ACCOUNT);
	int i;

	for (i = 0; all && i < VYOMA_AUDIENCES; i++)
		spin_lock_init(&all[i].lock);
	return all;
}

void vyoma_audiences_free(struct vyoma_audience *audiences)
{
	int i;

	for (i = 0; audiences && i < VYOMA_AUDIENCES; i++) {
		end_log(&audiences[i]);
		keep_members(&audiences[i], 0);
		/* The last member to stop following may not have unlocked yet. */
		scoped_guard(spinlock, &audiences[i].lock)
			audiences[i].capacity = 0;
		kvfree(audiences[i].members);
	}
	kfree(audiences);
}
