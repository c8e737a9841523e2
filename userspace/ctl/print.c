// SPDX-License-Identifier: MIT
/* Tables for people, and JSON for scripts. */

#include <stdarg.h>

#include "print.h"
#include "text.h"

#define COLUMNS_MAX 16

void table_row(struct vyoma_strings *table, const char *format, ...)
{
	__cleanup(freep) char *row = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&row, format, args) < 0)
		row = NULL;
	va_end(args);
	vyoma_strings_add(table, vyoma_need(row));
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
					printf("%-*.*s", tab[1] ? (int)widths[i] + 2 : 0, (int)len,
					       cell);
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

/* Prints @value, and frees it. Only ASCII comes out, so it is safe on a terminal too. */
void json_print(json_t *value)
{
	json_dumpf(vyoma_need(value), stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
	putchar('\n');
	json_decref(value);
}
