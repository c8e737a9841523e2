// SPDX-License-Identifier: MIT

#include <jansson.h>

#include "lib/base/spec.h"
#include "lib/base/text.h"

/* Linux takes 2 MiB with the usual stack, and the runner adds a path and some variables. */
#define EXEC_TOTAL_MAX (2032 << 10)
#define EXEC_STRING_MAX (128 << 10)

/* putenv() goes through all the variables for each one that it adds. */
#define EXEC_VARIABLES_MAX 10000

int vyoma_spec_add_peer(struct vyoma_spec *spec, const char *text)
{
	struct vyoma_name name;
	int err = vyoma_parse_peer(&name, text);

	if (err)
		return err;
	if (spec->peers.count == VYOMA_PEERS_MAX)
		return vyoma_fail(E2BIG, "an app can list at most %d peers", VYOMA_PEERS_MAX);
	spec->flags |= VYOMA_APP_PEERS;
	vyoma_strings_add(&spec->peers, name.text);
	return 0;
}

int vyoma_check_variable(const char *text)
{
	size_t key = strcspn(text, "=");

	if (!key || !text[key])
		return vyoma_fail(EINVAL, "'%s' is not a variable: write KEY=VALUE", text);
	return 0;
}

/* Each of the @count @variables is KEY=VALUE. A later value takes the place of an earlier one. */
void vyoma_spec_merge_env(struct vyoma_spec *spec, char *const *variables, size_t count)
{
	json_auto_t *by_key = vyoma_need(json_object());
	const char *key;
	json_t *value;

	/* A JSON object is a hash table that keeps the order in which its keys first came. */
	for (size_t i = 0; i < spec->env.count + count; i++) {
		const char *text = i < spec->env.count ? spec->env.items[i] :
							 variables[i - spec->env.count];

		json_object_setn_new_nocheck(by_key, text, strcspn(text, "="),
					     vyoma_need(json_string_nocheck(text)));
	}
	vyoma_strings_clear(&spec->env);
	json_object_foreach(by_key, key, value)
		vyoma_strings_add(&spec->env, json_string_value(value));
}

/* For one variable. Each call goes through all the others, so merge many at once. */
int vyoma_spec_add_env(struct vyoma_spec *spec, const char *text)
{
	int err = vyoma_check_variable(text);

	if (!err)
		vyoma_spec_merge_env(spec, (char *const *)&text, 1);
	return err;
}

/* Adds to *@total what exec() counts for @list. */
static int count_for_exec(const struct vyoma_strings *list, const char *key, size_t *total)
{
	for (size_t i = 0; i < list->count; i++) {
		size_t size = strlen(list->items[i]) + 1;

		if (size > EXEC_STRING_MAX)
			return vyoma_fail(
				E2BIG,
				"'%.20s...' in %s is too long for a Linux program: keep it under %d KiB, or put it in a file",
				list->items[i], key, EXEC_STRING_MAX >> 10);
		*total += size + sizeof(char *);
	}
	return 0;
}

/* Whether exec() can take the args and env of a native app. A WASI app gets its own otherwise. */
int vyoma_spec_check_exec(const struct vyoma_spec *spec)
{
	size_t total = 0;
	int err;

	if (!spec->native)
		return 0;
	if (spec->env.count > EXEC_VARIABLES_MAX)
		return vyoma_fail(
			E2BIG,
			"env has %zu variables, and a native app can have %d: put the rest in a file",
			spec->env.count, EXEC_VARIABLES_MAX);
	err = count_for_exec(&spec->args, "args", &total) ?:
							    count_for_exec(&spec->env, "env", &total);
	if (!err && total > EXEC_TOTAL_MAX)
		return vyoma_fail(
			E2BIG,
			"args and env are too long for a Linux program: keep them within %d KiB, or put them in a file",
			EXEC_TOTAL_MAX >> 10);
	return err;
}

/* Returns dir_count if there is none. */
static size_t find_mount(const struct vyoma_spec *spec, const char *guest)
{
	size_t i = 0;

	while (i < spec->dir_count && strcmp(spec->dirs[i].guest, guest) != 0)
		i++;
	return i;
}

/* Whether it is to have a /data, and has not been given a folder in that place. */
bool vyoma_spec_lacks_data(const struct vyoma_spec *spec)
{
	return spec->filesystem && find_mount(spec, "/data") == spec->dir_count;
}

