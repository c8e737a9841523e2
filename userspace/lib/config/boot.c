// SPDX-License-Identifier: MIT
/* boot.toml and boot.d. A row or a file that is wrong is left out, and the rest still start. */

#include <linux/vyoma_link.h>
#include <sys/stat.h>

#include "lib/base/files.h"
#include "lib/base/parts.h"
#include "lib/base/text.h"
#include "lib/config/boot_parts.h"

#define BOOT(field) offsetof(struct vyoma_boot, field)

#define TEXTS_MAX (64 << 20)

const char *const vyoma_row_words[] = { "apps", "usb", "hardware" };

static const struct vyoma_key boot_keys[] = {
	{ .name = "audit", vyoma_read_bool, BOOT(audit) },
	{ .name = "syslog", vyoma_read_bool, BOOT(syslog) },
	{ .name = "log_size", vyoma_read_size, BOOT(log_size), 4 << 10, UINT64_C(1) << 40 },
	{ .name = "keyboard", vyoma_read_bool, BOOT(keyboard) },
	{ .name = "keymap", vyoma_read_string, BOOT(keymap) },
	{ .name = "apps", vyoma_read_ignored },
	{ .name = "usb", vyoma_read_ignored },
	{ .name = "hardware", vyoma_read_ignored },
	{ .name = "link", vyoma_read_ignored },
	{},
};

/* What is needed only while the files are read. */
struct loader {
	struct vyoma_boot *boot;
	const char *folder;
	json_t *last;
	struct vyoma_manifests manifests;
	json_t *indexes; /* of the sound rows, by name */
	size_t counts[VYOMA_ROW_KINDS], capacity, text_size;
	struct vyoma_row *link; /* until all the other rows have their names */

	/* Of the file in hand. */
	struct vyoma_config config;
	unsigned int file_index; /* 0 for boot.toml */
	bool is_copy;
};

static void loader_clear(struct loader *loader)
{
	vyoma_manifests_clear(&loader->manifests);
	json_decref(loader->indexes);
	vyoma_row_put(loader->link);
}

/* The user does not edit a copy, and so is not told of its mistakes. */
static void complain(struct loader *loader)
{
	if (!loader->is_copy)
		vyoma_strings_add(&loader->boot->problems, vyoma_error());
}

static int refuse_box_key(const struct loader *loader, const struct vyoma_key *key,
			  const struct vyoma_toml *value, const struct vyoma_row *row)
{
	if (loader->file_index)
		vyoma_set_error("%s is for the whole box: move it to the top of " VYOMA_BOOT_FILE,
				key->name);
	else if (!row)
		vyoma_set_error("%s is for the whole box: move it above [link]", key->name);
	else
		vyoma_set_error("%s is for the whole box: move it above the first [[%s]]",
				key->name, vyoma_row_words[row->kind]);
	return vyoma_config_blame(&loader->config, value->line);
}

/* TOML puts a key that follows a heading into that table: @row's, or with none the link's. */
static int refuse_strays(const struct loader *loader, const struct vyoma_toml *table,
			 const struct vyoma_row *row)
{
	for (const struct vyoma_key *key = boot_keys; table->type == VYOMA_TOML_TABLE && key->name;
	     key++) {
		const struct vyoma_toml *stray = vyoma_config_find(table, key->name);

		if (stray)
			return refuse_box_key(loader, key, stray, row);
	}
	return 0;
}

static int claim_name(struct loader *loader, const struct vyoma_row *row)
{
	const char *name = row->spec.name.text;
	json_t *index = json_object_get(loader->indexes, name);
	const struct vyoma_row *twin;
	bool is_here;

	if (!index)
		return json_object_set_new(loader->indexes, name,
					   json_integer((json_int_t)loader->boot->row_count));
	twin = loader->boot->rows[json_integer_value(index)];
	is_here = twin->file_index == row->file_index;
	vyoma_set_error("%s%s%u already has an app called %s: give this row a name of its own",
			is_here ? "line" : twin->file, is_here ? " " : ":", twin->line, name);
	return vyoma_config_blame(&loader->config, row->line);
}

static int load_row(struct loader *loader, const struct vyoma_toml *table, struct vyoma_row *row)
{
	struct vyoma_config *config = &loader->config;
	int err = vyoma_row_read(row, config, table, &loader->manifests, &loader->boot->notices);

	if (err)
		return refuse_strays(loader, table, row) ?: err;
	return row->match.pattern ? 0 : claim_name(loader, row);
}

