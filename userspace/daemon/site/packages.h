/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_SITE_PACKAGES_H
#define VYOMAD_SITE_PACKAGES_H

#include <jansson.h>

#include "daemon/unit/types.h"

void packages_set_rows(const struct vyoma_boot *boot, bool at_boot);
bool packages_mend(void);
int packages_check_rows(const struct vyoma_boot *boot);
int packages_put(uint64_t client, const struct vyoma_cmd *cmd);
int packages_started(const struct vyoma_name *name);
int packages_remove(const struct vyoma_name *name, bool purge);
int packages_stopped(const struct vyoma_name *name);
int packages_delete(const struct vyoma_name *name, bool purge);
int packages_list(struct vyoma_bytes *out, uint32_t from);
json_t *packages_describe(const struct vyoma_name *name);

#endif
