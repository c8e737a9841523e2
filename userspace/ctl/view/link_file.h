/* SPDX-License-Identifier: MIT */
#ifndef VYOMACTL_VIEW_LINK_FILE_H
#define VYOMACTL_VIEW_LINK_FILE_H

#include <jansson.h>

#include "lib/base/util.h"

/*
 * Returns the link's state, from the status file in @folder. Whatever that holds, each member has
 * its type or is null, and each text is safe to show. @started_ms is when the running instance
 * began, or VYOMA_NEVER if none runs.
 */
json_t *link_file_read(const char *folder, int64_t started_ms, int64_t now_ms);

#endif
