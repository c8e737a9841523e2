// SPDX-License-Identifier: MIT
/* Makes a row of [link]. Nothing else gives a spec VYOMA_APP_LINK. */

#include <linux/vyoma_link.h>
#include <sys/stat.h>

#include "lib/base/parts.h"
#include "lib/base/text.h"
#include "lib/config/access.h"
#include "lib/config/boot_parts.h"
#include "lib/config/broker_url.h"
#include "lib/config/patterns.h"

#define AT(field) offsetof(struct link_table, field)

#define SPOOL_DEFAULT (64 << 20)
#define SPOOL_MIN (512 << 10)
#define SPOOL_MAX (UINT64_C(1) << 40)
#define USER_MAX 1024
#define FILE_MAX (16 << 20)

/* Linux passes no longer argument. */
#define SETTINGS_MAX ((128 << 10) - 1)

/* Room for what the apps publish while the link starts, or waits for a slow disk. */
#define INBOX_SIZE (4 << 20)

/* Time to put a full inbox on such a disk. */
#define STOP_MS 30000

#define RUN_MOUNT "/link"

/* Its paths are the host's, until give_file() makes them the link's. */
struct link_table {
	struct vyoma_link_settings settings;
	bool insecure;
	char *fleet_key;
};

static void link_table_clear(struct link_table *link)
{
	vyoma_link_settings_clear(&link->settings);
	free(link->fleet_key);
}

static VYOMA_READER(read_box)
{
	struct vyoma_name box;
	int err = vyoma_expect(value, VYOMA_TOML_STRING, "text in quotes");

	err = err ?: vyoma_parse_box(&box, value->text);
	if (!err)
		*(char **)field = vyoma_need(strdup(box.text));
	return err;
}

static VYOMA_READER(read_broker)
{
	return vyoma_expect(value, VYOMA_TOML_STRING, "a URL in quotes") ?:
		       vyoma_broker_url_parse(field, value->text);
}

static VYOMA_READER(read_prefix)
{
	return vyoma_read_string(config, value, key, field) ?:
							      vyoma_broker_prefix_check(value->text);
}

static VYOMA_READER(read_user)
{
	int err = vyoma_read_string(config, value, key, field);
	size_t len = err ? 0 : strlen(value->text);

	if (!err && (!len || len > USER_MAX || strchr(value->text, '\t') ||
		     !vyoma_is_printable(value->text, len)))
		return vyoma_fail(EINVAL, "user must be from 1 to %d bytes of plain text",
				  USER_MAX);
	return err;
}

static VYOMA_READER(read_path)
{
	int err = vyoma_expect(value, VYOMA_TOML_STRING, "the path of a file, in quotes");

	if (!err)
		*(char **)field = vyoma_config_path(config, value->text);
	return err;
}

static int add_import(void *data, const char *text)
{
	struct vyoma_link_settings *settings = data;
	struct vyoma_pattern pattern;
	int err = vyoma_parse_pattern(&pattern, text);
	size_t len;

	if (err)
		return err;
	len = vyoma_level_len(pattern.text);
	if ((!pattern.text[len] && pattern.text[0] != '#') || len > VYOMA_BOX_MAX)
		return vyoma_fail(
			EINVAL,
			"'%s' is not BOX/TOPIC: begin it with a box's name or '+', like \"office/orders/#\"",
			pattern.text);
	if (len == strlen(settings->box) && !memcmp(pattern.text, settings->box, len))
		return vyoma_fail(
			EINVAL,
			"'%s' begins with this box's own name, and its apps hear its topics anyway: name another box",
			pattern.text);
	return vyoma_patterns_add(&settings->import, text);
}

static int add_exposed(void *data, const char *text)
{
	struct vyoma_strings *list = data;
	struct vyoma_name name;
	int err;

	if (strchr(text, '@'))
		return vyoma_fail(EINVAL,
				  "expose lists apps of this box: give a name with no @BOX");
	err = vyoma_parse_app_name(&name, text);
	if (err || vyoma_strings_has(list, name.text))
		return err;
	if (!strcmp(name.text, VYOMA_LINK_NAME))
		return vyoma_fail(EINVAL, "the link itself takes no lines: remove it from expose");
	if (list->count == VYOMA_PEERS_MAX)
		return vyoma_fail(E2BIG, "expose can list %d apps: remove some", VYOMA_PEERS_MAX);
	vyoma_strings_add(list, name.text);
	return 0;
}

static VYOMA_READER(read_expose)
{
	return vyoma_each_string(config, value, add_exposed, field);
}

static const struct vyoma_key keys[] = {
	{ .name = "box", read_box, AT(settings.box) },
	{ .name = "broker", read_broker, AT(settings) },
	{ .name = "insecure", vyoma_read_bool, AT(insecure) },
	{ .name = "ca", read_path, AT(settings.ca) },
	{ .name = "cert", read_path, AT(settings.cert) },
	{ .name = "key", read_path, AT(settings.key) },
	{ .name = "user", read_user, AT(settings.user) },
	{ .name = "password_file", read_path, AT(settings.password_file) },
	{ .name = "prefix", read_prefix, AT(settings.prefix) },
	{ .name = "export", vyoma_read_patterns, AT(settings.export) },
	{ .name = "import", vyoma_read_ignored }, /* until the box's name is known */
	{ .name = "expose", read_expose, AT(settings.expose) },
	{ .name = "spool", vyoma_read_size, AT(settings.spool), SPOOL_MIN, SPOOL_MAX },
	{ .name = "fleet_key", read_path, AT(fleet_key) },
	{},
};

