// SPDX-License-Identifier: MIT
/*
 * Installed packages, and the apps that they make. One that no row names runs under
 * its own name, by a row of defaults. The store's record alone says what is installed.
 */

#include "daemon/base/blocking.h"
#include "daemon/base/note.h"
#include "daemon/base/reply.h"
#include "daemon/base/settings.h"
#include "daemon/base/state.h"
#include "daemon/site/packages.h"
#include "daemon/site/units.h"
#include "daemon/unit/launch.h"
#include "daemon/unit/list.h"
#include "daemon/unit/unit.h"
#include "daemon/upgrade/upgrade.h"
#include "lib/base/files.h"
#include "lib/store/resolve.h"
#include "lib/store/store.h"

/* Those that name a package. */
static struct vyoma_row **rows;
static size_t row_count;

static void add_row(struct vyoma_row *row)
{
	rows = vyoma_need(reallocarray(rows, row_count + 1, sizeof(struct vyoma_row *)));
	rows[row_count++] = row;
}

static bool is_for(const struct vyoma_row *row, const struct vyoma_name *name)
{
	return vyoma_name_equal(&row->package, name);
}

static bool has_row(const struct vyoma_name *name)
{
	for (size_t i = 0; i < row_count; i++)
		if (is_for(rows[i], name))
			return true;
	return false;
}

static int check_name_is_free(const struct vyoma_name *name)
{
	const struct unit *unit = unit_find(name->text);

	if (!unit || unit_is_of(unit, name) || unit_is_leaving(unit))
		return 0;
	return vyoma_fail(EEXIST, "%s:%u has another app called %s: rename that", unit->row->file,
			  unit->row->line, name->text);
}

static void run_by_default(const struct vyoma_name *name, bool at_boot)
{
	struct vyoma_row *row = vyoma_row_of_package(name);
	bool known = unit_find(name->text);
	struct unit *unit = site_place(row, name->text);

	vyoma_row_put(row);
	if (!known)
		site_adopt_or_start(unit, at_boot);
}

void packages_set_rows(const struct vyoma_boot *boot, bool at_boot)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};

	while (row_count)
		vyoma_row_put(rows[--row_count]);
	for (size_t i = 0; i < boot->row_count; i++)
		if (boot->rows[i]->package.len)
			add_row(vyoma_row_get(boot->rows[i]));
	if ((at_boot && vyoma_store_prune(vyomad.state, NULL)) |
	    vyoma_store_list(vyomad.state, &names))
		warnx("%s", vyoma_error());

	for (size_t i = 0; i < names.count; i++) {
		struct vyoma_name name;

		/* One whose row is wrong waits for that to be mended. */
		if (vyoma_parse_package_name(&name, names.items[i]) || has_row(&name) ||
		    vyoma_boot_left_out(boot, &name))
			continue;
		if (check_name_is_free(&name))
			warnx("%s", vyoma_error());
		else
			run_by_default(&name, at_boot);
	}
}

static void report_damage(const struct vyoma_name *name, enum vyoma_damage damage)
{
	__cleanup(freep) char *text = vyoma_format(
		"the store's record of %s was damaged, and %s", name->text,
		damage == VYOMA_DAMAGE_COPY_USED ?
			"has been restored from its copy" :
			"so was its copy: check its version with 'vyomactl installed'");

	problem_report(VYOMA_PROBLEM_STORE_DAMAGE, VYOMA_BOX, text);
}

/* Returns whether all the records are sound by now. */
bool packages_mend(void)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	__cleanup(freep) char *problem = NULL;

	if (vyoma_store_list(vyomad.state, &names))
		problem = vyoma_need(strdup(vyoma_error()));
	for (size_t i = 0; i < names.count; i++) {
		enum vyoma_damage damage;
		struct vyoma_name name;

		vyoma_parse_package_name(&name, names.items[i]);
		if (BLOCKING(vyoma_store_mend(vyomad.state, &name, &damage)) && !problem)
			problem = vyoma_need(strdup(vyoma_error()));
		if (damage)
			report_damage(&name, damage);
	}
	problem_report(VYOMA_PROBLEM_STORE, VYOMA_BOX, problem);
	return !problem;
}

