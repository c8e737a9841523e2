/* SPDX-License-Identifier: MIT */
/* What vyomad tells vyoma-link, as one JSON object: [link], checked, folded and with defaults. */
#ifndef VYOMA_LINK_SETTINGS_H
#define VYOMA_LINK_SETTINGS_H

#include "lib/base/util.h"

/* The link keeps this file in its run_dir up to date. */
#define VYOMA_LINK_STATUS_FILE "status.json"

/* It owns its strings. */
struct vyoma_link_settings {
	char *box;
	char *host; /* a name, or an address without brackets */
	uint16_t port;
	bool tls;
	char *prefix; /* one or more levels, with no slash at either end */
	struct vyoma_strings export, import; /* patterns; those of import begin with the box */
	struct vyoma_strings expose;
	uint64_t spool; /* bytes */
	char *spool_dir;
	char *run_dir;
	bool fleet;

	/* Each of these may be NULL. Without ca, the system's authorities are trusted. */
	char *ca, *cert, *key, *password_file;
	char *user;
};

/* Fills an empty @settings, which needs clearing even if this fails. */
int vyoma_link_settings_parse(struct vyoma_link_settings *settings, const char *json_text);

/* Returns JSON, to be freed; or NULL, if a text in it is not UTF-8. */
char *vyoma_link_settings_write(const struct vyoma_link_settings *settings);
void vyoma_link_settings_clear(struct vyoma_link_settings *settings);

#endif
