// SPDX-License-Identifier: MIT
/* The tables of top, a row at a time, and the order of the apps. */

#include <linux/vyoma_text.h>
#include <stdarg.h>

#include "ctl/top/model.h"
#include "ctl/top/panes.h"
#include "ctl/view/apps.h"
#include "ctl/view/facts.h"
#include "ctl/view/print.h"
#include "lib/base/text.h"

#define INBOX_WARN_PERCENT 75

enum app_column {
	NAME,
	STATE,
	UPTIME,
	RESTARTS,
	MEMORY,
	IN,
	OUT,
	DROPS,
	INBOX,
	SUBS, /* these are shown only if an app uses topics, calls or timers */
	KEPT,
	CALLS,
	TIMERS,
};

/* Every cell comes this way, so none can move the cursor or begin another. */
static __printf(2, 3) void cell(struct vyoma_strings *cells, const char *format, ...)
{
	__cleanup(freep) char *shown = NULL;
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	shown = cell_text(text, strlen(text));
	vyoma_strings_add(cells, shown);
}

static void cell_of(struct vyoma_strings *cells, const json_t *object, const char *key)
{
	cell(cells, "%s", text_of(object, key) ?: "-");
}

/* After an hour the seconds are left out. */
static void time_cell(struct vyoma_strings *cells, uint32_t secs)
{
	char text[VYOMA_DURATION_SIZE];

	vyoma_duration_text(text, secs);
	cell(cells, "%.*s", secs < 3600 ? (int)sizeof(text) : (int)strcspn(text, "m") + 1, text);
}

static void rate_cell(struct vyoma_strings *cells, const struct top *top, uint64_t lines,
		      bool estimated)
{
	char text[COUNT_TEXT];

	cell(cells, "%s%s", estimated ? "~" : "",
	     top->apps.secs > 0 ? count_text(text, apps_rate(&top->apps, lines)) : "-");
}

static size_t count_apps(const struct top *top)
{
	return top->apps.count;
}

/* Only an empty inbox is at 0. */
static unsigned int inbox_percent(const struct vyoma_status *status)
{
	return status->inbox_size ? (status->inbox_used * UINT64_C(100) + status->inbox_size - 1) /
					    status->inbox_size :
				    0;
}

static const char *shown_state(struct top *top, struct app *app)
{
	const char *state = app_state(&top->apps, app);

	if (strcmp(state, "running") != 0)
		return state;
	if (app->status.waits_for[0])
		return "blocked";
	return app->status.state == VYOMA_STATE_READY ? state : "starting";
}

static enum tone app_tone(struct top *top, struct app *app)
{
	const struct vyoma_death *death = &app->status.death;
	const char *state = shown_state(top, app);

	if (!strcmp(state, "backoff") ||
	    (!strcmp(state, "dead") && (death->how != VYOMA_HOW_EXITED || death->status)))
		return TONE_BAD;
	if (!runs(&app->status))
		return TONE_IDLE;
	return strcmp(state, "running") != 0 || inbox_percent(&app->status) >= INBOX_WARN_PERCENT ?
		       TONE_WARN :
		       TONE_PLAIN;
}

static uint32_t usage_in(const struct app *app, size_t column)
{
	const uint32_t values[PANE_COLUMNS] = {
		[SUBS] = app->usage.subscriptions,
		[KEPT] = app->usage.kept,
		[CALLS] = app->usage.calls,
		[TIMERS] = app->usage.timers,
	};

	return values[column];
}

static enum tone app_row(struct top *top, size_t index, struct vyoma_strings *cells)
{
	struct app *app = top->order[index];
	const struct vyoma_status *status = &app->status;
	char size[VYOMA_SIZE_TEXT], count[COUNT_TEXT];

