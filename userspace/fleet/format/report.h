/* SPDX-License-Identifier: MIT */
/* What a box tells: its status, and its answers. Each sentence that is parsed is safe to print. */
#ifndef VYOMA_FLEET_REPORT_H
#define VYOMA_FLEET_REPORT_H

#include "fleet/format/fields.h"
#include "lib/base/files.h"

#define DETAIL_SIZE 512

enum upgrade_state {
	UPGRADE_INSTALLING,
	UPGRADE_DONE,
	UPGRADE_FAILED, /* the old version stays */
	UPGRADE_STOPPED, /* it was not tried */
};

extern const char *const upgrade_states[];

/* The last command that a box took for one package. */
struct upgrade_record {
	char ticket[VYOMA_FLEET_ID_SIZE]; /* for the next one */
	char command[VYOMA_FLEET_ID_SIZE];
	char rollout[VYOMA_FLEET_ID_SIZE];
	char sha256[VYOMA_FLEET_HASH_SIZE];
	char version[VYOMA_VERSION_SIZE];
	enum upgrade_state state;
	char detail[DETAIL_SIZE];
};

json_t *record_pack(const struct upgrade_record *record);
int record_unpack(struct upgrade_record *record, const json_t *object);

/* Fails unless @upgrades is an object with a sound record under the name of each package. */
int records_check(json_t *upgrades);

/* It owns its JSON. */
struct box_status {
	char logs_ticket[VYOMA_FLEET_ID_SIZE];
	char upgrade_ticket[VYOMA_FLEET_ID_SIZE]; /* for a package that has no record */
	char release[VYOMA_VERSION_SIZE];
	uint32_t running; /* of the apps that should be */
	json_t *down; /* names */
	json_t *problems; /* sentences */
	json_t *packages; /* name: version */
	json_t *upgrades; /* name: record */
	uint32_t refused; /* commands, since the box booted */
	char last_refusal[DETAIL_SIZE];
};

char *status_write(const struct box_status *status);

/* Fills an empty @status, which needs clearing even if this fails. */
int status_parse(struct box_status *status, const char *text, size_t len);
void status_clear(struct box_status *status);

/* Returns whether the box has a record of that package. */
bool status_record(const struct box_status *status, const char *package,
		   struct upgrade_record *record);

enum refusal {
	REFUSED_NOT,
	REFUSED_SIGNATURE,
	REFUSED_FORMAT,
	REFUSED_BOX,
	REFUSED_TICKET,
	REFUSED_NOT_INSTALLED,
	REFUSED_NEWER,
	REFUSED_FAULT, /* of the box itself */
};

struct answer {
	char command[VYOMA_FLEET_ID_SIZE];
	enum refusal refusal;
	char detail[DETAIL_SIZE];
	bool cut; /* older lines were left out */
	struct vyoma_blob sealed; /* lines of a log */
};

char *answer_write(const struct answer *answer);

/* Fills an empty @answer, which needs clearing even if this fails. */
int answer_parse(struct answer *answer, const char *text, size_t len);
void answer_clear(struct answer *answer);

/* How far the link of a box has come with the package of one command. */
struct transfer {
	char command[VYOMA_FLEET_ID_SIZE];
	uint32_t received, size;
	char problem[DETAIL_SIZE]; /* why it has given up; or empty */
};

int transfer_parse(struct transfer *transfer, const char *text, size_t len);
int online_parse(bool *online, const char *text, size_t len);

#endif
