// SPDX-License-Identifier: MIT
/* From a row and a stored package to a spec: what it asks, less what is not granted, and the site's. */

#include "lib/store/resolve.h"
#include "lib/store/store.h"

static int grant(struct vyoma_spec *spec, const struct vyoma_row *row, const char *config,
		 struct vyoma_strings *denied)
{
	__cleanup(vyoma_grants_clear) struct vyoma_grants file = {};
	const struct vyoma_spec *site = &row->spec;
	int err = row->has_grants ? 0 : vyoma_grants_load(&file, config, &row->package);

	if (err)
		return err;
	/* A limit that the site sets is not the package's to ask for. */
	spec->memory *= !site->memory;
	spec->inbox *= !site->inbox;
	spec->rate *= !site->rate;
	spec->cpu_percent *= !site->cpu_percent;
	vyoma_grants_apply(row->has_grants ? &row->grants : &file, spec, denied);
	return 0;
}

static void lay_over(struct vyoma_spec *spec, struct vyoma_spec *site, const struct vyoma_row *row)
{
	struct vyoma_strings args = spec->args;

	if (row->has_args) {
		spec->args = site->args;
		site->args = args;
	}
	vyoma_spec_merge_env(spec, site->env.items, site->env.count);
	for (const struct vyoma_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++)
		vyoma_spec_mount(spec, dir->host, dir->guest, dir->read_only);
	if (row->has_on_full)
		spec->flags &= ~VYOMA_APP_DROP_OLDEST;
	spec->flags |= site->flags;
	spec->memory = site->memory ?: spec->memory ?: VYOMA_MEMORY_DEFAULT;
	spec->inbox = site->inbox ?: spec->inbox;
	spec->rate = site->rate ?: spec->rate;
	spec->cpu_percent = site->cpu_percent ?: spec->cpu_percent;
	spec->secrets = site->secrets;
	spec->callers = site->callers;
	site->secrets = site->callers = (struct vyoma_strings){};
	spec->link = site->link;
	site->link = (struct vyoma_link){};
}

int vyoma_row_resolve(struct vyoma_spec *spec, const struct vyoma_row *row, const char *state,
		      const char *config, const char *version, struct vyoma_strings *denied)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings unwanted = {};
	__cleanup(vyoma_spec_clear) struct vyoma_spec site = {};
	struct vyoma_package_id id = { .name = row->package };
	__cleanup(freep) char *notice = NULL;
	int err = vyoma_parse_version(id.version, version);

	err = err ?: vyoma_store_load(spec, state, config, &id, &notice);
	err = err ?: grant(spec, row, config, denied ?: &unwanted);
	if (err)
		return err;
	vyoma_spec_copy(&site, &row->spec);
	lay_over(spec, &site, row);
	return row->kind == VYOMA_ROW_APP ? 0 : vyoma_driver_fits(spec);
}
