// SPDX-License-Identifier: MIT
/* Gathers what top shows. panes.c makes tables of that, and screen.c shows them. */

#include "ctl/top/model.h"
#include "ctl/view/apps.h"
#include "ctl/view/devices.h"
#include "ctl/view/link.h"
#include "ctl/view/print.h"
#include "ctl/view/traffic.h"

#define EVENTS_FILE "/sys/kernel/vyoma/events"
#define EVENTS_SHOWN 100

/* Finding their nodes is a walk of sysfs, and most changes to devices come with an event. */
#define DEVICES_MS 5000

/* Takes "SEQ UPTIME KIND NAME REST" apart. */
static json_t *event_json(char *line)
{
	double uptime = strtod(line + strcspn(line, " "), &line);
	const char *kind = strtok_r(line, " ", &line), *name = strtok_r(NULL, " \n", &line);

	return json_pack("{s:I,s:s,s:s,s:o}", "secs_ago",
			 (json_int_t)secs_since((uint64_t)(uptime * 1e9)), "event", kind, "name",
			 name, "text", json_text(line, strcspn(line, "\n")));
}

static bool is_of_death_or_device(const char *line)
{
	char kind[16];

	return sscanf(line, "%*s %*s %15s", kind) == 1 && strcmp(kind, "spawn") != 0 &&
	       strcmp(kind, "drop") != 0 && strcmp(kind, "stall") != 0;
}

/* Returns whether there is a new one. */
static bool read_events(struct top *top)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings lines = {};
	__cleanup(freep) char *line = NULL;
	FILE *file = fopen(EVENTS_FILE, "re");
	uint64_t before = top->last_event;
	size_t size = 0;

	if (!file)
		err(EXIT_FAILURE, "cannot read " EVENTS_FILE);
	while (getline(&line, &size, file) > 0)
		if (is_of_death_or_device(line))
			vyoma_strings_add(&lines, line);
	fclose(file);

	if (lines.count)
		top->last_event = strtoull(lines.items[lines.count - 1], NULL, 10);
	json_array_clear(top->events);
	for (size_t i = 1; i <= lines.count && i <= EVENTS_SHOWN; i++)
		json_array_append_new(top->events, event_json(lines.items[lines.count - i]));
	return top->last_event != before;
}

void top_update(struct top *top)
{
	struct apps *apps = &top->apps;
	int daemon_error = apps->daemon_error;

	apps_look(apps);
	json_decref(top->link);
	top->link = link_look();
	if (top->traffic.pairs)
		traffic_tally(&top->traffic, apps);
	else
		traffic_start(&top->traffic);
	if (read_events(top) || daemon_error != apps->daemon_error ||
	    !vyoma_ms_until(top->devices_due)) {
		json_decref(top->devices);
		top->devices = devices_json(!apps->daemon_error, vyoma_deadline(apps->patience_ms));
		top->devices_due = vyoma_deadline(DEVICES_MS);
	}
}

const char *top_daemon_word(const struct top *top)
{
	if (!top->apps.daemon_error)
		return "running";
	return top->apps.daemon_error == -ENOTCONN ? "not running" : "not answering";
}

void top_clear(struct top *top)
{
	apps_clear(&top->apps);
	traffic_clear(&top->traffic);
	json_decref(top->devices);
	json_decref(top->link);
	json_decref(top->events);
	free(top->order);
}