/* Checks a stored version, as each of these rows that names it would run it, or else the defaults. */
static int check_against(struct vyoma_row *const *list, size_t count, const struct vyoma_name *name,
			 const char *version, struct vyoma_strings *denied)
{
	struct vyoma_row *fallback = vyoma_row_of_package(name);
	bool found = false;
	int err = 0;

	for (size_t i = 0; !err && i < count + !found; i++) {
		__cleanup(vyoma_spec_clear) struct vyoma_spec spec = {};
		const struct vyoma_row *row = i < count ? list[i] : fallback;

		if (!is_for(row, name))
			continue;
		err = vyoma_row_resolve(&spec, row, vyomad.state, vyomad.config, version, denied);
		if (!err && !found)
			err = BLOCKING(vyoma_store_check_files(spec.folder));
		found = true;
	}
	vyoma_row_put(fallback);
	return err;
}

static int check_version(const struct vyoma_name *name, const char *version,
			 struct vyoma_strings *denied)
{
	int err = has_row(name) ? 0 : check_name_is_free(name);

	return err ?: check_against(rows, row_count, name, version, denied);
}

static bool runs(const char *package)
{
	struct unit *unit;

	for_each_unit(unit)
		if (unit->instance->id && !strcmp(unit->row->package.text, package))
			return true;
	return false;
}

/*
 * Checks the running packages against a new config. Otherwise one that fails its check would keep
 * its old grants through a reload.
 */
int packages_check_rows(const struct vyoma_boot *boot)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	int err = 0;

	vyoma_store_list(vyomad.state, &names);
	for (size_t i = 0; !err && i < names.count; i++) {
		struct vyoma_installed record;
		struct vyoma_name name;

		if (!runs(names.items[i]) || vyoma_parse_package_name(&name, names.items[i]))
			continue;
		err = vyoma_store_read(vyomad.state, &name, &record);
		err = err   ?:
			      check_against(boot->rows, boot->row_count, &name, record.current,
					    NULL);
	}
	return err;
}

static int install(const struct vyoma_cmd *cmd)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings apps = {};
	struct vyoma_installed record = {};
	struct unit *unit;
	int err;

	snprintf(record.current, sizeof(record.current), "%s", cmd->version);
	err = BLOCKING(vyoma_store_write(vyomad.state, &cmd->name, &record));
	if (err)
		return err;
	state_apps_of(cmd->name.text, &apps);
	for (size_t i = 0; i < apps.count; i++)
		state_set_order(apps.items[i], ORDER_NONE);
	for_each_unit(unit)
		if (unit_is_of(unit, &cmd->name) && !unit->removed && !launch_resolve(unit))
			site_adopt_or_start(unit, false);
	if (!has_row(&cmd->name))
		run_by_default(&cmd->name, false);
	state_save();
	return 0;
}

static int check_idle(const struct vyoma_name *name)
{
	if (vyomad.shutting_down)
		return vyoma_fail(ESHUTDOWN, "vyomad is shutting down");
	if (upgrades_busy(name))
		return vyoma_fail(EBUSY, "%s is being upgraded: wait for that to end", name->text);
	return 0;
}

/* INSTALL or HANDOVER. Returns NOT_YET if it has begun an upgrade, which will answer. */
int packages_put(uint64_t client, const struct vyoma_cmd *cmd)
{
	struct vyoma_installed record;
	struct vyoma_name name;
	int err = vyoma_parse_package_name(&name, cmd->name.text);

	err = err ?: check_idle(&name);
	err = err ?: vyoma_store_read(vyomad.state, &name, &record);
	err = err ?: check_version(&name, cmd->version, NULL);
	if (err)
		return err;
	if (!record.current[0] && cmd->op != VYOMA_OP_INSTALL)
		return vyoma_fail(ENOPKG, "%s is not installed: use 'vyomactl install'", name.text);
	if (!record.current[0])
		return install(cmd);
	if (cmd->op == VYOMA_OP_INSTALL && !strcmp(record.current, cmd->version))
		return 0;
	if (cmd->op != VYOMA_OP_HANDOVER_ANY)
		err = vyoma_installed_allows(&record, &name, cmd->version);
	return err ?: upgrade_begin(client, cmd, &record) ?: NOT_YET;
}

