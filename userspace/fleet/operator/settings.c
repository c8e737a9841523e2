// SPDX-License-Identifier: MIT

#include <jansson.h>

#include "fleet/operator/settings.h"
#include "lib/base/text.h"
#include "lib/config/boot.h"
#include "lib/config/config.h"
#include "pack/pack.h"

#define AT(field) offsetof(struct settings, field)
#define WAVE_DEFAULT 50

int add_box_name(struct vyoma_strings *names, const char *text)
{
	struct vyoma_name name;
	int err = vyoma_parse_box(&name, text);

	if (!err && !vyoma_strings_has(names, name.text))
		vyoma_strings_add(names, name.text);
	return err;
}

/* A JSON object keeps its keys in order, and finds one that is doubled without a search. */
static int add_box(void *set, const char *text)
{
	struct vyoma_name name;
	int err = vyoma_parse_box(&name, text);

	if (!err)
		json_object_set_new(set, name.text, json_true());
	if (json_object_size(set) > BOXES_MAX)
		return vyoma_fail(E2BIG, "a file can list %d boxes: split it in two", BOXES_MAX);
	return err;
}

static VYOMA_READER(read_boxes)
{
	json_auto_t *set = json_object();
	int err = vyoma_each_string(config, value, add_box, set);
	const char *name;
	json_t *unused;

	json_object_foreach(set, name, unused)
		vyoma_strings_add(field, name);
	return err;
}

static const struct vyoma_key keys[] = {
	{ .name = "boxes", read_boxes, AT(boxes) },
	{ .name = "wave", vyoma_read_u32, AT(wave), 1, BOXES_MAX },
	{ .name = "fleet_key", vyoma_read_string, AT(fleet_key) },
	/* The rest are read as in [link]. */
	{ .name = "broker", vyoma_read_ignored },
	{ .name = "insecure", vyoma_read_ignored },
	{ .name = "ca", vyoma_read_ignored },
	{ .name = "cert", vyoma_read_ignored },
	{ .name = "key", vyoma_read_ignored },
	{ .name = "user", vyoma_read_ignored },
	{ .name = "password_file", vyoma_read_ignored },
	{ .name = "prefix", vyoma_read_ignored },
	{},
};

static int read_broker(struct settings *settings, struct vyoma_config *config)
{
	struct vyoma_toml items[ARRAY_SIZE(keys)], table = config->root;

	table.items = items;
	table.count = 0;
	for (const struct vyoma_key *key = keys; key->name; key++) {
		const struct vyoma_toml *value = vyoma_config_find(&config->root, key->name);

		if (value && key->read == vyoma_read_ignored)
			items[table.count++] = *value;
	}
	return vyoma_link_read_broker(&settings->link, config, &table);
}

static char *default_path(void)
{
	const char *named = getenv("VYOMA_FLEET"), *folder = getenv("XDG_CONFIG_HOME");

	if (named && *named)
		return vyoma_need(strdup(named));
	if (folder && *folder)
		return vyoma_format("%s/vyoma/fleet.toml", folder);
	return vyoma_format("%s/.config/vyoma/fleet.toml", getenv("HOME") ?: "");
}

int settings_load(struct settings *settings, const char *path)
{
	__cleanup(vyoma_config_clear) struct vyoma_config config = {};
	__cleanup(freep) char *relative = NULL;
	int err;

	settings->path = path ? vyoma_need(strdup(path)) : default_path();
	settings->wave = WAVE_DEFAULT;
	err = vyoma_config_load(&config, settings->path);
	if (err == -ENOENT)
		return vyoma_fail(
			ENOENT,
			"there is no %s: write broker, fleet_key and boxes in it, or name another file with --config",
			settings->path);
	err = err ?: vyoma_config_read(&config, &config.root, keys, settings);
	if (err)
		return err;
	if (!vyoma_config_find(&config.root, "broker"))
		return vyoma_fail(EINVAL,
				  "%s has no broker: add broker = \"mqtts://hub.example.org\"",
				  settings->path);
	if (!settings->boxes.count)
		return vyoma_fail(EINVAL, "%s names no box: add boxes = [\"plant-7\", \"plant-8\"]",
				  settings->path);
	relative = settings->fleet_key;
	settings->fleet_key = relative ? vyoma_config_path(&config, relative) : NULL;
	return read_broker(settings, &config);
}

int settings_open_key(const struct settings *settings, struct vyoma_secret_key *key)
{
	if (!settings->fleet_key)
		return vyoma_fail(ENOKEY, "%s has no key to sign with: add fleet_key = \"ops.key\"",
				  settings->path);
	return secret_open(key, settings->fleet_key);
}
