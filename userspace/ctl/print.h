/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_PRINT_H
#define VYOMA_PRINT_H

#include "ctl.h"

/* Rows of cells, which tabs divide, to be printed in aligned columns. */
__printf(2, 3) void table_row(struct vyoma_strings *table, const char *format, ...);
void table_print(struct vyoma_strings *table);

json_t *json_text(const char *text, size_t len);
void json_print(json_t *value);

#endif
