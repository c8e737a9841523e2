// SPDX-License-Identifier: MIT
/* list and status: what the kernel knows of an app, and what the daemon adds. */

#include <linux/vyoma_link.h>
#include <linux/vyoma_text.h>

#include "ctl/commands/status.h"
#include "ctl/view/facts.h"
#include "ctl/view/link.h"
#include "ctl/view/logfile.h"
#include "ctl/view/print.h"
#include "ctl/view/request.h"
#include "ctl/view/usage.h"
#include "lib/base/problems.h"
#include "lib/base/text.h"
#include "lib/client/command.h"
#include "lib/client/endpoint.h"
#include "lib/config/boot.h"

#define LOG_LINES 5

struct report {
	struct vyoma_status app;
	struct vyoma_usage usage;
	json_t *unit; /* the daemon's description, if it has one */
	json_t *link; /* NULL for any other app */
	struct vyoma_strings log;
	struct vyoma_strings problems;
};

/* What the reports of one command share. */
struct survey {
	int endpoint;
	bool daemon_answers;
	json_t *troubled; /* the set of the names that have a problem; NULL if not looked up */
};

static struct survey survey_begin(void)
{
	return (struct survey){ .endpoint = must(vyoma_endpoint_open()), .daemon_answers = true };
}

static void survey_end(struct survey *survey)
{
	close(survey->endpoint);
	json_decref(survey->troubled);
}

/* One look at each kind's folder spares each app a look for a file of each kind. */
static json_t *find_troubled(void)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	json_t *set = json_object();

	for (int kind = 0; kind < VYOMA_PROBLEM_KINDS; kind++)
		vyoma_problem_names(kind, &names);
	for (size_t i = 0; i < names.count; i++)
		json_object_set_new_nocheck(set, names.items[i], json_true());
	return set;
}

static void report_clear(struct report *report)
{
	json_decref(report->unit);
	json_decref(report->link);
	vyoma_strings_clear(&report->log);
	vyoma_strings_clear(&report->problems);
}

static void add_problems_of_box(struct vyoma_strings *problems)
{
	__cleanup(freep) char *audit = vyoma_problem_get(VYOMA_PROBLEM_LOG, VYOMA_LOG_AUDIT);

	vyoma_problems_of(VYOMA_BOX, problems);
	if (audit)
		vyoma_strings_add(problems, audit);
}

/* Returns whether either of the two knows the name. */
static bool report_load(struct report *report, struct survey *survey, const char *name,
			bool in_full)
{
	struct vyoma_cmd cmd = { .op = VYOMA_OP_DESCRIBE };
	int error = vyoma_endpoint_status(survey->endpoint, name, &report->app);
	bool known = error != -ESRCH && !must(error);

	if (known && in_full)
		must(vyoma_endpoint_usage(survey->endpoint, name, &report->usage));
	if (in_full && !strcmp(name, VYOMA_LINK_NAME))
		report->link = link_look();
	if (survey->daemon_answers && !vyoma_parse_name(&cmd.name, name)) {
		error = json_ask_on(survey->endpoint, &report->unit, &cmd,
				    vyoma_deadline(DAEMON_PATIENCE_MS));
		survey->daemon_answers = !error || error == -ENOENT;
	}
	if (text_of(report->unit, "problem"))
		vyoma_strings_add(&report->problems, text_of(report->unit, "problem"));
	if (in_full && (report->unit || report->app.flags & VYOMA_APP_MANAGED)) {
		logfile_tail(name, LOG_LINES, &report->log);
		if (!survey->troubled || json_object_get(survey->troubled, name))
			vyoma_problems_of(name, &report->problems);
	}
	return known || report->unit;
}

bool is_known(const char *name)
{
	__cleanup(survey_end) struct survey survey = survey_begin();
	__cleanup(report_clear) struct report report = {};

	return report_load(&report, &survey, name, false);
}

/* "not-running=2 too-long=1", or "0". */
static char *drops_text(const __u64 *drops)
{
	char text[VYOMA_DROP_SLOTS * 40] = " 0", *out = text;

	for (int reason = 0; reason < VYOMA_DROP_SLOTS; reason++)
		if (drops[reason])
			out += sprintf(out, " %s=%llu", vyoma_drop_word(reason), drops[reason]);
	return vyoma_need(strdup(text + 1));
}

