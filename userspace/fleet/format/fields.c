// SPDX-License-Identifier: MIT

#include <sodium.h>

#include "fleet/format/fields.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

int object_parse(json_t **object, const char *text, size_t len)
{
	const json_t *version;

	*object = json_loadb(text, len, JSON_REJECT_DUPLICATES, NULL);
	version = json_object_get(*object, "version");
	if (!json_is_integer(version))
		return vyoma_fail(EBADMSG, "it is not a JSON object with a version");
	if (json_integer_value(version) != VYOMA_FLEET_VERSION)
		return vyoma_fail(
			EPROTONOSUPPORT,
			"it has format %lld, and this Vyoma knows only %d: upgrade the older of the two ends",
			json_integer_value(version), VYOMA_FLEET_VERSION);
	return 0;
}

char *object_write(json_t *object)
{
	json_auto_t *whole = json_pack("{s:i}", "version", VYOMA_FLEET_VERSION);

	json_object_update_new(whole, vyoma_need(object));
	return vyoma_need(json_dumps(whole, JSON_COMPACT | JSON_ENSURE_ASCII));
}

bool is_hex(const char *text, size_t size)
{
	return strspn(text, "0123456789abcdef") == size - 1 && !text[size - 1];
}

void id_random(char id[VYOMA_FLEET_ID_SIZE])
{
	uint8_t bytes[VYOMA_FLEET_ID_SIZE / 2];

	randombytes_buf(bytes, sizeof(bytes));
	sodium_bin2hex(id, VYOMA_FLEET_ID_SIZE, bytes, sizeof(bytes));
}

int field_wrong(const char *key)
{
	return vyoma_fail(EBADMSG, "its \"%s\" is missing or wrong", key);
}

int field_text(char *out, size_t size, const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	if (!text || strlen(text) >= size)
		return field_wrong(key);
	memcpy(out, text, strlen(text) + 1);
	return 0;
}

int field_hex(char *out, size_t size, const json_t *object, const char *key)
{
	return field_text(out, size, object, key) || !is_hex(out, size) ? field_wrong(key) : 0;
}

int field_number(uint32_t *out, uint32_t max, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (!json_is_integer(value) || json_integer_value(value) < 0 ||
	    json_integer_value(value) > max)
		return field_wrong(key);
	*out = (uint32_t)json_integer_value(value);
	return 0;
}

int field_bool(bool *out, const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	*out = json_is_true(value);
	return json_is_boolean(value) ? 0 : field_wrong(key);
}

int field_version(char out[VYOMA_VERSION_SIZE], const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return !text || vyoma_parse_version(out, text) ? field_wrong(key) : 0;
}

int field_word(const char *const *words, const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	for (int i = 0; text && words[i]; i++)
		if (!strcmp(words[i], text))
			return i;
	return field_wrong(key);
}

void sentence_copy(char *out, size_t size, const char *text)
{
	__cleanup(freep) char *shown = vyoma_escape(text, strlen(text));

	*(char *)mempcpy(out, shown, vyoma_log_piece(shown, strlen(shown), size - 1)) = '\0';
}
