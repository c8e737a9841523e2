/* SPDX-License-Identifier: MIT */
#ifndef VYOMAD_UPGRADE_UPGRADE_H
#define VYOMAD_UPGRADE_UPGRADE_H

#include "daemon/unit/types.h"
#include "lib/store/store.h"

bool upgrades_busy(const struct vyoma_name *package);
int upgrade_begin(uint64_t client, const struct vyoma_cmd *cmd,
		  const struct vyoma_installed *record);
void upgrades_recall(void);
bool upgrade_adopt(struct unit *unit);
int64_t upgrades_advance(void);

#endif