/* Whether each of its apps has been tried. */
int packages_started(const struct vyoma_name *name)
{
	struct unit *unit;

	for_each_unit(unit)
		if (unit_is_of(unit, name) && unit->wanted && !unit->failures &&
		    (unit->state == LAUNCHING || unit->restart_pending))
			return NOT_YET;
	return 0;
}

/* Returns how many of its apps have data. */
static int each_data(const struct vyoma_name *name, bool remove)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings apps = {};
	int count = 0;

	state_apps_of(name->text, &apps);
	for (size_t i = 0; i < apps.count; i++) {
		__cleanup(freep) char *path = data_path(apps.items[i]);
		int err;

		count += !access(path, F_OK);
		err = remove ? BLOCKING(vyoma_remove_tree(path)) : 0;
		if (err)
			return err;
	}
	return count;
}

/* The record goes first, and the files once nothing uses them. -ENOPKG: there is nothing to remove. */
int packages_remove(const struct vyoma_name *name, bool purge)
{
	struct vyoma_installed record;
	struct unit *unit;
	int err = check_idle(name);

	if (err)
		return err;
	if (!strchr(name->text, '/') || (!vyoma_store_read(vyomad.state, name, &record) &&
					 !record.current[0] && !(purge && each_data(name, false))))
		return -ENOPKG;
	err = BLOCKING(vyoma_store_write(vyomad.state, name, &(struct vyoma_installed){}));
	if (err)
		return err;
	state_set_untried(name->text, "");
	for_each_unit(unit) {
		if (unit_is_of(unit, name)) {
			unit->removed |= !unit->row->line;
			unit_stop(unit);
		}
	}
	return 0;
}

/* Whether all its apps have stopped. */
int packages_stopped(const struct vyoma_name *name)
{
	struct unit *unit;

	for_each_unit(unit) {
		if (unit_is_of(unit, name) && unit->wanted)
			return vyoma_fail(ECANCELED, "%s has been installed again meanwhile",
					  name->text);
		if (unit_is_of(unit, name) && unit->state != STOPPED)
			return NOT_YET;
	}
	return 0;
}

int packages_delete(const struct vyoma_name *name, bool purge)
{
	int err = BLOCKING(vyoma_store_prune(vyomad.state, name));

	if (!err && purge)
		err = each_data(name, true);
	return err < 0 ? err : 0;
}

/* The body of the reply to INSTALLED. */
int packages_list(struct vyoma_bytes *out, uint32_t from)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings names = {};
	int err = vyoma_store_list(vyomad.state, &names);
	__u8 *count = vyoma_bytes_take(out, 1);

	*count = 0;
	for (size_t i = from; i < names.count && *count < VYOMA_CMD_LIST_MAX; i++, ++*count) {
		vyoma_put_str(out, names.items[i]);
		vyoma_put_int(out, runs(names.items[i]), 1);
	}
	return err;
}

/* The whole answer must fit in one reply, where JSON's escapes can double a text. */
static json_t *list_not_granted(struct vyoma_strings *denied)
{
	json_t *list = json_array();
	size_t size = 0, more = 0;

	vyoma_strings_sort(denied);
	for (size_t i = 0; i < denied->count; i++) {
		if (i && !strcmp(denied->items[i - 1], denied->items[i]))
			continue;
		size += strlen(denied->items[i]) + 2;
		if (size > VYOMA_REPLY_MAX / 4)
			more++;
		else
			json_array_append_new(list, json_string(denied->items[i]));
	}
	if (more)
		json_array_append_new(list, json_sprintf("%zu more", more));
	return list;
}

/* Returns NULL if it is not installed. */
json_t *packages_describe(const struct vyoma_name *name)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings denied = {};
	struct vyoma_installed record;
	int err = vyoma_store_read(vyomad.state, name, &record);

	if (!err && !record.current[0])
		return NULL;
	err = err ?: check_version(name, record.current, &denied);
	return json_pack("{s:s,s:s,s:s?,s:s?,s:b,s:o,s:s?}", "name", name->text, "version",
			 record.current, "previous", record.previous[0] ? record.previous : NULL,
			 "trial", record.trial[0] ? record.trial : NULL, "running",
			 runs(name->text), "not_granted", list_not_granted(&denied), "problem",
			 err ? vyoma_error() : NULL);
}
