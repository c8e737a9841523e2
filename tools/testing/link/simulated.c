// SPDX-License-Identifier: MIT
/*
 * Simulated boxes, for what takes more of them than there can be guests:
 *
 *   simulated PORT PUBLIC-KEY PACKAGE VERSION BOX[:FAULT]...
 *
 * Each is one MQTT client on loopback. It answers pings, checks the signature and the ticket of an
 * upgrade, and fetches and hashes the pieces. It installs nothing, and only says how that went:
 * well, unless its FAULT is "fail" or "hang". It prints "BOX took VERSION" for each.
 */

#include <err.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <poll.h>
#include <sys/resource.h>

#include "fleet/format/command.h"
#include "fleet/format/report.h"

#define PREFIX "vyoma/"

struct box {
	const char *name, *fault;
	struct mosquitto *client;
	bool is_up;
	struct box_status status;
	struct command command;
	struct upgrade_record record; /* with the ticket that it takes next */
	uint32_t piece;
	crypto_hash_sha256_state hash;
};

static const char *key_path;

static void publish(const struct box *box, const char *last, const char *text)
{
	__cleanup(freep) char *topic = vyoma_format(PREFIX VYOMA_FLEET_FROM "%s", box->name, last);

	mosquitto_publish(box->client, NULL, topic, (int)strlen(text), text, 1, true);
}

static void tell_status(const struct box *box)
{
	__cleanup(freep) char *text = status_write(&box->status);

	publish(box, VYOMA_FLEET_STATUS, text);
}

static void set_state(struct box *box, enum upgrade_state state)
{
	const struct vyoma_package_id *package = &box->command.upgrade.package;

	box->record.state = state;
	json_object_set_new(box->status.upgrades, package->name.text, record_pack(&box->record));
	if (state == UPGRADE_DONE)
		json_object_set_new(box->status.packages, package->name.text,
				    json_string(package->version));
	tell_status(box);
}

static void install(struct box *box)
{
	struct upgrade_record *record = &box->record;
	uint8_t hash[crypto_hash_sha256_BYTES];

	crypto_hash_sha256_final(&box->hash, hash);
	sodium_bin2hex(record->sha256, sizeof(record->sha256), hash, sizeof(hash));
	if (strcmp(record->sha256, box->command.upgrade.sha256) != 0)
		errx(1, "%s got another file than its command names", box->name);
	id_random(record->ticket);
	memcpy(record->rollout, box->command.upgrade.rollout, sizeof(record->rollout));
	memcpy(record->version, box->command.upgrade.package.version, sizeof(record->version));
	printf("%s took %s\n", box->name, record->version);
	set_state(box, UPGRADE_INSTALLING);
	if (strcmp(box->fault, "hang") != 0)
		set_state(box, strcmp(box->fault, "fail") != 0 ? UPGRADE_DONE : UPGRADE_FAILED);
}

static char *piece_topic(const struct box *box)
{
	return vyoma_format(PREFIX VYOMA_FLEET_PACKAGE VYOMA_FLEET_PIECE,
			    box->command.upgrade.sha256, box->piece);
}

static void fetch(struct box *box)
{
	__cleanup(freep) char *topic = piece_topic(box);

	if (box->piece < vyoma_fleet_pieces(box->command.upgrade.size))
		mosquitto_subscribe(box->client, NULL, topic, 0);
	else
		install(box);
}

static void take_command(struct box *box, const char *text, size_t len)
{
	if (command_verify(text, len, key_path) || command_parse(&box->command, text, len))
		errx(1, "%s: %s", box->name, vyoma_error());
	if (strcmp(box->command.box.text, box->name) != 0 ||
	    (*box->command.ticket && strcmp(box->command.ticket, box->record.ticket) != 0))
		return;
	command_id(box->record.command, text, len);
	crypto_hash_sha256_init(&box->hash);
	box->piece = 0;
	fetch(box);
}