/* Other apps must not see them, even if the row turns out to be wrong. */
static void list_secret(struct loader *loader, const struct vyoma_toml *value)
{
	__cleanup(freep) char *path = NULL;

	if (!value || value->type != VYOMA_TOML_STRING)
		return;
	path = vyoma_config_path(&loader->config, value->text);
	vyoma_strings_add(&loader->boot->secrets, path);
}

static struct vyoma_row *begin_row(const struct loader *loader, const struct vyoma_toml *table,
				   enum vyoma_row_kind kind)
{
	struct vyoma_row *row = vyoma_row_new(kind);

	row->file = vyoma_need(strdup(loader->config.path));
	row->file_index = loader->file_index;
	row->line = table->line;
	return row;
}

static void append_row(struct loader *loader, struct vyoma_row *row)
{
	struct vyoma_boot *boot = loader->boot;

	if (boot->row_count == loader->capacity) {
		loader->capacity = 2 * loader->capacity + 16;
		boot->rows = vyoma_need(
			reallocarray(boot->rows, loader->capacity, sizeof(struct vyoma_row *)));
	}
	boot->rows[boot->row_count++] = row;
}

static void add_row(struct loader *loader, const struct vyoma_toml *table, enum vyoma_row_kind kind)
{
	const struct vyoma_toml *manifest = vyoma_config_find(table, "manifest");
	const struct vyoma_toml *secrets = vyoma_config_find(table, "secrets");
	struct vyoma_row *row = begin_row(loader, table, kind);

	if (manifest && manifest->text)
		row->manifest = vyoma_config_path(&loader->config, manifest->text);
	for (size_t i = 0; secrets && i < secrets->count; i++)
		list_secret(loader, &secrets->items[i]);
	if (load_row(loader, table, row)) {
		complain(loader);
		vyoma_boot_leave_out(loader->boot, row);
	} else {
		append_row(loader, row);
	}
}

static int load_link(struct loader *loader, const struct vyoma_toml *table, struct vyoma_row *row)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings untold = {};

	if (table->type == VYOMA_TOML_TABLE) {
		list_secret(loader, vyoma_config_find(table, "key"));
		list_secret(loader, vyoma_config_find(table, "password_file"));
	}
	if (loader->file_index) {
		vyoma_set_error("[link] is for the whole box: move it to " VYOMA_BOOT_FILE);
		return vyoma_config_blame(&loader->config, table->line);
	}
	return refuse_strays(loader, table, NULL) ?:
						    vyoma_link_row_read(row, &loader->config, table,
						loader->is_copy ? &untold : &loader->boot->problems);
}

static void read_link(struct loader *loader)
{
	const struct vyoma_toml *table = vyoma_config_find(&loader->config.root, "link");
	struct vyoma_row *row = table ? begin_row(loader, table, VYOMA_ROW_APP) : NULL;

	if (row && load_link(loader, table, row)) {
		complain(loader);
		vyoma_row_put(row);
	} else if (row) {
		loader->link = row;
	}
}

/* An app that has the link's name keeps it, since [link] is to keep no app down. */
static void add_link(struct loader *loader)
{
	const json_t *index = json_object_get(loader->indexes, VYOMA_LINK_NAME);
	const struct vyoma_row *twin;

	if (!index) {
		append_row(loader, vyoma_row_get(loader->link));
		return;
	}
	twin = loader->boot->rows[json_integer_value(index)];
	vyoma_set_error("[link] needs the name link, which the app at %s:%u has: rename that app",
			twin->file, twin->line);
	vyoma_config_blame(&(struct vyoma_config){ .path = loader->link->file },
			   loader->link->line);
	complain(loader);
}

static const struct vyoma_toml *rows_of(const struct loader *loader, enum vyoma_row_kind kind)
{
	return vyoma_config_find(&loader->config.root, vyoma_row_words[kind]);
}

static int check_rows(const struct loader *loader, enum vyoma_row_kind kind)
{
	const struct vyoma_toml *list = rows_of(loader, kind);
	bool sound;

	if (!list)
		return 0;
	sound = list->type == VYOMA_TOML_ARRAY &&
		loader->counts[kind] + list->count <= VYOMA_APPS_MAX;
	for (size_t i = 0; i < list->count; i++)
		sound &= list->items[i].type == VYOMA_TOML_TABLE;
	if (sound)
		return 0;
	vyoma_set_error("begin each row, of at most %d, with [[%s]], in double brackets",
			VYOMA_APPS_MAX, vyoma_row_words[kind]);
	return vyoma_config_blame(&loader->config, list->line);
}

