// SPDX-License-Identifier: MIT
/* What the link says of itself, as every report shows it. */

#include <linux/vyoma_link.h>
#include <linux/vyoma_text.h>

#include "ctl/view/facts.h"
#include "ctl/view/link.h"
#include "ctl/view/link_file.h"
#include "ctl/view/print.h"
#include "lib/base/paths.h"
#include "lib/base/text.h"
#include "lib/client/endpoint.h"

json_t *link_look(void)
{
	__cleanup(closep) int endpoint = -1;
	struct vyoma_status app;

	/* The daemon keeps this folder for as long as the config has [link]. */
	if (access(VYOMA_LINK_RUN_DIR, F_OK))
		return NULL;
	endpoint = must(vyoma_endpoint_open());
	vyoma_endpoint_status(endpoint, VYOMA_LINK_NAME, &app);
	return link_file_read(VYOMA_LINK_RUN_DIR,
			      runs(&app) && app.flags & VYOMA_APP_LINK ?
				      (int64_t)(app.started_ns / 1000000) :
				      VYOMA_NEVER,
			      vyoma_now_ms());
}

static bool is_up(const json_t *link)
{
	return json_is_true(json_object_get(link, "up"));
}

bool link_is_well(const json_t *link)
{
	return is_up(link) && !text_of(link, "cause");
}

uint64_t link_dropped(const json_t *link)
{
	const char *reason;
	uint64_t sum = 0;
	json_t *count;

	json_object_foreach(json_object_get(link, "dropped"), reason, count)
		sum += json_integer_value(count);
	return sum;
}

/* Prints @words and the time, if that is known. */
static void put_time(FILE *out, const char *words, const json_t *secs)
{
	char time[VYOMA_DURATION_SIZE];

	vyoma_duration_text(time, json_integer_value(secs));
	if (json_is_integer(secs))
		fprintf(out, "%s %s", words, time);
}

static void put_state(FILE *out, const json_t *link)
{
	fputs(is_up(link) ? "up" : "down", out);
	put_time(out, " for", json_object_get(link, "for_secs"));
	if (text_of(link, "cause"))
		fprintf(out, " (%s)", text_of(link, "cause"));
}

static void put_waiting(FILE *out, const json_t *link)
{
	const json_t *waiting = json_object_get(link, "waiting");
	json_int_t lines = json_integer_value(waiting);
	char size[VYOMA_SIZE_TEXT];

	if (!lines) {
		fputs(json_is_integer(waiting) ? "nothing waiting" : "spool not known", out);
		return;
	}
	fprintf(out, "%lld line%s waiting in %s", lines, lines == 1 ? "" : "s",
		vyoma_size_text(size, json_integer_value(json_object_get(link, "waiting_bytes"))));
	put_time(out, ", the oldest for", json_object_get(link, "oldest_secs"));
}

/* "sent=12 received=3", or "0". */
static void put_counts(FILE *out, const json_t *counts)
{
	const char *name, *space = "";
	json_t *count;

	json_object_foreach((json_t *)counts, name, count) {
		fprintf(out, "%s%s=%lld", space, name, json_integer_value(count));
		space = " ";
	}
	if (!*space)
		fputc('0', out);
}

static void put_summary(FILE *out, const json_t *link)
{
	char count[COUNT_TEXT];

	fputs("link ", out);
	put_state(out, link);
	fputs(", ", out);
	put_waiting(out, link);
	fprintf(out, ", %s dropped", count_text(count, (double)link_dropped(link)));
}

static char *text_by(void (*put)(FILE *out, const json_t *value), const json_t *value)
{
	char *text = NULL;
	size_t len;
	FILE *out = vyoma_need(open_memstream(&text, &len));

	put(out, value);
	fclose(out);
	return vyoma_need(text);
}

void link_add_rows(struct vyoma_strings *table, const json_t *link)
{
	__cleanup(freep) char *state = text_by(put_state, link);
	__cleanup(freep) char *waiting = text_by(put_waiting, link);
	__cleanup(freep) char *counts = text_by(put_counts, json_object_get(link, "counts"));
	__cleanup(freep) char *dropped = text_by(put_counts, json_object_get(link, "dropped"));
	const char *detail = text_of(link, "detail");

	table_row(table, "  connection\t%s%s%s", state, detail ? ": " : "", detail ?: "");
	table_row(table, "  spool\t%s", waiting);
	table_row(table, "  link counts\t%s", counts);
	table_row(table, "  link drops\t%s", dropped);
}

char *link_summary(const json_t *link)
{
	return text_by(put_summary, link);
}