/* A later folder replaces an earlier one in the same place. */
void vyoma_spec_mount(struct vyoma_spec *spec, const char *host, const char *guest, bool read_only)
{
	struct vyoma_dir dir = { vyoma_need(strdup(host)), vyoma_need(strdup(guest)), read_only };
	size_t i = find_mount(spec, guest);

	if (i < spec->dir_count) {
		free(spec->dirs[i].host);
		free(spec->dirs[i].guest);
	} else {
		spec->dirs = vyoma_need(reallocarray(spec->dirs, ++spec->dir_count, sizeof(dir)));
	}
	spec->dirs[i] = dir;
}

/* Takes HOST or HOST::GUEST. */
int vyoma_spec_add_dir(struct vyoma_spec *spec, const char *text)
{
	const char *colons = strstr(text, "::");
	__cleanup(freep) char *host =
		vyoma_need(strndup(text, colons ? (size_t)(colons - text) : strlen(text)));

	if (!host[0] || (colons && !colons[2]))
		return vyoma_fail(EINVAL, "'%s' is not a folder: write HOST or HOST::GUEST", text);
	vyoma_spec_mount(spec, host, colons ? colons + 2 : host, false);
	return 0;
}

bool vyoma_spec_has_port(const struct vyoma_spec *spec, uint16_t port)
{
	char text[8];

	snprintf(text, sizeof(text), "%u", port);
	return vyoma_strings_has(&spec->ports, text);
}

enum field_type {
	STRING,
	STRINGS,
	BOOL,
	U32,
	U64
};

#define FIELD(type, name)                                      \
	{                                                      \
#name, type, offsetof(struct vyoma_spec, name) \
	}

/* All but the name, the folders and the version. */
static const struct field {
	const char *key;
	enum field_type type;
	size_t offset;
} fields[] = {
	FIELD(STRING, folder),
	FIELD(STRING, program),
	FIELD(STRING, sha256),
	FIELD(BOOL, native),
	FIELD(STRINGS, args),
	FIELD(STRINGS, env),
	FIELD(U32, flags),
	FIELD(STRINGS, peers),
	FIELD(STRINGS, publish),
	FIELD(STRINGS, subscribe),
	FIELD(STRINGS, retain),
	FIELD(BOOL, any_topic),
	FIELD(STRING, reply_prefix),
	FIELD(BOOL, filesystem),
	FIELD(BOOL, network),
	FIELD(BOOL, only_hosts),
	FIELD(STRINGS, hosts),
	FIELD(STRINGS, ports),
	FIELD(U32, watchdog_secs),
	FIELD(U64, memory),
	FIELD(U64, inbox),
	FIELD(U32, rate),
	FIELD(U32, cpu_percent),
	FIELD(BOOL, pinned),
	FIELD(U32, core),
	FIELD(U32, tag),
	FIELD(U32, uid),
	FIELD(STRING, cgroup),
	FIELD(STRING, log),
	FIELD(U64, log_size),
	FIELD(U32, link.mode),
	FIELD(U32, link.baud),
	FIELD(STRING, link.format),
	FIELD(U32, link.flow),
	FIELD(STRING, link.eol),
	FIELD(STRING, link.node),
	FIELD(STRING, link.greeting),
	FIELD(U32, link.stop_ms),
	FIELD(BOOL, handover),
	FIELD(BOOL, writes_blocked),
	FIELD(STRING, runner_cgroup),
	FIELD(STRING, socket),
	FIELD(STRING, data),
	FIELD(BOOL, packaged),
	FIELD(BOOL, can),
	FIELD(STRINGS, sockets),
	FIELD(STRINGS, secrets),
	FIELD(STRINGS, callers),
	FIELD(U32, link.dtr),
	FIELD(U32, link.rts),
	FIELD(U32, link.rs485),
	FIELD(U32, link.gap_ms),
	FIELD(STRING, link.prompt),
	FIELD(U32, stamp),
	FIELD(BOOL, no_memory_controller),
	FIELD(U32, user_tasks),
};

void vyoma_spec_clear(struct vyoma_spec *spec)
{
	for (size_t i = 0; i < spec->dir_count; i++) {
		free(spec->dirs[i].host);
		free(spec->dirs[i].guest);
	}
	free(spec->dirs);
	free(spec->version);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		void *field = (char *)spec + fields[i].offset;

		if (fields[i].type == STRING)
			freep(field);
		else if (fields[i].type == STRINGS)
			vyoma_strings_clear(field);
	}
	*spec = (struct vyoma_spec){};
}

static bool is_unset(enum field_type type, const void *field)
{
	switch (type) {
	case STRING:
		return !*(char *const *)field;
	case STRINGS:
		return !((const struct vyoma_strings *)field)->count;
	case BOOL:
		return !*(const bool *)field;
	case U32:
		return !*(const uint32_t *)field;
	default:
		return !*(const uint64_t *)field;
	}
}