/* Only boot.toml sets the keys of the box, and only if all of them are sound. */
static int read_box_keys(struct loader *loader)
{
	struct vyoma_config *config = &loader->config;
	struct vyoma_boot box = *loader->boot;
	int err;

	box.keymap = NULL;
	err = vyoma_config_read(config, &config->root, boot_keys, &box);
	if (!err && !loader->file_index) {
		*loader->boot = box;
		return 0;
	}
	free(box.keymap);
	for (const struct vyoma_key *key = boot_keys; !err && key->name; key++) {
		const struct vyoma_toml *value = vyoma_config_find(&config->root, key->name);

		if (value && key->read != vyoma_read_ignored) {
			refuse_box_key(loader, key, value, NULL);
			complain(loader);
		}
	}
	return err;
}

/* Adds the rows in the @text of @file. If it fails, it has added none. */
static int add_text(struct loader *loader, const char *file, const char *text, size_t len)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", loader->folder, file);
	int err = vyoma_config_parse(&loader->config, path, loader->folder, text, len);

	for (int kind = 0; !err && kind < VYOMA_ROW_KINDS; kind++)
		err = check_rows(loader, kind);
	err = err ?: read_box_keys(loader);
	if (!err)
		read_link(loader);
	for (int kind = 0; !err && kind < VYOMA_ROW_KINDS; kind++) {
		const struct vyoma_toml *list = rows_of(loader, kind);

		for (size_t i = 0; list && i < list->count; i++, loader->counts[kind]++)
			add_row(loader, &list->items[i], kind);
	}
	if (!err && !vyoma_boot_is_blank(text))
		json_object_set_new(loader->boot->texts, file, json_stringn(text, len));
	vyoma_config_clear(&loader->config);
	return err;
}

static int add_file(struct loader *loader, const char *file, struct vyoma_blob *text)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", loader->folder, file);
	int err = vyoma_config_read_text(text, path);

	if (err)
		return err;
	if (loader->text_size + text->len > TEXTS_MAX) {
		vyoma_blob_clear(text);
		return vyoma_fail(E2BIG,
				  "with %s, the files of rows have over %d MiB: shorten them", path,
				  TEXTS_MAX >> 20);
	}
	loader->text_size += text->len;
	err = add_text(loader, file, text->data, text->len);
	if (!err && vyoma_boot_is_blank(text->data) && json_object_get(loader->last, file))
		return vyoma_fail(
			ENODATA,
			"%s is empty: restore it, or write 'apps = []' in it to stop its apps",
			path);
	return err;
}

/* Lets the last text of @file stand in, after the failure in hand. Returns whether it could. */
static bool add_copy(struct loader *loader, const char *file)
{
	__cleanup(freep) char *why = vyoma_need(strdup(vyoma_error()));
	const json_t *copy = json_object_get(loader->last, file);
	bool added;

	loader->is_copy = true;
	added = json_is_string(copy) &&
		!add_text(loader, file, json_string_value(copy), json_string_length(copy));
	loader->is_copy = false;
	if (added)
		vyoma_set_error("the box runs by the last %s that could be read, as %s", file, why);
	else
		vyoma_set_error("%s", why);
	return added;
}

/* Fails if neither the file nor a copy is of use. */
static int load_file(struct loader *loader, const char *file)
{
	__cleanup(vyoma_blob_clear) struct vyoma_blob text = {};
	int err = add_file(loader, file, &text);

	/* An empty file whose copy is damaged just has no rows. */
	if (err && (add_copy(loader, file) || err == -ENODATA)) {
		complain(loader);
		return 0;
	}
	if (err && text.data)
		vyoma_strings_add(&loader->boot->unusable, text.data);
	return err;
}

static bool has_file(const char *folder, const char *file)
{
	__cleanup(freep) char *path = vyoma_format("%s/%s", folder, file);
	struct stat st;

	return !lstat(path, &st) || errno != ENOENT;
}