static json_t *drops_json(const __u64 *drops)
{
	json_t *counts = json_object();

	for (int reason = 0; reason < VYOMA_DROP_SLOTS; reason++)
		if (drops[reason])
			json_object_set_new(counts, vyoma_drop_word(reason),
					    json_integer((json_int_t)drops[reason]));
	return counts;
}

static json_t *report_json(const struct report *report)
{
	const struct vyoma_status *app = &report->app;
	const struct {
		const char *key;
		json_t *value;
	} fields[] = {
		{ "name", json_string(app->name) },
		{ "state", json_string(state_word(app, report->unit)) },
		{ "ready", json_boolean(app->state == VYOMA_STATE_READY) },
		{ "focused", json_boolean(app->marks & VYOMA_MARK_FOCUSED) },
		{ "pid", json_number_if(runs(app), app->pid) },
		{ "uptime_secs", json_number_if(runs(app), secs_since(app->started_ns)) },
		{ "restarts", json_integer(restarts(app)) },
		{ "memory", json_number_if(runs(app), memory_bytes(app, NULL)) },
		{ "lines_in", json_number_if(true, app->lines_in) },
		{ "lines_out", json_number_if(true, app->lines_out) },
		{ "dropped_in", drops_json(app->dropped_in) },
		{ "dropped_out", drops_json(app->dropped_out) },
		{ "inbox_used", json_integer(app->inbox_used) },
		{ "inbox_size", json_integer(app->inbox_size) },
		{ "waits_for", app->waits_for[0] ? json_string(app->waits_for) : json_null() },
		{ "deaths", json_integer(app->deaths) },
		{ "last_death", json_death(&app->death) },
		{ "problems", json_strings(&report->problems) },
		{ "log", json_strings(&report->log) },
	};
	json_t *object = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		json_object_set_new(object, fields[i].key, fields[i].value);
	usage_add_json(object, &report->usage);
	if (report->link)
		json_object_set(object, "link", report->link);
	json_object_update_missing(object, report->unit);
	return object;
}

static void print_heading(const struct report *report)
{
	const json_t *retry = json_object_get(report->unit, "retry_in_ms");
	const struct vyoma_status *app = &report->app;
	char time[VYOMA_DURATION_SIZE];

	printf("%s: %s", app->name, state_word(app, report->unit));
	vyoma_duration_text(time, secs_since(app->started_ns));
	if (runs(app))
		printf(", up %s, %s%s", time,
		       app->state == VYOMA_STATE_READY ? "ready" : "not ready yet",
		       app->marks & VYOMA_MARK_FOCUSED ? ", has the focus" : "");
	else if (retry)
		printf(", starts again in %.1fs", json_number_value(retry) / 1000);
	putchar('\n');
}

static void print_report(const struct report *report)
{
	const struct vyoma_status *app = &report->app;
	const char *policy = text_of(report->unit, "restart");
	const char *package = text_of(report->unit, "package");
	const json_t *device = json_object_get(report->unit, "device");
	__cleanup(freep) char *in = drops_text(app->dropped_in),
			      *out = drops_text(app->dropped_out);
	char time[VYOMA_DURATION_SIZE], death[VYOMA_DEATH_TEXT_SIZE];
	char used[VYOMA_SIZE_TEXT], size[VYOMA_SIZE_TEXT];
	struct vyoma_strings table = {};

	print_heading(report);
	if (report->link)
		link_add_rows(&table, report->link);
	if (runs(app)) {
		table_row(&table, "  pid\t%u", app->pid);
		table_row(&table, "  memory\t%s", vyoma_size_text(size, memory_bytes(app, NULL)));
	}
	if (package)
		table_row(&table, "  package\t%s %s", package,
			  text_of(report->unit, "version") ?: "");
	if (device)
		table_row(&table, "  device\t%s, as %s", text_of(device, "port"),
			  text_of(device, "node") ?: "no node");
	for (size_t i = 0; i < report->problems.count; i++)
		table_row(&table, "  problem\t%s", report->problems.items[i]);
	if (policy)
		table_row(&table, "  restarts\t%u (%s)", restarts(app), policy);
	if (app->deaths) {
		vyoma_duration_text(time, secs_since(app->death.uptime_ns));
		vyoma_death_text(death, &app->death, true);
		table_row(&table, "  last death\t%s, %s ago (%u in all)", death, time, app->deaths);
	}
	if (runs(app) || app->marks & VYOMA_MARK_HELD)
		table_row(&table, "  inbox\t%s of %s%s", vyoma_size_text(used, app->inbox_used),
			  vyoma_size_text(size, app->inbox_size), runs(app) ? "" : ", held");
	table_row(&table, "  lines in\t%llu, dropped %s", app->lines_in, in);
	table_row(&table, "  lines out\t%llu, dropped %s", app->lines_out, out);
	usage_add_rows(&table, &report->usage);
	if (app->waits_for[0])
		table_row(&table, "  waits for\t%s", app->waits_for);
	table_print(&table);
	for (size_t i = 0; i < report->log.count; i++)
		printf("%s  %s\n", i ? "" : "\n", report->log.items[i]);
}