	cell(cells, "%s", status->name);
	cell(cells, "%s", shown_state(top, app));
	if (runs(status))
		time_cell(cells, secs_since(status->started_ns));
	else
		cell(cells, "-");
	cell(cells, "%u", restarts(status));
	cell(cells, "%s", runs(status) ? vyoma_size_text(size, app_memory(app)) : "-");
	rate_cell(cells, top, app->lines_in, false);
	rate_cell(cells, top, app->lines_out, false);
	cell(cells, "%s", count_text(count, (double)dropped(status)));
	if (runs(status) || status->marks & VYOMA_MARK_HELD)
		cell(cells, "%u%%", inbox_percent(status));
	else
		cell(cells, "-");
	for (size_t column = SUBS; top->apps.any_usage && column <= TIMERS; column++)
		cell(cells, "%u", usage_in(app, column));
	return app_tone(top, app);
}

/* The greatest comes first. */
static uint64_t sort_key(struct top *top, struct app *app)
{
	switch (top->sort) {
	case STATE:
		return app_tone(top, app);
	case UPTIME:
		return runs(&app->status) ? UINT64_MAX - app->status.started_ns : 0;
	case RESTARTS:
		return restarts(&app->status);
	case MEMORY:
		return app_memory(app);
	case IN:
		return app->lines_in;
	case OUT:
		return app->lines_out;
	case DROPS:
		return dropped(&app->status);
	case INBOX:
		return inbox_percent(&app->status);
	default:
		return usage_in(app, top->sort);
	}
}

static int compare_apps(const void *a, const void *b, void *context)
{
	struct app *x = *(struct app *const *)a, *y = *(struct app *const *)b;
	struct top *top = context;
	uint64_t first = sort_key(top, x), second = sort_key(top, y);
	int order = (first < second) - (first > second) ?: (x > y) - (x < y);

	return top->reversed ? -order : order;
}

void panes_sort(struct top *top)
{
	if (top->sort >= pane_columns(&panes[0], top))
		top->sort = NAME;
	top->order =
		vyoma_need(reallocarray(top->order, top->apps.count + 1, sizeof(struct app *)));
	for (size_t i = 0; i < top->apps.count; i++)
		top->order[i] = &top->apps.items[i];
	qsort_r(top->order, top->apps.count, sizeof(struct app *), compare_apps, top);
}

static size_t count_pairs(const struct top *top)
{
	return top->traffic.count;
}

static enum tone pair_row(struct top *top, size_t index, struct vyoma_strings *cells)
{
	const struct pair *pair = &top->traffic.pairs[index];
	char count[COUNT_TEXT];

	cell(cells, "%s", pair->from);
	cell(cells, "%s", pair->to);
	rate_cell(cells, top, pair->lines, top->traffic.sampled);
	cell(cells, "%s", count_text(count, (double)pair->total));
	if (pair->lines)
		cell(cells, "now");
	else
		time_cell(cells, (vyoma_now_ms() - pair->heard_ms) / 1000);
	return pair->lines ? TONE_PLAIN : TONE_IDLE;
}

static const char *pair_note(const struct top *top)
{
	return top->traffic.sampled ?
		       "sampled: these figures are estimates, and quiet pairs may be missing" :
		       NULL;
}

static size_t count_devices(const struct top *top)
{
	return json_array_size(top->devices);
}

static enum tone device_row(struct top *top, size_t index, struct vyoma_strings *cells)
{
	static const char *const keys[] = { "port", "id", "driver", "state", "product" };
	const json_t *device = json_array_get(top->devices, index);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		cell_of(cells, device, keys[i]);
	if (text_of(device, "problem"))
		return TONE_BAD;
	return json_is_true(json_object_get(device, "present")) ? TONE_PLAIN : TONE_IDLE;
}

static size_t count_events(const struct top *top)
{
	return json_array_size(top->events);
}

static enum tone event_row(struct top *top, size_t index, struct vyoma_strings *cells)
{
	const json_t *event = json_array_get(top->events, index);
	const char *kind = text_of(event, "event");