static void on_message(struct mosquitto *client, void *data,
		       const struct mosquitto_message *message)
{
	struct box *box = data;
	__cleanup(freep) char *piece = piece_topic(box);

	if (!strcmp(strrchr(message->topic, '/') + 1, VYOMA_FLEET_PING)) {
		tell_status(box);
	} else if (message->payloadlen && !strcmp(message->topic, piece)) {
		mosquitto_unsubscribe(client, NULL, piece);
		crypto_hash_sha256_update(&box->hash, message->payload, message->payloadlen);
		box->piece++;
		fetch(box);
	} else if (message->payloadlen) {
		take_command(box, message->payload, message->payloadlen);
	}
}

static void on_subscribe(struct mosquitto *client, void *data, int id, int count, const int *qos)
{
	struct box *box = data;

	if (box->is_up)
		return;
	box->is_up = true;
	publish(box, VYOMA_FLEET_ONLINE, "{\"version\":1,\"online\":true}");
	tell_status(box);
	printf("%s is up\n", box->name);
}

static void start(struct box *box, char *name, char **argv)
{
	static const char offline[] = "{\"version\":1,\"online\":false}";
	__cleanup(freep) char *will = NULL, *commands = NULL;

	box->name = strsep(&name, ":");
	box->fault = name ?: "";
	box->status = (struct box_status){ .release = VYOMA_RELEASE,
					   .running = 1,
					   .down = json_array(),
					   .problems = json_array(),
					   .packages = json_pack("{s:s}", argv[3], argv[4]),
					   .upgrades = json_object() };
	/* The same at each start, as on a box that has kept its disk. */
	command_id(box->record.ticket, box->name, strlen(box->name));
	memcpy(box->status.upgrade_ticket, box->record.ticket, VYOMA_FLEET_ID_SIZE);
	id_random(box->status.logs_ticket);
	will = vyoma_format(PREFIX VYOMA_FLEET_FROM VYOMA_FLEET_ONLINE, box->name);
	commands = vyoma_format(PREFIX VYOMA_FLEET_TO "#", box->name);
	box->client = vyoma_need(mosquitto_new(box->name, true, box));
	mosquitto_int_option(box->client, MOSQ_OPT_PROTOCOL_VERSION, MQTT_PROTOCOL_V5);
	mosquitto_int_option(box->client, MOSQ_OPT_TCP_NODELAY, 1);
	mosquitto_will_set(box->client, will, sizeof(offline) - 1, offline, 1, true);
	mosquitto_message_callback_set(box->client, on_message);
	mosquitto_subscribe_callback_set(box->client, on_subscribe);
	if (mosquitto_connect(box->client, "127.0.0.1", (int)strtol(argv[1], NULL, 10), 3600))
		err(1, "%s cannot connect", box->name);
	mosquitto_subscribe(box->client, NULL, commands, 1);
}

int main(int argc, char **argv)
{
	size_t count = argc > 5 ? argc - 5 : 1;
	struct box *boxes = vyoma_need(calloc(count, sizeof(*boxes)));
	struct pollfd *fds = vyoma_need(calloc(count, sizeof(*fds)));
	struct rlimit files;

	if (argc < 6 || sodium_init() < 0 || mosquitto_lib_init())
		errx(2, "give PORT PUBLIC-KEY PACKAGE VERSION BOX[:FAULT]...");
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	setlinebuf(stdout);
	key_path = argv[2];
	for (size_t i = 0; i < count; i++)
		start(&boxes[i], argv[5 + i], argv);
	for (;;) {
		for (size_t i = 0; i < count; i++)
			fds[i] = (struct pollfd){
				.fd = mosquitto_socket(boxes[i].client),
				.events = POLLIN |
					  (mosquitto_want_write(boxes[i].client) ? POLLOUT : 0)
			};
		poll(fds, count, -1);
		for (size_t i = 0; i < count; i++)
			if (fds[i].revents && (mosquitto_loop_read(boxes[i].client, 1) ||
					       mosquitto_loop_write(boxes[i].client, 1)))
				errx(1, "%s has lost the broker", boxes[i].name);
	}
}
