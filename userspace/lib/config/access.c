// SPDX-License-Identifier: MIT

#include <grp.h>
#include <limits.h>
#include <sys/stat.h>

#include "lib/config/access.h"

#define LIST_MAX 256
#define SECRET_MAX (16 << 20)

struct socket_list {
	const struct vyoma_config *config;
	struct vyoma_strings *paths;
};

static int check_count(const struct vyoma_toml *value, const struct vyoma_key *key)
{
	if (value->count > LIST_MAX)
		return vyoma_fail(E2BIG, "%s can have %d entries: remove some", key->name,
				  LIST_MAX);
	return 0;
}

/* It need not be there yet, since its service may start after the app. */
static int add_socket(void *data, const char *text)
{
	const struct socket_list *list = data;
	__cleanup(freep) char *path = vyoma_config_path(list->config, text);
	struct stat st;

	if (*text == '@' || !*text)
		return vyoma_fail(EINVAL,
				  "'%s' is no path: give a socket's file, like \"/dev/log\"", text);
	if (!stat(path, &st) && !S_ISSOCK(st.st_mode))
		return vyoma_fail(ENOTSOCK, "%s is %s, not a socket: give the socket's own path",
				  path, S_ISDIR(st.st_mode) ? "a folder" : "a file");
	vyoma_strings_add(list->paths, path);
	return 0;
}

VYOMA_READER(vyoma_read_sockets)
{
	struct vyoma_spec *spec = field;

	if (!spec->native && value->count)
		return vyoma_fail(EINVAL,
				  "WASI has no Unix sockets: remove sockets, or use a native app");
	return check_count(value, key) ?:
					 vyoma_each_string(config, value, add_socket,
							   &(struct socket_list){ config, &spec->sockets });
}

int vyoma_secret_load(struct vyoma_blob *bytes, const char *secret)
{
	int name_len = (int)strcspn(secret, "=");
	int err = vyoma_file_read(bytes, secret + name_len + 1, SECRET_MAX);

	if (err)
		return vyoma_fail(-err, "the secret %.*s: %s", name_len, secret, vyoma_error());
	return 0;
}

static int add_secret(const struct vyoma_config *config, const struct vyoma_toml *item,
		      struct vyoma_spec *spec)
{
	__cleanup(vyoma_blob_clear) struct vyoma_blob bytes = {};
	__cleanup(freep) char *path = NULL, *secret = NULL;
	const char *name = item->key;

	if (item->type == VYOMA_TOML_TABLE)
		return vyoma_fail(EINVAL,
				  "a secret's name that has a dot needs quotes, like \"ca.pem\"");
	if (vyoma_expect(item, VYOMA_TOML_STRING, "the path of a file, in quotes"))
		return -EINVAL;
	if (!*name || *name == '.' || strpbrk(name, "/=") || strlen(name) > NAME_MAX)
		return vyoma_fail(EINVAL,
				  "'%s' cannot name a file in " VYOMA_SECRETS_MOUNT
				  ": choose a plain name, like mqtt",
				  name);
	path = vyoma_config_path(config, item->text);
	secret = vyoma_format("%s=%s", name, path);
	vyoma_strings_add(&spec->secrets, secret);
	return vyoma_secret_load(&bytes, secret);
}

VYOMA_READER(vyoma_read_secrets)
{
	int err =
		vyoma_expect(value, VYOMA_TOML_TABLE, "a table, like { mqtt = \"secrets/mqtt\" }");

	err = err ?: check_count(value, key);
	for (size_t i = 0; !err && i < value->count; i++)
		if (add_secret(config, &value->items[i], field))
			return vyoma_config_blame(config, value->items[i].line);
	return err;
}

static int add_group(void *list, const char *name)
{
	const struct group *group = getgrnam(name);
	char id[16];

	if (!group)
		return vyoma_fail(ENOENT, "there is no group '%s': make it with groupadd", name);
	snprintf(id, sizeof(id), "%u", group->gr_gid);
	vyoma_strings_add(list, id);
	return 0;
}

VYOMA_READER(vyoma_read_callers)
{
	struct vyoma_spec *spec = field;

	return check_count(value, key) ?:
					 vyoma_each_string(config, value, add_group, &spec->callers);
}
