/* SPDX-License-Identifier: MIT */
/* fleet.toml, in which an operator names the broker, the key and the boxes once. */
#ifndef VYOMA_FLEET_SETTINGS_H
#define VYOMA_FLEET_SETTINGS_H

#include "lib/config/link_settings.h"
#include "lib/store/minisign.h"

#define BOXES_MAX 10000

struct settings {
	char *path;
	struct vyoma_link_settings link; /* only the way to the broker */
	char *fleet_key; /* or NULL */
	struct vyoma_strings boxes; /* folded, all different, and in the order of the file */
	uint32_t wave;
};

/* Without @path, it reads the file that VYOMA_FLEET names, or else the user's own. */
int settings_load(struct settings *settings, const char *path);

/* Asks for the key's password, if it has one. */
int settings_open_key(const struct settings *settings, struct vyoma_secret_key *key);

/* Folds the name, and adds it unless the list has it. */
int add_box_name(struct vyoma_strings *names, const char *text);

#endif
