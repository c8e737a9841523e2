/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_PRINT_H
#define VYOMACTL_VIEW_PRINT_H

#include "ctl/view/request.h"

/* Rows of cells, which tabs divide, to be printed in aligned columns. */
__printf(2, 3) void table_row(struct vyoma_strings *table, const char *format, ...);
void table_print(struct vyoma_strings *table);

/* Returns @text as a cell that is safe to show and has no tabs, to be freed. */
char *cell_text(const char *text, size_t len);

/* Prints an app's text and a newline: escaped on a terminal, and else byte for byte. */
void print_app_line(const char *text, size_t len);

/* Unless NO_COLOR is set, and not empty. */
bool wants_colour(void);

#define COUNT_TEXT 16

const char *count_text(char out[COUNT_TEXT], double count);

/* Returns NULL unless the member is a string. */
static inline const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

json_t *json_text(const char *text, size_t len);
json_t *json_number_if(bool known, uint64_t number);
json_t *json_strings(const struct vyoma_strings *list);
json_t *json_death(const struct vyoma_death *death);
void json_print(json_t *value);
void json_print_line(json_t *value);

/* Leaves the daemon's answer in *@answer, or NULL if it fails. */
int json_ask(json_t **answer, const struct vyoma_cmd *cmd, int64_t deadline);
int json_ask_on(int endpoint, json_t **answer, const struct vyoma_cmd *cmd, int64_t deadline);

uint32_t secs_since(uint64_t uptime_ns);

#endif
