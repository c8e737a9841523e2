// SPDX-License-Identifier: MIT

#include <fcntl.h>
#include <glob.h>
#include <jansson.h>

#include "link/base/counters.h"
#include "link/base/loop.h"
#include "link/broker/broker.h"
#include "link/fleet/publish.h"
#include "link/fleet/transfer.h"

#define WINDOW 4 /* pieces that are asked for, or wait for the disk */
#define ASK_AGAIN_MS 60000
#define ASKS_MAX 5
#define TELL_EVERY_MS 2000

struct transfer {
	struct parcel parcel;
	bool from_scratch;
	uint32_t stored, asked; /* counts of pieces */
	char *window[WINDOW];
	int asks; /* since a piece last came */
	int64_t told_ms;

	/* While a thread works on the disk, these are its own, and the transfer cannot be freed. */
	bool on_disk;
	int fd, error;
	off_t length;
};

static const char *folder;
static void (*on_end)(bool whole);
static struct transfer *current;

static void ask_again(void *unused);
static struct timer patience = { .fire = ask_again };

static char *part_path(const char *sha256)
{
	return vyoma_format("%s/" VYOMA_FLEET_PART, folder, sha256);
}

static char *piece_topic(const struct transfer *transfer, uint32_t piece)
{
	return vyoma_format(VYOMA_FLEET_PACKAGE VYOMA_FLEET_PIECE, transfer->parcel.sha256, piece);
}

static void tell(const struct parcel *parcel, uint32_t pieces, const char *problem)
{
	uint32_t received = pieces * VYOMA_FLEET_PIECE_SIZE;
	json_auto_t *object = json_pack("{s:i,s:s,s:i,s:i,s:s}", "version", VYOMA_FLEET_VERSION,
					"command", parcel->command, "received",
					received < parcel->size ? received : parcel->size, "size",
					parcel->size, "problem", problem);
	__cleanup(freep) char *text = json_dumps(object, JSON_COMPACT);

	fleet_publish(VYOMA_FLEET_TRANSFER, text ?: "", true, 0);
}

void transfer_tell_problem(const struct parcel *parcel, const char *problem)
{
	note("fleet: cannot fetch a package: %s", problem);
	tell(parcel, 0, problem);
}

static void transfer_free(struct transfer *transfer)
{
	for (size_t i = 0; i < WINDOW; i++)
		free(transfer->window[i]);
	closep(&transfer->fd);
	free(transfer);
}

/* Calls @act with the topic of each piece that is asked for and has not come. */
static void each_missing(void (*act)(const char *topic))
{
	for (uint32_t piece = current->stored; piece < current->asked; piece++) {
		__cleanup(freep) char *topic = piece_topic(current, piece);

		if (!current->window[piece % WINDOW])
			act(topic);
	}
}

void transfer_cancel(void)
{
	if (!current)
		return;
	timer_cancel(&patience);
	each_missing(broker_unfollow);
	if (!current->on_disk)
		transfer_free(current);
	current = NULL;
}

static void end(const char *problem)
{
	if (problem)
		transfer_tell_problem(&current->parcel, problem);
	else
		tell(&current->parcel, current->stored, "");
	transfer_cancel();
	on_end(!problem);
}

static void ask_again(void *unused)
{
	if (++current->asks >= ASKS_MAX) {
		end(current->on_disk ?
			    "the disk does not answer" :
			    "the broker does not send its pieces: check the broker's rule, and run the command again");
		return;
	}
	each_missing(broker_follow);
	timer_set(&patience, loop_now() + ASK_AGAIN_MS);
}

static void open_part(void *data)
{
	struct transfer *transfer = data;
	__cleanup(freep) char *path = part_path(transfer->parcel.sha256);

	transfer->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	transfer->length = transfer->from_scratch ? 0 : lseek(transfer->fd, 0, SEEK_END);
	if (transfer->length < 0 || transfer->length > transfer->parcel.size)
		transfer->length = 0;
	if (transfer->length < transfer->parcel.size)
		transfer->length -= transfer->length % VYOMA_FLEET_PIECE_SIZE;
	if (transfer->fd < 0 || ftruncate(transfer->fd, transfer->length) ||
	    lseek(transfer->fd, transfer->length, SEEK_SET) < 0)
		transfer->error = errno;
}