static void add_row(struct vyoma_strings *table, const struct vyoma_status *app)
{
	char time[VYOMA_DURATION_SIZE];

	vyoma_duration_text(time, secs_since(app->started_ns));
	table_row(table, "%s\t%u\t%s\t%s\t%u\t%llu\t%llu\t%llu", app->name, app->pid,
		  app->state == VYOMA_STATE_READY ? "yes" : "no", time, restarts(app),
		  app->lines_in, app->lines_out, dropped(app));
}

/* Sorted. A name that both the kernel and the daemon know is there twice. */
static void collect(struct survey *survey, struct vyoma_strings *names, bool running_only)
{
	struct vyoma_status app = {};

	while (must(vyoma_endpoint_next(survey->endpoint, &app)))
		if (!running_only || runs(&app))
			vyoma_strings_add(names, app.name);
	if (!running_only)
		survey->daemon_answers = !vyoma_ask_list(VYOMA_OP_CONFIGURED, names,
							 vyoma_deadline(DAEMON_PATIENCE_MS));
	vyoma_strings_sort(names);
}

static int report_all(const struct request *req, bool in_full)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {}, table = {}, box = {};
	__cleanup(survey_end) struct survey survey = survey_begin();
	json_auto_t *list = json_array();
	bool json = req->options & OPT_JSON;

	survey.daemon_answers = json;
	survey.troubled = json || in_full ? find_troubled() : NULL;
	collect(&survey, &names, !in_full);
	add_problems_of_box(&box);
	for (size_t i = 0; in_full && !json && i < box.count; i++)
		printf("problem: %s\n%s", box.items[i], i + 1 == box.count ? "\n" : "");
	table_row(&table, "NAME\tPID\tREADY\tUPTIME\tRESTARTS\tIN\tOUT\tDROPPED");
	for (size_t i = 0; i < names.count; i++) {
		__cleanup(report_clear) struct report report = {};

		if ((i && !strcmp(names.items[i - 1], names.items[i])) ||
		    !report_load(&report, &survey, names.items[i], json || in_full) ||
		    !(in_full || runs(&report.app)))
			continue;
		if (json) {
			for (size_t j = 0; j < box.count; j++)
				vyoma_strings_add(&report.problems, box.items[j]);
			json_array_append_new(list, report_json(&report));
		} else if (in_full) {
			fputs(i ? "\n" : "", stdout);
			print_report(&report);
		} else {
			add_row(&table, &report.app);
		}
	}
	if (json)
		json_print(json_incref(list));
	else if (!in_full)
		table_print(&table);
	return 0;
}

int ctl_list(const struct request *req)
{
	return report_all(req, false);
}

/* A [link] with a mistake makes no app, and whoever asks for the link is to hear of the mistake. */
static void refuse_unknown(const char *name)
{
	__cleanup(freep) char *mistake = vyoma_problem_get(VYOMA_PROBLEM_CONFIG, VYOMA_BOX);

	if (strcmp(name, VYOMA_LINK_NAME) != 0)
		errx(EXIT_UNKNOWN, "no app is called %s: see 'vyomactl status'", name);
	if (mistake)
		errx(EXIT_UNKNOWN, "no app is called link, and the config has a mistake: %s",
		     mistake);
	errx(EXIT_UNKNOWN, "no app is called link: add [link] to boot.toml, and reload");
}

static int report_one(const struct request *req)
{
	struct vyoma_name name = name_arg(req, 0);
	__cleanup(survey_end) struct survey survey = survey_begin();
	__cleanup(report_clear) struct report report = {};

	if (!report_load(&report, &survey, name.text, true))
		refuse_unknown(name.text);
	add_problems_of_box(&report.problems);
	if (req->options & OPT_JSON)
		json_print(report_json(&report));
	else
		print_report(&report);
	return runs(&report.app) ? 0 : EXIT_NOT_RUNNING;
}

int ctl_status(const struct request *req)
{
	return req->arg_count ? report_one(req) : report_all(req, true);
}
