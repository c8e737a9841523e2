// SPDX-License-Identifier: MIT
/* top: the whole box, each second; on a screen, as text, or as JSON. */

#include "ctl/top/model.h"
#include "ctl/top/panes.h"
#include "ctl/top/screen.h"
#include "ctl/top/top.h"
#include "ctl/view/apps.h"
#include "ctl/view/facts.h"
#include "ctl/view/link.h"
#include "ctl/view/print.h"
#include "ctl/view/traffic.h"
#include "ctl/view/usage.h"

/* A daemon that hangs must not freeze the keys. */
#define SCREEN_PATIENCE_MS 500

static json_t *rate_json(const struct top *top, uint64_t lines)
{
	return json_integer((json_int_t)(apps_rate(&top->apps, lines) + 0.5));
}

static json_t *app_json(struct top *top, struct app *app)
{
	const struct vyoma_status *status = &app->status;

	return json_pack("{s:s,s:s,s:b,s:o,s:o,s:I,s:o,s:o,s:o,s:I,s:I,s:I,s:s?}", "name",
			 status->name, "state", app_state(&top->apps, app), "ready",
			 status->state == VYOMA_STATE_READY, "pid",
			 json_number_if(runs(status), status->pid), "uptime_secs",
			 json_number_if(runs(status), secs_since(status->started_ns)), "restarts",
			 (json_int_t)restarts(status), "memory",
			 json_number_if(runs(status), app_memory(app)), "in_per_sec",
			 rate_json(top, app->lines_in), "out_per_sec",
			 rate_json(top, app->lines_out), "dropped", (json_int_t)dropped(status),
			 "inbox_used", (json_int_t)status->inbox_used, "inbox_size",
			 (json_int_t)status->inbox_size, "waits_for",
			 status->waits_for[0] ? status->waits_for : NULL);
}

static void print_json(struct top *top)
{
	json_t *apps = json_array(), *talk = json_array();

	for (size_t i = 0; i < top->apps.count; i++) {
		json_t *app = app_json(top, &top->apps.items[i]);

		usage_add_json(app, &top->apps.items[i].usage);
		json_array_append_new(apps, app);
	}
	for (size_t i = 0; i < top->traffic.count; i++) {
		const struct pair *pair = &top->traffic.pairs[i];

		json_array_append_new(
			talk, json_pack("{s:s,s:s,s:o,s:I,s:I}", "from", pair->from, "to", pair->to,
					"per_sec", rate_json(top, pair->lines), "lines",
					(json_int_t)pair->total, "secs_ago",
					(json_int_t)((vyoma_now_ms() - pair->heard_ms) / 1000)));
	}
	json_print_line(json_pack("{s:s,s:o,s:b,s:o,s:O,s:O,s:O*}", "daemon", top_daemon_word(top),
				  "apps", apps, "sampled", top->traffic.sampled, "talk", talk,
				  "devices", top->devices, "events", top->events, "link",
				  top->link));
}

/* Empties @cells. */
static void add_cells(struct vyoma_strings *table, struct vyoma_strings *cells)
{
	__cleanup(freep) char *row = NULL;
	size_t len;
	FILE *out = vyoma_need(open_memstream(&row, &len));

	for (size_t i = 0; i < cells->count; i++)
		fprintf(out, i ? "\t%s" : "%s", cells->items[i]);
	fclose(out);
	vyoma_strings_add(table, vyoma_need(row));
	vyoma_strings_clear(cells);
}

static void print_text(struct top *top)
{
	__cleanup(freep) char *summary = panes_summary(top);
	__cleanup(freep) char *link = top->link ? link_summary(top->link) : NULL;

	puts(summary);
	if (link)
		puts(link);
	for (const struct pane *pane = panes; pane < panes + PANES; pane++) {
		struct vyoma_strings table = {}, cells = {};

		for (size_t i = 0; i < pane_columns(pane, top); i++)
			vyoma_strings_add(&cells, pane->columns[i].title);
		add_cells(&table, &cells);
		for (size_t i = 0; i < pane->count(top); i++) {
			pane->row(top, i, &cells);
			add_cells(&table, &cells);
		}
		putchar('\n');
		table_print(&table);
		if (pane->note && pane->note(top))
			puts(pane->note(top));
		if (!pane->count(top))
			puts(pane->if_empty);
	}
}

int ctl_top(const struct request *req)
{
	__cleanup(top_clear) struct top top = { .events = json_array() };
	bool json = req->options & OPT_JSON;
	bool live = !json && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
	int64_t due;

	top.apps.patience_ms = live ? SCREEN_PATIENCE_MS : DAEMON_PATIENCE_MS;
	panes_update(&top);
	if (live && screen_run(&top, req->deadline))
		return 0;

	for (;;) {
		for (due = vyoma_deadline(ROUND_MS); vyoma_ms_until(due);)
			traffic_listen(&top.traffic, -1, due);
		panes_update(&top);
		if (json)
			print_json(&top);
		else
			print_text(&top);
		if (!(req->options & OPT_TIMEOUT) || !vyoma_ms_until(req->deadline))
			return 0;
		if ((!json && putchar('\n') == EOF) || fflush(stdout))
			err(EXIT_FAILURE, "cannot write the output");
	}
}
