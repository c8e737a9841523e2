// SPDX-License-Identifier: MIT
/* list and status. */

#include <errno.h>
#include <linux/vyoma_text.h>

#include "endpoint.h"
#include "print.h"
#include "text.h"

static const char *state_word(const struct vyoma_status *app)
{
	return app->state == VYOMA_STATE_GONE ? "dead" : "running";
}

static uint32_t secs_since(uint64_t uptime_ns)
{
	return (vyoma_now_ms() - (int64_t)(uptime_ns / 1000000)) / 1000;
}

static uint64_t resident_bytes(uint32_t pid)
{
	__cleanup(freep) char *path = vyoma_format("/proc/%u/statm", pid);
	FILE *file = fopen(path, "re");
	char text[128] = "";

	if (!file)
		return 0;
	if (!fgets(text, sizeof(text), file))
		text[0] = '\0';
	fclose(file);
	return strtoull(text + strcspn(text, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static __u64 total(const __u64 *drops)
{
	__u64 sum = 0;

	for (int reason = 0; reason < VYOMA_DROP_SLOTS; reason++)
		sum += drops[reason];
	return sum;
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

static json_t *death_json(const struct vyoma_death *death)
{
	json_int_t ago = secs_since(death->uptime_ns);
	char addr[24];

	switch (death->how) {
	case VYOMA_HOW_KILLED:
		return json_pack("{s:s,s:i,s:s,s:I}", "how", "killed", "signal", death->signal,
				 "by", death->by, "secs_ago", ago);
	case VYOMA_HOW_FAULT:
		snprintf(addr, sizeof(addr), "0x%llx", death->addr);
		return json_pack("{s:s,s:s,s:s,s:I}", "how", "fault", "kind",
				 vyoma_fault_word(death->kind), "addr", addr, "secs_ago", ago);
	case VYOMA_HOW_EXITED:
		return json_pack("{s:s,s:i,s:I}", "how", "exited", "status", death->status,
				 "secs_ago", ago);
	default:
		return json_null();
	}
}

static json_t *number_if(bool known, uint64_t number)
{
	return known ? json_integer((json_int_t)number) : json_null();
}

static json_t *app_json(const struct vyoma_status *app)
{
	bool running = app->state != VYOMA_STATE_GONE;
	const struct {
		const char *key;
		json_t *value;
	} fields[] = {
		{ "name", json_string(app->name) },
		{ "state", json_string(state_word(app)) },
		{ "ready", json_boolean(app->state == VYOMA_STATE_READY) },
		{ "pid", number_if(running, app->pid) },
		{ "uptime_secs", number_if(running, secs_since(app->started_ns)) },
		{ "memory", number_if(running, resident_bytes(app->pid)) },
		{ "lines_in", number_if(true, app->lines_in) },
		{ "lines_out", number_if(true, app->lines_out) },
		{ "dropped_in", drops_json(app->dropped_in) },
		{ "dropped_out", drops_json(app->dropped_out) },
		{ "inbox_used", json_integer(app->inbox_used) },
		{ "inbox_size", json_integer(app->inbox_size) },
		{ "waits_for", app->waits_for[0] ? json_string(app->waits_for) : json_null() },
		{ "deaths", json_integer(app->deaths) },
		{ "last_death", death_json(&app->death) },
	};
	json_t *object = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		json_object_set_new(object, fields[i].key, fields[i].value);
	return object;
}

static void print_app(const struct vyoma_status *app)
{
	__cleanup(freep) char *in = drops_text(app->dropped_in),
			      *out = drops_text(app->dropped_out);
	char time[VYOMA_DURATION_SIZE], death[VYOMA_DEATH_TEXT_SIZE];
	char used[VYOMA_SIZE_TEXT], size[VYOMA_SIZE_TEXT];
	struct vyoma_strings table = {};

	if (app->state == VYOMA_STATE_GONE) {
		printf("%s: dead\n", app->name);
	} else {
		vyoma_duration_text(time, secs_since(app->started_ns));
		printf("%s: running for %s, %s\n", app->name, time,
		       app->state == VYOMA_STATE_READY ? "ready" : "not ready yet");
		table_row(&table, "  pid\t%u", app->pid);
		table_row(&table, "  memory\t%s", vyoma_size_text(size, resident_bytes(app->pid)));
		table_row(&table, "  inbox\t%s of %s", vyoma_size_text(used, app->inbox_used),
			  vyoma_size_text(size, app->inbox_size));
	}
	table_row(&table, "  lines in\t%llu, dropped %s", app->lines_in, in);
	table_row(&table, "  lines out\t%llu, dropped %s", app->lines_out, out);
	if (app->waits_for[0])
		table_row(&table, "  waits for\t%s", app->waits_for);
	if (app->deaths) {
		vyoma_duration_text(time, secs_since(app->death.uptime_ns));
		vyoma_death_text(death, &app->death, true);
		table_row(&table, "  last death\t%s, %s ago (%u in all)", death, time, app->deaths);
	}
	table_print(&table);
}

static void add_row(struct vyoma_strings *table, const struct vyoma_status *app)
{
	char time[VYOMA_DURATION_SIZE];

	vyoma_duration_text(time, secs_since(app->started_ns));
	table_row(table, "%s\t%u\t%s\t%s\t%llu\t%llu\t%llu", app->name, app->pid,
		  app->state == VYOMA_STATE_READY ? "yes" : "no", time, app->lines_in,
		  app->lines_out, total(app->dropped_in) + total(app->dropped_out));
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct vyoma_status *)a)->name,
		      ((const struct vyoma_status *)b)->name);
}

/* Returns the apps in the order of their names, to be freed. */
static struct vyoma_status *collect(bool dead_too, size_t *count)
{
	__cleanup(closep) int endpoint = must(vyoma_endpoint_open());
	struct vyoma_status app = {}, *apps = NULL;
	FILE *out = vyoma_need(open_memstream((char **)&apps, count));

	while (must(vyoma_endpoint_next(endpoint, &app)))
		if (dead_too || app.state != VYOMA_STATE_GONE)
			fwrite(&app, sizeof(app), 1, out);
	fclose(out);
	*count /= sizeof(app);
	qsort(vyoma_need(apps), *count, sizeof(app), by_name);
	return apps;
}

static int report_all(const struct request *req, bool in_full)
{
	size_t count;
	__cleanup(freep) struct vyoma_status *apps = collect(in_full, &count);
	struct vyoma_strings table = {};

	if (req->options & OPT_JSON) {
		json_t *list = json_array();

		for (size_t i = 0; i < count; i++)
			json_array_append_new(list, app_json(&apps[i]));
		json_print(list);
	} else if (in_full) {
		for (size_t i = 0; i < count; i++) {
			if (i)
				putchar('\n');
			print_app(&apps[i]);
		}
	} else {
		table_row(&table, "NAME\tPID\tREADY\tUPTIME\tIN\tOUT\tDROPPED");
		for (size_t i = 0; i < count; i++)
			add_row(&table, &apps[i]);
		table_print(&table);
	}
	return 0;
}

int ctl_list(const struct request *req)
{
	return report_all(req, false);
}

int ctl_status(const struct request *req)
{
	struct vyoma_status app;
	struct vyoma_name name;
	int error;

	if (!req->arg_count)
		return report_all(req, true);
	name = name_arg(req, 0);
	error = vyoma_endpoint_status(must(vyoma_endpoint_open()), name.text, &app);
	if (error == -ESRCH)
		errx(EXIT_UNKNOWN, "%s", vyoma_error());
	must(error);
	if (req->options & OPT_JSON)
		json_print(app_json(&app));
	else
		print_app(&app);
	return app.state == VYOMA_STATE_GONE ? EXIT_NOT_RUNNING : 0;
}
