// SPDX-License-Identifier: MIT
/* vyoma.toml. */

#include <ctype.h>
#include <linux/vyoma_line.h>
#include <sys/stat.h>

#include "lib/base/text.h"
#include "lib/config/manifest.h"
#include "lib/config/package.h"
#include "lib/config/patterns.h"

#define AT(field) offsetof(struct vyoma_spec, field)

#define PORTS_MAX 1024

VYOMA_READER(vyoma_read_name)
{
	struct vyoma_spec *spec = field;

	return vyoma_expect(value, VYOMA_TOML_STRING, "text in quotes") ?:
		       vyoma_parse_app_name(&spec->name, value->text);
}

static int add_string(void *list, const char *text)
{
	vyoma_strings_add(list, text);
	return 0;
}

VYOMA_READER(vyoma_read_args)
{
	struct vyoma_spec *spec = field;

	vyoma_strings_clear(&spec->args);
	return vyoma_each_string(config, value, add_string, &spec->args);
}

static int add_variable(void *list, const char *text)
{
	return vyoma_check_variable(text) ?: add_string(list, text);
}

static int read_env_table(struct vyoma_config *config, const struct vyoma_toml *table,
			  struct vyoma_strings *variables)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct vyoma_toml *item = &table->items[i];
		__cleanup(freep) char *text = vyoma_format("%s=%s", item->key, item->text ?: "");

		if ((item->type != VYOMA_TOML_INTEGER || item->other_base) &&
		    item->type != VYOMA_TOML_BOOLEAN &&
		    vyoma_expect(item, VYOMA_TOML_STRING, "text in quotes"))
			return vyoma_config_blame(config, item->line);
		if (add_variable(variables, text))
			return vyoma_config_blame(config, item->line);
	}
	return vyoma_expect(table, VYOMA_TOML_TABLE, "a table, like { KEY = \"value\" }");
}

VYOMA_READER(vyoma_read_env)
{
	__cleanup(vyoma_strings_clear) struct vyoma_strings variables = {};
	int err = value->type == VYOMA_TOML_ARRAY ?
			  vyoma_each_string(config, value, add_variable, &variables) :
			  read_env_table(config, value, &variables);

	if (!err)
		vyoma_spec_merge_env(field, variables.items, variables.count);
	return err;
}

static VYOMA_READER(read_program)
{
	struct vyoma_spec *spec = field;
	struct stat st;
	int err = vyoma_expect(value, VYOMA_TOML_STRING, "a path in quotes");

	if (err)
		return err;
	if (spec->program)
		return vyoma_fail(EINVAL, "an app has wasm or exec, not both: remove one");
	spec->native = key->max;
	spec->program = vyoma_config_path(config, value->text);
	if (stat(spec->program, &st) || !S_ISREG(st.st_mode))
		return vyoma_fail(
			ENOENT,
			"there is no file %s: give a path from this file's folder, or from /",
			spec->program);
	return 0;
}

/* Only a package must have a proper one. A fraction is no use: 1.10 would read as 1.1. */
static VYOMA_READER(read_version)
{
	if (value->type == VYOMA_TOML_STRING || value->type == VYOMA_TOML_INTEGER)
		*(char **)field = vyoma_need(strdup(value->text));
	return 0;
}

static VYOMA_READER(read_sha256)
{
	const char *text = value->text ?: "";

	if (strlen(text) != 64 || strspn(text, "0123456789abcdefABCDEF") != 64)
		return vyoma_fail(EINVAL, "%s must be 64 hex digits, as sha256sum prints them",
				  key->name);
	return vyoma_read_string(config, value, key, field);
}

static VYOMA_READER(read_prefix)
{
	const char *text = value->text ?: "";

	if (strlen(text) >= VYOMA_PREFIX_SIZE || strpbrk(text, "\r\n") ||
	    vyoma_text_forged(text, strlen(text)))
		return vyoma_fail(EINVAL, "%s must be up to %d bytes of one line, like \"REPLY:\"",
				  key->name, VYOMA_PREFIX_SIZE - 1);
	return vyoma_read_string(config, value, key, field);
}

static int add_peer(void *spec, const char *text)
{
	return vyoma_spec_add_peer(spec, text);
}

static VYOMA_READER(read_peers)
{
	struct vyoma_spec *spec = field;

	spec->flags |= VYOMA_APP_PEERS;
	return vyoma_each_string(config, value, add_peer, spec);
}

static int add_host(void *list, const char *text)
{
	const char *colon = strchr(text, ':');

	/* An IPv6 address has at least two colons. */
	if (!*text || strpbrk(text, "/*@ []") || (colon && colon == strrchr(text, ':')))
		return vyoma_fail(
			EINVAL,
			"'%s' is not a host: give only a name or an address, like \"example.org\"",
			text);
	return add_string(list, text);
}

static VYOMA_READER(read_hosts)
{
	struct vyoma_spec *spec = field;

	spec->only_hosts = true;
	return vyoma_each_string(config, value, add_host, &spec->hosts);
}