/* The checks that involve several keys. Returns what is wrong, and the key to blame, or NULL. */
static const char *find_flaw(const struct link_table *link, const char **key)
{
	const struct vyoma_link_settings *settings = &link->settings;

	*key = "";
	if (!settings->box)
		return "[link] does not name this box: add box = \"plant-7\"";
	if (!settings->host)
		return "[link] has no broker: add broker = \"mqtts://hub.example.org\"";
	*key = "broker";
	if (!settings->tls && (settings->ca || settings->cert || settings->key))
		return "ca, cert and key are for TLS, and mqtt:// has none: write mqtts://";
	if (!settings->tls && !link->insecure && !vyoma_host_is_loopback(settings->host))
		return "mqtt:// lets anyone on the way read and forge lines: write mqtts://, or add insecure = true";
	*key = "insecure";
	if (settings->tls && link->insecure)
		return "insecure only allows mqtt://, and TLS is always verified: remove it, and give the broker's authority as ca";
	*key = "cert";
	if (settings->cert && !settings->key)
		return "cert needs its private key: add key = \"FILE\"";
	*key = "key";
	if (settings->key && !settings->cert)
		return "key needs its certificate: add cert = \"FILE\"";
	*key = "password_file";
	if (settings->password_file && !settings->user)
		return "password_file needs a login: add user = \"NAME\"";
	return NULL;
}

static int blame_key(const struct vyoma_config *config, const struct vyoma_toml *table,
		     const char *key)
{
	return vyoma_config_blame(config, (vyoma_config_find(table, key) ?: table)->line);
}

static int read_table(struct link_table *link, struct vyoma_config *config,
		      const struct vyoma_toml *table)
{
	const struct vyoma_toml *import;
	const char *flaw, *key;
	int err;

	if (table->type != VYOMA_TOML_TABLE) {
		vyoma_set_error("a box has one link: begin it with [link], in single brackets");
		return vyoma_config_blame(config, table->line);
	}
	if (vyoma_config_find(table, "password")) {
		vyoma_set_error("a password is kept in a file of its own: give password_file");
		return blame_key(config, table, "password");
	}
	err = vyoma_config_read(config, table, keys, link);
	if (err)
		return err;
	flaw = find_flaw(link, &key);
	if (flaw) {
		vyoma_set_error("%s", flaw);
		return blame_key(config, table, key);
	}
	import = vyoma_config_find(table, "import");
	err = import ? vyoma_each_string(config, import, add_import, &link->settings) : 0;
	return err && err != -VYOMA_PLACED ? blame_key(config, table, "import") : err;
}

int vyoma_link_read_broker(struct vyoma_link_settings *settings, struct vyoma_config *config,
			   const struct vyoma_toml *table)
{
	struct link_table link = { .settings.box = vyoma_need(strdup("")) };
	int err = read_table(&link, config, table);

	*settings = link.settings;
	settings->prefix = settings->prefix ?: vyoma_need(strdup(VYOMA_PREFIX_DEFAULT));
	return err;
}

/* Each of these returns what is wrong with a file's text, or NULL. */
static const char *certificate_flaw(const char *text)
{
	return strstr(text, "CERTIFICATE-----") ?
		       NULL :
		       "has no certificate in PEM: give the right file, or convert it with 'openssl x509'";
}

static const char *key_flaw(const char *text)
{
	if (strstr(text, "ENCRYPTED PRIVATE KEY-----") || strstr(text, "Proc-Type: 4,ENCRYPTED"))
		return "has a passphrase, which nobody is there to type: remove it with 'openssl pkey'";
	return strstr(text, "PRIVATE KEY-----") ?
		       NULL :
		       "has no private key in PEM: give the right file, or convert it with 'openssl pkey'";
}

static const char *blank_flaw(const char *text)
{
	return vyoma_boot_is_blank(text) ? "is empty: restore it" : NULL;
}

static int read_file(struct vyoma_blob *text, const char *path,
		     const char *(*flaw_of)(const char *text))
{
	int err = vyoma_file_read(text, path, FILE_MAX);
	const char *flaw = err ? NULL : flaw_of(text->data);

	return flaw ? vyoma_fail(EINVAL, "%s %s", path, flaw) : err;
}

/* What the files of one [link] are read with. */
struct files {
	struct vyoma_spec *spec;
	const struct vyoma_config *config;
	const struct vyoma_toml *table;
	struct vyoma_strings *problems;
};

