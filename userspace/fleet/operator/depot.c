// SPDX-License-Identifier: MIT

#include <sys/stat.h>

#include "fleet/format/upload.h"
#include "fleet/operator/depot.h"
#include "fleet/operator/session.h"
#include "lib/base/text.h"
#include "lib/store/contents.h"
#include "lib/store/store.h"
#include "link/broker/broker.h"

/* A broken upload repeats at most this many pieces. */
#define NOTE_EVERY 32

static struct {
	const char *path;
	int fd;
	const char *package, *sha256;
	uint32_t size;
	uint32_t sent; /* pieces that the broker has, or that are on their way */
} file;

static char *commands_filter, *uploads_filter, *stops_filter;
static json_t *commands; /* box: the SHA-256 that its command names */
static json_t *uploads; /* SHA-256: the number of its pieces */
static json_t *rollouts; /* as keys, the ids that commands for the file have had */
static json_t *stopped; /* as keys, the ids of the roll-outs that have failed on a box */

/* Returns the level of @topic at which @filter has its first '+', to be freed. */
static char *wild_level(const char *topic, const char *filter)
{
	const char *level = topic + strcspn(filter, "+");

	return vyoma_need(strndup(level, strcspn(level, "/")));
}

static void hear_command(const struct broker_message *message, void *unused)
{
	__cleanup(freep) char *box = wild_level(message->topic, commands_filter);
	struct command command;

	if (command_parse(&command, message->payload, message->len)) {
		json_object_del(commands, box);
		return;
	}
	json_object_set_new(commands, box, json_string(command.upgrade.sha256));
	if (!strcmp(command.upgrade.sha256, file.sha256))
		json_object_set_new(rollouts, command.upgrade.rollout, json_true());
}

static void hear_stop(const struct broker_message *message, void *unused)
{
	if (message->len)
		json_object_set_new(stopped, strrchr(message->topic, '/') + 1, json_true());
}

static void hear_upload(const struct broker_message *message, void *unused)
{
	__cleanup(freep) char *sha256 = wild_level(message->topic, uploads_filter);
	struct upload upload;
	bool ours = !upload_parse(&upload, message->payload, message->len) &&
		    !strcmp(upload.package, file.package);

	if (ours)
		json_object_set_new(uploads, sha256, json_integer(upload.pieces));
	else
		json_object_del(uploads, sha256);
	if (!strcmp(sha256, file.sha256))
		file.sent = ours ? upload.sent : 0;
}

static char *command_topic(const char *box)
{
	return vyoma_format(VYOMA_FLEET_TO VYOMA_FLEET_UPGRADE, box, file.package);
}

static char *upload_topic(const char *sha256)
{
	return vyoma_format(VYOMA_FLEET_PACKAGE VYOMA_FLEET_SENT, sha256);
}

int depot_open(struct command *command, const char *path)
{
	__cleanup(freep) char *absolute = realpath(path, NULL);
	struct stat st;
	int err;

	file.fd = vyoma_file_open(path);
	err = file.fd < 0 ? file.fd : vyoma_store_peek(path, &command->upgrade.package);
	if (!err && (!absolute || fstat(file.fd, &st)))
		return vyoma_fail(errno, "cannot read %s: %m", path);
	err = err ?: vyoma_hash_file(command->upgrade.sha256, "", absolute + 1, NULL, NULL);
	if (err)
		return err;
	file.path = path;
	file.package = command->upgrade.package.name.text;
	file.sha256 = command->upgrade.sha256;
	file.size = command->upgrade.size = st.st_size;
	commands = json_object();
	uploads = json_object();
	rollouts = json_object();
	stopped = json_object();
	commands_filter = command_topic("+");
	uploads_filter = upload_topic("+");
	stops_filter = vyoma_format(VYOMA_FLEET_FROM VYOMA_FLEET_STOP "/+", "+");
	broker_route(stops_filter, hear_stop, NULL);
	broker_route(commands_filter, hear_command, NULL);
	broker_route(uploads_filter, hear_upload, NULL);
	return 0;
}

void depot_follow(void)
{
	json_object_clear(commands);
	json_object_clear(uploads);
	file.sent = 0;
	broker_follow(uploads_filter);
	broker_follow(stops_filter);
	broker_follow(commands_filter);
}