/* One port, or a list of them. */
static VYOMA_READER(read_ports)
{
	bool is_list = value->type == VYOMA_TOML_ARRAY;

	if (is_list && value->count > PORTS_MAX)
		return vyoma_fail(E2BIG, "%s can list %d ports: remove some", key->name, PORTS_MAX);
	for (size_t i = 0; i < (is_list ? value->count : 1); i++) {
		const struct vyoma_toml *item = is_list ? &value->items[i] : value;
		uint32_t port;

		if (vyoma_read_u32(config, item, key, &port))
			return vyoma_config_blame(config, item->line);
		if (!vyoma_strings_has(field, item->text))
			vyoma_strings_add(field, item->text);
	}
	return 0;
}

/* A number is CPUs, and "50%" is half of one. A large number is more likely a percentage. */
static VYOMA_READER(read_cpu)
{
	char *end;
	double percent = strtod(value->text ?: "", &end);

	if (!*end && percent <= (double)sysconf(_SC_NPROCESSORS_CONF))
		percent *= 100;
	else if (strcmp(end + strspn(end, " "), "%") != 0)
		percent = 0;
	if (!(percent >= 1 && percent <= 1e6))
		return vyoma_fail(
			EINVAL,
			"cpu must be a share of one CPU, like \"50%%\", or a number of this machine's CPUs, like 0.5");
	*(uint32_t *)field = (uint32_t)(percent + 0.5);
	return 0;
}

static const struct vyoma_key app_keys[] = {
	{ .name = "name", vyoma_read_name },
	{ .name = "version", read_version, AT(version) },
	{ .name = "description", vyoma_read_ignored },
	{ .name = "wasm", read_program },
	{ .name = "exec", read_program, .max = true },
	{ .name = "args", vyoma_read_args },
	{ .name = "env", vyoma_read_env },
	{ .name = "wasm_sha256", read_sha256, AT(sha256) },
	{ .name = "reply_prefix", read_prefix, AT(reply_prefix) },
	{ .name = "ready",
	  vyoma_read_choice,
	  AT(flags),
	  .max = VYOMA_APP_NOTIFY,
	  VYOMA_WORDS("auto", "notify") },
	{ .name = "show_sender", vyoma_read_flag, AT(flags), .max = VYOMA_APP_SHOW_SENDER },

	/* Those of VyomaOS. */
	{ .name = "icon", vyoma_read_lacking },
	{ .name = "background", vyoma_read_lacking },
	{},
};

const struct vyoma_key vyoma_capability_keys[] = {
	{ .name = "stdio", vyoma_read_flag, AT(flags), .max = VYOMA_APP_STDIO },
	{ .name = "shell", vyoma_read_flag, AT(flags), .max = VYOMA_APP_SHELL },
	{ .name = "peers", read_peers },
	{ .name = "publish", vyoma_read_patterns, AT(publish) },
	{ .name = "subscribe", vyoma_read_patterns, AT(subscribe) },
	{ .name = "retain", vyoma_read_patterns, AT(retain) },
	{ .name = "filesystem", vyoma_read_bool, AT(filesystem) },
	{ .name = "network", vyoma_read_bool, AT(network) },
	{ .name = "hosts", read_hosts },
	{ .name = "network_port", read_ports, AT(ports), 1, UINT16_MAX },
	{ .name = "can", vyoma_read_bool, AT(can) },
	{ .name = "watchdog_secs", vyoma_read_u32, AT(watchdog_secs), 0, VYOMA_WATCHDOG_MAX },
	{ .name = "handover", vyoma_read_bool, AT(handover) },

	/* Those of VyomaOS. */
	{ .name = "display", vyoma_read_lacking },
	{ .name = "mouse", vyoma_read_lacking },
	{ .name = "touch", vyoma_read_lacking },
	{ .name = "audio", vyoma_read_lacking },
	{ .name = "gpio", vyoma_read_lacking },
	{ .name = "i2c", vyoma_read_lacking },
	{ .name = "spi", vyoma_read_lacking },
	{ .name = "uart", vyoma_read_lacking },
	{ .name = "adc", vyoma_read_lacking },
	{ .name = "background", vyoma_read_lacking },
	{},
};

const struct vyoma_key vyoma_limit_keys[] = {
	{ .name = "memory", vyoma_read_size, AT(memory), 1 << 20, UINT64_C(1) << 50 },
	{ .name = "cpu", read_cpu, AT(cpu_percent) },
	{ .name = "rate", vyoma_read_u32, AT(rate), 1, VYOMA_RATE_MAX },
	{ .name = "inbox", vyoma_read_size, AT(inbox), VYOMA_INBOX_MIN, VYOMA_INBOX_MAX },
	{ .name = "on_full",
	  vyoma_read_choice,
	  AT(flags),
	  .max = VYOMA_APP_DROP_OLDEST,
	  VYOMA_WORDS("wait", "drop-oldest") },
	{},
};

