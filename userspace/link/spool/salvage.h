/* SPDX-License-Identifier: MIT */
#ifndef VYOMA_LINK_SALVAGE_H
#define VYOMA_LINK_SALVAGE_H

#include "link/spool/database.h"

/* The entry that says that the link ended in good order. It is never copied. */
#define CLEAN_KEY "clean"

/*
 * Sets the damaged file at @path aside, and opens a new one as @db, with all that can still be read
 * of the old. Adds to *@lost the records that it knows to be missing, or that found no room.
 */
int salvage(struct database *db, const char *path, uint64_t limit, uint64_t *lost);

/* Whether one has begun and not ended. Nothing but salvage() may then be done with @path. */
bool salvage_is_unfinished(const char *path);

#endif