void depot_join_rollout(char rollout[VYOMA_FLEET_ID_SIZE])
{
	const char *id;
	json_t *unused;

	json_object_foreach(rollouts, id, unused)
		if (!json_object_get(stopped, id))
			snprintf(rollout, VYOMA_FLEET_ID_SIZE, "%s", id);
}

void depot_distrust_file(void)
{
	file.sent = 0;
}

static int note_upload(const char *sha256, uint32_t pieces, uint32_t sent)
{
	struct upload upload = { .pieces = pieces, .sent = sent };
	__cleanup(freep) char *topic = upload_topic(sha256), *text = NULL;

	snprintf(upload.package, sizeof(upload.package), "%s", file.package);
	text = upload_write(&upload);
	json_object_set_new(uploads, sha256, json_integer(pieces));
	return session_publish(topic, text, strlen(text), true);
}

static int put_piece(const char *sha256, uint32_t piece, const void *data, size_t len)
{
	__cleanup(freep) char *topic =
		vyoma_format(VYOMA_FLEET_PACKAGE VYOMA_FLEET_PIECE, sha256, piece);

	return session_publish(topic, data, len, true);
}

static int send_piece(uint32_t piece)
{
	uint32_t len = vyoma_fleet_piece_len(file.size, piece);
	char data[VYOMA_FLEET_PIECE_SIZE];

	if (pread(file.fd, data, len, (off_t)piece * VYOMA_FLEET_PIECE_SIZE) != len)
		return vyoma_fail(EIO, "%s has changed, or cannot be read: run the command again",
				  file.path);
	return put_piece(file.sha256, piece, data, len);
}

int depot_send_file(void)
{
	uint32_t pieces = vyoma_fleet_pieces(file.size), piece = file.sent;
	char left[VYOMA_SIZE_TEXT], size[VYOMA_SIZE_TEXT];
	int err = 0;

	if (piece >= pieces)
		return 0;
	printf("sending %s of %s to the broker\n",
	       vyoma_size_text(left, file.size - piece * VYOMA_FLEET_PIECE_SIZE),
	       vyoma_size_text(size, file.size));
	for (; !err && piece < pieces; piece++) {
		/* The note may count only what the broker has accepted. */
		if (!(piece % NOTE_EVERY))
			err = session_flush() ?: note_upload(file.sha256, pieces, piece);
		err = err ?: send_piece(piece);
	}
	err = err ?: session_flush() ?: note_upload(file.sha256, pieces, pieces);
	file.sent = err ? 0 : pieces;
	return err;
}

int depot_post(const char *box, const char *command_text)
{
	__cleanup(freep) char *topic = command_topic(box);

	json_object_set_new(commands, box, json_string(file.sha256));
	return session_publish(topic, command_text, strlen(command_text), true);
}

int depot_withdraw(const char *box)
{
	__cleanup(freep) char *topic = command_topic(box);

	json_object_del(commands, box);
	return session_publish(topic, "", 0, true);
}

/* Both tables can change while a message waits for room, so these two go through copies. */
int depot_withdraw_file(void)
{
	json_auto_t *all = json_copy(commands);
	const char *box;
	json_t *sha256;
	int err = 0;

	json_object_foreach(all, box, sha256)
		if (!err && !strcmp(json_string_value(sha256), file.sha256))
			err = depot_withdraw(box);
	return err;
}

static int remove_file(const char *sha256, uint32_t pieces)
{
	__cleanup(freep) char *topic = upload_topic(sha256);
	int err = note_upload(sha256, pieces, 0);

	for (uint32_t piece = 0; !err && piece < pieces; piece++)
		err = put_piece(sha256, piece, "", 0);
	return err ?: session_publish(topic, "", 0, true);
}

int depot_tidy(bool keep_file)
{
	json_auto_t *unused = json_copy(uploads);
	const char *key;
	json_t *value;
	int err = 0;

	json_object_foreach(commands, key, value)
		json_object_del(unused, json_string_value(value));
	if (keep_file)
		json_object_del(unused, file.sha256);
	json_object_foreach(unused, key, value)
		err = err ?: remove_file(key, json_integer_value(value));
	return err;
}
