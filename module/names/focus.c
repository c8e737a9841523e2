// SPDX-License-Identifier: GPL-2.0
/* Which app gets the keys. */

#include "inbox/inbox.h"
#include "names/focus.h"
#include "names/table.h"

/* Running apps that have had the focus, latest first. Under vyoma_names_lock. */
static LIST_HEAD(history);

static struct vyoma_app *focused(void)
{
	lockdep_assert_held(&vyoma_names_lock);
	return list_first_entry_or_null(&history, struct vyoma_app, by_focus);
}

int vyoma_focus_set(struct vyoma_app *app)
{
	guard(spinlock)(&vyoma_names_lock);
	if (app->gone || !vyoma_app_has_name(app))
		return -ESRCH;
	if (!(app->flags & VYOMA_APP_STDIO))
		return -EACCES;
	list_move(&app->by_focus, &history);
	return 0;
}

void vyoma_focus_forget(struct vyoma_app *app)
{
	lockdep_assert_held(&vyoma_names_lock);
	list_del_init(&app->by_focus);
}

void vyoma_focus_pass(struct vyoma_app *old, struct vyoma_app *heir)
{
	lockdep_assert_held(&vyoma_names_lock);
	if (!list_empty(&old->by_focus))
		list_replace_init(&old->by_focus, &heir->by_focus);
}

bool vyoma_focus_is_on(const struct vyoma_app *app)
{
	return focused() == app;
}

/* With an @id, the key goes nowhere unless that instance has the focus. */
int vyoma_focus_key(u64 id, const char *key, size_t len)
{
	char line[sizeof(VYOMA_LINE_KEY) + VYOMA_NAME_SIZE];
	struct vyoma_app *app;

	if (!len || vyoma_find_break(key, len) != len)
		return -EINVAL;
	scoped_guard(spinlock, &vyoma_names_lock)
		app = vyoma_app_get(focused());
	if (!app || (id && app->id != id)) {
		vyoma_app_put(app);
		return -ESRCH;
	}
	len = scnprintf(line, sizeof(line), VYOMA_LINE_KEY "%s", key);
	vyoma_inbox_tell(app, line, len, GFP_KERNEL_ACCOUNT);
	vyoma_app_put(app);
	return 0;
}