static const struct vyoma_key manifest_keys[] = {
	{ .name = "app", vyoma_read_table, .detail = app_keys },
	{ .name = "capabilities", vyoma_read_table, .detail = vyoma_capability_keys },
	{ .name = "limits", vyoma_read_table, .detail = vyoma_limit_keys },
	{ .name = "window", vyoma_read_lacking },
	{ .name = "menu_items", vyoma_read_lacking },
	{},
};

/* The checks that involve several keys. */
static int check_whole(const struct vyoma_config *config, const struct vyoma_spec *spec)
{
	const struct vyoma_toml *capabilities = vyoma_config_find(&config->root, "capabilities");
	const struct vyoma_toml *where = vyoma_config_find(&config->root, "app");
	const char *key;

	if (!spec->name.len) {
		vyoma_set_error("the app has no name: add name = \"my-app\" under [app]");
	} else if (!spec->program) {
		vyoma_set_error("there is nothing to run: add wasm = \"app.wasm\" under [app]");
	} else if (spec->native && spec->sha256) {
		where = vyoma_config_find(where, "wasm_sha256");
		vyoma_set_error("wasm_sha256 is only checked for wasm, not exec: remove it");
	} else if (spec->only_hosts && (spec->native || !spec->network)) {
		where = vyoma_config_find(capabilities, "hosts");
		vyoma_set_error(spec->native ?
					"hosts cannot be enforced on a native app: remove it" :
					"hosts only narrows the network: add network = true");
	} else if (spec->can && !spec->native) {
		where = vyoma_config_find(capabilities, "can");
		vyoma_set_error("WASI has no CAN sockets: remove can, or use a native app");
	} else if (vyoma_patterns_check(spec, &key)) {
		where = vyoma_config_find(capabilities, key);
	} else if (!vyoma_spec_check_exec(spec)) {
		return 0;
	}
	return vyoma_config_blame(config, where ? where->line : 1);
}

/* Before the keys are read, so that no path of a package is looked for outside it. */
static int check_packaged(const struct vyoma_config *config)
{
	const struct vyoma_toml *app = vyoma_config_find(&config->root, "app");
	const struct vyoma_toml *name = vyoma_config_find(app, "name");
	const struct vyoma_toml *version = vyoma_config_find(app, "version");
	const struct vyoma_toml *wasm = vyoma_config_find(app, "wasm");
	const struct vyoma_toml *exec = vyoma_config_find(app, "exec");
	struct vyoma_package_id id;

	if (exec) {
		vyoma_set_error("a package is WebAssembly only: give wasm in place of exec");
		return vyoma_config_blame(config, exec->line);
	}
	if (name && name->text && vyoma_parse_package_name(&id.name, name->text))
		return vyoma_config_blame(config, name->line);
	if (wasm && wasm->text && vyoma_package_path_check(vyoma_package_path_trim(wasm->text)))
		return vyoma_config_blame(config, wasm->line);
	if (version && version->text && vyoma_parse_version(id.version, version->text))
		return vyoma_config_blame(config, version->line);
	return 0;
}

static int check_has_version(const struct vyoma_config *config, const struct vyoma_spec *spec)
{
	const struct vyoma_toml *app = vyoma_config_find(&config->root, "app");

	if (spec->version)
		return 0;
	vyoma_set_error(
		"a package needs a version in quotes: write version = \"1.0.0\" under [app]");
	return vyoma_config_blame(config, (vyoma_config_find(app, "version") ?: app)->line);
}

char *vyoma_manifest_file(const char *path)
{
	struct stat st;

	return vyoma_format(!stat(path, &st) && S_ISDIR(st.st_mode) ? "%s/vyoma.toml" : "%s", path);
}

static int load(struct vyoma_spec *spec, const char *path, bool packaged, char **notice)
{
	__cleanup(vyoma_config_clear) struct vyoma_config config = {};
	__cleanup(freep) char *file = vyoma_manifest_file(path);
	char lacking[256] = "";
	int err;

	*notice = NULL;
	err = vyoma_config_load(&config, file);
	if (!err && packaged)
		err = check_packaged(&config);
	err = err ?: vyoma_config_read(&config, &config.root, manifest_keys, spec);
	err = err ?: check_whole(&config, spec);
	if (!err && packaged)
		err = check_has_version(&config, spec);
	if (err)
		return err;
	spec->folder = vyoma_need(strdup(config.folder));

	for (size_t i = 0, len = 0; i < config.lacking.count; i++, len = strlen(lacking))
		snprintf(lacking + len, sizeof(lacking) - len, i ? ", %s" : "%s",
			 config.lacking.items[i]);
	if (lacking[0])
		*notice = vyoma_format("%s: the app runs without what Vyoma lacks: %s", file,
				       lacking);
	return 0;
}

int vyoma_manifest_load(struct vyoma_spec *spec, const char *path, char **notice)
{
	return load(spec, path, false, notice);
}

int vyoma_manifest_load_packaged(struct vyoma_spec *spec, const char *folder, char **notice)
{
	return load(spec, folder, true, notice);
}
