// SPDX-License-Identifier: MIT

#include "fleet/format/command.h"
#include "lib/base/text.h"
#include "pack/pack.h"

static const char *const kinds[] = { [COMMAND_LOGS] = "logs", [COMMAND_UPGRADE] = "upgrade", NULL };

static json_t *pack_details(const struct command *command)
{
	if (command->kind == COMMAND_LOGS)
		return json_pack("{s:s,s:i,s:s,s:b,s:s}", "app", command->logs.app.text, "lines",
				 command->logs.lines, "since", command->logs.since, "json",
				 command->logs.json, "seal_key", command->logs.seal_key);
	return json_pack("{s:s,s:s,s:s,s:i,s:s,s:b}", "package", command->upgrade.package.name.text,
			 "to", command->upgrade.package.version, "sha256", command->upgrade.sha256,
			 "size", command->upgrade.size, "rollout", command->upgrade.rollout,
			 "allow_downgrade", command->upgrade.allow_downgrade);
}

char *command_sign(const struct command *command, const struct vyoma_secret_key *key)
{
	json_t *object = json_pack("{s:s,s:s,s:s?}", "do", kinds[command->kind], "box",
				   command->box.text, "ticket",
				   *command->ticket ? command->ticket : NULL);
	__cleanup(freep) char *json = NULL, *line = NULL, *signature = NULL, *comment = NULL;

	json_object_update_new(object, vyoma_need(pack_details(command)));
	json = object_write(object);
	line = vyoma_format("%s\n", json);
	comment = vyoma_format("fleet command %s", command->nonce);
	signature = secret_sign(key, &(struct vyoma_blob){ line, strlen(line) }, comment);
	return vyoma_format("%s%s", line, signature);
}

void command_id(char id[VYOMA_FLEET_ID_SIZE], const char *text, size_t len)
{
	uint8_t hash[VYOMA_FLEET_ID_SIZE / 2];

	crypto_generichash(hash, sizeof(hash), (const uint8_t *)text, len, NULL, 0);
	sodium_bin2hex(id, VYOMA_FLEET_ID_SIZE, hash, sizeof(hash));
}

/* With its newline. */
static size_t first_line_len(const char *text, size_t len)
{
	const char *newline = memchr(text, '\n', len);

	return newline ? (size_t)(newline + 1 - text) : len;
}

int command_verify(const char *text, size_t len, const char *key_path)
{
	struct vyoma_blob line = { (char *)text, first_line_len(text, len) };
	__cleanup(freep) char *signature = vyoma_need(strndup(text + line.len, len - line.len));
	int err;

	if (!*signature)
		return vyoma_fail(EKEYREJECTED, "it is not signed");
	err = vyoma_verify(&line, signature, key_path);
	if (err != -EKEYREJECTED)
		return err;
	return vyoma_fail(
		EKEYREJECTED,
		"it has been altered, or signed with another key: sign with the secret key of %s",
		key_path);
}

static int parse_name(struct vyoma_name *name, int (*parse)(struct vyoma_name *, const char *),
		      const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return !text || parse(name, text) ? field_wrong(key) : 0;
}

static int parse_box(struct vyoma_name *box, const char *text)
{
	return vyoma_box_parse(box, text, strlen(text)) ? 0 : -EINVAL;
}

static int parse_logs(struct command *command, const json_t *object)
{
	int err = parse_name(&command->logs.app, vyoma_parse_name, object, "app");

	err = err ?: field_number(&command->logs.lines, COMMAND_LINES_MAX, object, "lines");
	err = err ?: field_text(command->logs.since, COMMAND_SINCE_SIZE, object, "since");
	err = err ?: field_bool(&command->logs.json, object, "json");
	return err ?: field_hex(command->logs.seal_key, VYOMA_FLEET_HASH_SIZE, object, "seal_key");
}

static int parse_upgrade(struct command *command, const json_t *object)
{
	struct vyoma_package_id *package = &command->upgrade.package;
	int err = parse_name(&package->name, vyoma_parse_package_name, object, "package");

	err = err ?: field_version(package->version, object, "to");
	err = err ?: field_hex(command->upgrade.sha256, VYOMA_FLEET_HASH_SIZE, object, "sha256");
	err = err ?: field_number(&command->upgrade.size, VYOMA_FLEET_FILE_MAX, object, "size");
	err = err ?: field_hex(command->upgrade.rollout, VYOMA_FLEET_ID_SIZE, object, "rollout");
	err = err ?: field_bool(&command->upgrade.allow_downgrade, object, "allow_downgrade");
	return !err && !command->upgrade.size ? field_wrong("size") : err;
}

int command_parse(struct command *command, const char *text, size_t len)
{
	json_auto_t *object = NULL;
	int err = object_parse(&object, text, first_line_len(text, len));
	int kind = err ?: field_word(kinds, object, "do");

	*command = (struct command){};
	if (kind < 0)
		return kind;
	command->kind = kind;
	err = parse_name(&command->box, parse_box, object, "box");
	err = err			   ?:
		      kind == COMMAND_LOGS ? parse_logs(command, object) :
					     parse_upgrade(command, object);
	if (err)
		return err;
	/* A command with no ticket works on a box that has lost its state, so it may do little. */
	if (kind == COMMAND_UPGRADE && !command->upgrade.allow_downgrade &&
	    json_is_null(json_object_get(object, "ticket")))
		return 0;
	return field_hex(command->ticket, VYOMA_FLEET_ID_SIZE, object, "ticket");
}
