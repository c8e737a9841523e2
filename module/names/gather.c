// SPDX-License-Identifier: GPL-2.0
/*
 * Who gets an app's broadcasts. They are listed under the lock, so that a name which changes hands
 * is met once, and are listed again only when an app has started or died.
 */

#include "inbox/audience.h"
#include "names/gather.h"
#include "names/table.h"

static void add(struct vyoma_endpoint *ep, struct vyoma_app *app)
{
	bool headed;

	if (!app || app->gone || app->role != VYOMA_ROLE_APP || !vyoma_app_takes_messages(app))
		return;
	headed = app->flags & VYOMA_APP_SHOW_SENDER;
	vyoma_audience_add(
		&ep->audiences[headed ? VYOMA_AUDIENCE_HEADED : VYOMA_AUDIENCE_BROADCAST], app);
}

static void add_all(struct vyoma_endpoint *ep)
{
	struct vyoma_entry *entry;
	struct vyoma_app *app;
	unsigned long i = 0;

	if (!(ep->app->flags & VYOMA_APP_PEERS)) {
		while ((app = vyoma_names_next_running(&i)))
			add(ep, app);
		return;
	}
	for (; i < ep->peer_count; i++) {
		entry = vyoma_entry_lookup(&ep->peers[i]);
		add(ep, entry ? vyoma_entry_holder(entry) : NULL);
	}
}

/* Brings both of the endpoint's audiences for broadcasts up to date. */
int vyoma_names_gather(struct vyoma_endpoint *ep)
{
	struct vyoma_audience *plain = &ep->audiences[VYOMA_AUDIENCE_BROADCAST];
	struct vyoma_audience *headed = &ep->audiences[VYOMA_AUDIENCE_HEADED];
	bool whole;

	if (likely(plain->generation == atomic64_read(&vyoma_names_generation)))
		return 0;
	for (;;) {
		scoped_guard(spinlock, &vyoma_names_lock) {
			vyoma_audience_begin_list(plain);
			vyoma_audience_begin_list(headed);
			add_all(ep);
			whole = vyoma_audience_end_list(plain);
			if (vyoma_audience_end_list(headed) && whole) {
				plain->generation = atomic64_read(&vyoma_names_generation);
				return 0;
			}
		}
		if (vyoma_audience_grow(plain) || vyoma_audience_grow(headed))
			return -ENOMEM;
	}
}
