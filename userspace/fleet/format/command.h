/* SPDX-License-Identifier: MIT */
/* A command to one box: a line of JSON, and then minisign's signature of that line. */
#ifndef VYOMA_FLEET_COMMAND_H
#define VYOMA_FLEET_COMMAND_H

#include "fleet/format/fields.h"
#include "lib/store/minisign.h"

#define COMMAND_LINES_MAX 10000
#define COMMAND_SINCE_SIZE 65

enum command_kind {
	COMMAND_LOGS,
	COMMAND_UPGRADE,
};

struct command {
	enum command_kind kind;
	struct vyoma_name box;

	/* The box chose it, and takes it once. It is empty for a box that has yet to tell one. */
	char ticket[VYOMA_FLEET_ID_SIZE];

	/* It only goes into the signature's comment, and so into the command's id. */
	char nonce[VYOMA_FLEET_ID_SIZE];

	struct {
		struct vyoma_name app;
		uint32_t lines;
		char since[COMMAND_SINCE_SIZE]; /* or empty */
		bool json;
		char seal_key[VYOMA_FLEET_HASH_SIZE]; /* the answer is encrypted to it */
	} logs;

	struct {
		struct vyoma_package_id package;
		char sha256[VYOMA_FLEET_HASH_SIZE];
		uint32_t size;
		char rollout[VYOMA_FLEET_ID_SIZE];
		bool allow_downgrade;
	} upgrade;
};

/* Returns the signed text, to be freed. */
char *command_sign(const struct command *command, const struct vyoma_secret_key *key);

/* The hash by which answers name a command. Any bytes have one. */
void command_id(char id[VYOMA_FLEET_ID_SIZE], const char *text, size_t len);

/* Fails with -EKEYREJECTED unless the key in that file has signed it. It parses nothing else. */
int command_verify(const char *text, size_t len, const char *key_path);

/* It does not look at the signature. */
int command_parse(struct command *command, const char *text, size_t len);

#endif
