// SPDX-License-Identifier: MIT
/* fleet status: a row for each box, and then a line for each thing that needs a look. */

#include <linux/vyoma_text.h>
#include <time.h>

#include "ctl/view/print.h"
#include "fleet/operator/boxes.h"
#include "fleet/operator/session.h"
#include "fleet/operator/status.h"
#include "lib/base/text.h"

#define TIME_SIZE 32

static const char *const presences[] = {
	[BOX_UNKNOWN] = "unknown",
	[BOX_OFFLINE] = "offline",
	[BOX_SILENT] = "silent",
	[BOX_ONLINE] = "online",
};

static const char *since_text(char out[TIME_SIZE], const struct box *box, bool json)
{
	struct tm parts;

	if (!box->since)
		return NULL;
	if (json)
		strftime(out, TIME_SIZE, "%FT%TZ", gmtime_r(&box->since, &parts));
	else
		strftime(out, TIME_SIZE, "%F %T", localtime_r(&box->since, &parts));
	return out;
}

static json_t *upgrades_json(const struct box *box)
{
	json_t *all = json_object(), *value;
	struct upgrade_record record;
	const char *package;

	json_object_foreach(box->status.upgrades, package, value) {
		record_unpack(&record, value);
		json_object_set_new(all, package,
				    json_pack("{s:s,s:s,s:s}", "version", record.version, "state",
					      upgrade_states[record.state], "detail",
					      record.detail));
	}
	return all;
}

static json_t *transfer_json(const struct transfer *transfer)
{
	if (!transfer->size)
		return json_null();
	return json_pack("{s:i,s:i,s:s?}", "received", transfer->received, "size", transfer->size,
			 "problem", *transfer->problem ? transfer->problem : NULL);
}

static json_t *box_json(const struct box *box)
{
	const struct box_status *status = &box->status;
	char since[TIME_SIZE];

	return json_pack("{s:s,s:s,s:s?,s:s?,s:o,s:o,s:o,s:o,s:o,s:o,s:o,s:s?,s:s?}", "box",
			 box->name, "state", presences[box->presence], "since",
			 since_text(since, box, true), "release",
			 box->has_status ? status->release : NULL, "running",
			 json_number_if(box->has_status, status->running), "down",
			 json_incref(status->down) ?: json_array(), "problems",
			 json_incref(status->problems) ?: json_array(), "packages",
			 json_incref(status->packages) ?: json_object(), "upgrades",
			 upgrades_json(box), "transfer", transfer_json(&box->transfer), "refused",
			 json_number_if(box->has_status, status->refused), "last_refusal",
			 *status->last_refusal ? status->last_refusal : NULL, "unreadable",
			 *box->flaw ? box->flaw : NULL);
}

static void add_row(struct vyoma_strings *table, const struct box *box)
{
	const struct box_status *status = &box->status;
	__cleanup(freep) char *packages = NULL;
	char since[TIME_SIZE], apps[32] = "-";
	const char *name;
	json_t *version;
	size_t len;
	FILE *out = vyoma_need(open_memstream(&packages, &len));

	json_object_foreach(status->packages, name, version)
		fprintf(out, "%s%s %s", ftell(out) ? ", " : "", name, json_string_value(version));
	fclose(out);
	if (box->has_status)
		snprintf(apps, sizeof(apps), "%u/%zu", status->running,
			 status->running + json_array_size(status->down));
	table_row(table, "%s\t%s\t%s\t%s\t%s", box->name, presences[box->presence],
		  since_text(since, box, false) ?: "-", apps, len ? packages : "-");
}

static void note_upgrades(struct vyoma_strings *notes, const struct box *box)
{
	char received[VYOMA_SIZE_TEXT], size[VYOMA_SIZE_TEXT];
	struct upgrade_record record;
	const char *package;
	json_t *value;

	json_object_foreach(box->status.upgrades, package, value) {
		const char *installed = text_of(box->status.packages, package);

		record_unpack(&record, value);
		if (record.state != UPGRADE_DONE && installed &&
		    strcmp(installed, record.version) != 0)
			table_row(notes, "%s: upgrade to %s %s %s%s%s", box->name, package,
				  record.version, upgrade_states[record.state],
				  *record.detail ? ": " : "", record.detail);
	}
	if (*box->transfer.problem)
		table_row(notes, "%s: cannot fetch a package: %s", box->name,
			  box->transfer.problem);
	else if (box->transfer.size)
		table_row(notes, "%s: has fetched %s of a package of %s", box->name,
			  vyoma_size_text(received, box->transfer.received),
			  vyoma_size_text(size, box->transfer.size));
}

static void add_notes(struct vyoma_strings *notes, const struct box *box)
{
	const struct box_status *status = &box->status;
	json_t *item;
	size_t i;

	if (box->presence == BOX_UNKNOWN)
		table_row(
			notes,
			"%s: the broker has no word of it: check its link, its fleet_key and the broker's rule",
			box->name);
	if (*box->flaw)
		table_row(notes, "%s: its status cannot be read: %s", box->name, box->flaw);
	else if (box->presence == BOX_SILENT)
		table_row(notes,
			  "%s: it has not answered in time, so its line or its vyomad may be down",
			  box->name);
	json_array_foreach(status->down, i, item)
		table_row(notes, "%s: %s is not running", box->name, json_string_value(item));
	json_array_foreach(status->problems, i, item)
		table_row(notes, "%s: %s", box->name, json_string_value(item));
	note_upgrades(notes, box);
	if (status->refused)
		table_row(notes,
			  "%s: has refused %u of the commands since it booted, the last because %s",
			  box->name, status->refused, status->last_refusal);
}

static void print_text(void)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings table = {}, notes = {};

	table_row(&table, "BOX\tSTATE\tSINCE\tAPPS\tPACKAGES");
	for (size_t i = 0; i < box_count; i++) {
		add_row(&table, &boxes[i]);
		add_notes(&notes, &boxes[i]);
	}
	table_print(&table);
	for (size_t i = 0; i < notes.count; i++)
		printf("%s%s\n", i ? "" : "\n", notes.items[i]);
}

static void print_json(void)
{
	json_t *list = json_array();

	for (size_t i = 0; i < box_count; i++)
		json_array_append_new(list, vyoma_need(box_json(&boxes[i])));
	json_print(list);
}

int fleet_status(const struct settings *settings, const struct options *options)
{
	int64_t deadline = vyoma_now_ms() + options->timeout_ms;
	static struct vyoma_strings named;

	for (int i = 0; i < options->arg_count; i++)
		if (add_box_name(&named, options->args[i]))
			errx(EXIT_USAGE, "%s", vyoma_error());
	boxes_init(named.count ? &named : &settings->boxes, NULL);
	must(session_start(&settings->link, options->timeout_ms) ?: boxes_survey(deadline));
	if (options->json)
		print_json();
	else
		print_text();
	for (size_t i = 0; i < named.count; i++)
		if (boxes[i].presence != BOX_ONLINE)
			return EXIT_OFFLINE;
	return 0;
}
