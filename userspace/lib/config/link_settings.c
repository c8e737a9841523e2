// SPDX-License-Identifier: MIT

#include <jansson.h>

#include "lib/config/link_settings.h"

#define FIELD(name, kind)                                               \
	{                                                               \
#name, offsetof(struct vyoma_link_settings, name), kind \
	}

/* Every key but the numbers and the booleans. */
static const struct field {
	const char *key;
	size_t offset;
	enum {
		NEEDED,
		OPTIONAL,
		LIST
	} kind;
} fields[] = {
	FIELD(box, NEEDED),	  FIELD(host, NEEDED),	  FIELD(prefix, NEEDED),
	FIELD(export, LIST),	  FIELD(import, LIST),	  FIELD(expose, LIST),
	FIELD(spool_dir, NEEDED), FIELD(run_dir, NEEDED), FIELD(ca, OPTIONAL),
	FIELD(cert, OPTIONAL),	  FIELD(key, OPTIONAL),	  FIELD(password_file, OPTIONAL),
	FIELD(user, OPTIONAL),
};

static int refuse(const char *why)
{
	return vyoma_fail(
		EINVAL,
		"the link's settings are not as vyomad writes them (%s): write [link] in boot.toml, and install vyomad and vyoma-link of one release",
		why);
}

static bool unpack(const struct field *field, void *target, const json_t *value)
{
	if (field->kind == LIST) {
		for (size_t i = 0; i < json_array_size(value); i++) {
			const char *text = json_string_value(json_array_get(value, i));

			if (!text)
				return false;
			vyoma_strings_add(target, text);
		}
		return json_is_array(value);
	}
	if (!json_is_string(value))
		return !value && field->kind == OPTIONAL;
	*(char **)target = vyoma_need(strdup(json_string_value(value)));
	return true;
}

int vyoma_link_settings_parse(struct vyoma_link_settings *settings, const char *json_text)
{
	json_error_t error;
	json_auto_t *object = json_loads(json_text, 0, &error);
	json_int_t port, spool;
	int tls, fleet;

	if (!object || json_unpack_ex(object, &error, 0, "{s:I,s:b,s:I,s:b}", "port", &port, "tls",
				      &tls, "spool", &spool, "fleet", &fleet))
		return refuse(error.text);
	if (port < 1 || port > UINT16_MAX)
		return refuse("port");
	if (spool < 1)
		return refuse("spool");
	settings->port = (uint16_t)port;
	settings->tls = tls;
	settings->spool = spool;
	settings->fleet = fleet;
	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++)
		if (!unpack(field, (char *)settings + field->offset,
			    json_object_get(object, field->key)))
			return refuse(field->key);
	return 0;
}

static json_t *pack_list(const struct vyoma_strings *list)
{
	json_auto_t *array = json_array();

	for (size_t i = 0; i < list->count; i++)
		if (json_array_append_new(array, json_string(list->items[i])))
			return NULL;
	return json_incref(array);
}

char *vyoma_link_settings_write(const struct vyoma_link_settings *settings)
{
	json_auto_t *object = json_pack("{s:i,s:b,s:I,s:b}", "port", settings->port, "tls",
					settings->tls, "spool", (json_int_t)settings->spool,
					"fleet", settings->fleet);
	int err = 0;

	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		const void *source = (const char *)settings + field->offset;

		if (field->kind == LIST)
			err |= json_object_set_new(object, field->key, pack_list(source));
		else if (*(char *const *)source)
			err |= json_object_set_new(object, field->key,
						   json_string(*(char *const *)source));
	}
	return err ? NULL : vyoma_need(json_dumps(object, JSON_COMPACT));
}

void vyoma_link_settings_clear(struct vyoma_link_settings *settings)
{
	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		void *target = (char *)settings + field->offset;

		if (field->kind == LIST)
			vyoma_strings_clear(target);
		else
			freep(target);
	}
	*settings = (struct vyoma_link_settings){};
}