	cell(cells, "%s", kind);
	cell_of(cells, event, "name");
	time_cell(cells, json_integer_value(json_object_get(event, "secs_ago")));
	cell_of(cells, event, "text");
	if (!strcmp(kind, "death"))
		return strcmp(text_of(event, "text"), "how=exited status=0") != 0 ? TONE_BAD :
										    TONE_PLAIN;
	return strstr(kind, "failed") ? TONE_BAD : TONE_PLAIN;
}

const struct pane panes[PANES] = {
	{
		.columns = {
			[NAME] = { "APP", FIT_CUT, 20 },
			[STATE] = { "STATE", FIT_LEFT, 8 },
			[UPTIME] = { "UPTIME", FIT_RIGHT, 6 },
			[RESTARTS] = { "RESTARTS", FIT_RIGHT, 8 },
			[MEMORY] = { "MEMORY", FIT_RIGHT, 7 },
			[IN] = { "IN/S", FIT_RIGHT, 5 },
			[OUT] = { "OUT/S", FIT_RIGHT, 6 },
			[DROPS] = { "DROPS", FIT_RIGHT, 6 },
			[INBOX] = { "INBOX", FIT_RIGHT, 6 },
			[SUBS] = { "SUBS", FIT_RIGHT, 4 },
			[KEPT] = { "KEPT", FIT_RIGHT, 4 },
			[CALLS] = { "CALLS", FIT_RIGHT, 5 },
			[TIMERS] = { "TIMERS", FIT_RIGHT, 6 },
		},
		.weight = 3,
		.if_empty = "no app is running",
		.count = count_apps,
		.row = app_row,
	},
	{
		.columns = {
			{ "FROM", FIT_CUT, 20 },
			{ "TO", FIT_CUT, 20 },
			{ "LINES/S", FIT_RIGHT, 7 },
			{ "IN ALL", FIT_RIGHT, 7 },
			{ "LAST", FIT_RIGHT, 6 },
		},
		.weight = 2,
		.if_empty = "no message yet",
		.count = count_pairs,
		.row = pair_row,
		.note = pair_note,
	},
	{
		.columns = {
			{ "DEVICE", FIT_CUT, 20 },
			{ "ID", FIT_LEFT, 10 },
			{ "DRIVER", FIT_CUT, 14 },
			{ "STATE", FIT_LEFT, 10 },
			{ "PRODUCT", FIT_CUT },
		},
		.weight = 1,
		.if_empty = "no device is plugged in",
		.count = count_devices,
		.row = device_row,
	},
	{
		.columns = {
			{ "EVENT", FIT_LEFT, 14 },
			{ "OF", FIT_CUT, 16 },
			{ "AGO", FIT_LEFT, 6 },
			{ "DETAIL", FIT_CUT },
		},
		.weight = 1,
		.if_empty = "no death or device yet",
		.count = count_events,
		.row = event_row,
	},
};

size_t pane_columns(const struct pane *pane, const struct top *top)
{
	size_t count = 0;

	while (pane->columns[count].title)
		count++;
	return pane == &panes[0] && !top->apps.any_usage ? SUBS : count;
}

char *panes_summary(const struct top *top)
{
	char uptime[VYOMA_DURATION_SIZE], rate[COUNT_TEXT];
	uint64_t lines = 0;
	size_t running = 0;

	for (size_t i = 0; i < top->apps.count; i++) {
		running += runs(&top->apps.items[i].status);
		lines += top->apps.items[i].lines_out;
	}
	vyoma_duration_text(uptime, secs_since(0));
	return vyoma_format(
		"%zu of %zu apps running, %s lines/s, vyomad %s, up %s", running, top->apps.count,
		top->apps.secs > 0 ? count_text(rate, apps_rate(&top->apps, lines)) : "-",
		top_daemon_word(top), uptime);
}

/* Looks at the box again, and puts the apps in their order. */
void panes_update(struct top *top)
{
	top_update(top);
	panes_sort(top);
}
