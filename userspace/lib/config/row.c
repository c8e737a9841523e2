// SPDX-License-Identifier: MIT
/* A row of boot.toml, once it has been read. */

#include "lib/config/boot.h"

struct vyoma_row *vyoma_row_new(enum vyoma_row_kind kind)
{
	struct vyoma_row *row = vyoma_need(malloc(sizeof(*row)));

	*row = (struct vyoma_row){
		.refs = 1,
		.kind = kind,
		.autostart = true,
		.ready_ms = 30000,
		.stop_ms = 5000,
		.handover_ms = 5000,
		.trial_ms = 10000,
	};
	if (kind != VYOMA_ROW_APP)
		vyoma_driver_defaults(row);
	return row;
}

struct vyoma_row *vyoma_row_of_package(const struct vyoma_name *package)
{
	struct vyoma_row *row = vyoma_row_new(VYOMA_ROW_APP);

	row->package = row->spec.name = *package;
	return row;
}

struct vyoma_row *vyoma_row_get(struct vyoma_row *row)
{
	row->refs++;
	return row;
}

void vyoma_row_put(struct vyoma_row *row)
{
	if (!row || --row->refs)
		return;
	vyoma_spec_clear(&row->spec);
	vyoma_grants_clear(&row->grants);
	vyoma_match_clear(&row->match);
	vyoma_strings_clear(&row->after);
	free(row->file);
	free(row->why);
	free(row->manifest);
	free(row->box);
	free(row->fleet_key);
	free(row);
}

int vyoma_row_compare(const void *a, const void *b)
{
	const struct vyoma_row *const *x = a, *const *y = b;

	if (vyoma_row_is_link(*x) != vyoma_row_is_link(*y))
		return vyoma_row_is_link(*x) ? -1 : 1;
	if ((*x)->file_index != (*y)->file_index)
		return (*x)->file_index < (*y)->file_index ? -1 : 1;
	return ((*x)->line > (*y)->line) - ((*x)->line < (*y)->line);
}

const char *vyoma_row_name(const struct vyoma_row *row)
{
	return row->match.pattern ?: row->spec.name.text;
}