static void write_piece(void *data)
{
	struct transfer *transfer = data;
	uint32_t len = vyoma_fleet_piece_len(transfer->parcel.size, transfer->stored);

	transfer->error =
		-vyoma_write_all(transfer->fd, transfer->window[transfer->stored % WINDOW], len);
	transfer->length += len;
}

static void advance(void);

static void back_from_disk(void *data)
{
	struct transfer *transfer = data;

	transfer->on_disk = false;
	if (transfer != current) {
		transfer_free(transfer);
		return;
	}
	if (transfer->error) {
		__cleanup(freep) char *problem =
			vyoma_format("cannot write in %s: %s", folder, strerror(transfer->error));

		/* It must not keep the room from the spool. */
		transfer_remove(transfer->parcel.sha256, false);
		end(problem);
		return;
	}
	if (!transfer->asked && transfer->length)
		note("fleet: resuming a package at %jd of %u bytes", (intmax_t)transfer->length,
		     transfer->parcel.size);
	free(transfer->window[transfer->stored % WINDOW]);
	transfer->window[transfer->stored % WINDOW] = NULL;
	transfer->stored = vyoma_fleet_pieces(transfer->length);
	transfer->asked = transfer->asked ?: transfer->stored;
	transfer->asks = 0;
	timer_set(&patience, loop_now() + ASK_AGAIN_MS);
	advance();
}

static void go_to_disk(void (*work)(void *data))
{
	current->on_disk = true;
	loop_offload(work, back_from_disk, current);
}

static void advance(void)
{
	uint32_t pieces = vyoma_fleet_pieces(current->parcel.size);

	if (current->stored == pieces) {
		end(NULL);
		return;
	}
	if (!current->told_ms || loop_now() >= current->told_ms + TELL_EVERY_MS) {
		current->told_ms = loop_now();
		tell(&current->parcel, current->stored, "");
	}
	while (current->asked < pieces && current->asked < current->stored + WINDOW) {
		__cleanup(freep) char *topic = piece_topic(current, current->asked++);

		broker_follow(topic);
	}
	if (!current->on_disk && current->window[current->stored % WINDOW])
		go_to_disk(write_piece);
}

static void take_piece(const struct broker_message *message, void *unused)
{
	for (uint32_t piece = current ? current->stored : 0; current && piece < current->asked;
	     piece++) {
		__cleanup(freep) char *topic = piece_topic(current, piece);
		char **slot = &current->window[piece % WINDOW];

		if (*slot || strcmp(topic, message->topic) != 0)
			continue;
		/* The right one may yet come. */
		if (message->len != vyoma_fleet_piece_len(current->parcel.size, piece))
			return;
		*slot = memcpy(vyoma_need(malloc(message->len)), message->payload, message->len);
		count("fleet-pieces", 1);
		advance();
		break;
	}
	broker_unfollow(message->topic);
}

void transfer_init(const char *spool_dir, void (*ended)(bool whole))
{
	static char *filter;

	folder = spool_dir;
	on_end = ended;
	filter = vyoma_format(VYOMA_FLEET_PACKAGE "+", "+");
	broker_route(filter, take_piece, NULL);
}

void transfer_start(const struct parcel *parcel, bool from_scratch)
{
	transfer_cancel();
	current = vyoma_need(malloc(sizeof(*current)));
	*current = (struct transfer){ .parcel = *parcel, .from_scratch = from_scratch, .fd = -1 };
	timer_set(&patience, loop_now() + ASK_AGAIN_MS);
	go_to_disk(open_part);
}

static void remove_one(void *path)
{
	unlink(path);
}

static void remove_others(void *path)
{
	__cleanup(freep) char *pattern = part_path("*");
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (strcmp(found.gl_pathv[i], path) != 0)
			unlink(found.gl_pathv[i]);
	globfree(&found);
}

void transfer_remove(const char *sha256, bool others)
{
	loop_offload(others ? remove_others : remove_one, free, part_path(sha256));
}
