// SPDX-License-Identifier: MIT
/* Reads one row of boot.toml, with the manifest that it names. */

#include "lib/base/text.h"
#include "lib/config/access.h"
#include "lib/config/boot_parts.h"
#include "lib/config/manifest.h"
#include "lib/config/package.h"

#define ROW(field) offsetof(struct vyoma_row, field)
#define DIR(field) offsetof(struct vyoma_dir, field)

/* Each is compared with all the others, and costs the app a descriptor or a mount. */
#define DIRS_MAX 1024

const char *const vyoma_restart_words[] = { "on-failure", "always", "never", NULL };

static const struct vyoma_key dir_keys[] = {
	{ .name = "host", vyoma_read_string, DIR(host) },
	{ .name = "guest", vyoma_read_string, DIR(guest) },
	{ .name = "read_only", vyoma_read_bool, DIR(read_only) },
	{},
};

static int read_dir(struct vyoma_config *config, const struct vyoma_toml *item,
		    struct vyoma_spec *spec)
{
	struct vyoma_dir dir = {};
	int err;

	if (item->type == VYOMA_TOML_STRING)
		return vyoma_spec_add_dir(spec, item->text) ?
			       vyoma_config_blame(config, item->line) :
			       0;
	err = item->type == VYOMA_TOML_TABLE ? vyoma_config_read(config, item, dir_keys, &dir) : 0;
	if (!err && dir.host) {
		vyoma_spec_mount(spec, dir.host, dir.guest ?: dir.host, dir.read_only);
	} else if (!err) {
		vyoma_set_error(
			"a folder is \"HOST::GUEST\", or { host = \"/srv\", read_only = true }");
		err = vyoma_config_blame(config, item->line);
	}
	free(dir.host);
	free(dir.guest);
	return err;
}

static VYOMA_READER(read_dirs)
{
	struct vyoma_spec *spec = field;
	int err = vyoma_expect(value, VYOMA_TOML_ARRAY, "a list, like [\"/srv/www::/www\"]");

	if (!err && value->count > DIRS_MAX)
		return vyoma_fail(E2BIG, "dirs can list %d folders: give one that holds several",
				  DIRS_MAX);
	for (size_t i = 0; !err && i < value->count; i++)
		err = read_dir(config, &value->items[i], spec);
	for (size_t i = 0; !err && i < spec->dir_count; i++) {
		char *host = vyoma_config_path(config, spec->dirs[i].host);

		free(spec->dirs[i].host);
		spec->dirs[i].host = host;
	}
	return err;
}

static int add_name(void *list, const char *text)
{
	struct vyoma_name name;
	int err = vyoma_parse_name(&name, text);

	if (!err)
		vyoma_strings_add(list, name.text);
	return err;
}

static VYOMA_READER(read_after)
{
	return vyoma_each_string(config, value, add_name, field);
}

static VYOMA_READER(refuse_standby)
{
	return vyoma_fail(EINVAL,
			  "there is no standby, as every restart is quick: remove this line");
}

static const struct vyoma_key row_keys[] = {
	{ .name = "manifest", vyoma_read_ignored },
	{ .name = "package", vyoma_read_ignored },
	{ .name = "restart", vyoma_read_choice, ROW(restart), .detail = vyoma_restart_words },
	{ .name = "after", read_after, ROW(after) },
	{ .name = "hold", vyoma_read_flag, ROW(spec.flags), .max = VYOMA_APP_HOLD },
	{ .name = "autostart", vyoma_read_bool, ROW(autostart) },
	{ .name = "focus", vyoma_read_bool, ROW(focus) },
	{ .name = "standby", refuse_standby },
	{ .name = "ready_secs", vyoma_read_seconds, ROW(ready_ms) },
	{ .name = "stop_secs", vyoma_read_seconds, ROW(stop_ms) },
	{ .name = "handover_secs", vyoma_read_seconds, ROW(handover_ms) },
	{ .name = "trial_secs", vyoma_read_seconds, ROW(trial_ms) },
	{ .name = "why", vyoma_read_string, ROW(why) },
	{ .name = "name", vyoma_read_name },
	{ .name = "args", vyoma_read_args },
	{ .name = "env", vyoma_read_env },
	{ .name = "dirs", read_dirs },
	{ .name = "sockets", vyoma_read_sockets },
	{ .name = "secrets", vyoma_read_secrets },
	{ .name = "callers", vyoma_read_callers },
	{ .name = "limits", vyoma_read_table, .detail = vyoma_limit_keys },
	{},
};

