// SPDX-License-Identifier: MIT
/*
 * A look at all the apps, and what they have done since the look before. What costs a
 * file or a command for each app is left until someone asks, so a screen pays for its rows.
 */

#include "ctl/view/apps.h"
#include "ctl/view/facts.h"
#include "ctl/view/print.h"
#include "ctl/view/request.h"
#include "ctl/view/usage.h"
#include "lib/client/command.h"
#include "lib/client/endpoint.h"

/* How long a dead app stays in sight, unless it is the daemon's. */
#define MOURNING_SECS 60

static int compare_names(const void *name, const void *app)
{
	return strcmp(name, ((const struct app *)app)->status.name);
}

/* An app that restarts during the walk is met twice. The newer instance comes first. */
static int compare_instances(const void *a, const void *b)
{
	const struct app *x = a, *y = b;

	return compare_names(x->status.name, y) ?:
		       (x->status.id < y->status.id) - (x->status.id > y->status.id);
}

struct app *apps_find(const struct apps *apps, const char *name)
{
	return apps->count ?
		       bsearch(name, apps->items, apps->count, sizeof(struct app), compare_names) :
		       NULL;
}

static struct app *add(struct apps *apps)
{
	/* At each power of two, make room up to the next. */
	if (!(apps->count & (apps->count - 1)))
		apps->items = vyoma_need(
			reallocarray(apps->items, 2 * apps->count + 1, sizeof(struct app)));
	return memset(&apps->items[apps->count++], 0, sizeof(struct app));
}

static uint64_t lines_passed(const struct vyoma_status *status)
{
	static const enum vyoma_drop refusals[] = {
		VYOMA_DROP_DENIED,    VYOMA_DROP_TOO_LONG,  VYOMA_DROP_STRAY_CR, VYOMA_DROP_FORGED,
		VYOMA_DROP_NO_SENDER, VYOMA_DROP_NO_DEVICE, VYOMA_DROP_LATE,
	};
	uint64_t refused = 0;

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		refused += status->dropped_out[refusals[i]];
	return status->lines_out > refused ? status->lines_out - refused : 0;
}

static uint64_t growth(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

static void count_lines(struct app *app, const struct app *before)
{
	static const struct vyoma_status unborn;
	const struct vyoma_status *now = &app->status;
	const struct vyoma_status *then = before ? &before->status : &unborn;

	/* The counts are the name's, so those of one that was out of sight are mostly old. */
	if (!before && now->deaths)
		return;
	app->lines_in = growth(then->lines_in, now->lines_in);
	app->lines_out = growth(then->lines_out, now->lines_out);
	app->lines_passed = growth(lines_passed(then), lines_passed(now));
}

static bool is_in_sight(const struct apps *apps, const struct app *app)
{
	return apps->all || runs(&app->status) || app->configured ||
	       (apps->daemon_error && app->status.flags & VYOMA_APP_MANAGED) ||
	       (app->status.deaths && secs_since(app->status.death.uptime_ns) < MOURNING_SECS);
}

/* Sorts, and leaves one entry for each name that is worth showing. */
static void sift(struct apps *apps, const struct apps *before)
{
	size_t kept = 0;

	if (apps->count)
		qsort(apps->items, apps->count, sizeof(struct app), compare_instances);
	for (size_t i = 0; i < apps->count;) {
		struct app app = apps->items[i];

		while (++i < apps->count && !compare_names(app.status.name, &apps->items[i]))
			app.configured |= apps->items[i].configured;
		if (!is_in_sight(apps, &app))
			continue;
		/* One that was dead before, and out of sight, has done nothing since. */
		if (before->seen_ms && (runs(&app.status) || (int64_t)(app.status.death.uptime_ns /
								       1000000) >= before->seen_ms))
			count_lines(&app, apps_find(before, app.status.name));
		apps->items[kept++] = app;
	}
	apps->count = kept;
}

void apps_look(struct apps *apps)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings configured = {};
	__cleanup(closep) int endpoint = must(vyoma_endpoint_open());
	__cleanup(apps_clear) struct apps before = *apps;
	struct vyoma_status status = {};

	*apps = (struct apps){ .seen_ms = vyoma_now_ms(),
			       .patience_ms = before.patience_ms,
			       .all = before.all,
			       .kernel_only = before.kernel_only };
	if (before.seen_ms)
		apps->secs = (double)(apps->seen_ms - before.seen_ms) / 1000;
	while (must(vyoma_endpoint_next(endpoint, &status)))
		add(apps)->status = status;

	if (!apps->kernel_only)
		apps->daemon_error = vyoma_ask_list(VYOMA_OP_CONFIGURED, &configured,
						    vyoma_deadline(apps->patience_ms));
	for (size_t i = 0; i < configured.count; i++) {
		struct app *app = add(apps);

		snprintf(app->status.name, sizeof(app->status.name), "%s", configured.items[i]);
		app->configured = true;
	}
	sift(apps, &before);
	for (struct app *app = apps->items; app < apps->items + apps->count; app++) {
		must(vyoma_endpoint_usage(endpoint, app->status.name, &app->usage));
		apps->any_usage |= usage_any(&app->usage);
	}
}

void apps_clear(struct apps *apps)
{
	free(apps->items);
	*apps = (struct apps){};
}

double apps_rate(const struct apps *apps, uint64_t lines)
{
	return apps->secs > 0 ? (double)lines / apps->secs : 0;
}

/* In the words of "vyomactl status". */
const char *app_state(struct apps *apps, struct app *app)
{
	struct vyoma_cmd cmd = { .op = VYOMA_OP_DESCRIBE };
	json_auto_t *unit = NULL;

	if (app->state[0])
		return app->state;
	if (!runs(&app->status) && app->configured && !apps->daemon_error) {
		int error;

		vyoma_name_parse(&cmd.name, app->status.name, strlen(app->status.name));
		error = json_ask(&unit, &cmd, vyoma_deadline(apps->patience_ms));
		apps->daemon_error = error == -ENOENT ? 0 : error;
	}
	snprintf(app->state, sizeof(app->state), "%s", state_word(&app->status, unit));
	return app->state;
}

uint64_t app_memory(struct app *app)
{
	if (!app->memory && runs(&app->status))
		app->memory = memory_bytes(&app->status, NULL);
	return app->memory;
}
