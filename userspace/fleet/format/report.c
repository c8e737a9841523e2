// SPDX-License-Identifier: MIT

#include <sodium.h>

#include "fleet/format/report.h"

#define BASE64 sodium_base64_VARIANT_ORIGINAL

const char *const upgrade_states[] = {
	[UPGRADE_INSTALLING] = "installing",
	[UPGRADE_DONE] = "done",
	[UPGRADE_FAILED] = "failed",
	[UPGRADE_STOPPED] = "stopped",
	NULL,
};

static const char *const refusals[] = {
	[REFUSED_NOT] = "",
	[REFUSED_SIGNATURE] = "signature",
	[REFUSED_FORMAT] = "format",
	[REFUSED_BOX] = "box",
	[REFUSED_TICKET] = "ticket",
	[REFUSED_NOT_INSTALLED] = "not-installed",
	[REFUSED_NEWER] = "newer",
	[REFUSED_FAULT] = "fault",
	NULL,
};

static int field_sentence(char out[DETAIL_SIZE], const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	if (!text)
		return field_wrong(key);
	sentence_copy(out, DETAIL_SIZE, text);
	return 0;
}

json_t *record_pack(const struct upgrade_record *record)
{
	return json_pack("{s:s,s:s,s:s,s:s,s:s,s:s,s:s}", "ticket", record->ticket, "command",
			 record->command, "rollout", record->rollout, "sha256", record->sha256,
			 "to", record->version, "state", upgrade_states[record->state], "detail",
			 record->detail);
}

int record_unpack(struct upgrade_record *record, const json_t *object)
{
	int state = field_word(upgrade_states, object, "state"), err;

	if (state < 0)
		return state;
	record->state = state;
	err = field_hex(record->ticket, VYOMA_FLEET_ID_SIZE, object, "ticket");
	err = err ?: field_hex(record->command, VYOMA_FLEET_ID_SIZE, object, "command");
	err = err ?: field_hex(record->rollout, VYOMA_FLEET_ID_SIZE, object, "rollout");
	err = err ?: field_hex(record->sha256, VYOMA_FLEET_HASH_SIZE, object, "sha256");
	err = err ?: field_version(record->version, object, "to");
	return err ?: field_sentence(record->detail, object, "detail");
}

/* Whether it is a package's name, written as it is folded. */
static bool is_package(const char *text)
{
	struct vyoma_name name;

	return !vyoma_parse_package_name(&name, text) && !strcmp(name.text, text);
}

int records_check(json_t *upgrades)
{
	struct upgrade_record record;
	const char *name;
	json_t *value;

	json_object_foreach(upgrades, name, value)
		if (!is_package(name) || record_unpack(&record, value))
			return field_wrong("upgrades");
	return json_is_object(upgrades) ? 0 : field_wrong("upgrades");
}

static int packages_check(json_t *packages)
{
	char version[VYOMA_VERSION_SIZE];
	const char *name;
	json_t *value;

	json_object_foreach(packages, name, value)
		if (!is_package(name) || field_version(version, packages, name))
			return field_wrong("packages");
	return json_is_object(packages) ? 0 : field_wrong("packages");
}

static int field_sentences(json_t **out, const json_t *object, const char *key)
{
	const json_t *list = json_object_get(object, key);
	char safe[DETAIL_SIZE];

	*out = json_array();
	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *text = json_string_value(json_array_get(list, i));

		if (!text)
			return field_wrong(key);
		sentence_copy(safe, sizeof(safe), text);
		json_array_append_new(*out, json_string(safe));
	}
	return json_is_array(list) ? 0 : field_wrong(key);
}

char *status_write(const struct box_status *status)
{
	return object_write(json_pack(
		"{s:s,s:s,s:s,s:I,s:O,s:O,s:O,s:O,s:I,s:s}", "logs_ticket", status->logs_ticket,
		"upgrade_ticket", status->upgrade_ticket, "release", status->release, "running",
		(json_int_t)status->running, "down", status->down, "problems", status->problems,
		"packages", status->packages, "upgrades", status->upgrades, "refused",
		(json_int_t)status->refused, "last_refusal", status->last_refusal));
}

