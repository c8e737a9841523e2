// SPDX-License-Identifier: MIT
/* Tables for people, and JSON for scripts. */

#include <linux/vyoma_text.h>
#include <stdarg.h>

#include "ctl/view/print.h"
#include "lib/base/text.h"
#include "lib/client/command.h"
#include "lib/client/endpoint.h"

#define COLUMNS_MAX 16

void table_row(struct vyoma_strings *table, const char *format, ...)
{
	__cleanup(freep) char *long_row = NULL;
	char row[256];
	va_list args;
	int len;

	/* vasprintf() costs far more, so it is only for the rows that need it. */
	va_start(args, format);
	len = vsnprintf(row, sizeof(row), format, args);
	va_end(args);
	if (len >= (int)sizeof(row)) {
		va_start(args, format);
		long_row = vyoma_need(vasprintf(&long_row, format, args) < 0 ? NULL : long_row);
		va_end(args);
	}
	vyoma_strings_add(table, long_row ?: row);
}

static void print_cell(const char *cell, size_t len, size_t width)
{
	fwrite_unlocked(cell, 1, len, stdout);
	for (; len < width; len++)
		putchar_unlocked(' ');
}

/* Prints @table, and empties it. */
void table_print(struct vyoma_strings *table)
{
	size_t widths[COLUMNS_MAX] = {};

	for (int printing = 0; printing <= 1; printing++) {
		for (size_t row = 0; row < table->count; row++) {
			const char *cell = table->items[row], *tab;

			for (int i = 0; i < COLUMNS_MAX && (tab = strchr(cell, '\t')); i++) {
				size_t len = tab - cell;

				if (printing)
					print_cell(cell, len, tab[1] ? widths[i] + 2 : 0);
				else if (len > widths[i])
					widths[i] = len;
				cell = tab + 1;
			}
			if (printing)
				puts(cell);
		}
	}
	vyoma_strings_clear(table);
}

char *cell_text(const char *text, size_t len)
{
	char *shown = vyoma_escape(text, len);

	for (char *tab = shown; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return shown;
}

void print_app_line(const char *text, size_t len)
{
	static int terminal = -1;
	__cleanup(freep) char *shown = NULL;

	if (terminal < 0)
		terminal = isatty(STDOUT_FILENO);
	if (terminal)
		shown = vyoma_escape(text, len);
	fwrite(shown ?: text, 1, shown ? strlen(shown) : len, stdout);
	putchar('\n');
}

/* "999", "1.2k", "45k", "6.7M". */
const char *count_text(char out[COUNT_TEXT], double count)
{
	static const char *const units[] = { "", "k", "M", "G", "T" };
	size_t unit = 0;

	for (; count >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		count /= 1000;
	snprintf(out, COUNT_TEXT, "%.*f%s", unit && count < 9.95, count, units[unit]);
	return out;
}

/* JSON has no way to hold bytes that are not UTF-8, so such text is escaped. */
json_t *json_text(const char *text, size_t len)
{
	__cleanup(freep) char *escaped = NULL;
	json_t *string = json_stringn(text, len);

	if (string)
		return string;
	escaped = vyoma_escape(text, len);
	return json_string(escaped);
}

json_t *json_number_if(bool known, uint64_t number)
{
	return known ? json_integer((json_int_t)number) : json_null();
}

json_t *json_strings(const struct vyoma_strings *list)
{
	json_t *array = json_array();

	for (size_t i = 0; i < list->count; i++)
		json_array_append_new(array, json_text(list->items[i], strlen(list->items[i])));
	return array;
}

uint32_t secs_since(uint64_t uptime_ns)
{
	return (vyoma_now_ms() - (int64_t)(uptime_ns / 1000000)) / 1000;
}

json_t *json_death(const struct vyoma_death *death)
{
	json_int_t ago = secs_since(death->uptime_ns);
	char addr[24];

	switch (death->how) {
	case VYOMA_HOW_KILLED:
		return json_pack("{s:s,s:o*,s:s,s:I}", "how", "killed", "signal",
				 death->signal ? json_integer(death->signal) : NULL, "by",
				 death->by, "secs_ago", ago);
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

/* Only ASCII comes out, so it is safe on a terminal too. */
static void print_and_free(json_t *value, size_t layout)
{
	json_dumpf(vyoma_need(value), stdout, layout | JSON_ENSURE_ASCII);
	putchar('\n');
	json_decref(value);
}

void json_print(json_t *value)
{
	print_and_free(value, JSON_INDENT(2));
}

void json_print_line(json_t *value)
{
	print_and_free(value, JSON_COMPACT);
}

bool wants_colour(void)
{
	return !*(getenv("NO_COLOR") ?: "");
}

int json_ask_on(int endpoint, json_t **answer, const struct vyoma_cmd *cmd, int64_t deadline)
{
	static struct vyoma_reply reply;
	int error = vyoma_ask_on(endpoint, cmd, &reply, deadline);

	*answer = error ? NULL : json_loads((char *)reply.body.data, 0, NULL);
	return error;
}

int json_ask(json_t **answer, const struct vyoma_cmd *cmd, int64_t deadline)
{
	__cleanup(closep) int endpoint = vyoma_endpoint_open();

	*answer = NULL;
	return endpoint < 0 ? endpoint : json_ask_on(endpoint, answer, cmd, deadline);
}
