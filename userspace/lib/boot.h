/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_BOOT_H
#define VYOMA_BOOT_H

#include "spec.h"

#define VYOMA_CONFIG_DIR "/etc/vyoma"
#define VYOMA_STATE_DIR "/var/lib/vyoma"
#define VYOMA_LOGS_DIR "/var/log/vyoma"

#define VYOMA_CGROUP_TOP "/sys/fs/cgroup"
#define VYOMA_CGROUP_DIR VYOMA_CGROUP_TOP "/vyoma"

/* The daemon leaves links here, "config" and "logs", to the folders that it was given. */
#define VYOMA_RUN_DIR "/run/vyoma"

/* How long a stop may take, unless a row says otherwise. */
#define VYOMA_STOP_MS 5000

enum vyoma_restart {
	VYOMA_RESTART_ON_FAILURE,
	VYOMA_RESTART_ALWAYS,
	VYOMA_RESTART_NEVER,
};

extern const char *const vyoma_restart_words[];

/* A row of [[apps]]: its manifest, with the site's settings laid over it. */
struct vyoma_row {
	struct vyoma_spec spec; /* first, so that a reader of the spec can take the row */
	unsigned int line;
	uint32_t restart; /* enum vyoma_restart */
	struct vyoma_strings after;
	bool autostart;
	bool focus;
	int64_t ready_ms, stop_ms;
	char *why;
};

struct vyoma_boot {
	bool audit;
	uint64_t log_size;
	bool keyboard;
	char *keymap;
	struct vyoma_row **rows; /* the sound ones, each after those that it waits for */
	size_t row_count;
	struct vyoma_strings problems; /* a sentence for each row that is left out */
	struct vyoma_strings notices;
};

/* Fails only if the file as a whole is of no use. @boot needs clearing either way. */
int vyoma_boot_load(struct vyoma_boot *boot, const char *folder);
void vyoma_boot_clear(struct vyoma_boot *boot);
void vyoma_row_free(struct vyoma_row *row);

#endif
