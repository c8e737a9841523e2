/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_BOOT_H
#define VYOMA_BOOT_H

#include <jansson.h>

#include "lib/base/paths.h"
#include "lib/config/driver.h"
#include "lib/config/grants.h"

/* In the config folder. */
#define VYOMA_BOOT_FILE "boot.toml"
#define VYOMA_BOOT_FOLDER "boot.d"

#define VYOMA_LINK_PROGRAM "vyoma-link"

enum vyoma_restart {
	VYOMA_RESTART_ON_FAILURE,
	VYOMA_RESTART_ALWAYS,
	VYOMA_RESTART_NEVER,
};

extern const char *const vyoma_restart_words[];

enum vyoma_row_kind {
	VYOMA_ROW_APP,
	VYOMA_ROW_USB,
	VYOMA_ROW_HARDWARE,
	VYOMA_ROW_KINDS,
};

/* The heading of each kind. */
extern const char *const vyoma_row_words[];

/*
 * A row: its manifest, with the site's settings laid over it. One that names a package
 * has the settings alone in its spec, until vyoma_row_resolve(). It is counted.
 */
struct vyoma_row {
	struct vyoma_spec spec; /* first, so that a reader of the spec can take the row */
	char *file; /* its path; NULL for a row that no file has */
	unsigned int refs;
	unsigned int file_index, line;
	enum vyoma_row_kind kind;
	struct vyoma_match match; /* a driver's */
	uint32_t restart; /* enum vyoma_restart */
	struct vyoma_strings after;
	bool autostart;
	bool focus;
	int64_t ready_ms, stop_ms, handover_ms, trial_ms;
	char *why;
	char *manifest; /* its path, or NULL */

	struct vyoma_name package; /* empty for a manifest */
	struct vyoma_grants grants;
	bool has_grants, has_args, has_on_full;

	bool stale; /* for the daemon: it is of a boot.toml that has been read again since */

	char *box, *fleet_key; /* of the row that [link] makes; the second is a path, or NULL */
};

struct vyoma_boot {
	json_t *texts; /* of the files in use that are not blank, by path from the config folder */
	struct vyoma_strings unusable; /* the texts of the files that were left out whole */
	bool audit;
	bool syslog;
	uint64_t log_size;
	bool keyboard;
	char *keymap;
	struct vyoma_row **rows; /* the sound ones, each after those that it waits for */
	size_t row_count;
	struct vyoma_strings problems; /* a sentence for each row or file that is left out */
	struct vyoma_strings packages, manifests; /* that those rows name */
	struct vyoma_strings secrets; /* the files that any row names, sound or not */
	struct vyoma_strings notices;
};

/*
 * Reads boot.toml, and then boot.d. Fails only if the first as a whole is of no use, and the second
 * has no file. @boot needs clearing either way.
 */
int vyoma_boot_load(struct vyoma_boot *boot, const char *folder);

/*
 * The same, after a load that gave the texts in @last. A file that has gone blank since is of no
 * use. For a file of no use, its last text stands in, unless @last has just true for it.
 */
int vyoma_boot_load_after(struct vyoma_boot *boot, const char *folder, json_t *last);

/* A power cut soon after a file was saved can leave it so. */
bool vyoma_boot_is_blank(const char *text);

/* Whether a row or a file that was left out names @package. */
bool vyoma_boot_left_out(const struct vyoma_boot *boot, const struct vyoma_name *package);
void vyoma_boot_clear(struct vyoma_boot *boot);

/* Fails if it asks for a keyboard that this build lacks. The rest of the file is still of use. */
int vyoma_boot_check_keyboard(const struct vyoma_boot *boot);

struct vyoma_row *vyoma_row_new(enum vyoma_row_kind kind);
struct vyoma_row *vyoma_row_get(struct vyoma_row *row);
void vyoma_row_put(struct vyoma_row *row);

/* The defaults by which a package runs if no row names it. Its line is 0. */
struct vyoma_row *vyoma_row_of_package(const struct vyoma_name *package);

struct vyoma_config;
struct vyoma_link_settings;
struct vyoma_toml;

/* For an operator, who is no box: reads a table with only the keys of [link] that lead to the broker. */
int vyoma_link_read_broker(struct vyoma_link_settings *settings, struct vyoma_config *config,
			   const struct vyoma_toml *table);

static inline bool vyoma_row_is_link(const struct vyoma_row *row)
{
	return row->spec.flags & VYOMA_APP_LINK;
}

/* Fails if @row is the link's, and its program, which is packaged apart, is missing. */
int vyoma_link_check_program(const struct vyoma_row *row);

/* For qsort() of pointers: the link, and then the order of the files, and within each. */
int vyoma_row_compare(const void *a, const void *b);

/* Its name as it is written, with any {port} or {serial}. */
const char *vyoma_row_name(const struct vyoma_row *row);

#endif
