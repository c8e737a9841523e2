// SPDX-License-Identifier: GPL-2.0
/* "@supervisor: watch NAME": a line each time that the name goes up or down. */

#include <linux/slab.h>
#include <linux/vyoma_text.h>

#include "inbox/inbox.h"
#include "names/table.h"
#include "names/watch.h"

struct vyoma_watch {
	struct hlist_node by_entry; /* under vyoma_names_lock */
	struct hlist_node by_watcher;
	struct vyoma_app *watcher; /* its endpoint clears its watches before it lets go */
	struct vyoma_entry *entry; /* which stays in the table while it is watched */
};

static void tell(const struct vyoma_watch *watch, gfp_t gfp)
{
	char line[sizeof(VYOMA_LINE_SYSTEM "down: ") + VYOMA_NAME_MAX + VYOMA_DEATH_TEXT_SIZE];
	const struct vyoma_app *app = vyoma_entry_holder(watch->entry);
	bool up = app && !app->gone && app->role == VYOMA_ROLE_APP;
	int len;

	if (READ_ONCE(watch->watcher->inbox.closed))
		return;
	len = sprintf(line, VYOMA_LINE_SYSTEM "%s:%s", up ? "up" : "down", watch->entry->name.text);
	if (!up) {
		line[len++] = ' ';
		len += vyoma_death_text(line + len, &watch->entry->death, false);
	}
	vyoma_inbox_tell(watch->watcher, line, len, gfp);
}

void vyoma_watch_announce(const struct vyoma_entry *entry)
{
	struct vyoma_watch *watch;

	/* Not charged to the cgroup at hand, which is often that of the dying app. */
	hlist_for_each_entry(watch, &entry->watches, by_entry)
		tell(watch, GFP_ATOMIC);
}

/* Watching a name again repeats its present state, and nothing more. */
int vyoma_watch_add(struct vyoma_endpoint *ep, const struct vyoma_name *name)
{
	struct vyoma_entry *entry;
	struct vyoma_watch *watch;
	unsigned int count = 0;

	lockdep_assert_held(&ep->write_lock);
	hlist_for_each_entry(watch, &ep->watches, by_watcher) {
		if (vyoma_name_equal(&watch->entry->name, name)) {
			guard(spinlock)(&vyoma_names_lock);
			tell(watch, GFP_ATOMIC | __GFP_ACCOUNT);
			return 0;
		}
		count++;
	}
	if (count >= VYOMA_WATCHES_MAX)
		return -ENOSPC;
	watch = kzalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);
	entry = watch ? vyoma_entry_lock(name) : NULL;
	if (!entry) {
		kfree(watch);
		return -ENOMEM;
	}
	watch->watcher = ep->app;
	watch->entry = entry;
	hlist_add_head(&watch->by_watcher, &ep->watches);
	hlist_add_head(&watch->by_entry, &entry->watches);
	tell(watch, GFP_ATOMIC | __GFP_ACCOUNT);
	vyoma_entry_unlock(entry);
	return 0;
}

void vyoma_watch_clear(struct vyoma_endpoint *ep)
{
	struct vyoma_watch *watch;
	struct hlist_node *next;

	hlist_for_each_entry_safe(watch, next, &ep->watches, by_watcher) {
		scoped_guard(spinlock, &vyoma_names_lock) {
			hlist_del(&watch->by_entry);
			vyoma_entry_prune(watch->entry);
		}
		kfree(watch);
	}
}