/* Lists boot.d. If that cannot be read, or has gone along with boot.toml, its last files count. */
static void list_files(struct loader *loader, struct vyoma_strings *files)
{
	const char *file;
	json_t *text;

	if (vyoma_boot_list(loader->boot, loader->folder, files))
		complain(loader);
	else if (has_file(loader->folder, VYOMA_BOOT_FOLDER) ||
		 has_file(loader->folder, VYOMA_BOOT_FILE))
		return;
	json_object_foreach(loader->last, file, text)
		if (strcmp(file, VYOMA_BOOT_FILE) != 0)
			vyoma_strings_add(files, file);
	vyoma_strings_sort(files);
}

static int load_files(struct loader *loader)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings files = {};
	/* A box can do with boot.d alone, but a boot.toml that has vanished is missed. */
	bool optional = !has_file(loader->folder, VYOMA_BOOT_FILE) &&
			!json_object_get(loader->last, VYOMA_BOOT_FILE) &&
			has_file(loader->folder, VYOMA_BOOT_FOLDER);
	int err = optional ? 0 : load_file(loader, VYOMA_BOOT_FILE);
	__cleanup(freep) char *why = vyoma_need(strdup(vyoma_error()));

	list_files(loader, &files);
	if (err && !files.count)
		return vyoma_fail(-err, "%s", why);
	if (err)
		vyoma_strings_add(&loader->boot->problems, why);
	for (size_t i = 0; i < files.count; i++) {
		loader->file_index++;
		if (load_file(loader, files.items[i]))
			complain(loader);
	}
	return 0;
}

struct grants_check {
	struct vyoma_boot *boot;
	const char *folder;
};

/* A grant file is read when its package starts, which may be long after it was written. */
static int check_grants(const FTSENT *entry, const char *path, void *data)
{
	__cleanup(vyoma_grants_clear) struct vyoma_grants grants = {};
	const struct grants_check *check = data;
	const char *dot = strrchr(path, '.');
	struct vyoma_name name;

	if (entry->fts_level != 2 || !dot || strcasecmp(dot, ".toml") != 0 ||
	    !vyoma_name_parse(&name, path, dot - path))
		return 0;
	if (strncmp(name.text, path, name.len) != 0 || strcmp(dot, ".toml") != 0)
		vyoma_set_error("%s/grants/%s is not read: rename it to grants/%s.toml",
				check->folder, path, name.text);
	else if (!vyoma_grants_load(&grants, check->folder, &name))
		return 0;
	vyoma_strings_add(&check->boot->problems, vyoma_error());
	return 0;
}

int vyoma_boot_load_after(struct vyoma_boot *boot, const char *folder, json_t *last)
{
	__cleanup(freep) char *grants = vyoma_format("%s/grants", folder);
	__cleanup(loader_clear) struct loader loader = { boot, folder, last,
							 .indexes = vyoma_need(json_object()) };
	int err;

	*boot = (struct vyoma_boot){ .texts = vyoma_need(json_object()), .log_size = 4 << 20 };
	err = load_files(&loader);
	if (err)
		return err;
	if (loader.link)
		add_link(&loader);
	vyoma_boot_sort(boot);
	vyoma_walk(grants, check_grants, &(struct grants_check){ boot, folder });
	return 0;
}

int vyoma_boot_load(struct vyoma_boot *boot, const char *folder)
{
	return vyoma_boot_load_after(boot, folder, NULL);
}

int vyoma_boot_check_keyboard(const struct vyoma_boot *boot)
{
	return boot->keyboard ?
		       vyoma_part_needed("keyboard", "'keyboard = true' in " VYOMA_BOOT_FILE) :
		       0;
}

bool vyoma_boot_left_out(const struct vyoma_boot *boot, const struct vyoma_name *package)
{
	/* The rows of such a file are unknown, so any mention counts. */
	for (size_t i = 0; i < boot->unusable.count; i++)
		if (strcasestr(boot->unusable.items[i], package->text))
			return true;
	return vyoma_strings_has(&boot->packages, package->text);
}

void vyoma_boot_clear(struct vyoma_boot *boot)
{
	json_decref(boot->texts);
	vyoma_strings_clear(&boot->unusable);
	vyoma_strings_clear(&boot->manifests);
	vyoma_strings_clear(&boot->secrets);
	for (size_t i = 0; i < boot->row_count; i++)
		vyoma_row_put(boot->rows[i]);
	free(boot->rows);
	free(boot->keymap);
	vyoma_strings_clear(&boot->problems);
	vyoma_strings_clear(&boot->notices);
	vyoma_strings_clear(&boot->packages);
	*boot = (struct vyoma_boot){};
}