static json_t *pack(enum field_type type, const void *field)
{
	const struct vyoma_strings *list = field;
	json_auto_t *array = NULL;

	switch (type) {
	case STRING:
		return json_string(*(char *const *)field);
	case STRINGS:
		array = json_array();
		for (size_t i = 0; i < list->count; i++)
			if (json_array_append_new(array, json_string(list->items[i])))
				return NULL;
		return json_incref(array);
	case BOOL:
		return json_boolean(*(const bool *)field);
	case U32:
		return json_integer(*(const uint32_t *)field);
	default:
		return json_integer(*(const int64_t *)field);
	}
}

static void unpack(enum field_type type, void *field, const json_t *value)
{
	switch (type) {
	case STRING:
		*(char **)field =
			json_is_string(value) ? vyoma_need(strdup(json_string_value(value))) : NULL;
		break;
	case STRINGS:
		for (size_t i = 0; i < json_array_size(value); i++)
			vyoma_strings_add(field, json_string_value(json_array_get(value, i)) ?: "");
		break;
	case BOOL:
		*(bool *)field = json_is_true(value);
		break;
	case U32:
		*(uint32_t *)field = json_integer_value(value);
		break;
	default:
		*(uint64_t *)field = json_integer_value(value);
	}
}

/* Returns JSON, to be freed; or NULL, if a text in it is not UTF-8. */
char *vyoma_spec_write(const struct vyoma_spec *spec)
{
	json_auto_t *object = json_pack("{s:s,s:[]}", "name", spec->name.text, "dirs");
	int err = 0;

	for (size_t i = 0; i < spec->dir_count; i++)
		err |= json_array_append_new(json_object_get(object, "dirs"),
					     json_pack("[s,s,b]", spec->dirs[i].host,
						       spec->dirs[i].guest,
						       spec->dirs[i].read_only));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const void *field = (const char *)spec + fields[i].offset;

		/* So a field that a later release adds does not change the tag. */
		if (!is_unset(fields[i].type, field))
			err |= json_object_set_new_nocheck(object, fields[i].key,
							   pack(fields[i].type, field));
	}
	return err ? NULL : vyoma_need(json_dumps(object, JSON_COMPACT));
}

/* A fingerprint, FNV-1a, by which a daemon tells whether an app runs as its row says. */
uint32_t vyoma_spec_tag(const struct vyoma_spec *spec)
{
	__cleanup(freep) char *text = vyoma_spec_write(spec);

	return vyoma_fingerprint(text ?: "");
}

/* Fills an empty @spec. */
int vyoma_spec_read(struct vyoma_spec *spec, const char *text)
{
	json_auto_t *object = json_loads(text, 0, NULL);
	const char *name, *host, *guest;
	json_t *dirs;
	int read_only;

	if (json_unpack(object, "{s:s,s:o}", "name", &name, "dirs", &dirs))
		return vyoma_fail(
			EINVAL, "the spec is damaged: install vyomad and vyoma-run of one release");
	for (size_t i = 0; i < json_array_size(dirs); i++)
		if (!json_unpack(json_array_get(dirs, i), "[s,s,b]", &host, &guest, &read_only))
			vyoma_spec_mount(spec, host, guest, read_only);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		unpack(fields[i].type, (char *)spec + fields[i].offset,
		       json_object_get(object, fields[i].key));
	return vyoma_parse_app_name(&spec->name, name);
}

static char *copy_text(const char *text)
{
	return text ? vyoma_need(strdup(text)) : NULL;
}

/* Fills an empty @copy. */
void vyoma_spec_copy(struct vyoma_spec *copy, const struct vyoma_spec *spec)
{
	*copy = *spec;
	copy->version = copy_text(spec->version);
	copy->dirs = NULL;
	copy->dir_count = 0;
	for (size_t i = 0; i < spec->dir_count; i++)
		vyoma_spec_mount(copy, spec->dirs[i].host, spec->dirs[i].guest,
				 spec->dirs[i].read_only);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		void *field = (char *)copy + fields[i].offset;

		if (fields[i].type == STRING) {
			*(char **)field = copy_text(*(char **)field);
		} else if (fields[i].type == STRINGS) {
			struct vyoma_strings *list = field, from = *list;

			*list = (struct vyoma_strings){};
			for (size_t item = 0; item < from.count; item++)
				vyoma_strings_add(list, from.items[item]);
		}
	}
}

/* Whether both have the same device, set up in the same way, or none. */
bool vyoma_spec_same_link(const struct vyoma_spec *a, const struct vyoma_spec *b)
{
	struct vyoma_spec first = { .link = a->link }, second = { .link = b->link };

	first.link.stop_ms = second.link.stop_ms;
	return vyoma_spec_tag(&first) == vyoma_spec_tag(&second);
}
