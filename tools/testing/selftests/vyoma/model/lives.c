// SPDX-License-Identifier: MIT
/* How a name goes from one instance to the next. */

#include "model.h"

struct instance *instance_new(struct name *name, unsigned int flags)
{
	struct instance *app = malloc(sizeof(*app));

	*app = (struct instance){ name, app, .flags = flags };
	TAILQ_INIT(&app->inbox);
	TAILQ_INIT(&app->unsent);
	TAILQ_INIT(&app->failures);
	return app;
}

static void greet(struct instance *heir)
{
	struct line *line;

	TAILQ_FOREACH(line, &heir->name->state, node)
		push(&heir->inbox, *line);
	push(&heir->inbox, (struct line){ OWN, .text = VYOMA_LINE_DONE });
}

/* As the name's next holder, as one that returns for the state, as an heir, or as a reservation. */
void spawn(struct instance *app)
{
	struct name *name = app->name;
	struct instance *before = name->holder;

	for (const struct vyoma_grant *grant = app->grants; grant->uses; grant++)
		if (grant->uses & VYOMA_GRANT_SUBSCRIBED)
			subscribe(app, grant->pattern);
	if (runs(before)) {
		app->waiting = true;
		app->lineage = before->lineage;
		name->heir = app;
	} else {
		if (app->flags & VYOMA_APP_HEIR)
			greet(app);
		if (before)
			bequeath(before, app, false);
		name->holder = app;
		app->named_since = next_serial();
	}
	if (app->dead)
		return;
	if (!app->waiting)
		give_kept(app);
	TAILQ_INIT(&name->state);
}

void release(struct name *name)
{
	name->holder->held = false;
	bequeath(name->holder, NULL, false);
}

void offer(struct name *name)
{
	name->old = name->holder;
	name->holder = name->heir;
	name->holder->named_since = next_serial();
	name->heir = NULL;
	name->offered = true;
	push(&name->old->inbox, (struct line){ OWN, .text = VYOMA_LINE_OFFER });
	prune_kept(name);
}

void take_over(struct name *name, bool with_state)
{
	struct instance *heir = name->holder, *old = name->old;
	struct queue waited = TAILQ_HEAD_INITIALIZER(waited);
	struct line *line;

	if (!with_state)
		TAILQ_INIT(&name->state);
	if (keeps_lines(heir)) {
		TAILQ_CONCAT(&waited, &heir->inbox, node);
		greet(heir);
		bequeath(old, heir, true);
		TAILQ_CONCAT(&heir->inbox, &waited, node);
	}
	old->retired = true;
	name->offered = heir->waiting = false;
	tally.handovers++;
	if (heir->dead)
		return;
	calls_pass(old, heir);
	TAILQ_FOREACH(line, &heir->unsent, node)
		route(*line);
	heir->predecessor = with_state ? old : NULL;
	heir->kept_due = true;
}

void die(struct instance *app)
{
	struct name *name = app->name;

	if (app->buffered)
		app->buffered_from->name->drops[VYOMA_DROP_BUFFERED] += app->buffered;
	name->deaths += app != name->heir;
	/* First, as an heir is to have the failures of calls that its old version made to itself. */
	calls_pass(app, NULL);
	app->dead = true;
	if (app == name->heir) {
		name->heir = NULL;
	} else if (app == name->old) {
		if (name->offered)
			take_over(name, false);
		bequeath(app, NULL, false);
		name->old = NULL;
	} else {
		app->held = app->flags & VYOMA_APP_HOLD;
		prune_kept(name);
		if (!app->held)
			bequeath(app, NULL, false);
	}
}