int status_parse(struct box_status *status, const char *text, size_t len)
{
	json_auto_t *object = NULL;
	int err = object_parse(&object, text, len);

	status->packages = json_incref(json_object_get(object, "packages"));
	status->upgrades = json_incref(json_object_get(object, "upgrades"));
	err = err ?: field_hex(status->logs_ticket, VYOMA_FLEET_ID_SIZE, object, "logs_ticket");
	err = err   ?:
		      field_hex(status->upgrade_ticket, VYOMA_FLEET_ID_SIZE, object,
				"upgrade_ticket");
	err = err ?: field_version(status->release, object, "release");
	err = err ?: field_number(&status->running, UINT32_MAX, object, "running");
	err = err ?: field_sentences(&status->down, object, "down");
	err = err ?: field_sentences(&status->problems, object, "problems");
	err = err ?: packages_check(status->packages) ?: records_check(status->upgrades);
	err = err ?: field_number(&status->refused, UINT32_MAX, object, "refused");
	return err ?: field_sentence(status->last_refusal, object, "last_refusal");
}

void status_clear(struct box_status *status)
{
	json_decref(status->down);
	json_decref(status->problems);
	json_decref(status->packages);
	json_decref(status->upgrades);
	*status = (struct box_status){};
}

bool status_record(const struct box_status *status, const char *package,
		   struct upgrade_record *record)
{
	const json_t *object = json_object_get(status->upgrades, package);

	return object && !record_unpack(record, object);
}

char *answer_write(const struct answer *answer)
{
	size_t size = sodium_base64_encoded_len(answer->sealed.len, BASE64);
	__cleanup(freep) char *base64 = vyoma_need(malloc(size));

	sodium_bin2base64(base64, size, (uint8_t *)(answer->sealed.data ?: ""), answer->sealed.len,
			  BASE64);
	return object_write(json_pack("{s:s,s:s,s:s,s:b,s:s}", "command", answer->command,
				      "refused", refusals[answer->refusal], "detail",
				      answer->detail, "cut", answer->cut, "sealed", base64));
}

static int field_bytes(struct vyoma_blob *out, const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	if (!text)
		return field_wrong(key);
	out->data = vyoma_need(calloc(1, strlen(text) + 1));
	if (sodium_base642bin((uint8_t *)out->data, strlen(text), text, strlen(text), NULL,
			      &out->len, NULL, BASE64))
		return field_wrong(key);
	return 0;
}

int answer_parse(struct answer *answer, const char *text, size_t len)
{
	json_auto_t *object = NULL;
	int refusal = object_parse(&object, text, len) ?: field_word(refusals, object, "refused");
	int err;

	if (refusal < 0)
		return refusal;
	answer->refusal = refusal;
	err = field_hex(answer->command, VYOMA_FLEET_ID_SIZE, object, "command");
	err = err ?: field_sentence(answer->detail, object, "detail");
	err = err ?: field_bool(&answer->cut, object, "cut");
	return err ?: field_bytes(&answer->sealed, object, "sealed");
}

void answer_clear(struct answer *answer)
{
	vyoma_blob_clear(&answer->sealed);
	*answer = (struct answer){};
}

int transfer_parse(struct transfer *transfer, const char *text, size_t len)
{
	json_auto_t *object = NULL;
	int err = object_parse(&object, text, len);

	err = err ?: field_hex(transfer->command, VYOMA_FLEET_ID_SIZE, object, "command");
	err = err ?: field_number(&transfer->size, VYOMA_FLEET_FILE_MAX, object, "size");
	err = err ?: field_number(&transfer->received, transfer->size, object, "received");
	return err ?: field_sentence(transfer->problem, object, "problem");
}

int online_parse(bool *online, const char *text, size_t len)
{
	json_auto_t *object = NULL;

	return object_parse(&object, text, len) ?: field_bool(online, object, "online");
}