/* The link still runs without the file, so that it spools until that is mended. */
static void complain(const struct files *files, const char *key)
{
	vyoma_set_error("the link's %s: %s", key, vyoma_error());
	blame_key(files->config, files->table, key);
	vyoma_strings_add(files->problems, vyoma_error());
}

/* Makes the file at *@path a secret of the link, and *@path the place where the link finds it. */
static void give_file(const struct files *files, const char *key, char **path,
		      const char *(*flaw_of)(const char *text))
{
	__cleanup(vyoma_blob_clear) struct vyoma_blob text = {};
	__cleanup(freep) char *secret = NULL;

	if (!*path)
		return;
	if (read_file(&text, *path, flaw_of)) {
		complain(files, key);
	} else {
		secret = vyoma_format("%s=%s", key, *path);
		vyoma_strings_add(&files->spec->secrets, secret);
		files->spec->stamp = 31 * files->spec->stamp + vyoma_fingerprint(text.data);
	}
	free(*path);
	*path = vyoma_format(VYOMA_SECRETS_MOUNT "/%s", key);
}

static void give_files(struct link_table *link, const struct files *files)
{
	__cleanup(vyoma_blob_clear) struct vyoma_blob text = {};

	give_file(files, "ca", &link->settings.ca, certificate_flaw);
	give_file(files, "cert", &link->settings.cert, certificate_flaw);
	give_file(files, "key", &link->settings.key, key_flaw);
	give_file(files, "password_file", &link->settings.password_file, blank_flaw);
	if (link->fleet_key && read_file(&text, link->fleet_key, blank_flaw))
		complain(files, "fleet_key");
}

static void copy_list(struct vyoma_strings *copy, const struct vyoma_strings *list)
{
	for (size_t i = 0; i < list->count; i++)
		vyoma_strings_add(copy, list->items[i]);
}

static void fill_spec(struct vyoma_spec *spec, const struct vyoma_link_settings *settings)
{
	struct stat program;

	vyoma_name_parse(&spec->name, VYOMA_LINK_NAME, strlen(VYOMA_LINK_NAME));
	spec->program = vyoma_sibling(VYOMA_LINK_PROGRAM);
	spec->folder =
		vyoma_need(strndup(spec->program, strrchr(spec->program, '/') - spec->program));
	/* So that a reload after an upgrade of the program runs the new one. */
	spec->stamp = stat(spec->program, &program) ? 0 : (uint32_t)program.st_ino;
	spec->native = spec->network = spec->filesystem = true;
	spec->flags = VYOMA_APP_LINK | VYOMA_APP_STDIO | VYOMA_APP_SHOW_SENDER | VYOMA_APP_PEERS |
		      VYOMA_APP_HOLD;
	spec->memory = VYOMA_MEMORY_DEFAULT;
	spec->inbox = INBOX_SIZE;
	copy_list(&spec->peers, &settings->expose);
	copy_list(&spec->subscribe, &settings->export);
	copy_list(&spec->publish, &settings->import);
	vyoma_spec_mount(spec, VYOMA_LINK_RUN_DIR, RUN_MOUNT, false);
}

static int add_settings(struct vyoma_spec *spec, struct link_table *link)
{
	struct vyoma_link_settings *settings = &link->settings;
	__cleanup(freep) char *json = NULL;

	settings->prefix = settings->prefix ?: vyoma_need(strdup(VYOMA_PREFIX_DEFAULT));
	settings->spool_dir = vyoma_need(strdup("/data"));
	settings->run_dir = vyoma_need(strdup(RUN_MOUNT));
	settings->fleet = link->fleet_key;
	json = vyoma_need(vyoma_link_settings_write(settings));
	if (strlen(json) > SETTINGS_MAX)
		return vyoma_fail(
			E2BIG,
			"the lists of [link] take over 128 KiB: join some patterns with '+' or '#'");
	vyoma_strings_add(&spec->args, json);
	return 0;
}

int vyoma_link_row_read(struct vyoma_row *row, struct vyoma_config *config,
			const struct vyoma_toml *table, struct vyoma_strings *problems)
{
	__cleanup(link_table_clear) struct link_table link = { .settings.spool = SPOOL_DEFAULT };
	int err = read_table(&link, config, table);

	if (err)
		return err;
	fill_spec(&row->spec, &link.settings);
	give_files(&link, &(struct files){ &row->spec, config, table, problems });
	if (add_settings(&row->spec, &link))
		return vyoma_config_blame(config, table->line);
	row->restart = VYOMA_RESTART_ALWAYS;
	row->stop_ms = STOP_MS;
	row->why = vyoma_need(strdup("carries topics, lines and calls to and from other boxes"));
	row->box = vyoma_need(strdup(link.settings.box));
	row->fleet_key = link.fleet_key;
	link.fleet_key = NULL;
	return 0;
}

int vyoma_link_check_program(const struct vyoma_row *row)
{
	if (!vyoma_row_is_link(row) || !access(row->spec.program, X_OK))
		return 0;
	if (vyoma_part_needed("link", "[link]"))
		return -ENOTSUP;
	return vyoma_fail(ENOENT, "[link] needs %s: %m: install the package vyoma-link",
			  row->spec.program);
}
