/* SPDX-License-Identifier: MIT */
/* The note beside a package's pieces on the broker, which says how many of them are there. */
#ifndef VYOMA_FLEET_UPLOAD_H
#define VYOMA_FLEET_UPLOAD_H

#include "fleet/format/fields.h"

struct upload {
	char package[VYOMA_NAME_MAX + 1];
	uint32_t pieces, sent;
};

/* Returns the text, to be freed. */
char *upload_write(const struct upload *upload);
int upload_parse(struct upload *upload, const char *text, size_t len);

#endif