static int load_manifest(struct vyoma_config *config, const struct vyoma_toml *manifest,
			 struct vyoma_row *row, struct vyoma_manifests *manifests,
			 struct vyoma_strings *notices)
{
	__cleanup(freep) char *path = NULL;
	int err = vyoma_expect(manifest, VYOMA_TOML_STRING, "a path in quotes");

	if (!err) {
		/* A driver's row has its defaults already, and a manifest says nothing of them. */
		struct vyoma_link link = row->spec.link;

		path = vyoma_config_path(config, manifest->text);
		err = vyoma_manifests_load(manifests, &row->spec, path, notices);
		row->spec.link = link;
	}
	return err && err != -VYOMA_PLACED ? vyoma_config_blame(config, manifest->line) : err;
}

static int load_package(struct vyoma_config *config, const struct vyoma_toml *table,
			const struct vyoma_toml *package, struct vyoma_row *row)
{
	if (vyoma_expect(package, VYOMA_TOML_STRING, "like \"publisher/name\"") ||
	    vyoma_parse_package_name(&row->package, package->text))
		return vyoma_config_blame(config, package->line);
	row->spec.name = row->package;
	row->has_args = vyoma_config_find(table, "args");
	row->has_on_full = vyoma_config_find(vyoma_config_find(table, "limits"), "on_full");
	return vyoma_grants_read(&row->grants, config, table);
}

/* Of two keys with one name, the earlier counts. */
static int read_keys(struct vyoma_config *config, const struct vyoma_toml *table,
		     struct vyoma_row *row)
{
	static const struct vyoma_key *const lists[VYOMA_ROW_KINDS][4] = {
		[VYOMA_ROW_APP] = { row_keys },
		[VYOMA_ROW_USB] = { vyoma_usb_keys, vyoma_link_keys, row_keys },
		[VYOMA_ROW_HARDWARE] = { vyoma_hardware_keys, vyoma_link_keys, row_keys },
	};
	struct vyoma_key keys[3 * ARRAY_SIZE(row_keys)] = {};
	__cleanup(freep) struct vyoma_toml *items =
		vyoma_need(calloc(table->count + 1, sizeof(*items)));
	struct vyoma_toml rest = { .items = items };
	size_t count = 0;

	for (const struct vyoma_toml *item = table->items; item < table->items + table->count;
	     item++) {
		if (!vyoma_grants_is_key(item->key)) {
			items[rest.count++] = *item;
		} else if (row->package.len) {
			row->has_grants = true;
		} else {
			vyoma_set_error(
				"only a package gets grants from its row: move %s to the manifest",
				item->key);
			return vyoma_config_blame(config, item->line);
		}
	}
	for (const struct vyoma_key *const *list = lists[row->kind]; *list; list++)
		for (const struct vyoma_key *key = *list; key->name; key++)
			keys[count++] = *key;
	return vyoma_config_read(config, &rest, keys, row);
}

int vyoma_row_read(struct vyoma_row *row, struct vyoma_config *config,
		   const struct vyoma_toml *table, struct vyoma_manifests *manifests,
		   struct vyoma_strings *notices)
{
	const struct vyoma_toml *manifest = vyoma_config_find(table, "manifest");
	const struct vyoma_toml *package = vyoma_config_find(table, "package");
	int err = 0;

	if (manifest && package) {
		vyoma_set_error("a row has a manifest or a package, not both: remove one");
		return vyoma_config_blame(config, package->line);
	}
	if (manifest)
		err = load_manifest(config, manifest, row, manifests, notices);
	if (package)
		err = load_package(config, table, package, row);
	err = err ?: read_keys(config, table, row);
	if (!err && row->kind != VYOMA_ROW_APP)
		err = vyoma_driver_check(row, config, table);
	if (err)
		return err;
	if (!manifest && !package) {
		vyoma_set_error("the row has no app: add manifest = \"apps/my-app/vyoma.toml\"");
		return vyoma_config_blame(config, table->line);
	}
	if (vyoma_spec_check_exec(&row->spec))
		return vyoma_config_blame(config, table->line);
	row->spec.memory = row->spec.memory ?: (package ? 0 : VYOMA_MEMORY_DEFAULT);
	return 0;
}
